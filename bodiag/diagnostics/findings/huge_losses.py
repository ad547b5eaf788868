"""A few huge losses swamp the rest, for a model that is fitted to their values."""

import numpy as np

from bodiag.diagnostics.findings.fixes import SWARMS, Tests, explore_more, raw_losses, tool
from bodiag.diagnostics.results import Finding
from bodiag.diagnostics.stats import quantile
from bodiag.diagnostics.survey import Survey

HUGE = 50  # gaps above the best value
_USES_RANKS = ("tpe", "optuna", "hyperopt", "hpbandster", "random", *SWARMS)


def find(survey: Survey, tests: Tests) -> Finding | None:
    run = survey.run
    immune = tool(run) in _USES_RANKS or (tool(run) in ("smac", "smac3") and not raw_losses(run))
    if immune or survey.order != "search" or not survey.gap:
        return None
    losses = survey.losses[survey.layout.comparable]
    bulk = max(quantile(losses, 0.75) - survey.lowest, survey.gap)
    huge = np.count_nonzero((losses - survey.lowest) / HUGE > bulk)
    if not huge or len(losses) < 10:
        return None
    fix = "Cap the value or take its logarithm, if the optimiser fits a Gaussian process or a forest."
    return Finding(
        "huge-losses",
        "A few extreme values swamp the rest",
        f"{huge:,} of {len(losses):,} trials are extreme, out to {survey.show(losses.max())}, while a typical one is "
        f"{survey.show(survey.typical)} and the best is {survey.show(survey.lowest)}.",
        explore_more(run) if raw_losses(run) else fix,
    )
