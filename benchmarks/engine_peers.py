"""The peers, each with its default settings, run on a bodiag problem. Each returns its trials in order."""

import logging
import math
import tempfile
import warnings
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np

from bodiag import Choice, Int, Problem
from bodiag.engine import evaluate
from bodiag.space import Config, Parameter

Trials = list[tuple[Config, float]]
Searcher = Callable[[Problem, int, int], Trials]


def _suggest(trial: Any, p: Parameter) -> Any:
    """An ordered choice is offered as its index, so that the peer knows the order too."""
    if isinstance(p, Choice):
        last = len(p.choices) - 1
        if p.ordered:
            return p.choices[trial.suggest_int(p.name, 0, last)]
        return p.choices[trial.suggest_categorical(p.name, list(range(last + 1)))]
    if isinstance(p, Int):
        return trial.suggest_int(p.name, p.low, p.high, step=p.step, log=p.log)
    return p.from_number(trial.suggest_float(p.name, p.low, p.high, step=p.step, log=p.log))


def _study(library: Any, problem: Problem, trials: int, seed: int, sampler: str = "TPESampler") -> Trials:
    done: Trials = []

    def objective(trial: Any) -> float:
        config: Config = {}
        for p in problem.space:
            if not p.when or all(config.get(parent) in values for parent, values in p.when.items()):
                config[p.name] = _suggest(trial, p)
        loss = evaluate(problem, config)[0]
        done.append((config, loss))
        return math.inf if math.isnan(loss) else loss  # told NaN, TPE would be drawn to the failures

    library.create_study(sampler=getattr(library.samplers, sampler)(seed=seed)).optimize(objective, trials)
    return done


def optuna_tpe(problem: Problem, trials: int, seed: int) -> Trials:
    import optuna

    optuna.logging.set_verbosity(logging.ERROR)
    return _study(optuna, problem, trials, seed)


def optuna_gp(problem: Problem, trials: int, seed: int) -> Trials:
    import optuna

    optuna.logging.set_verbosity(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        return _study(optuna, problem, trials, seed, "GPSampler")


def rustuna_tpe(problem: Problem, trials: int, seed: int) -> Trials:
    import rustuna

    return _study(rustuna, problem, trials, seed)


def smac3(problem: Problem, trials: int, seed: int) -> Trials:
    """The hyperparameter facade. Parameters with steps are offered as the indexes of their levels."""
    import ConfigSpace as cs
    from smac import HyperparameterOptimizationFacade, Scenario

    space, done = cs.ConfigurationSpace(seed=seed), []
    levels = {p.name: _levels(p) for p in problem.space if p.levels < math.inf}
    for p in problem.space:
        if p.name not in levels:
            space.add(cs.Float(p.name, (p.low, p.high), log=p.log))
        elif (isinstance(p, Choice) and not p.ordered) or p.levels == 1:
            space.add(cs.Categorical(p.name, list(range(int(p.levels)))))
        else:
            space.add(cs.Integer(p.name, (0, int(p.levels) - 1)))
        for parent, values in (p.when or {}).items():
            space.add(cs.InCondition(space[p.name], space[parent], [levels[parent].index(v) for v in values]))

    def objective(config: Any, seed: int = 0) -> float:
        decoded = {name: levels[name][v] if name in levels else float(v) for name, v in dict(config).items()}
        done.append((decoded, evaluate(problem, decoded)[0]))
        finite = [loss for _, loss in done if math.isfinite(loss)]
        return done[-1][1] if math.isfinite(done[-1][1]) else max(finite, default=1e6)

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        scenario = Scenario(space, deterministic=True, n_trials=trials, seed=seed, output_directory=Path(folder))
        HyperparameterOptimizationFacade(scenario, objective, logging_level=logging.ERROR).optimize()
    return done


def _levels(p: Parameter) -> list[Any]:
    if isinstance(p, Choice):
        return list(p.choices)
    return [p.from_number(p.low + level * (p.step or 0)) for level in range(int(p.levels))]


def pyswarms_pso(problem: Problem, trials: int, seed: int) -> Trials:
    """Thirty particles on the same objective, which takes a dict. It keeps no trials, so none are returned."""
    names = problem.space.names
    bounds = np.array([[p.low, p.high] for p in problem.space]).T

    def objective(positions: np.ndarray) -> np.ndarray:
        return np.array([problem.objective(dict(zip(names, row, strict=False))) for row in positions.tolist()])

    with tempfile.TemporaryDirectory() as folder, chdir(folder):  # it writes a log into the current folder
        from pyswarms.single import GlobalBestPSO

        np.random.seed(seed)  # noqa: NPY002 - its only source of randomness
        swarm = GlobalBestPSO(30, len(names), {"c1": 1.612, "c2": 1.612, "w": 0.7}, bounds=tuple(bounds))
        swarm.optimize(objective, trials // 30, verbose=False)
    return []
