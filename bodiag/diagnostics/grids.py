"""Recognise a grid search, whose order has patterns that a test of trend would take for convergence."""

import numpy as np

from bodiag.diagnostics.crowding import SAMPLE
from bodiag.diagnostics.layout import Layout, config_numbers
from bodiag.diagnostics.stats import Mask
from bodiag.space import Array

MIN_CELLS = 9  # fewer can fall into a nested order by chance


def is_grid(layout: Layout) -> bool:
    """Whether the trials are nested loops over fixed values, in any nesting order, whole or cut short."""
    ends = [layout.proposals[:SAMPLE], layout.proposals[SAMPLE:][-SAMPLE:]]
    return _is_grid(layout.unit[ends[0]]) and (len(ends[1]) < SAMPLE or _is_grid(layout.unit[ends[1]]))


def _is_grid(unit: Array) -> bool:
    points = np.nan_to_num(unit, nan=-1)
    _, first, repeats = np.unique(config_numbers(points), return_index=True, return_counts=True)
    if len(first) < MIN_CELLS or repeats.max() > repeats.min() + 2:
        return False
    points = points[np.sort(first)]
    levels = 1 + np.count_nonzero(np.diff(np.sort(points, axis=0), axis=0), axis=0)
    return _nested(points, reused=2 * levels <= len(points))


def _nested(points: Array, reused: Mask) -> bool:
    """The slowest column takes each value in one stretch, and so on within each stretch."""
    if len(points) <= 2:
        return True
    changes = points[1:] != points[:-1]
    counts = changes.sum(axis=0)
    slowest = np.flatnonzero(counts == counts[counts > 0].min())
    if counts[slowest[0]] == len(points) - 1:  # the innermost loop: values that recur elsewhere, or a sweep
        steps = np.diff(points[:, slowest], axis=0)
        distinct = (np.diff(np.sort(points[:, slowest], axis=0), axis=0) > 0).all(axis=0)
        return bool((distinct & (reused[slowest] | (steps > 0).all(axis=0) | (steps < 0).all(axis=0))).all())
    return any(
        len(set(points[:, j].tolist())) == counts[j] + 1
        and all(_nested(block, reused) for block in np.split(points, np.flatnonzero(changes[:, j]) + 1))
        for j in slowest[np.unique(changes[:, slowest], axis=1, return_index=True)[1]]
    )
