"""Test functions whose optimum is 0, shifted off the centre so that a pull toward the middle earns nothing."""

import math
from collections.abc import Callable, Sequence

from bodiag.problems.base import Problem
from bodiag.space import Config, Float, Space

Offsets = list[float]  # a point minus the optimum


def _shifted(name: str, function: Callable[[Offsets], float], bound: float, optimum: Sequence[float]) -> Problem:
    best = {f"x{i}": value for i, value in enumerate(optimum, 1)}

    def objective(config: Config) -> float:
        return function([config[name] - value for name, value in best.items()])

    space = Space(*(Float(name, -bound, bound) for name in best))
    return Problem(space, objective, optimum=0.0, name=name, optimum_config=best)


def _squares(z: Offsets) -> float:
    return sum(v * v for v in z)


def sphere() -> Problem:
    """The sum of squares of four parameters."""
    return _shifted("sphere", _squares, 5, (1.7, -2.6, 3.1, -0.9))


def rosenbrock() -> Problem:
    """Rosenbrock's curved, narrow valley in three parameters."""

    def valley(z: Offsets) -> float:
        return sum(100 * (z[i + 1] + 1 - (z[i] + 1) ** 2) ** 2 + z[i] ** 2 for i in range(len(z) - 1))

    return _shifted("rosenbrock", valley, 2, (0.6, 1.1, -0.4))


def rastrigin() -> Problem:
    """Rastrigin's bowl with many local minima, in three parameters."""

    def ripples(z: Offsets) -> float:
        return sum(v * v + 10 - 10 * math.cos(2 * math.pi * v) for v in z)

    return _shifted("rastrigin", ripples, 5.12, (-1.8, 2.3, 1.2))


def two_wells() -> Problem:
    """A wide shallow well and a narrow deep one, in two parameters."""

    def wells(z: Offsets) -> float:
        deep = math.exp(-_squares(z) / 2.5)
        wide = 0.6 * math.exp(-_squares([z[0] + 4.6, z[1] + 3.9]) / 14)
        return 1 - max(deep, wide)

    return _shifted("two-wells", wells, 5, (2.8, 2.3))


def failing_bowl() -> Problem:
    """A bowl in two parameters, where trials fail on 30% of the square, away from the optimum."""

    def bowl(z: Offsets) -> float:
        if z[0] > 4:  # x1 > 2: 30% of the square
            raise FloatingPointError("training diverged")
        return _squares(z)

    return _shifted("failing-bowl", bowl, 5, (-2.0, 1.0))


def cliff() -> Problem:
    """A loss in two parameters that falls right up to an edge, past which trials fail."""

    def slope(z: Offsets) -> float:
        if z[0] > 0:
            raise FloatingPointError("training diverged")
        return -z[0] / 2 + z[1] ** 2 / 4

    return _shifted("cliff", slope, 5, (2.0, 1.0))
