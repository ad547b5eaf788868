"""The search shrank to a point early, and spent the rest of its trials there."""

import numpy as np

from bodiag.diagnostics.crowding import WHOLE
from bodiag.diagnostics.findings.fixes import Tests, explore_more
from bodiag.diagnostics.results import Finding
from bodiag.diagnostics.survey import Survey

POINT = 0.01  # of an axis, on average over the parameters


def find(survey: Survey, tests: Tests) -> Finding | None:
    layout = survey.layout
    if not survey.converged or "iteration" in survey.run.notes:
        return None
    size = np.count_nonzero(~np.isnan(layout.unit[survey.centre]))
    there = survey.from_centre(layout.unit[layout.sample]) <= POINT * WHOLE * size
    staying = np.cumsum(there[::-1])[::-1] / np.arange(len(there), 0, -1)
    starts = layout.sample[there & (staying >= 0.95)]
    if not len(starts) or starts[0] > min(len(survey.run) / 3, 20 * size):
        return None
    return Finding(
        "early-collapse",
        "It collapsed early",
        f"From trial {survey.run.numbers[starts[0]]} on, nearly every trial lies within {POINT:.0%} of one point, so "
        f"the last {len(survey.run) - starts[0]:,} explored nothing.",
        explore_more(survey.run),
    )
