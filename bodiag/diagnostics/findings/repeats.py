"""Trials were spent on configurations that had been tried already."""

import numpy as np

from bodiag.diagnostics import thresholds
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.findings import seed_reused
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.tools import tool

_FIXES = {
    "optuna": "Look the parameters up in study.trials and return the stored value; on a small space, use GridSampler."
}


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    run, encoded = analysis.run, analysis.encoded
    configs = encoded.configs[(run.states != "waiting") & ~run.enqueued]
    if run.budgets is not None or run.seeds is not None or not len(configs):
        return None
    counts = np.bincount(configs)
    total, again = len(configs), len(configs) - np.count_nonzero(counts)
    if again < max(thresholds.MANY_REPEATS * total, 5) or seed_reused.find(analysis, tests):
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
