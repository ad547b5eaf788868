"""Parameters were added or removed in mid-run, so its parts may not be comparable."""

import numpy as np

from bodiag.diagnostics import thresholds
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Finding, Tests
from bodiag.text import listed


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    encoded = analysis.encoded
    if analysis.order != "search":
        return None
    active = ~np.isnan(encoded.unit[encoded.sample])
    switches = active[1:] != active[:-1]
    counts = active.sum(axis=0)
    stepped = (np.minimum(counts, len(active) - counts) >= thresholds.MIN_EACH_SIDE) & (switches.sum(axis=0) <= 2)
    if not (changed := [j for j in np.flatnonzero(stepped).tolist() if j not in encoded.parents]):
        return None
    trial = analysis.run.numbers[encoded.sample[switches[:, changed].any(axis=1).argmax() + 1]]
    names = listed([encoded.axes[j].name for j in changed], 4)
    return Finding(
        "space-changed",
        "The search was edited in mid-run",
        f"These parameters come or go from trial {trial} on: {names}. The verdicts treat the run as one search.",
        "If the objective or the data changed too, judge each part by itself, and start a new study after such edits.",
    )
