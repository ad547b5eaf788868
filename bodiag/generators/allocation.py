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

_NEEDIEST = "This branch had had the fewest trials for its size."
_LEADER = "This branch holds the best loss so far, and late in a run most trials are kept for it."
_RESTART = "The search here had settled and the run is long, so it begins afresh in case there is a better basin."
_HOPE = "An optimistic draw gave this branch the lowest loss that it might yet reach."


@dataclass(frozen=True)
class Prospect:
    """Where a branch stood when one was picked."""

    branch: Config  # its parents' values
    trials: int
    best: float  # infinite until it has a finite loss
    hope: float | None  # the loss that the draw imagined it reaching; None if there was no draw


class Pick(NamedTuple):
    branch: Branch
    reason: str = ""
    rivals: tuple[Branch, ...] = ()
    standings: tuple[tuple[int, float], ...] = ()  # each rival's trials and best loss
    hopes: tuple[float, ...] = ()

    def prospects(self) -> tuple[Prospect, ...]:
        hopes = self.hopes or (None,) * len(self.rivals)
        rows = zip(self.rivals, self.standings, hopes, strict=True)
        return tuple(Prospect(dict(branch.config), *standing, hope) for branch, standing, hope in rows)


class Allocator:
    """Shares `trials` among branches. In a long run, a branch that has had its fill is begun afresh, as a rival to its
    own first attempt: a search that has narrowed to one basin would never find another."""

    def __init__(self, space: Space, branches: list[Branch], trials: int, restarts: bool) -> None:
        self.branches = tuple(branches)
        self.open = self.branches  # those with configurations left to try
        self._space, self._trials, self._restarts = space, trials, restarts

    def close(self, branch: Branch) -> None:
        self.open = tuple(other for other in self.open if other is not branch)

    def pick(self, done: int, warming: bool, rng: np.random.Generator) -> Pick:
        if len(self.branches) == 1:
            picked = Pick(self.branches[0])
        else:
            picked = _draw(self.open or self.branches, None if warming else done / self._trials, rng)
        branch = picked.branch
        if warming or not self._due(branch, done):
            return picked
        branch.retired, again = True, Branch(self._space, branch.fixed, restart=True)
        self.branches, self.open = (*self.branches, again), (*self.open, again)
        return Pick(again, _RESTART)

    def _due(self, branch: Branch, done: int) -> bool:
        """Whether a branch has had its fill, with time left for another attempt."""
        fill = max(80, 15 * branch.minimum, self._trials // 16)
        if not self._restarts or branch.retired or len(branch.losses) < fill:
            return False
        # On a small grid, never repeating a trial already forces the search out of its basin.
        roomy = math.prod(self._space.levels[branch.free].tolist()) > 20 * self._trials
        return roomy and done + fill // 2 < _COMMIT_FROM * self._trials


def _draw(rivals: tuple[Branch, ...], progress: float | None, rng: np.random.Generator) -> Pick:
    """`progress` is the share of the run that is done; None during warm-up."""
    standings = tuple([(len(branch.losses), branch.best) for branch in rivals])
    bests = [best for _, best in standings]
    lowest = min(bests)
    if progress is None or lowest == math.inf:
        return Pick(min(rivals, key=_attention), _NEEDIEST, rivals, standings)
    commitment, *lucks = rng.random(len(rivals) + 1).tolist()
    if commitment < _LEADER_SHARE * min((progress - _COMMIT_FROM) / (_COMMIT_BY - _COMMIT_FROM), 1):
        leaders = [branch for branch, best in zip(rivals, bests, strict=True) if best == lowest]
        return Pick(min(leaders, key=_attention), _LEADER, rivals, standings)
    middles = sorted([m for b in rivals if b.losses and (m := b.losses[len(b.losses) // 2]) < math.inf]) or [lowest]
    typical = middles[len(middles) // 2] - lowest or middles[-1] - lowest or 1e-300
    hopes = tuple([_hope(b, 0.5 + luck, lowest, typical, progress) for b, luck in zip(rivals, lucks, strict=True)])
    return Pick(rivals[hopes.index(min(hopes))], _HOPE, rivals, standings, hopes)


def _attention(branch: Branch) -> float:
    return branch.asked / branch.minimum


def _hope(branch: Branch, luck: float, lowest: float, typical: float, progress: float) -> float:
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
    patience = 0.5 if losses[0] == lowest else 1  # the leader's turn comes later in any case
    return lowest - typical + height * math.exp(-luck * patience * fall)
