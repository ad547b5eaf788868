"""The warmup page."""
