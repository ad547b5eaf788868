"""The results vary, but the parameters explain none of it."""

from bodiag import text
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Finding, Tests


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    if not analysis.only_noise:
        return None
    return Finding(
        "only-noise",
        "The parameters explain nothing",
        f"Over {analysis.encoded.comparable.sum():,} trials, similar configurations do no more alike than any others, "
        f"and later trials no better than the first. The results vary by about {text.number(analysis.noise or 0, 2)} "
        "whatever is tried, so the best one is luck.",
        "Check that the objective uses the configuration. If it does, average several runs or folds for each trial, "
        "or widen the ranges.",
    )
