"""Suites of problems that others made: YAHPO Gym's surrogates, BBOB's functions and really trained models."""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import differential_evolution

from benchmarks.real_tasks import LEARNERS, SCENARIOS, _trained
from bodiag import Float, Problem, Space
from bodiag.space import Array, Config


@dataclass(frozen=True)
class Case:
    """A problem without noise. `typical` is a random trial's median loss, and `best` the lowest known beforehand."""

    name: str
    problem: Problem
    typical: float
    best: float


def _case(name: str, space: Space, loss: Callable[[Config], float], draws: int, best: float = np.inf) -> Case:
    losses = [loss(config) for config in space.sample(np.random.default_rng(0), draws)]
    return Case(name, Problem(space, loss), float(np.nanmedian(losses)), min(best, float(np.nanmin(losses))))


def surrogates(folder: Path, scenario: str, tuning: bool = False) -> Iterator[Case]:
    """The scenario's data sets, with its metrics in turn. Every other one is for `tuning`, and never reported."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    import yahpo

    metrics = SCENARIOS[scenario][0]
    for i, data in enumerate(yahpo.tasks(scenario)[tuning::2]):
        task, metric = yahpo.Task(scenario, data), metrics[i % len(metrics)]
        space = task.space()

        def losses(units: Array, task: yahpo.Task = task, metric: str = metric, space: Space = space) -> Array:
            return task.loss(space.to_configs(space.decode(units.T)), metric)

        cube = [(0, 1)] * len(space)
        best = differential_evolution(
            losses, cube, maxiter=60, popsize=8, tol=0, rng=0, polish=False, vectorized=True, updating="deferred"
        ).fun
        case = _case(f"{scenario}/{data}/{metric}", space, task.problem(metric).objective, 301, best)
        if case.typical - case.best > 0.003:  # on some data sets, every setting scores alike
            yield case


def bbob(tuning: bool = False) -> Iterator[Case]:
    """The even-numbered of BBOB's 24 functions or, for `tuning`, the odd. They have 2, 3, 5 or 8 dimensions in turn."""
    import ioh

    for i, number in enumerate(range(2 - tuning, 25, 2)):
        size = (5, 2, 8, 3)[i % 4]
        function = ioh.get_problem(number, instance=1, dimension=size)
        space = Space(*(Float(f"x{j}", -5, 5) for j in range(size)))
        loss = partial(lambda f, names, config: f([config[name] for name in names]), function, space.names)
        yield _case(f"bbob/f{number}/{size}", space, loss, 301, function.optimum.y)


def trained() -> Iterator[Case]:
    """Each scikit-learn learner, really trained on one split of one of its data sets. None was used in tuning."""
    for i, (family, (names, space, build, _)) in enumerate(LEARNERS.items()):
        data = names[i % 2]
        yield _case(f"{family}/{data}", space, partial(_validation_loss, data, build), 41)


def _validation_loss(data: str, build: Callable[[Config], object], config: Config) -> float:
    with warnings.catch_warnings(action="ignore"):
        try:
            return next(_trained(data, build, config, 0, (1.0,)))
        except ValueError:  # a network that diverged
            return np.nan
