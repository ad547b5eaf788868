"""Parameters were added or removed in mid-run, so its parts may not be comparable."""

import numpy as np

from bodiag.diagnostics.findings.fixes import Tests
from bodiag.diagnostics.inferred import listed
from bodiag.diagnostics.results import Finding
from bodiag.diagnostics.survey import Survey

STRETCH = 8  # trials that must lie on each side of the change


def find(survey: Survey, tests: Tests) -> Finding | None:
    layout = survey.layout
    if survey.order != "search":
        return None
    active = ~np.isnan(layout.unit[layout.sample])
    switches = active[1:] != active[:-1]
    counts = active.sum(axis=0)
    stepped = (np.minimum(counts, len(active) - counts) >= STRETCH) & (switches.sum(axis=0) <= 2)
    if not (changed := [j for j in np.flatnonzero(stepped).tolist() if j not in layout.parents]):
        return None
    trial = survey.run.numbers[layout.sample[switches[:, changed].any(axis=1).argmax() + 1]]
    names = listed([layout.axes[j].name for j in changed], 4)
    return Finding(
        "space-changed",
        "The search was edited in mid-run",
        f"These parameters come or go from trial {trial} on: {names}. The verdicts treat the run as one search.",
        "If the objective or the data changed too, judge each part by itself, and start a new study after such edits.",
    )
