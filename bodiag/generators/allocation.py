"""Which branch gets the next trial.

A model of the whole space favours the branch that is best on average, and starves one whose best is better but hard to
find. So each branch is judged by how low it might yet go, until the run is far enough on to commit to the leader.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bodiag.generators.branches import Branch
from bodiag.space import Config, Space

#: Between these shares of the run, the trials kept for the leader rise from none to `_LEADER_SHARE`.
_COMMIT_FROM, _COMMIT_BY, _LEADER_SHARE = 0.54, 0.66, 0.9
_PROBE_UNTIL = 0.7  # of the run; the rest is needed to follow up a find

_LEAST_TRIED = "This branch had had the fewest trials for its size."
_LEADER = "This branch holds the best loss so far, and late in a run most trials are kept for it."
_RESTART = "The search here had settled and the run is long, so it begins afresh in case there is a better basin."
_OPTIMISTIC = "An optimistic draw gave this branch the lowest loss that it might yet reach."


@dataclass(frozen=True)
class BranchEstimate:
    """How good a branch looked when one was picked.

    Attributes:
        branch: Its parents' values.
        trials: How many of its trials had been told.
        best: Its lowest loss; infinite until it has a finite one.
        optimistic_loss: A random, optimistic estimate of the loss that it might yet reach; None if none was drawn.
    """

    branch: Config
    trials: int
    best: float
    optimistic_loss: float | None


class Allocation(NamedTuple):
    """The branch that gets the next trial, and why.

    Attributes:
        branch: The one picked.
        reason: Why, in a sentence; empty if there is only one.
        branches: All that it was picked from.
        tallies: For each of those, its number of trials and its best loss.
        draws: For each, its optimistic loss; empty if the pick needed none.
    """

    branch: Branch
    reason: str = ""
    branches: tuple[Branch, ...] = ()
    tallies: tuple[tuple[int, float], ...] = ()
    draws: tuple[float, ...] = ()

    def estimates(self) -> tuple[BranchEstimate, ...]:
        """How each of the branches looked."""
        draws = self.draws or (None,) * len(self.branches)
        rows = zip(self.branches, self.tallies, draws, strict=True)
        return tuple(BranchEstimate(dict(branch.config), *tally, draw) for branch, tally, draw in rows)


class Allocator:
    """Shares a run's trials among branches.

    Args:
        space: The whole space.
        branches: Its parts.
        trials: The run's length.
        restarts: Whether, in a long run, a branch that has had its quota is begun afresh beside its first attempt. A
            search that has narrowed to one basin would never find another.
    """

    def __init__(self, space: Space, branches: list[Branch], trials: int, restarts: bool) -> None:
        self.branches = tuple(branches)
        self.open = self.branches  # those with configurations left to try
        self._space, self._trials, self._restarts = space, trials, restarts

    def close(self, branch: Branch) -> None:
        """Pick `branch` no more, because all of its configurations have been tried."""
        self.open = tuple(other for other in self.open if other is not branch)

    def pick(self, done: int, warming: bool, rng: np.random.Generator) -> Allocation:
        """Draw with `rng` the branch to follow `done` trials. While `warming` up, it is the least tried."""
        if len(self.branches) == 1:
            allocation = Allocation(self.branches[0])
        else:
            allocation = _draw(self.open or self.branches, None if warming else done / self._trials, rng)
        branch = allocation.branch
        if warming or not self._restart_due(branch, done):
            return allocation
        branch.retired, again = True, Branch(self._space, branch.fixed, restart=True)
        self.branches, self.open = (*self.branches, again), (*self.open, again)
        return Allocation(again, _RESTART)

    def _restart_due(self, branch: Branch, done: int) -> bool:
        """Whether a branch has had its quota of trials, with time left for another attempt."""
        quota = self._quota(branch)
        if not self._restarts or branch.retired or len(branch.losses) < quota:
            return False
        return self._roomy(branch) and done + quota // 2 < _COMMIT_FROM * self._trials

    def may_probe(self, branch: Branch, done: int) -> bool:
        """Whether, after `done` trials of a run too short to restart `branch`, there is time to follow up a find."""
        short = 1.5 * self._quota(branch) >= _COMMIT_FROM * self._trials
        return short and done < _PROBE_UNTIL * self._trials and self._roomy(branch)

    def _quota(self, branch: Branch) -> int:
        return max(80, 15 * branch.minimum, self._trials // 16)

    def _roomy(self, branch: Branch) -> bool:
        """On a small grid, never repeating a trial already forces the search out of its basin."""
        return math.prod(self._space.levels[branch.free].tolist()) > 20 * self._trials


def _draw(branches: tuple[Branch, ...], progress: float | None, rng: np.random.Generator) -> Allocation:
    """`progress` is the share of the run that is done; None during warm-up."""
    tallies = tuple([(len(branch.losses), branch.best) for branch in branches])
    bests = [best for _, best in tallies]
    lowest = min(bests)
    if progress is None or lowest == math.inf:
        return Allocation(min(branches, key=_trials_for_size), _LEAST_TRIED, branches, tallies)
    commitment, *uniforms = rng.random(len(branches) + 1).tolist()
    if commitment < _LEADER_SHARE * min((progress - _COMMIT_FROM) / (_COMMIT_BY - _COMMIT_FROM), 1):
        leaders = [branch for branch, best in zip(branches, bests, strict=True) if best == lowest]
        return Allocation(min(leaders, key=_trials_for_size), _LEADER, branches, tallies)
    middles = sorted([m for b in branches if b.losses and (m := b.losses[len(b.losses) // 2]) < math.inf]) or [lowest]
    typical = middles[len(middles) // 2] - lowest or middles[-1] - lowest or 1e-300
    draws = [_optimistic_loss(b, 0.5 + u, lowest, typical, progress) for b, u in zip(branches, uniforms, strict=True)]
    return Allocation(branches[draws.index(min(draws))], _OPTIMISTIC, branches, tallies, tuple(draws))


def _trials_for_size(branch: Branch) -> float:
    return branch.asked / branch.minimum


def _optimistic_loss(branch: Branch, optimism: float, lowest: float, typical: float, progress: float) -> float:
    """How low a branch might go. `typical` is how far an ordinary trial lies above the `lowest` loss so far.

    While its best few trials still differ it has not converged, and may fall by several times that difference. The fall
    is taken on a log scale, above a floor one `typical` below the lowest, so that a branch cannot win by the sheer size
    of its losses. A little more is added for a branch whose trials so far all lie on one plateau.
    """
    losses, maturity = branch.losses, len(branch.losses) / branch.minimum
    if branch.retired:
        return math.inf
    if not losses or losses[0] == math.inf:
        return -math.inf if maturity < 1.5 + progress / 4 else math.inf
    few = min(2 + int(1.3 * len(branch.free)), bisect_left(losses, math.inf) - 1)
    height, maturity = losses[0] - lowest + typical, min(maturity, 8)
    fall = 6 * maturity * math.log1p((losses[few] - losses[0]) / height) + 0.6 / maturity**0.3
    weight = 0.5 if losses[0] == lowest else 1  # the leader's turn comes later in any case
    return lowest - typical + height * math.exp(-optimism * weight * fall)
