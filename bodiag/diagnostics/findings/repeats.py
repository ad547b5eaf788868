"""Trials were spent on configurations that had been tried already."""

import numpy as np

from bodiag.diagnostics.findings.fixes import Tests, tool
from bodiag.diagnostics.layout import config_numbers
from bodiag.diagnostics.results import Finding
from bodiag.diagnostics.survey import Survey

SHARE = 0.25
_FIXES = {
    "optuna": "Look the parameters up in study.trials and return the stored value; on a small space, use GridSampler."
}


def find(survey: Survey, tests: Tests) -> Finding | None:
    run, layout = survey.run, survey.layout
    if not np.count_nonzero(layout.pairs == 0) > len(layout.pairs) or layout.configs is not None:
        return None
    counts = np.bincount(config_numbers(layout.unit[layout.proposals]))
    total, again = len(layout.proposals), len(layout.proposals) - len(counts)
    if again < max(SHARE * total, 5):
        return None
    fix = (
        "Unless the repeats are meant to average out noise, cache results by configuration or skip those already tried."
    )
    return Finding(
        "repeats",
        "Configurations are repeated",
        f"{again:,} of {total:,} trials repeat an earlier configuration; one was run {counts.max():,} times.",
        _FIXES.get(tool(run), fix),
    )
