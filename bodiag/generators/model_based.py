"""The loop of the model-based generators: warm up, pick a branch, score candidates, and ask for the best untried."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from bodiag.generators.allocation import Allocation, Allocator, BranchEstimate
from bodiag.generators.branches import Branch, split
from bodiag.generators.exploration import has_settled, neglected, remotest, stratified
from bodiag.generators.history import History
from bodiag.generators.options import Option, Presets, resolve
from bodiag.generators.pending import Pending, ranked_loss, values_of
from bodiag.models.parzen import ParzenModel, ParzenSettings, thinned
from bodiag.space import Array, Config, Space

_ASSUMED_TRIALS = 100  # the run's length where the caller gives none
_PROBE_SHARE, _MOST_PROBES = 0.8, 25  # of the trials of a search that has settled early; in all

_WARMUP = "Warm-up: drawn at random."
_BLIND = "Drawn at random: the trials here are too few, or too alike, to learn from."
_BEST = "The best-scoring candidate that had not been tried."
_GATE = "The TS gate fired: the best of 64 draws from the good trials' density."
_NEGLECTED = "One category had had too few trials to be given up, so this is the best candidate that has it."
_PROBE = "The search had settled with time to spare, so this trial looks far from all others for a better basin."
_WIDER = "Every candidate had been tried, so this is the best of a wider draw."
_REPEAT = "Every configuration has been tried, so a good one is repeated."


class Model(Protocol):
    """Whatever a generator has fitted to its trials."""

    def score(self, rows: Array) -> Array:
        """How promising each of the unit `rows` is. Higher is better."""


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why the latest ask was chosen.

    Attributes:
        reason: How the candidate was picked, in a sentence.
        model: The model that scored the candidates, as it was fitted; None for a random draw.
        candidates: Rows of the unit cube, NaN where a parameter is inactive.
        scores: Each candidate's score; higher is better.
        chosen: The row of `candidates` that was asked.
        thompson: Whether the TS gate fired. The model is then a `ParzenModel`, for SMAC too.
        branch: The parents' values that every candidate shares; empty if the space is searched as a whole.
        branch_reason: Why that branch was picked, in a sentence.
        prospects: How each branch looked at that moment.
    """

    reason: str
    model: Model | None
    candidates: Array
    scores: Array
    chosen: int
    thompson: bool
    branch: Config
    branch_reason: str
    prospects: tuple[BranchEstimate, ...]


class CandidateBatch(NamedTuple):
    """The scored candidates for one trial. One fit of a model may give a batch for each of several trials.

    Attributes:
        reason: What to say of the candidate that is picked from them.
        model: What scored them; None if they are random.
        rows: The candidates as rows of the unit cube.
        values: The same as rows of values.
        scores: Each one's score; higher is better.
    """

    reason: str
    model: Model | None
    rows: Array
    values: Array
    scores: Array


class ModelBased(ABC):
    """A generator that scores candidates by a model. A subclass supplies both.

    Args:
        space: The parameters to search.
        seed: The seed of all its random draws.
        trials: The run's length. None assumes 100.
        **options: Values for the subclass's `OPTIONS`.

    Attributes:
        settings: Every option's value.
        phase: "warmup" or "model", for the latest ask.
    """

    OPTIONS: ClassVar[tuple[Option, ...]]
    PRESETS: ClassVar[Presets]
    #: A trial from the TS gate is a success if its loss is in this top share.
    GATE_SUCCESS: ClassVar[float]
    #: The warm-up's length whatever the space's size. None suits it to the space.
    WARMUP: ClassVar[int | None] = None

    def __init__(self, space: Space, seed: int = 0, trials: int | None = None, **options: Any) -> None:
        self.settings = resolve(self.OPTIONS, self.PRESETS, options)
        self.phase = "warmup"
        self._space, self._rng = space, np.random.default_rng(seed)
        self._history = History(len(space))
        trials, branches = trials or _ASSUMED_TRIALS, split(space) if self._splits() else [Branch(space, {})]
        self._allocator = Allocator(space, branches, trials, self.settings.restarts)
        self._planned, self._rivals = trials, len(branches)
        self._warmup = self.settings.min_points_in_model or self._usual_warmup(branches, trials)
        self._pending: Pending[tuple[Branch, Array, bool]] = Pending(space)
        self._seen: set[bytes] = set()
        self._batches: dict[Branch, list[CandidateBatch]] = defaultdict(list)
        self._random_batches: dict[Branch, list[CandidateBatch]] = defaultdict(list)
        self._parzen_options = self._density_options()
        self._parzen = ParzenSettings(*(getattr(self._parzen_options, name) for name in ParzenSettings._fields))
        self._probes = 0
        self._gate = [10, 40]  # α and β of its chance to fire
        self._latest: tuple[Allocation, CandidateBatch, int] | None = None

    def _usual_warmup(self, branches: list[Branch], trials: int) -> int:
        if self.WARMUP:
            return max(self.WARMUP, min(3 * len(branches), 30))
        needed = sum(branch.minimum for branch in branches)
        return max(min(needed, 30, trials // 4), min(max(trials // 5, 6), 10), min(2 * len(branches), 30))

    def _known_trials(self, branch: Branch) -> list[int]:
        """What a model of the whole space is fitted on when it serves `branch`: each branch's trials, best first."""
        known = [each for each in self._allocator.branches if each is branch or not each.retired]
        return [trial for each in known for trial in thinned(each.trials, self.settings.max_points_in_model)]

    def _splits(self) -> bool:
        return bool(self.settings.per_branch)

    @abstractmethod
    def _propose(self, branch: Branch, count: int) -> tuple[Model, Array]:
        """A newly fitted model, and at least `count` candidates for it to score."""

    def _density_options(self) -> SimpleNamespace:
        """TPE's options, by which `_densities` fits."""
        return self.settings

    def _densities(self, branch: Branch) -> ParzenModel:
        """The good and bad densities of a branch."""
        s, history, ranked = self._parzen_options, self._history, branch.trials
        if s.failed_trials == "ignore":
            ranked = ranked[: bisect_left(branch.losses, math.inf)]
        groups = branch.groups if s.multivariate else branch.singles
        rows = history.rows[: history.count]
        left = (self._planned - history.count) / self._rivals  # a branch must show its depth within its own share
        patience = (min(left, 70) + 10) / 50 if left >= 0 else 1.0  # past its planned end, a run may go on for long
        return ParzenModel(self._space, rows, history.losses, ranked, groups, branch.template, self._parzen, patience)

    def ask(self) -> Config:
        """The next configuration: a value for each active parameter. It repeats none while others are untried."""
        warming = self._history.count < self._warmup
        chosen = None
        while chosen is None:
            allocation = self._allocator.pick(self._history.count, warming, self._rng)
            branch = allocation.branch
            batch, chosen = self._choose(branch, warming)
            if chosen is None:
                self._allocator.close(branch)
        branch.asked += 1
        values = batch.values[chosen]
        self._seen.add(values.tobytes())
        self.phase, self._latest = "warmup" if warming else "model", (allocation, batch, chosen)
        config = self._space.to_configs(values[None])[0]
        self._pending.add(config, values, (branch, batch.rows[chosen], batch.reason == _GATE))
        return config

    def tell(self, config: Config, loss: float, cost: float | None = None) -> None:
        """Learn from a trial.

        Args:
            config: A configuration in the space, whether or not it was asked for here.
            loss: Lower is better. NaN or an infinity is a failed trial.
            cost: The trial's seconds, which only EI per second uses.

        Raises:
            InputError: If `config` is not in the space, or `loss` is no number.
        """
        loss = ranked_loss(loss)
        branch, row, gated = self._pending.pop(config) or self._adopt(config)
        seconds = cost if cost and 1e-9 < cost < math.inf else 1e-9
        if self._history.add(branch, row, loss, seconds, self._rng) == 0:
            self._batches[branch].clear()
        if gated:
            losses = self._history.losses[: self._history.count]
            success = loss < math.inf and (losses < loss).mean() < self.GATE_SUCCESS
            self._gate[0 if success else 1] += 1

    def expect(self, config: Config) -> None:
        """Take `config`, which another worker is trying, as asked for here: it is not repeated, and awaits its tell."""
        self._pending.add(config, values_of(self._space, config), self._adopt(config))

    def withdraw(self, config: Config) -> None:
        """Stop waiting for the result of `config`, which was asked for but will not be tried."""
        self._pending.pop(config)

    def explain(self) -> Explanation | None:
        """The state behind the latest ask; None before the first."""
        if self._latest is None:
            return None
        allocation, batch, chosen = self._latest
        return Explanation(
            reason=batch.reason,
            model=batch.model,
            candidates=batch.rows.copy(),
            scores=batch.scores.copy(),
            chosen=chosen,
            thompson=batch.reason == _GATE,
            branch=dict(allocation.branch.config),
            branch_reason=allocation.reason,
            prospects=allocation.estimates(),
        )

    def _adopt(self, config: Config) -> tuple[Branch, Array, bool]:
        """Learn from a trial that was not asked for here, such as one of an earlier run."""
        row = self._space.encode(values_of(self._space, config)[None])
        self._seen.add(self._space.decode(row).tobytes())
        branch = next(branch for branch in self._allocator.branches if branch.holds(row[0]))
        branch.asked += 1
        return branch, row[0], False

    def _choose(self, branch: Branch, warming: bool) -> tuple[CandidateBatch, int | None]:
        """A batch and its chosen candidate, which is None if the branch has just run out of new configurations."""
        if warming or len(branch.losses) < branch.warmup or branch.losses[0] == branch.losses[-1]:
            batches = self._random_batches[branch]
            if not batches:
                units = self._unguided(branch)
                batches += self._score(_WARMUP, None, units, len(units))
            batch = batches.pop() if warming else batches.pop()._replace(reason=_BLIND)
        elif self._probe_due(branch):
            self._probes += 1
            [batch] = self._score(_PROBE, None, remotest(branch, self._history.rows[branch.trials], self._rng))
        else:
            batch = self._fair(branch, self._guided(branch))
        if not self._allocator.open:
            return batch._replace(reason=_REPEAT), int(batch.scores.argmax())
        chosen = self._best_unseen(batch)
        return (batch, chosen) if chosen is not None else self._widen(branch, batch)

    def _unguided(self, branch: Branch) -> Array:
        if not self.settings.stratified:
            return branch.uniform(self._rng, 12)
        share = branch.minimum / sum(each.minimum for each in self._allocator.branches)
        count = 12 if branch.asked or branch.warmup > 1 else min(math.ceil(share * self._warmup), 1000)
        units = stratified(self._space, branch, count, self._rng)
        if not branch.asked and branch.warmup == 1:
            # The first trial lies near the middle, where users tend to put the values that they trust.
            units[-1] = np.where(branch.is_free & ~self._space.categorical, 0.45 + 0.1 * units[-1], units[-1])
        return units

    def _probe_due(self, branch: Branch) -> bool:
        if not (self.settings.probes and self._probes < _MOST_PROBES and has_settled(branch)):
            return False
        return self._allocator.may_probe(branch, self._history.count) and self._rng.random() < _PROBE_SHARE

    def _fair(self, branch: Branch, batch: CandidateBatch) -> CandidateBatch:
        """In every fourth trial, give the candidates a neglected category, if there is one."""
        if not (branch.categories and self.settings.stratified and branch.asked % 4 == 0 and branch.asked < 200):
            return batch
        if not (found := neglected(self._space, branch, self._history.rows)):
            return batch
        units = np.where(np.isnan(batch.rows), branch.uniform(self._rng, len(batch.rows)), batch.rows)
        units[:, found[0]] = found[1]
        return self._score(_NEGLECTED, batch.model, units)[0]

    def _guided(self, branch: Branch) -> CandidateBatch:
        s, batches = self.settings, self._batches[branch]
        if not batches:
            parts = self._trials_per_model(branch)
            batches += self._score(_BEST, *self._propose(branch, s.n_samples * parts), parts)
        batch = batches.pop()
        if s.thompson_sampling and (self._rng.random() < self._rng.beta(*self._gate) or self._stuck(batch)):
            model = self._densities(branch)
            [drawn] = self._score(_GATE, model, model.sample(self._rng, 64))
            if self._best_unseen(drawn) is not None:
                return drawn
        return batch

    def _trials_per_model(self, branch: Branch) -> int:
        """It grows in a long run, because one more trial changes a model of many trials little."""
        s = self.settings
        if s.trials_per_fit == 1:
            return 1
        return int(min(s.trials_per_fit * min(1 + len(branch.losses) // 100, 6), 1 + 100_000 // s.n_samples))

    def _widen(self, branch: Branch, batch: CandidateBatch) -> tuple[CandidateBatch, int | None]:
        """Redraw one parameter of the tried candidates, then most, then all of so many that none can be missed."""
        for count, share in ((32, 1 / max(len(branch.free), 1)), (128, 0.6), (16 * branch.asked + 64, 1.0)):
            fresh, old = branch.uniform(self._rng, count), batch.rows[self._rng.integers(len(batch.rows), size=count)]
            units = np.where(np.isnan(old) | (self._rng.random(old.shape) < share), fresh, old)
            untried = [i for i, values in enumerate(self._space.decode(units)) if values.tobytes() not in self._seen]
            if untried:
                [batch] = self._score(_WIDER if batch.model else batch.reason, batch.model, units[untried[:128]])
                if batch.model:  # the other batches of this fit would be stale too
                    self._batches[branch] = [batch] * len(self._batches[branch])
                return batch, self._best_unseen(batch)
        return batch, None

    def _score(self, reason: str, model: Model | None, units: Array, parts: int = 1) -> list[CandidateBatch]:
        """Put candidates on their steps, score them together, and deal them into `parts` batches."""
        values = self._space.decode(units)
        rows = self._space.encode(values)
        scores = model.score(rows) if model else np.zeros(len(rows))
        return [CandidateBatch(reason, model, rows[i::parts], values[i::parts], scores[i::parts]) for i in range(parts)]

    def _best_unseen(self, batch: CandidateBatch) -> int | None:
        """Candidates come in random order, so the first of several equals is a random one."""
        best = int(batch.scores.argmax())
        if batch.values[best].tobytes() not in self._seen:
            return best
        ranking = (-batch.scores).argsort(kind="stable").tolist()
        return next((i for i in ranking if batch.values[i].tobytes() not in self._seen), None)

    def _stuck(self, batch: CandidateBatch) -> bool:
        """Whether the four top candidates have all been tried."""
        return all(values.tobytes() in self._seen for values in batch.values[batch.scores.argsort()[-4:]])
