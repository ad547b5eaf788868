"""Ranks, and the permutation test that the verdicts share."""

import math

import numpy as np
from numpy.typing import NDArray

from bodiag.space import Array

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]


def ranks(values: Array) -> Array:
    """Mid-ranks on (0, 1): the share of the values below each one, with ties counted as half."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / max(len(values), 1))[index]


def correlation(first: Array, second: Array) -> float:
    """Pearson's correlation; 0 if either side is constant."""
    if len(first) < 2 or first.min() == first.max() or second.min() == second.max():
        return 0.0
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second) / math.sqrt(float(first @ first) * float(second @ second))


def trend(scores: Array) -> float:
    """How far the scores rise with their position, in standard deviations of what a shuffled order would give."""
    return correlation(scores, np.arange(len(scores), dtype=float)) * math.sqrt(max(len(scores) - 1, 0))
