"""Ranks, and the permutation test that the verdicts share."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from bodiag.space import Array


def ranks(values: NDArray[np.number]) -> Array:
    """Mid-ranks on (0, 1): the share of the values below each one, with ties counted as half."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, side="right")) / (2 * max(len(values), 1))


def quantile(values: NDArray[np.number], share: float = 0.5) -> float:
    """The value with this share of the others below it. Always one of the values, so huge ones cannot overflow."""
    index = int(share * (values.size - 1))
    return float(np.partition(values, index, axis=None)[index])


def trend(scores: Array) -> float:
    """How far the scores rise along the run, in standard deviations of what a shuffled order would give.

    Early positions count as further apart, because optimisers change most just after their warm-up. The mean and the
    variance under shuffling are exact, whatever the scores.
    """
    if len(scores) < 3 or scores.min() == scores.max():
        return 0.0
    time = -1 / (np.arange(len(scores)) + 20.0)
    time, scores = time - time.mean(), scores - scores.mean()
    return float(time @ scores) * math.sqrt((len(scores) - 1) / float(time @ time) / float(scores @ scores))


def clustering(closeness: Array) -> float:
    """How much closer together trials are when they are close in time, in standard deviations under shuffling.

    This is Mantel's statistic. Both matrices are U-centred (Székely and Rizzo, 2014), which gives it a simple exact
    variance and makes it uncorrelated with the `trend` of any per-trial score.
    """
    count = len(closeness)
    space, time = _u_centred(closeness), _closeness_in_time(count)
    variance = 2 * float(np.vdot(space, space) * np.vdot(time, time)) / (count * (count - 3))
    return float(np.vdot(space, time)) / math.sqrt(variance) if variance > 1e-12 else 0.0


@lru_cache(maxsize=8)
def _closeness_in_time(count: int) -> Array:
    position = np.arange(count) / count
    return _u_centred(np.exp(-10 * np.abs(position[:, None] - position)))


def _u_centred(matrix: Array) -> Array:
    count = len(matrix)
    sums = (matrix.sum(axis=1) - matrix.diagonal()) / (count - 2)
    effect = sums - sums.sum() / (2 * (count - 1))
    centred = matrix - effect[:, None] - effect
    np.fill_diagonal(centred, 0)
    return centred


def share_below(first: Array, second: Array) -> float:
    """The chance that a value from `first` is below one from `second`, with ties counted as half."""
    ordered = np.sort(first)
    below = ordered.searchsorted(second) + ordered.searchsorted(second, side="right")
    return float(below.sum() / (2 * len(first) * len(second)))


def rank_correlation(first: Array, second: Array) -> float:
    """Spearman's correlation of two equally long arrays; 0 if either is constant."""
    a, b = ranks(first) - 0.5, ranks(second) - 0.5
    return float(a @ b / (math.sqrt((a @ a) * (b @ b)) or 1))
