"""A range that spans orders of magnitude is searched linearly, and its good values are the small ones."""

import numpy as np

from bodiag import text
from bodiag.diagnostics import thresholds
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.tools import tool

_FIXES = {"optuna": "Pass log=True when suggesting {}.", "hyperopt": "Use hp.loguniform for {}."}


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    encoded = analysis.encoded
    best = encoded.sample[np.argsort(encoded.loss_ranks, kind="stable")[: max(5, len(encoded.sample) // 10)]]
    for j, axis in enumerate(encoded.axes if len(encoded.sample) >= 20 else ()):
        if axis.categorical or axis.log or axis.levels is not None or not 0 < 100 * axis.low <= axis.high:
            continue
        places = encoded.unit[best, j]
        if (low := np.count_nonzero(places < thresholds.BOTTOM)) >= 0.75 * len(best):
            name, span = axis.name, f"{text.number(axis.low)} to {text.number(axis.high)}"
            return Finding(
                "wants-log-scale",
                "A range wants a log scale",
                f"{name} is searched evenly from {span}, but {low} of the {len(best)} best trials lie in the lowest "
                f"{thresholds.BOTTOM:.0%} of that range.",
                _FIXES.get(tool(analysis.run), "Search {} on a log scale (log=True).").format(name),
            )
    return None
