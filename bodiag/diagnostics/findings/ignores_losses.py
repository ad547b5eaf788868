"""The search gathers, but not where its results are good."""

import numpy as np

from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.correctness import is_backwards
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.stats import quantile
from bodiag.diagnostics.tools import explore_more, is_built_in


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    built_in = is_built_in(analysis.run)
    if "payoff" not in tests or is_backwards(analysis, tests) or ("better-seen" in tests and built_in):
        return None
    loss_ranks = analysis.encoded.loss_ranks[analysis.core]
    beaten = quantile(loss_ranks[~np.isnan(loss_ranks)])
    fix = (
        "Check that each result is told to the optimiser with its own configuration, and that noise does not drown it."
    )
    return Finding(
        "ignores-losses",
        "It gathers where results are not its best",
        f"The typical trial where it gathers is worse than {beaten:.0%} of all trials; about 15% is sound.",
        explore_more(analysis.run) if built_in else fix,
    )
