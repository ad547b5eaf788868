"""Measurements of bodiag beside its peers. Run `python -m benchmarks --help`."""
