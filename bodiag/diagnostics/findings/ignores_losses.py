"""The search gathers, but not where its results are good."""

import numpy as np

from bodiag.diagnostics.faults import backwards
from bodiag.diagnostics.findings.fixes import Tests, explore_more, raw_losses
from bodiag.diagnostics.results import Finding
from bodiag.diagnostics.stats import quantile
from bodiag.diagnostics.survey import Survey


def find(survey: Survey, tests: Tests) -> Finding | None:
    if "payoff" not in tests or backwards(survey) or ("better-seen" in tests and raw_losses(survey.run)):
        return None
    standing = survey.layout.standing[survey.core]
    beaten = quantile(standing[~np.isnan(standing)])
    fix = (
        "Check that each result is told to the optimiser with its own configuration, and that noise does not drown it."
    )
    return Finding(
        "ignores-losses",
        "It gathers without regard to its results",
        f"The typical trial where it gathers is worse than {beaten:.0%} of all its trials. In a sound run, that is about 15%.",
        explore_more(survey.run) if raw_losses(survey.run) else fix,
    )
