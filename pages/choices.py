"""The choices page."""
