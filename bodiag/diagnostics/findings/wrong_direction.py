"""The search moves toward worse values."""

from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.faults import backwards
from bodiag.diagnostics.findings.fixes import Tests, tool
from bodiag.diagnostics.results import Finding
from bodiag.diagnostics.stats import share_below

_FIXES = {
    "optuna": "Check the direction given to create_study, and the sign of the value that the objective returns.",
    "hyperopt": "hyperopt always minimises: negate a score before returning it.",
    "smac3": "SMAC always minimises: negate a score before returning it.",
    "bayes_opt": "bayes_opt always maximises: negate a loss before returning it.",
}


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    if "payoff" not in tests or not backwards(analysis):
        return None
    run, loss_ranks = analysis.run, analysis.encoded.loss_ranks
    loss_ranks = loss_ranks[loss_ranks >= 0]
    worse = share_below(loss_ranks[:10], loss_ranks[len(loss_ranks) // 2 :])
    other = "maximised" if run.direction == "minimize" else "minimised"
    fix = _FIXES.get(tool(run), "Check the sign of the value that the optimiser is told, and its direction.")
    return Finding(
        "wrong-direction",
        "It moves toward worse values",
        f"A trial from the second half is worse than one of the first ten {worse:.0%} of the time.",
        f"{fix} If {run.objective} is meant to be {other}, read the run in that direction.",
    )
