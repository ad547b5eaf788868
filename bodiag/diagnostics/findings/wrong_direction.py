"""The search moves toward worse values."""

from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.correctness import is_backwards
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.stats import share_below
from bodiag.diagnostics.tools import tool

_FIXES = {
    "optuna": "Check the direction given to create_study, and the sign of the value that the objective returns.",
    "hyperopt": "hyperopt always minimises: negate a score before returning it.",
    "smac3": "SMAC always minimises: negate a score before returning it.",
    "bayes_opt": "bayes_opt always maximises: negate a loss before returning it.",
}


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    if not is_backwards(analysis, tests):
        return None
    run, loss_ranks = analysis.run, analysis.encoded.loss_ranks
    loss_ranks = loss_ranks[loss_ranks >= 0]
    worse = share_below(loss_ranks[:10], loss_ranks[len(loss_ranks) // 2 :])
    message = f"A trial from the second half is worse than one of the first ten {worse:.0%} of the time."
    if "pruning" in tests:
        message += f" A pruned trial was beating {tests['pruning'].statistic:.0%} of those that went on."
    other = "maximised" if run.direction == "minimize" else "minimised"
    fix = _FIXES.get(tool(run), "Check the sign of the value that the optimiser is told, and its direction.")
    return Finding(
        "wrong-direction",
        "It moves toward worse values",
        message,
        f"{fix} If {run.objective} is meant to be {other}, read the run in that direction.",
    )
