"""Optimisers and fixed designs for the labelled runs. Each calls `loss` on configs until that raises."""

import dataclasses
import logging
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import bodiag
from bodiag import Choice, Int, Space
from bodiag.generators.adapters import SMAC3, HyperoptTPE
from bodiag.space import Array, Config

Loss = Callable[[Config], float]
Searcher = Callable[[Space, Loss, int, int], object]  # space, loss, trials, seed


def ask_and_tell(kind: Any, space: Space, loss: Loss, trials: int, seed: int) -> None:
    generator = bodiag.generator(kind, space, seed, trials)
    while True:
        config = generator.ask()
        generator.tell(config, loss(config))


def suggest(trial: Any, space: Space) -> Config:
    """A config from a trial of Optuna's or Rustuna's."""
    config: Config = {}
    while missing := [p for p in space.active(config) if p.name not in config]:
        for p in missing:
            if isinstance(p, Choice) and p.ordered:
                config[p.name] = p.choices[trial.suggest_int(p.name, 0, len(p.choices) - 1)]
            elif isinstance(p, Choice):
                config[p.name] = trial.suggest_categorical(p.name, list(p.choices))
            else:
                draw = trial.suggest_int if isinstance(p, Int) else trial.suggest_float
                config[p.name] = draw(p.name, p.low, p.high, log=p.log, step=p.step)
    return config


def study(library: str, sampler: str, space: Space, loss: Loss, trials: int, seed: int, **options: Any) -> None:
    """Optuna, or Rustuna, which has the same interface."""
    module = __import__(library)
    logging.getLogger("optuna").setLevel(logging.CRITICAL)
    search = module.create_study(sampler=getattr(module.samplers, sampler)(seed=seed, **options))
    while True:
        trial = search.ask()
        value = loss(suggest(trial, space))
        if math.isnan(value):
            search.tell(trial.number, state=module.trial.TrialState.FAIL)
        else:
            search.tell(trial.number, value)


def in_cube(method: Callable[[Callable[[Array], float], int, int, np.random.Generator], object]) -> Searcher:
    """A searcher from a method that works on the unit cube, where a failed trial counts as very bad."""

    def searcher(space: Space, loss: Loss, trials: int, seed: int) -> None:
        def at(point: Array) -> float:
            value = loss(space.to_configs(space.decode(np.clip(point, 0, 1 - 1e-12)[None]))[0])
            return 1e9 if math.isnan(value) else value

        method(at, len(space), trials, np.random.default_rng(seed))

    return searcher


@in_cube
def cma_es(at, size, trials, rng):
    from cmaes import CMA

    wide = max(size, 2)
    cma = CMA(np.full(wide, 0.5), 1 / 4, bounds=np.tile([0.0, 1.0], (wide, 1)), seed=int(rng.integers(2**31)))
    while True:
        cma.tell([(point := cma.ask(), at(point[:size])) for _ in range(cma.population_size)])


@in_cube
def evolution(at, size, trials, rng):
    from scipy.optimize import differential_evolution

    start = rng.random((max(8, min(trials // 12, 40)), size))
    differential_evolution(at, [(0, 1)] * size, init=start, maxiter=trials, tol=0, atol=-1, polish=False, rng=rng)


@in_cube
def annealing(at, size, trials, rng):
    """Metropolis steps whose length and temperature both fall geometrically."""
    value = at(point := rng.random(size))
    rises = []
    for cooled in np.linspace(0, 1, trials):
        step = np.abs(1 - np.abs(1 - point - 0.4 * 0.05**cooled * rng.standard_normal(size)))
        rises.append(abs(rise := at(step) - value))
        if rise <= np.median(rises[:10]) * 0.3 * 0.003**cooled * rng.exponential():
            point, value = step, value + rise


@in_cube
def gaussian_process(at, size, trials, rng):
    """Expected improvement under a Matérn 3/2 kernel, with the likeliest of three length scales."""
    from scipy.spatial.distance import cdist
    from scipy.stats import norm

    def kernel(first, second, length):
        return (1 + (r := cdist(first, second) / length)) * np.exp(-r)

    points = rng.random((10, size))
    values = [at(point) for point in points]
    while True:
        y = np.minimum(values, np.quantile(values, 0.8))
        y = (y - y.mean()) / (y.std() or 1)
        fits = {s: kernel(points, points, s) + 1e-4 * np.eye(len(y)) for s in np.sqrt(size) * np.array([0.1, 0.3, 1])}
        cost = {s: len(y) * np.log(y @ np.linalg.solve(k, y) + 1e-9) + np.linalg.slogdet(k)[1] for s, k in fits.items()}
        length = min(cost, key=cost.get)
        near = points[y.argmin()] + 10 ** rng.uniform(-2, -0.7, (200, 1)) * rng.standard_normal((200, size))
        pool = np.vstack([rng.random((200, size)), near.clip(0, 1)])
        cross = kernel(pool, points, length)
        weights = cross @ np.linalg.inv(fits[length])
        spread = np.sqrt(np.maximum(1 - (weights * cross).sum(axis=1), 1e-12))
        z = (y.min() - weights @ y) / spread
        points = np.vstack([points, pool[np.argmax(spread * (z * norm.cdf(z) + norm.pdf(z)))]])
        values.append(at(points[-1]))


def sequence(name: str, **options: Any) -> Searcher:
    def method(at, size, trials, rng):
        from scipy.stats import qmc

        count = 2 ** math.ceil(math.log2(trials)) if name == "Sobol" else trials
        return [at(point) for point in getattr(qmc, name)(size, rng=rng, **options).random(count)]

    return in_cube(method)


def grid(space: Space, loss: Loss, trials: int, seed: int, shuffle: bool = False) -> None:
    """A grid in a random nesting order. It may be cut short, or end before `trials`."""
    rng = np.random.default_rng(seed)
    nesting = dict(zip(space.names, rng.random(len(space)), strict=True))
    width = np.mean([len(config) for config in space.sample(rng, 20)])
    levels = np.minimum(space.levels, max(2, round(trials ** (1 / width))))
    counts = np.where(space.categorical, space.levels, levels).astype(int)

    def cells(config: Config) -> list[Config]:
        free = [space.index[p.name] for p in space.active(config) if p.name not in config]
        if not free:
            return [config]
        j = min(free, key=lambda j: nesting[space.names[j]])
        alone = Space(dataclasses.replace(space.parameters[j], when=None))
        steps = alone.to_configs(alone.decode((np.arange(counts[j])[:, None] + 0.5) / counts[j]))
        return [cell for step in steps for cell in cells(config | step)]

    every = list({tuple(cell.items()): cell for cell in cells({})}.values())
    for i in rng.permutation(len(every)) if shuffle else range(len(every)):
        loss(every[i])


GUIDED: dict[str, Searcher] = {
    "optuna-tpe": partial(study, "optuna", "TPESampler"),
    "optuna-tpe-independent": partial(study, "optuna", "TPESampler", multivariate=False),
    "rustuna-tpe": partial(study, "rustuna", "TPESampler"),
    "cma-es": cma_es,
    "evolution": evolution,
    "annealing": annealing,
    "gp": gaussian_process,
    **{name: partial(ask_and_tell, name) for name in ("tpe", "smac", "pso", "pso-plain", "qpso")},
    "hyperopt": partial(ask_and_tell, HyperoptTPE),
    "smac3": partial(ask_and_tell, SMAC3),
}
UNGUIDED: dict[str, Searcher] = {
    "random": partial(ask_and_tell, "random"),
    "sobol": sequence("Sobol"),
    "sobol-plain": sequence("Sobol", scramble=False),
    "halton": sequence("Halton", scramble=False),
    "latin": sequence("LatinHypercube"),
    "grid": grid,
    "grid-shuffled": partial(grid, shuffle=True),
}
