"""A few huge losses swamp the rest, for a model that is fitted to their values."""

import numpy as np

from bodiag.diagnostics import thresholds
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.stats import quantile
from bodiag.diagnostics.tools import SWARMS, explore_more, raw_losses, tool

_USES_RANKS = ("tpe", "optuna", "hyperopt", "hpbandster", "random", *SWARMS)


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    run = analysis.run
    immune = tool(run) in _USES_RANKS or (tool(run) in ("smac", "smac3", "gp") and not raw_losses(run))
    if immune or analysis.order != "search" or not analysis.gap:
        return None
    losses = analysis.losses[analysis.encoded.comparable]
    bulk = max(quantile(losses, 0.75) - analysis.lowest, analysis.gap)
    huge = np.count_nonzero((losses - analysis.lowest) / thresholds.HUGE_LOSS > bulk)
    if not huge or len(losses) < 10:
        return None
    fix = "Cap the value or take its logarithm, if the optimiser fits a Gaussian process or a forest."
    return Finding(
        "huge-losses",
        "A few extreme values swamp the rest",
        f"{huge:,} of {len(losses):,} trials are extreme, out to {analysis.show(losses.max())}, while a typical one is "
        f"{analysis.show(analysis.typical)} and the best is {analysis.show(analysis.lowest)}.",
        explore_more(run) if raw_losses(run) else fix,
    )
