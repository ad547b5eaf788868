"""The loop that SMAC and TPE share: warm up, pick a branch, score candidates, and ask for the best one not yet tried."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from bodiag.generators._tune import P
from bodiag.generators.branches import Branch, Prospect, hope, leader_share, neediest, split
from bodiag.generators.history import History
from bodiag.generators.options import SWITCH, Option, Presets, resolve
from bodiag.generators.parzen import ParzenModel
from bodiag.generators.pending import Pending, ranked_loss, values_of
from bodiag.space import Array, Config, Space


def shared_options(n_samples: int, most: int, reuse: int) -> tuple[Option, ...]:
    """The options of both generators, with the defaults in which they differ."""
    return (
        Option(
            "preset", None, "'autoflow' is the set-up of the AutoFlow library, faults included.", (None, "autoflow")
        ),
        Option("min_points_in_model", None, "Random warm-up trials. None suits it to the space.", (None,), int, 1),
        Option("n_samples", n_samples, "How many candidates are scored for each trial.", (), int, 1, 100_000),
        Option("candidates", "good", "Draw candidates near the good trials, or anywhere.", ("good", "random")),
        Option("per_branch", True, "Search each branch by itself, sharing trials by how low each might go.", SWITCH),
        Option("thompson_sampling", False, "The TS gate: now and then, draw from the good trials' density.", SWITCH),
        Option(
            "failed_trials",
            "worst",
            "A failed trial counts as the worst so far, as that plus 0.1, or not at all.",
            ("worst", "worst+0.1", "ignore"),
        ),
        Option("trials_per_fit", reuse, "Trials drawn from one model, unless one is a new best.", (), int, 1, 100),
        Option("max_points_in_model", most, "Beyond this many trials, the worse are thinned out.", (None,), int, 8),
    )


AUTOFLOW = {
    "n_samples": 5000,
    "candidates": "random",
    "per_branch": False,
    "failed_trials": "worst+0.1",
    "trials_per_fit": 1,
    "max_points_in_model": None,
}

REASONS = {
    "warmup": "Warm-up: drawn at random.",
    "blind": "Drawn at random: the trials here do not yet differ enough to learn from.",
    "best": "The best-scoring candidate that had not been tried.",
    "gate": "The TS gate fired: the best of 64 draws from the good trials' density.",
    "wider": "Every candidate had been tried, so this is the best of a wider draw.",
    "repeat": "Every configuration has been tried, so a good one is repeated.",
}
BRANCH_REASONS = {
    "only": "",
    "neediest": "This branch had had the fewest trials for its size.",
    "leader": "This branch holds the best loss so far, and a share of the trials is kept for it.",
    "hope": "An optimistic draw gave this branch the lowest loss that it might yet reach.",
}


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
    OPTIONS: ClassVar[tuple[Option, ...]]
    PRESETS: ClassVar[Presets]
    #: A trial from the TS gate is a success if its loss is in this top share.
    GATE_SUCCESS: ClassVar[float]

    def __init__(self, space: Space, seed: int = 0, trials: int | None = None, **options: Any) -> None:
        self.settings = resolve(self.OPTIONS, self.PRESETS, options)
        self.phase = "warmup"
        self._space, self._rng = space, np.random.default_rng(seed)
        self._horizon = min(trials or 100, 300)
        self._history = History(len(space))
        self._branches = split(space) if self._splits() else [Branch(space, {})]
        self._open = list(self._branches)  # those with configurations left to try
        size = sum(len(branch.free) + P.wu for branch in self._branches)
        self._warmup = self.settings.min_points_in_model or min(max(size, P.n0), 30)
        self._pending: Pending[tuple[Branch, Array, bool]] = Pending(space)
        self._seen: set[bytes] = set()
        self._lots: dict[Branch, list[Lot]] = {branch: [] for branch in self._branches}
        self._random: dict[Branch, list[Lot]] = {branch: [] for branch in self._branches}
        self._gate = [10, 40]  # the Beta distribution of its chance to fire
        self._latest: tuple[Lot, int, Branch, str, list[tuple[Branch, int, float, float | None]]] | None = None

    def _splits(self) -> bool:
        return bool(self.settings.per_branch)

    @abstractmethod
    def _propose(self, branch: Branch, count: int) -> tuple[Model, Array]:
        """A newly fitted model, and at least `count` candidates for it to score."""

    @abstractmethod
    def _densities(self, branch: Branch) -> ParzenModel:
        """The good and bad densities of a branch."""

    def ask(self) -> Config:
        while True:
            branch, why, hopes = self._pick_branch()
            lot, chosen = self._choose(branch)
            if chosen is not None:
                break
            self._open.remove(branch)
        branch.asked += 1
        values = lot.values[chosen]
        self._seen.add(values.tobytes())
        self.phase = "warmup" if lot.reason == "warmup" else "model"
        self._latest = lot, chosen, branch, why, hopes
        config = self._space.to_configs(values[None])[0]
        self._pending.add(config, values, (branch, lot.rows[chosen], lot.reason == "gate"))
        return config

    def tell(self, config: Config, loss: float, cost: float | None = None) -> None:
        loss = ranked_loss(loss)
        branch, row, gated = self._pending.pop(config) or self._adopt(config)
        if self._history.add(branch, row, loss, cost or 1e-9, self._rng) == 0:
            self._lots[branch].clear()
        if gated:
            losses = self._history.losses[: self._history.count]
            success = loss < math.inf and (losses < loss).mean() < self.GATE_SUCCESS
            self._gate[0 if success else 1] += 1

    def explain(self) -> Explanation | None:
        """The state behind the latest ask; None before the first."""
        if self._latest is None:
            return None
        lot, chosen, branch, why, hopes = self._latest
        return Explanation(
            reason=REASONS[lot.reason],
            model=lot.model,
            candidates=lot.rows.copy(),
            scores=lot.scores.copy(),
            chosen=chosen,
            thompson=lot.reason == "gate",
            branch=dict(branch.config),
            branch_reason=BRANCH_REASONS[why],
            prospects=tuple(Prospect(dict(b.config), *standing) for b, *standing in hopes),
        )

    def _adopt(self, config: Config) -> tuple[Branch, Array, bool]:
        """Learn from a trial that was not asked for here, such as one of an earlier run."""
        values = values_of(self._space, config)
        self._seen.add(values.tobytes())
        branch = next(b for b in self._branches if all(math.isclose(values[j], v) for j, v in b.fixed.items()))
        branch.asked += 1
        return branch, self._space.encode(values[None])[0], False

    def _pick_branch(self) -> tuple[Branch, str, list[tuple[Branch, int, float, float | None]]]:
        if len(self._branches) == 1:
            return self._branches[0], "only", []
        branches, count = self._open or self._branches, self._history.count
        bests = [b.losses[0] if b.losses else math.inf for b in branches]
        hopes: list[float | None] = [None] * len(branches)
        if count < self._warmup or min(bests) == math.inf:
            branch, why = neediest(branches), "neediest"
        elif not self._open or self._rng.random() < leader_share(100 * count / self._horizon):
            branch, why = branches[bests.index(min(bests))], "leader"
        else:
            middles = sorted(m for b in branches if b.losses and (m := b.losses[len(b.losses) // 2]) < math.inf)
            typical = sum(middles) / len(middles) - min(bests) if middles else 0.0
            lucks = self._rng.uniform(0.5, 1.5, len(branches)).tolist()
            lucks[bests.index(min(bests))] *= P.hl
            drawn = [hope(b, luck, typical) for b, luck in zip(branches, lucks, strict=True)]
            branch, why, hopes = branches[drawn.index(min(drawn))], "hope", list(drawn)
        return branch, why, [(b, len(b.losses), best, h) for b, best, h in zip(branches, bests, hopes, strict=True)]

    def _choose(self, branch: Branch) -> tuple[Lot, int | None]:
        """A lot and its chosen candidate, which is None if the branch has nothing new left."""
        losses = branch.losses
        if self._history.count < self._warmup or not losses or losses[0] == losses[-1]:
            lots = self._random[branch]
            if not lots:
                lots += self._score("warmup", None, branch.uniform(self._rng, 16), 16)
            lot = lots.pop()
            if self._history.count >= self._warmup:
                lot = lot._replace(reason="blind")
        else:
            lot = self._guided(branch)
        if not self._open:
            return lot._replace(reason="repeat"), int(lot.scores.argmax())
        chosen = self._best_unseen(lot)
        for count, share in ((32, P.mut / max(len(branch.free), 1)), (128, 0.6), (16 * branch.asked + 64, 1.0)):
            if chosen is not None:
                break
            fresh, old = branch.uniform(self._rng, count), lot.rows[self._rng.integers(len(lot.rows), size=count)]
            units = np.where(np.isnan(old) | (self._rng.random(old.shape) < share), fresh, old)
            [lot] = self._score("wider" if lot.model else lot.reason, lot.model, units)
            chosen = self._best_unseen(lot)
            self._lots[branch] = [lot] * len(self._lots[branch])  # the others from this fit would be stale too
        return lot, chosen

    def _guided(self, branch: Branch) -> Lot:
        s, lots = self.settings, self._lots[branch]
        if not lots:
            parts = s.trials_per_fit * (1 + len(branch.losses) // 100 if s.trials_per_fit > 1 else 1)
            parts = min(parts, max(s.trials_per_fit, 16))
            lots += self._score("best", *self._propose(branch, s.n_samples * parts), parts)
        lot = lots.pop()
        if s.thompson_sampling and (self._rng.random() < self._rng.beta(*self._gate) or self._stuck(lot)):
            model = self._densities(branch)
            [drawn] = self._score("gate", model, model.sample(self._rng, 64))
            if self._best_unseen(drawn) is not None:
                return drawn
        return lot

    def _score(self, reason: str, model: Model | None, units: Array, parts: int = 1) -> list[Lot]:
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
        return all(values.tobytes() in self._seen for values in lot.values[lot.scores.argsort()[-4:]])
