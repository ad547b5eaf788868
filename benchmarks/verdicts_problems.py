"""Random problems with known optima: many loss shapes, noise, ties, idle parameters and nested conditions."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from bodiag import Choice, Float, Int, Problem, Space
from bodiag.engine import evaluate
from bodiag.space import Array, Config, Parameter

#: Functions of the weighted offset from the optimum, where each is 0.
SHAPES: dict[str, Callable[[Array], Any]] = {
    "bowl": lambda x: x @ x,
    "cone": lambda x: np.sqrt(x @ x),
    "pyramid": lambda x: np.abs(x).max(),
    "well": lambda x: 1 - np.exp(-5 * x @ x),
    "valley": lambda x: x[0] ** 2 + 20 * np.sum((x[1:] - x[:-1] ** 2) ** 2),
    "cliff": lambda x: np.sum(np.expm1(6 * x) - 6 * x),
    "ripples": lambda x: np.sum(x**2 + 0.01 * (1 - np.cos(25 * x))),
}


def _parameter(rng: np.random.Generator, name: str, when: dict[str, Any] | None) -> Parameter:
    kind = rng.random()
    if kind < 0.3:
        return Float(name, 10.0 ** rng.integers(-6, -1), 10.0 ** rng.integers(0, 3), log=True, when=when)
    if kind < 0.5:
        return Int(name, 1, int(rng.choice([12, 40, 300])), when=when)
    return Float(name, float(rng.choice([-5, 0, 0])), float(rng.choice([1, 5, 10])), when=when)


def _basin(
    rng: np.random.Generator, parameters: list[Parameter], shape: str, idle: int = 0
) -> Callable[[Config], float]:
    """A loss that is 0 at a random point and 1 at a typical one. The last `idle` parameters do not matter."""
    box = Space(*(dataclasses.replace(p, when=None) for p in parameters[: len(parameters) - idle]))
    centre = box.encode(box.decode(rng.uniform(0.1, 0.9, (1, len(box)))))[0]
    weights = rng.uniform(0.5, 1.5, len(box))
    typical = np.median([SHAPES[shape](weights * (point - centre)) for point in rng.random((101, len(box)))])
    return lambda config: float(SHAPES[shape](weights * (box.encode(box.to_values([config]))[0] - centre)) / typical)


def smooth(rng: np.random.Generator) -> Problem:
    """One basin, at any scale and offset, sometimes with idle parameters or a choice that shifts the loss."""
    shape, idle = str(rng.choice(list(SHAPES))), int(rng.choice([0, 0, 1, 3]))
    parameters = [_parameter(rng, f"x{j}", None) for j in range(rng.integers(1, 6) + idle)]
    basin = _basin(rng, parameters, shape, idle)
    penalties = {"a": 0.0}
    if rng.random() < 0.25:
        penalties |= {label: rng.uniform(0, 0.5) for label in "bc"}
        parameters.append(Choice("kind", list(rng.permutation(list(penalties)))))
    scale, offset = 10.0 ** rng.integers(-2, 4), float(rng.choice([0, 0.1, -3, 50]))

    def loss(config: Config) -> float:
        return offset + scale * (basin(config) + penalties[config.get("kind", "a")])

    return Problem(Space(*parameters), loss, offset, name=shape)


def branches(rng: np.random.Generator) -> Problem:
    """Two to six algorithms with parameters and floors of their own; some have a nested choice."""
    names = [f"algo{i}" for i in range(rng.integers(2, 7))]
    floors = dict(zip(names, rng.permutation([0, *rng.uniform(0.03, 0.2, len(names) - 1)]), strict=True))
    shape = str(rng.choice(["well", "well", "well", "bowl", "cone"]))
    parameters: list[Parameter] = [Choice("algo", names)]
    basins, heights, nested = {}, {}, {}
    for name in names:
        own = [_parameter(rng, f"{name}_x{j}", {"algo": name}) for j in range(rng.integers(1, 5))]
        basins[name], heights[name] = _basin(rng, own, shape), rng.uniform(0.1, 0.6)
        parameters += own
        if rng.random() < 0.2:
            inner = _parameter(rng, f"{name}_y", {f"{name}_mode": "deep"})
            parameters += [Choice(f"{name}_mode", ["flat", "deep"], when={"algo": name}), inner]
            nested[name] = _basin(rng, [inner], "bowl")

    def loss(config: Config) -> float:
        name = config["algo"]
        extra = 0.0 if name not in nested else nested[name](config) if f"{name}_y" in config else 1.0
        return float(floors[name] + heights[name] * (basins[name](config) + 0.1 * extra))

    return Problem(Space(*parameters), loss, 0.0, name="branches", optimum_config={"algo": min(floors, key=floors.get)})


def typical_gap(problem: Problem) -> float:
    """How far a typical random trial is from the optimum."""
    configs = problem.space.sample(np.random.default_rng(0), 201)
    return float(np.nanmedian([evaluate(problem, config)[0] for config in configs]) - problem.optimum)


def blurred(problem: Problem, blur: str, rng: np.random.Generator) -> Problem:
    """The problem with "noise" of 1% to 3% of its typical gap, or with "ties" from rounding to 1% of it."""
    gap, level = typical_gap(problem), rng.uniform(0.01, 0.03)

    def noisy(config: Config) -> float:
        return problem.objective(config) + gap * level * rng.standard_normal()

    def tied(config: Config) -> float:
        return problem.optimum + round((problem.objective(config) - problem.optimum) / gap, 2) * gap

    return dataclasses.replace(problem, objective={"noise": noisy, "ties": tied}.get(blur, problem.objective))
