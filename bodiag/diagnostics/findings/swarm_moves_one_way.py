"""A swarm's particles only ever move in one direction, as when their velocity is clamped to one sign."""

import numpy as np

from bodiag import text
from bodiag.diagnostics import thresholds
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Finding, Tests
from bodiag.space import Array

START = 600  # trials that are looked at
MAX_PARTICLES = 100


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    encoded = analysis.encoded
    columns = np.flatnonzero(encoded.varies & ~encoded.categorical)[:20]
    unit = encoded.unit[:START, columns]
    if analysis.order != "search" or not len(columns):
        return None
    best = encoded.unit[analysis.best.row, columns]
    steady = _one_way(unit, 1)  # such as a counter or a sweep
    # Few logs say which particle made a trial, but a swarm moves them in turn, so every size of swarm is tried.
    for size in range(3, min(MAX_PARTICLES, len(unit) // 3) + 1):
        if (stuck := _one_way(unit, size) & ~steady).any():
            moves = unit[size:] - unit[:-size]
            # A sound swarm moves one way too while the best lies ahead of it, but it turns back once it has passed.
            stuck &= (moves * (unit[:-size] - best) > 0).sum(axis=0) >= 0.15 * (np.abs(moves) > 0).sum(axis=0)
        if stuck.any():
            return Finding(
                "swarm-moves-one-way",
                "The particles move only one way",
                f"Taken as a swarm of {size}, at least {thresholds.ONE_WAY:.0%} of its moves in "
                f"{text.listed([encoded.axes[j].name for j in columns[stuck]], 4)} go in one direction, even away from "
                "the best trial.",
                "Clamp the velocity to -v_max … v_max, not to the parameter's range, and look for a stray abs().",
            )
    return None


def _one_way(unit: Array, size: int) -> np.ndarray:
    up, down = (unit[size:] > unit[:-size]).sum(axis=0), (unit[size:] < unit[:-size]).sum(axis=0)
    return np.asarray((up + down >= thresholds.MIN_MOVES) & (np.maximum(up, down) >= thresholds.ONE_WAY * (up + down)))
