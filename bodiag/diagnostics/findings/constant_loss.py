"""Every configuration gives the same value."""

from bodiag.diagnostics.findings.fixes import Tests
from bodiag.diagnostics.results import Finding
from bodiag.diagnostics.survey import Survey


def find(survey: Survey, tests: Tests) -> Finding | None:
    if not survey.flat:
        return None
    count, value = int(survey.layout.comparable.sum()), survey.show(survey.lowest)
    return Finding(
        "constant-loss",
        "The result never changes",
        f"All {count:,} completed trials gave {value}, so there is nothing for an optimiser to learn from.",
        "Check that the objective uses the configuration and does not round its result, or widen the ranges.",
    )
