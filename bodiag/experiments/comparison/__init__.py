"""Generators, or groups of saved runs, side by side over many seeds."""

from bodiag.experiments.comparison.groups import compare_runs
from bodiag.experiments.comparison.results import Comparison
from bodiag.experiments.comparison.running import compare

__all__ = ["Comparison", "compare", "compare_runs"]
