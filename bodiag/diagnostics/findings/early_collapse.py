"""The search shrank to a point early, and spent the rest of its trials there."""

import numpy as np

from bodiag.diagnostics import thresholds
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.crowding import WHOLE
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.tools import explore_more


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    encoded = analysis.encoded
    if not analysis.converged or "iteration" in analysis.run.notes:
        return None
    size = np.count_nonzero(~np.isnan(encoded.unit[analysis.centre]))
    there = analysis.from_centre(encoded.unit[encoded.sample]) <= thresholds.COLLAPSED * WHOLE * size
    staying = np.cumsum(there[::-1])[::-1] / np.arange(len(there), 0, -1)
    starts = encoded.sample[there & (staying >= 0.95)]
    if not len(starts) or starts[0] > min(len(analysis.run) / 3, 20 * size):
        return None
    return Finding(
        "early-collapse",
        "It collapsed early",
        f"From trial {analysis.run.numbers[starts[0]]} on, nearly every trial lies within "
        f"{thresholds.COLLAPSED:.0%} of one point, so the last {len(analysis.run) - starts[0]:,} explored nothing.",
        explore_more(analysis.run),
    )
