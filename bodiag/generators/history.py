"""The trials that a model-based generator has been told."""

from bisect import bisect_left, bisect_right

import numpy as np
from numpy.typing import NDArray

from bodiag.generators.branches import Branch
from bodiag.space import Array

Indexes = NDArray[np.intp]


class History:
    """Trials numbered in the order told. `rows` are unit rows, and a failure's loss is infinite.

    The arrays have spare room beyond `count`.
    """

    def __init__(self, width: int) -> None:
        self.count = 0
        self.rows: Array = np.empty((128, width))
        self.losses: Array = np.empty(128)
        self.costs: Array = np.empty(128)

    def add(self, branch: Branch, row: Array, loss: float, cost: float, rng: np.random.Generator) -> int:
        """Record a trial, and return its rank in its branch. Ties are broken at random."""
        trial = self.count
        if trial == len(self.losses):
            self.rows, self.losses, self.costs = (np.concatenate([a, a]) for a in (self.rows, self.losses, self.costs))
        self.rows[trial], self.losses[trial], self.costs[trial] = row, loss, cost
        self.count += 1
        rank = bisect_left(branch.losses, loss)
        if ties := bisect_right(branch.losses, loss, rank) - rank:
            rank += int(rng.random() * (ties + 1))
        branch.losses.insert(rank, loss)
        branch.trials.insert(rank, trial)
        return rank


def thinned(ranked: list[int], most: int | None) -> list[int]:
    """At most `most` of some trials, best first: the best half of that many, and the others evenly."""
    if most is None or len(ranked) <= most:
        return ranked
    kept = most // 2
    return ranked[:kept] + ranked[kept :: -((kept - len(ranked)) // (most - kept))]
