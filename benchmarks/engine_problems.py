"""Random problems with known optima, in families. A seed fixes a problem; tuning used only seeds below 10⁶."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bodiag import Choice, Float, Int, Problem, Space
from bodiag.space import Array, Config, Parameter

#: A function on the unit cube whose minimum is 0.
Shape = Callable[[Array], float]
Rng = np.random.Generator


@dataclass(frozen=True)
class Task:
    """`loss` is free of noise and has its minimum at 0. `typical` is its median under random search."""

    space: Space
    loss: Callable[[Config], float]
    typical: float
    noise: float = 0.0  # the deviation of the noise that an optimiser sees, as a share of `typical`
    best_branch: str | None = None

    def problem(self, seed: int) -> Problem:
        rng, deviation = np.random.default_rng(seed), self.noise * self.typical
        return Problem(self.space, (lambda c: self.loss(c) + rng.normal(0, deviation)) if deviation else self.loss)

    def regret(self, config: Config) -> float:
        return self.loss(config) / self.typical


def _frame(rng: Rng, centre: Array, rotated: bool) -> Callable[[Array], Array]:
    """Coordinates about `centre`, whose scales differ up to sixfold."""
    size = len(centre)
    axes = np.linalg.qr(rng.normal(size=(size, size)))[0] if rotated else np.eye(size)
    matrix = axes * 6 ** rng.uniform(-0.5, 0.5, size)
    return lambda x: (x - centre) @ matrix


def bowl(rng: Rng, centre: Array, rotated: bool = False) -> Shape:
    """From a cone to a parabola; a third of them level off far from the optimum, as an error rate does."""
    frame, power, levels_off = _frame(rng, centre, rotated), rng.choice([0.5, 1, 1]), rng.random() < 1 / 3
    reach = 0.15 * len(centre)

    def shape(x: Array) -> float:
        z = frame(x)
        height = (float(z @ z) / reach) ** power
        return 1 - math.exp(-height) if levels_off else height

    return shape


def rotated(rng: Rng, centre: Array) -> Shape:
    return bowl(rng, centre, rotated=True)


def valley(rng: Rng, centre: Array) -> Shape:
    """A curved valley, after Rosenbrock."""
    frame, steepness = _frame(rng, centre, True), rng.uniform(5, 50)

    def shape(x: Array) -> float:
        z = 2 * frame(x) + 1
        return float(steepness * ((z[1:] - z[:-1] ** 2) ** 2).sum() + ((z - 1) ** 2).sum())

    return shape


def plateaus(rng: Rng, centre: Array) -> Shape:
    frame, steps = _frame(rng, centre, rng.random() < 0.5), rng.uniform(8, 30)
    return lambda x: math.floor(steps * math.hypot(*frame(x))) / steps


def ripples(rng: Rng, centre: Array) -> Shape:
    """Many local minima on a bowl, after Rastrigin."""
    frame, waves, depth = _frame(rng, centre, rng.random() < 0.5), rng.uniform(3, 8), rng.uniform(0.01, 0.08)

    def shape(x: Array) -> float:
        z = frame(x)
        return float(z @ z + depth * (1 - np.cos(2 * np.pi * waves * z)).sum())

    return shape


def wells(rng: Rng, centre: Array) -> Shape:
    """Several separate basins, of which one is the deepest."""
    others = [(rng.uniform(0.05, 0.4), rng.uniform(0.1, 0.9, len(centre))) for _ in range(rng.integers(2, 6))]
    basins = [(floor, rotated(rng, at)) for floor, at in [(0.0, centre), *others]]
    return lambda x: min(floor + basin(x) for floor, basin in basins)


def _numbers(
    rng: Rng, prefix: str, size: int, mixed: bool, when: dict[str, str] | None = None
) -> tuple[list[Parameter], Array, Callable[[Config], Array]]:
    """Numeric parameters, a reachable centre, and the map from a config to the unit cube."""
    kinds = rng.integers(3, size=size) if mixed else np.zeros(size, dtype=int)
    tops = rng.integers(4, 40, size=size).tolist()
    names = [f"{prefix}{i}" for i in range(size)]
    parameters: list[Parameter] = [
        (Float(name, -5, 10, when=when), Float(name, 1e-4, 1, log=True, when=when), Int(name, 0, top, when=when))[kind]
        for name, kind, top in zip(names, kinds, tops, strict=True)
    ]
    centre = rng.uniform(0.05, 0.95, size)
    centre = np.where(kinds == 2, np.round(centre * tops) / tops, centre)
    scales = [
        (lambda v: (v + 5) / 15, lambda v: 1 + math.log10(v) / 4, lambda v, top=top: v / top)[kind]
        for kind, top in zip(kinds, tops, strict=True)
    ]
    return parameters, centre, lambda c: np.array([scale(c[name]) for scale, name in zip(scales, names, strict=True)])


def _task(rng: Rng, parameters: list[Parameter], loss: Callable[[Config], float], **fields: object) -> Task:
    space = Space(*parameters)
    return Task(space, loss, float(np.median([loss(c) for c in space.sample(rng, 101)])), **fields)


def numeric(make: Callable[[Rng, Array], Shape], noisy: bool = False) -> Callable[[Rng], Task]:
    def build(rng: Rng) -> Task:
        parameters, centre, unit = _numbers(rng, "x", rng.integers(2, 9), mixed=False)
        shape = make(rng, centre)
        return _task(rng, parameters, lambda c: shape(unit(c)), noise=noisy * 10 ** rng.uniform(-2.3, -1.2))

    return build


def mixed(rng: Rng) -> Task:
    """Floats, log ranges, integers and categories. A wrong category costs something, and may move the optimum."""
    size = int(rng.integers(2, 9))
    count = int(rng.integers(1, max(size // 2, 1) + 1))
    parameters, centre, unit = _numbers(rng, "x", size - count, mixed=True)
    shape, effects = bowl(rng, centre, rng.random() < 0.5), []
    for i in range(count):
        levels = int(rng.integers(2, 7))
        wrong = np.arange(levels) != rng.integers(levels)
        shifts = rng.normal(0, rng.choice([0, 0.1]), (levels, len(centre))) * wrong[:, None]
        effects.append((f"c{i}", rng.uniform(0.03, 0.6, levels) * wrong, shifts))
        parameters.append(Choice(f"c{i}", range(levels)))

    def loss(c: Config) -> float:
        shift = sum(shifts[c[name]] for name, _, shifts in effects)
        return shape(unit(c) + shift) + float(sum(costs[c[name]] for name, costs, _ in effects))

    return _task(rng, parameters, loss)


def branches(rng: Rng) -> Task:
    """Two to five branches of unequal size. The one with the optimum is usually not the best on average."""
    names = [f"b{i}" for i in range(rng.integers(2, 6))]
    best = str(rng.choice(names))
    parameters: list[Parameter] = [Choice("branch", names)]
    parts = {}
    for name in names:
        own, centre, unit = _numbers(rng, f"{name}_", rng.integers(1, 6), rng.random() < 0.5, {"branch": name})
        shape = (bowl, bowl, rotated, rotated, plateaus, ripples)[rng.integers(6)](rng, centre)
        middle = np.median([shape(x) for x in rng.random((21, len(centre)))]) or 1.0
        if name == best:
            floor, height = 0.0, rng.uniform(0.4, 1.5)
        elif rng.random() < 0.75:  # a decoy: never as good, but seldom bad
            floor, height = rng.uniform(0.03, 0.3), rng.uniform(0.05, 0.8)
        else:  # hopeless, yet with much to gain from tuning
            floor, height = rng.uniform(0.3, 1.5), rng.uniform(0.3, 3)
        parts[name] = floor, height / middle, shape, unit
        parameters += own
    shared, centre, shared_unit = _numbers(rng, "shared", rng.choice([0, 0, 1, 2]), mixed=True)

    def loss(c: Config) -> float:
        floor, scale, shape, unit = parts[c["branch"]]
        return float(floor + scale * shape(unit(c)) + (((shared_unit(c) - centre) ** 2).sum() if shared else 0))

    return _task(rng, parameters + shared, loss, noise=rng.choice([0, 0, 0.01]), best_branch=best)


FAMILIES: dict[str, Callable[[Rng], Task]] = {
    "bowls": numeric(bowl),
    "rotated": numeric(rotated),
    "valleys": numeric(valley),
    "noisy": numeric(rotated, noisy=True),
    "plateaus": numeric(plateaus),
    "ripples": numeric(ripples),
    "wells": numeric(wells),
    "mixed": mixed,
    "branches": branches,
}


def task(family: str, seed: int) -> Task:
    return FAMILIES[family](np.random.default_rng([seed, list(FAMILIES).index(family)]))
