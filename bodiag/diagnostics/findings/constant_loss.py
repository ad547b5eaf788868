"""Every configuration gives the same value."""

from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Finding, Tests


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    if not analysis.flat:
        return None
    count, value = int(analysis.encoded.comparable.sum()), analysis.show(analysis.lowest)
    return Finding(
        "constant-loss",
        "The result never changes",
        f"All {count:,} completed trials gave {value}, so there is nothing for an optimiser to learn from.",
        "Check that the objective uses the configuration and does not round its result, or widen the ranges.",
    )
