"""Most trials break a constraint, and the search is not finding its way out."""

from bodiag.diagnostics import thresholds
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.tools import tool
from bodiag.run import Run

_FIXES = {"optuna": "Use a sampler that heeds constraints, such as TPESampler, and enqueue a feasible trial."}


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    return find_in(analysis.run)


def find_in(run: Run) -> Finding | None:
    """The finding for `run`, which need not have a feasible trial."""
    broke = ~run.feasible[run.completed | ~run.feasible]
    late = broke[len(broke) // 2 :]
    if len(broke) < thresholds.MIN_FOR_INFEASIBLE or min(broke.mean(), late.mean()) < thresholds.INFEASIBLE:
        return None
    guide = _FIXES.get(tool(run), "Tell the optimiser by how much a trial misses, and start it from a feasible one.")
    return Finding(
        "mostly-infeasible",
        "Most trials break a constraint",
        f"{broke.sum():,} of {len(broke):,} finished trials are infeasible, and so are {late.mean():.0%} of the "
        "second half.",
        f"Check the constraint's sign and limit, and narrow the ranges to where it can be met. {guide}",
    )
