"""Run a built-in generator through a recorded run again, keeping the state behind each of its choices."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bodiag import generators, problems
from bodiag.diagnostics.stats import ranks
from bodiag.engine import optimize
from bodiag.errors import InputError
from bodiag.experiments.repeating import same_config
from bodiag.generators.model_based import Explanation
from bodiag.generators.swarm import SwarmExplanation
from bodiag.problems import Problem
from bodiag.run import Run
from bodiag.space import Array, Space

MAX_MODELS, MAX_SWARM_TRIALS = 300, 3000  # each step keeps a fitted model or a swarm, so a long run is cut
KEPT_CANDIDATES = 400
HORIZON = 20  # how many following trials a model is asked to rank


@dataclass(frozen=True, eq=False)
class Replay:
    """A run, with the generator's state behind each trial.

    Attributes:
        run: The run.
        space: What it searched.
        steps: `steps[t]`, an `Explanation` or a `SwarmExplanation`, explains trial t. They end early where the run is
            long, or no longer repeats what was recorded.
    """

    run: Run
    space: Space
    steps: tuple[Any, ...]

    @cached_property
    def unit(self) -> Array:
        """The trials in the unit cube, a row for each step."""
        return self.space.encode(self.space.to_values(map(self.run.config, range(len(self.steps)))))

    @property
    def swarm(self) -> bool:
        """Whether the generator is a swarm."""
        return isinstance(self.steps[0], SwarmExplanation)

    def forecast(self, trial: int) -> tuple[Array, Array]:
        """How the model behind `trial` ranked the trials from there on, and how they really ranked; 1 is best."""
        step: Explanation = self.steps[trial]
        rows = np.arange(trial, min(trial + HORIZON, len(self.steps)))
        rows = rows[self.run.completed[rows]]
        if step.model is None or not len(rows):
            return np.empty(0), np.empty(0)
        if hasattr(step.model, "predict"):
            return _ranks(step.model.predict(self.unit[rows])[0]), _ranks(self.run.losses[rows])
        rows = rows[[self.steps[row].branch == step.branch for row in rows]]  # densities cover one branch
        return _ranks(-step.model.score(self.unit[rows])), _ranks(self.run.losses[rows])

    @cached_property
    def skill(self) -> Array:
        """Per trial, the rank correlation of its `forecast`; NaN where there is too little to rank."""
        pairs = map(self.forecast, range(len(self.steps)))
        return np.array([np.corrcoef(a, b)[0, 1] if len(a) >= 8 and a.std() * b.std() else np.nan for a, b in pairs])


def replayable(run: Run) -> bool:
    """Whether one of bodiag's own guided generators made `run`."""
    made_here = run.space is not None and run.seed is not None and len(run) > 0
    return made_here and run.generator in generators.GENERATORS and bool(generators.options_of(str(run.generator)))


def record(
    problem: Problem | str,
    kind: str,
    trials: int,
    seed: int,
    options: Mapping[str, Any],
    progress: Callable[[int, int], object] = lambda done, total: None,
    cancel: Callable[[], bool] = lambda: False,
    until: float = math.inf,
) -> Replay:
    """Make a run, keeping the state behind each ask.

    Args:
        problem: What to run on.
        kind: A built-in generator's name.
        trials: The length that the generator expects.
        seed: Its seed.
        options: Its options.
        progress: Called as `progress(done, trials)`.
        cancel: The run ends early once `cancel()` is true.
        until: The most trials to make.
    """
    problem = problems.problem(problem)
    optimiser: Any = generators.generator(kind, problem.space, seed, trials, **options)
    steps: list[Any] = []

    def keep(done: int, total: int) -> None:
        step = optimiser.explain()
        if isinstance(step, SwarmExplanation) and steps and steps[-1].iteration == step.iteration:
            step = dataclasses.replace(steps[-1], particle=step.particle)  # an iteration's trials share its arrays
        steps.append(_lighter(step))
        progress(done, total)

    def full() -> bool:
        most = MAX_SWARM_TRIALS if isinstance(steps[0], SwarmExplanation) else MAX_MODELS
        return len(steps) >= min(most, until) or cancel()

    run = optimize(problem, lambda space, seed: optimiser, trials, seed, progress=keep, cancel=full)
    return Replay(dataclasses.replace(run, generator=kind, options=options), problem.space, tuple(steps))


def replay(
    run: Run,
    progress: Callable[[int, int], object] = lambda done, total: None,
    cancel: Callable[[], bool] = lambda: False,
) -> Replay:
    """Make `run` again, with `progress` and `cancel` as in `record`. It is told the recorded losses: nothing trains."""
    if not replayable(run) or run.space is None:
        raise InputError("Only runs of bodiag's own guided generators can be replayed.")
    losses = iter(run.losses.tolist())
    cost = problems.problem(run.problem).cost if run.problem in problems.PROBLEMS else None  # EI per second uses it
    problem = Problem(run.space, lambda config: next(losses), cost=cost)
    kind, planned = str(run.generator), run.planned or len(run)
    again = record(problem, kind, planned, run.seed or 0, run.options, progress, cancel, until=len(run))
    differ = (row for row in range(len(again.steps)) if not same_config(again.run.config(row), run.config(row)))
    if not (steps := again.steps[: next(differ, None)]):
        raise InputError(f"This version's {run.generator} does not repeat the run. Make the run again to look inside.")
    return Replay(run, run.space, steps)


def _lighter(step: Explanation | SwarmExplanation) -> Explanation | SwarmExplanation:
    """Of many candidates, keep the chosen one, the best in each part of each parameter, and a sample."""
    if isinstance(step, SwarmExplanation) or len(step.scores) <= KEPT_CANDIDATES:
        return step
    order = np.argsort(-step.scores, kind="stable")
    leaders = [order[np.unique(np.floor(column[order] * 24), return_index=True)[1]] for column in step.candidates.T]
    kept = list(dict.fromkeys([step.chosen, *np.concatenate(leaders[:20]).tolist(), *range(KEPT_CANDIDATES // 2)]))
    return dataclasses.replace(step, candidates=step.candidates[kept], scores=step.scores[kept], chosen=0)


def _ranks(values: Array) -> Array:
    """From 1, with ties sharing their mean rank."""
    return np.rint(2 * len(values) * ranks(values) + 1) / 2


@dataclass(frozen=True, eq=False)
class Profile:
    """A model along one parameter.

    Attributes:
        name: The parameter.
        values: Its values along the way.
        rows: For each of them, the point of the unit cube that stands for it.
        chosen: The chosen candidate's value.
        held: Whether the other parameters were held at the chosen candidate's.
    """

    name: str
    values: list[Any]
    rows: Array
    chosen: Any
    held: bool


def profile(space: Space, step: Explanation, name: str) -> Profile:
    """Vary the parameter `name` of the candidate that `step` chose in `space`.

    For a parent, whose children would change, take each value's best candidate instead.
    """
    j, parameter, chosen = space.index[name], space[name], step.candidates[step.chosen]
    held = not any(parent == j for _, parent, _ in space.conditions)
    if held:
        count = int(min(space.levels[j], 120))
        rows = np.tile(chosen, (count, 1))
        rows[:, j] = (np.arange(count) + 0.5) / count
        rows = space.encode(space.decode(rows))
    else:
        rows = step.candidates[np.argsort(-step.scores, kind="stable")]
        rows = rows[~np.isnan(rows[:, j])]
    rows = rows[np.unique(rows[:, j], return_index=True)[1]]
    values = [parameter.from_number(number) for number in space.decode(np.vstack([rows, chosen]))[:, j].tolist()]
    return Profile(name, values[:-1], rows, values[-1], held)
