"""Trials were spent on configurations that had been tried already."""

import numpy as np

from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.encoding import config_numbers
from bodiag.diagnostics.findings.fixes import Tests, tool
from bodiag.diagnostics.results import Finding

SHARE = 0.25
_FIXES = {
    "optuna": "Look the parameters up in study.trials and return the stored value; on a small space, use GridSampler."
}


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    run, encoded = analysis.run, analysis.encoded
    if not np.count_nonzero(encoded.pairs == 0) > len(encoded.pairs) or encoded.configs is not None:
        return None
    counts = np.bincount(config_numbers(encoded.unit[encoded.proposals]))
    total, again = len(encoded.proposals), len(encoded.proposals) - len(counts)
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
