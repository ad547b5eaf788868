"""The search keeps going where trials fail."""

from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.stats import trend
from bodiag.diagnostics.thresholds import CONVERGES
from bodiag.diagnostics.tools import tool

_FIXES = {
    "optuna": "Return a very bad value, such as infinity, for a failed trial: Optuna's samplers never see failures.",
    "hyperopt": "Return a very bad loss with STATUS_OK for a failed trial, or narrow the ranges where trials fail.",
}


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    run, encoded = analysis.run, analysis.encoded
    failed = run.failed[encoded.sample]
    if not analysis.converged or failed.sum() < 5:
        return None
    first, late = failed[:10].mean(), run.failed[encoded.late].mean()
    if "failures" not in tests and not (late > max(first, 0.3) and trend(failed.astype(float)) > CONVERGES):
        return None
    fix = _FIXES.get(tool(run), "Report a failed trial as a very bad result, so that the optimiser learns to avoid it.")
    if run.options.get("failed_trials") == "ignore":
        fix = 'Set failed_trials="worst", so that the model learns to avoid them.'
    message = f"{late:.0%} of the late trials failed, against {first:.0%} of the first ten."
    return Finding("drawn-to-failures", "It is drawn into failing trials", message, fix)
