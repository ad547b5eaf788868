"""Grids: a grid search has patterns that pass for convergence, and a small grid can be used up."""

import math

import numpy as np

from bodiag.diagnostics.crowding import SAMPLE, sample_of
from bodiag.diagnostics.encoding import EncodedRun, config_numbers
from bodiag.diagnostics.stats import Mask, Rows
from bodiag.space import Array

USED_UP = 0.1  # of a grid's cells: past this, a search that never repeats is pushed away from the best ones
MIN_CELLS = 9  # fewer can fall into a nested order by chance


def is_grid(encoded: EncodedRun) -> bool:
    """Whether the trials are nested loops over fixed values, in any nesting order, whole or cut short."""
    ends = [encoded.proposals[:SAMPLE], encoded.proposals[SAMPLE:][-SAMPLE:]]
    return _is_grid(encoded.unit[ends[0]]) and (len(ends[1]) < SAMPLE or _is_grid(encoded.unit[ends[1]]))


def used_share(encoded: EncodedRun, rows: Rows) -> float:
    """These rows as a share of the cells in the grid that they span; 0 if they often repeat a configuration."""
    points = np.nan_to_num(encoded.unit[sample_of(rows)], nan=-1)
    levels = _levels(points)
    cells = math.prod(levels.tolist())
    if cells > 100 * len(rows) or 2 * levels.max(initial=1) > len(points):
        return 0.0
    start = points[: max(cells * 3 // 4, 1)]  # beyond this, repeats are hard to avoid
    return len(rows) / cells if config_numbers(start).max() + 1 >= 0.95 * len(start) else 0.0


def _levels(points: Array) -> Rows:
    return np.asarray(1 + np.count_nonzero(np.diff(np.sort(points, axis=0), axis=0), axis=0))


def _is_grid(unit: Array) -> bool:
    points = np.nan_to_num(unit, nan=-1)
    _, first, repeats = np.unique(config_numbers(points), return_index=True, return_counts=True)
    if len(first) < MIN_CELLS or repeats.max() > repeats.min() + 2:
        return False
    points = points[np.sort(first)]
    return _nested(points, reused=2 * _levels(points) <= len(points))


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
