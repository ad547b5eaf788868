"""The search keeps going where trials fail."""

from bodiag.diagnostics.findings.fixes import Tests, tool
from bodiag.diagnostics.results import Finding
from bodiag.diagnostics.stats import trend
from bodiag.diagnostics.survey import Survey

_FIXES = {
    "optuna": "Return a very bad value, such as infinity, for a failed trial: Optuna's samplers never see failures.",
    "hyperopt": "Return a very bad loss with STATUS_OK for a failed trial, or narrow the ranges where trials fail.",
}


def find(survey: Survey, tests: Tests) -> Finding | None:
    run, layout = survey.run, survey.layout
    failed = run.failed[layout.sample]
    if failed.sum() < 5 or not len(layout.late):
        return None
    first, late = failed[:10].mean(), run.failed[layout.late].mean()
    rising = survey.converged and late > max(first, 0.3) and trend(failed.astype(float)) > 2.6
    if "failures" in tests or rising:
        fix = _FIXES.get(
            tool(run), "Report a failed trial as a very bad result, so that the optimiser learns to avoid it."
        )
        return Finding(
            "drawn-to-failures",
            "It is drawn into failing trials",
            f"{late:.0%} of the late trials failed, against {first:.0%} of the first ten.",
            'Set failed_trials="worst", so that the model learns to avoid them.'
            if run.options.get("failed_trials") == "ignore"
            else fix,
        )
    if run.failed.mean() < 0.25:
        return None
    message = f"{run.failed.sum():,} of {len(run):,} trials failed or gave no finite value."
    return Finding(
        "many-failures", "Many trials fail", message, "Mend the cause, or narrow the ranges where they fail."
    )
