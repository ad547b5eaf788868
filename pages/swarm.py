"""The swarm page."""
