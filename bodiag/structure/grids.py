"""Repeated configurations, and grids: a grid search has patterns that would pass for convergence."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from bodiag.space import Array, Mask
from bodiag.trials import Rows

MIN_CELLS = 9  # fewer can fall into a nested order by chance
WINDOW = 300  # trials at each end of a long run that are searched for nested loops


def config_numbers(columns: Iterable[Array]) -> Rows:
    """A number for each row of these columns, counting from 0, and equal for equal rows. NaN equals NaN."""
    key: np.ndarray = np.zeros(1, dtype=np.uint64)
    for column in columns:
        key = (key ^ (np.fmax(column, -np.inf) + 0.0).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(29)
    return np.unique(key, return_inverse=True)[1]


def distinct_rows(columns: Iterable[Array]) -> int:
    """How many different rows these columns have."""
    return int(config_numbers(columns).max(initial=-1)) + 1


def levels_of(table: Array) -> Rows:
    """How many different values each column of `table` has, NaN included."""
    ordered = np.sort(np.fmax(table, -np.inf), axis=0)
    return np.asarray(1 + np.count_nonzero(ordered[1:] != ordered[:-1], axis=0))


def is_grid(columns: Sequence[Array]) -> bool:
    """Whether the rows of these columns are a grid search, in which each branch may have a grid of its own.

    They are if they hold every combination of their values equally often, in any order, or if they are nested loops
    over fixed values, whole or cut short.
    """
    if not len(columns) or len(columns[0]) < 4:
        return False
    start = np.column_stack([column[:WINDOW] for column in columns])
    if len(columns[0]) < 2 * WINDOW:
        return _is_loops(start) or _is_complete(columns)
    end = np.column_stack([column[-WINDOW:] for column in columns])
    return (_is_loops(start) and _is_loops(end)) or (levels_of(start).max() < WINDOW and _is_complete(columns))


def _is_complete(columns: Sequence[Array]) -> bool:
    table = np.column_stack(columns)
    if _is_product(table):
        return bool((levels_of(table) > 1).sum() > 1)
    if not np.isnan(table).any():
        return False
    branches = config_numbers(np.isnan(column) * 1.0 for column in columns)
    parts = [table[branches == k] for k in range(branches.max() + 1)] if 0 < branches.max() < 20 else []
    return all(map(_is_product, parts)) and any((levels_of(part) > 1).sum() > 1 for part in parts)


def _is_product(table: Array) -> bool:
    if math.prod(levels_of(table[:WINDOW]).tolist()) > len(table):  # without sorting it all
        return False
    combinations = math.prod(levels_of(table).tolist())
    if len(table) % combinations:
        return False
    counts = np.bincount(config_numbers(table.T))
    return len(counts) == combinations and bool(counts.min() == counts.max())


def _is_loops(table: Array) -> bool:
    _, first, repeats = np.unique(config_numbers(table.T), return_index=True, return_counts=True)
    if len(first) < MIN_CELLS or repeats.max() > repeats.min() + 2:
        return False
    points = np.nan_to_num(table[np.sort(first)] / 4, nan=-np.finfo(float).max / 2)
    levels = levels_of(points)
    # Loops bring their values back, in new combinations. Only in branches can each trial bring a new value.
    novel = np.sort(levels)[-2:].min() if np.isnan(table).any() else (levels - 1).sum()
    if (levels > 1).sum() > 1 and novel > 2 / 3 * len(points):
        return False
    return _nested(points, reused=2 * levels <= len(points))


def _nested(points: Array, reused: Mask) -> bool:
    """The slowest column takes each value in one stretch, and so on within each stretch."""
    if len(points) <= 1:
        return True
    changes = points[1:] != points[:-1]
    counts = changes.sum(axis=0)
    slowest = np.flatnonzero(counts == counts[counts > 0].min())
    if counts[slowest[0]] == len(points) - 1:  # the innermost loop: values that recur elsewhere, or a sweep
        steps = np.diff(points[:, slowest], axis=0)
        distinct = levels_of(points[:, slowest]) == len(points)
        sweeps = ((steps > 0).all(axis=0) | (steps < 0).all(axis=0)) & (len(slowest) == 1)
        return len(points) == 2 or bool((distinct & (reused[slowest] | sweeps)).all())
    return any(
        levels_of(points[:, [j]])[0] == counts[j] + 1
        and all(_nested(block, reused) for block in np.split(points, np.flatnonzero(changes[:, j]) + 1))
        for j in slowest[np.unique(changes[:, slowest], axis=1, return_index=True)[1]]
    )
