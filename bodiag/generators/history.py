"""The trials that a model-based generator has been told."""

from bisect import bisect_left, bisect_right

import numpy as np

from bodiag.generators.branches import Branch
from bodiag.space import Array


class History:
    """Trials of `width` parameters, numbered in the order told. The arrays have spare room beyond `count`.

    Attributes:
        count: How many trials there are.
        rows: Their unit rows.
        losses: Their losses; a failure's is infinite.
        costs: Their seconds.
    """

    def __init__(self, width: int) -> None:
        self.count = 0
        self.rows: Array = np.empty((128, width))
        self.losses: Array = np.empty(128)
        self.costs: Array = np.empty(128)

    def add(self, branch: Branch, row: Array, loss: float, cost: float, rng: np.random.Generator) -> int:
        """Record a trial's unit `row`, `loss` and `cost`. Returns its rank in `branch`, with ties broken by `rng`."""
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
