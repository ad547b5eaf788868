"""Distances between trials, and how crowded each trial's surroundings are."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from bodiag.diagnostics.stats import ranks
from bodiag.space import Array, Mask
from bodiag.trials import Rows

Distances = NDArray[np.int32]
SAMPLE = 300  # trials that the pairwise tests look at
WHOLE = 3 * 2**16  # the length of an axis. Whole numbers add up alike in any order of columns.
_KERNEL = np.exp(-0.5 * (np.subtract.outer(*[np.linspace(0, 1, 65)] * 2) / 0.12) ** 2)  # between bins of an axis


def sample_of(rows: Rows, most: int = SAMPLE) -> Rows:
    """At most `most` rows, chosen by position alone: the first tenth of that many, and the rest at random."""
    return rows if len(rows) <= most else rows[_positions(len(rows), most)]


@lru_cache(maxsize=16)
def _positions(total: int, most: int) -> Rows:
    first = most // 10  # an even stride would pick out a pattern in a grid or a Sobol sequence
    rest = np.random.default_rng(0).choice(total - first, most - first, replace=False)
    return np.concatenate([np.arange(first), first + np.sort(rest)])


def distances(first: Array, second: Array, categorical: Mask) -> Distances:
    """City-block distances between two sets of unit rows.

    Different categories are half an axis apart. A parameter that only one side has counts a third of an axis, as two
    random values would.
    """
    total = np.zeros((len(first), len(second)), dtype=np.int32)
    for j, category in enumerate(categorical.tolist()):
        a, b = first[:, j], second[:, j]
        off_a, off_b = np.isnan(a), np.isnan(b)
        if category:
            step = (a[:, None] != b) * np.int32(WHOLE // 2)
        else:
            step = np.abs(_whole(a, off_a)[:, None] - _whole(b, off_b))
        if off_a.any() or off_b.any():
            step = np.where(off_a[:, None] | off_b, (off_a[:, None] != off_b) * np.int32(WHOLE // 3), step)
        total += step
    return total


def _whole(unit: Array, inactive: Mask) -> Distances:
    return np.rint(np.where(inactive, 0, unit) * WHOLE).astype(np.int32)


def crowding(pairs: Distances) -> Array:
    """Each trial's rank by its mean distance to the nearest 30% of the others: near 1 for the most crowded."""
    if not len(pairs):
        return np.zeros(0)
    count = min(max(2, round(0.3 * len(pairs))), len(pairs) - 1)
    return ranks(-np.partition(pairs, count, axis=1)[:, : count + 1].sum(axis=1))


def popularity(points: Array, categorical: Mask) -> Array:
    """How common each trial's values are: the sum over its parameters of the log density of the other trials there.

    Unlike distances, this sees a search gather in one parameter while it keeps the others spread out.
    """
    total = np.zeros(len(points))
    for column, category in zip(points.T, categorical.tolist(), strict=True):
        active = ~np.isnan(column)
        if category:
            _, bins, counts = np.unique(column[active], return_inverse=True, return_counts=True)
            others = (counts[bins] - 1) * len(counts)
        else:
            bins = np.rint(column[active] * (len(_KERNEL) - 1) + 1e-7).astype(np.intp)
            others = ((_KERNEL @ np.bincount(bins, minlength=len(_KERNEL)) - 1) / _KERNEL.mean(axis=1))[bins]
        logs = np.log(others + 3)
        total[active] += logs - logs.sum() / max(len(logs), 1)
    return total.round(9)


def closeness(pairs: Distances) -> Array:
    """1 for the closest pairs, falling to nearly 0 by the rank of the distance."""
    some = np.sort(pairs.ravel()[:: max(1, pairs.size // 4000) | 1])
    steps = np.linspace(0, pairs.max(), 1024)
    table = np.exp(-5 * some.searchsorted(steps) / len(some))
    return np.asarray(table[(pairs * (1023 / max(steps[-1], 1))).astype(np.intp)])
