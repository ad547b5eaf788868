"""Many runs: comparisons, lessons and parallel execution."""

from bodiag.experiments.comparison import compare
from bodiag.experiments.groups import compare_runs
from bodiag.experiments.parallel import Cancelled
from bodiag.experiments.results import Comparison

__all__ = ["Cancelled", "Comparison", "compare", "compare_runs"]
