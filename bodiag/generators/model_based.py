"""The loop that SMAC and TPE share: warm up, pick a branch, score candidates, and ask for the best not yet tried."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from bodiag.generators.allocation import Allocator, Pick, Prospect
from bodiag.generators.branches import Branch, split
from bodiag.generators.history import History
from bodiag.generators.options import Option, Presets, resolve
from bodiag.generators.parzen import ParzenModel
from bodiag.generators.pending import Pending, ranked_loss, values_of
from bodiag.space import Array, Config, Space

_ASSUMED_TRIALS = 100  # the run's length where the caller gives none

_WARMUP = "Warm-up: drawn at random."
_BLIND = "Drawn at random: the trials here are too few, or too alike, to learn from."
_BEST = "The best-scoring candidate that had not been tried."
_GATE = "The TS gate fired: the best of 64 draws from the good trials' density."
_WIDER = "Every candidate had been tried, so this is the best of a wider draw."
_REPEAT = "Every configuration has been tried, so a good one is repeated."


class Model(Protocol):
    def score(self, rows: Array) -> Array:
        """How promising each unit row is. Higher is better."""


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why the latest ask was chosen. Points are rows of the unit cube, NaN where a parameter is inactive."""

    reason: str
    model: Model | None  # a ForestModel or a ParzenModel, as it was fitted; None for a random draw
    candidates: Array
    scores: Array
    chosen: int  # a row of `candidates`
    thompson: bool  # whether the TS gate fired; the model is then a ParzenModel, for SMAC too
    branch: Config  # the parents' values that every candidate shares; empty if the space is searched as a whole
    branch_reason: str
    prospects: tuple[Prospect, ...]


class Lot(NamedTuple):
    """The scored candidates for one trial."""

    reason: str
    model: Model | None
    rows: Array
    values: Array
    scores: Array


class ModelBased(ABC):
    """A subclass supplies the model and its candidates."""

    OPTIONS: ClassVar[tuple[Option, ...]]
    PRESETS: ClassVar[Presets]
    #: A trial from the TS gate is a success if its loss is in this top share.
    GATE_SUCCESS: ClassVar[float]

    def __init__(self, space: Space, seed: int = 0, trials: int | None = None, **options: Any) -> None:
        self.settings = resolve(self.OPTIONS, self.PRESETS, options)
        self.phase = "warmup"
        self._space, self._rng = space, np.random.default_rng(seed)
        self._history = History(len(space))
        trials, branches = trials or _ASSUMED_TRIALS, split(space) if self._splits() else [Branch(space, {})]
        self._allocator = Allocator(space, branches, trials, self.settings.restarts)
        needed = sum(branch.minimum for branch in branches)
        self._warmup = self.settings.min_points_in_model or max(min(needed, 30, trials // 2), 10)
        self._pending: Pending[tuple[Branch, Array, bool]] = Pending(space)
        self._seen: set[bytes] = set()
        self._lots: dict[Branch, list[Lot]] = defaultdict(list)
        self._random_lots: dict[Branch, list[Lot]] = defaultdict(list)
        self._gate = [10, 40]  # α and β of its chance to fire
        self._latest: tuple[Pick, Lot, int] | None = None

    def _splits(self) -> bool:
        return bool(self.settings.per_branch)

    @abstractmethod
    def _propose(self, branch: Branch, count: int) -> tuple[Model, Array]:
        """A newly fitted model, and at least `count` candidates for it to score."""

    @abstractmethod
    def _densities(self, branch: Branch) -> ParzenModel:
        """The good and bad densities of a branch."""

    def ask(self) -> Config:
        warming = self._history.count < self._warmup
        chosen = None
        while chosen is None:
            picked = self._allocator.pick(self._history.count, warming, self._rng)
            branch = picked.branch
            lot, chosen = self._choose(branch, warming)
            if chosen is None:
                self._allocator.close(branch)
        branch.asked += 1
        values = lot.values[chosen]
        self._seen.add(values.tobytes())
        self.phase, self._latest = "warmup" if warming else "model", (picked, lot, chosen)
        config = self._space.to_configs(values[None])[0]
        self._pending.add(config, values, (branch, lot.rows[chosen], lot.reason == _GATE))
        return config

    def tell(self, config: Config, loss: float, cost: float | None = None) -> None:
        """`cost` is the trial's seconds, which only EI per second uses."""
        loss = ranked_loss(loss)
        branch, row, gated = self._pending.pop(config) or self._adopt(config)
        seconds = cost if cost and 1e-9 < cost < math.inf else 1e-9
        if self._history.add(branch, row, loss, seconds, self._rng) == 0:
            self._lots[branch].clear()
        if gated:
            losses = self._history.losses[: self._history.count]
            success = loss < math.inf and (losses < loss).mean() < self.GATE_SUCCESS
            self._gate[0 if success else 1] += 1

    def explain(self) -> Explanation | None:
        """The state behind the latest ask; None before the first."""
        if self._latest is None:
            return None
        picked, lot, chosen = self._latest
        return Explanation(
            reason=lot.reason,
            model=lot.model,
            candidates=lot.rows.copy(),
            scores=lot.scores.copy(),
            chosen=chosen,
            thompson=lot.reason == _GATE,
            branch=dict(picked.branch.config),
            branch_reason=picked.reason,
            prospects=picked.prospects(),
        )

    def _adopt(self, config: Config) -> tuple[Branch, Array, bool]:
        """Learn from a trial that was not asked for here, such as one of an earlier run."""
        row = self._space.encode(values_of(self._space, config)[None])
        self._seen.add(self._space.decode(row).tobytes())
        branch = next(branch for branch in self._allocator.branches if branch.holds(row[0]))
        branch.asked += 1
        return branch, row[0], False

    def _choose(self, branch: Branch, warming: bool) -> tuple[Lot, int | None]:
        """A lot and its chosen candidate, which is None if the branch has just run out of new configurations."""
        if warming or len(branch.losses) < branch.warmup or branch.losses[0] == branch.losses[-1]:
            lots = self._random_lots[branch]
            if not lots:
                lots += self._deal(_WARMUP, None, branch.uniform(self._rng, 12), 12)
            lot = lots.pop() if warming else lots.pop()._replace(reason=_BLIND)
        else:
            lot = self._guided(branch)
        if not self._allocator.open:
            return lot._replace(reason=_REPEAT), int(lot.scores.argmax())
        chosen = self._best_unseen(lot)
        return (lot, chosen) if chosen is not None else self._widen(branch, lot)

    def _guided(self, branch: Branch) -> Lot:
        s, lots = self.settings, self._lots[branch]
        if not lots:
            parts = s.trials_per_fit
            if parts > 1:  # one more trial changes a model of many trials little
                parts = min(parts * min(1 + len(branch.losses) // 100, 6), 1 + 100_000 // s.n_samples)
            lots += self._deal(_BEST, *self._propose(branch, s.n_samples * parts), parts)
        lot = lots.pop()
        if s.thompson_sampling and (self._rng.random() < self._rng.beta(*self._gate) or self._stuck(lot)):
            model = self._densities(branch)
            [drawn] = self._deal(_GATE, model, model.sample(self._rng, 64))
            if self._best_unseen(drawn) is not None:
                return drawn
        return lot

    def _widen(self, branch: Branch, lot: Lot) -> tuple[Lot, int | None]:
        """Redraw one parameter of the tried candidates, then most, then all of so many that none can be missed."""
        for count, share in ((32, 1 / max(len(branch.free), 1)), (128, 0.6), (16 * branch.asked + 64, 1.0)):
            fresh, old = branch.uniform(self._rng, count), lot.rows[self._rng.integers(len(lot.rows), size=count)]
            units = np.where(np.isnan(old) | (self._rng.random(old.shape) < share), fresh, old)
            untried = [i for i, values in enumerate(self._space.decode(units)) if values.tobytes() not in self._seen]
            if untried:
                [lot] = self._deal(_WIDER if lot.model else lot.reason, lot.model, units[untried[:128]])
                if lot.model:  # the other lots of this fit would be stale too
                    self._lots[branch] = [lot] * len(self._lots[branch])
                return lot, self._best_unseen(lot)
        return lot, None

    def _deal(self, reason: str, model: Model | None, units: Array, parts: int = 1) -> list[Lot]:
        """Put candidates on their steps, score them together, and deal them into lots."""
        values = self._space.decode(units)
        rows = self._space.encode(values)
        scores = model.score(rows) if model else np.zeros(len(rows))
        return [Lot(reason, model, rows[i::parts], values[i::parts], scores[i::parts]) for i in range(parts)]

    def _best_unseen(self, lot: Lot) -> int | None:
        """Candidates come in random order, so the first of several equals is a random one."""
        best = int(lot.scores.argmax())
        if lot.values[best].tobytes() not in self._seen:
            return best
        ranking = (-lot.scores).argsort(kind="stable").tolist()
        return next((i for i in ranking if lot.values[i].tobytes() not in self._seen), None)

    def _stuck(self, lot: Lot) -> bool:
        """Whether the four top candidates have all been tried."""
        return all(values.tobytes() in self._seen for values in lot.values[lot.scores.argsort()[-4:]])
