"""The transforms page."""
