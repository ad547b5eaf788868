"""A large share of the trials gave no result."""

from bodiag.diagnostics import thresholds
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Finding, Tests


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    run = analysis.run
    if run.failed.mean() < thresholds.MANY_FAILURES or run.failed.sum() < 5 or "failures" in tests:
        return None
    message = f"{run.failed.sum():,} of {len(run):,} trials failed or gave no finite value."
    fix = "Mend the cause, or narrow the ranges to leave out the configurations that fail."
    return Finding("many-failures", "Many trials fail", message, fix)
