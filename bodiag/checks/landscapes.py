"""The tiny problems that the checks run. Their losses are positive and of order 1, which suits every optimiser."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bodiag.space import Array, Choice, Config, Float, Space

LOWEST = 0.01


@dataclass(frozen=True)
class Bowl:
    """Squared distance from `at`, a point in the unit cube of `space`. Each parameter counts on its own scale."""

    space: Space
    at: tuple[float, ...]

    @property
    def optimum_config(self) -> Config:
        """The configuration nearest to `at`."""
        return self.space.to_configs(self.space.decode(np.array([self.at])))[0]

    def __call__(self, config: Config) -> float:
        """The loss of `config`."""
        unit = self.space.encode(self.space.to_values([config]))[0].tolist()
        squares = [(u - at) ** 2 for u, at in zip(unit, self.at, strict=True) if u == u]
        return LOWEST + 2 * sum(squares) / max(len(squares), 2)

    def rarity(self, units: Array) -> Array:
        """On two parameters, the chance that a random trial beats each row of `units`: a disc's area in the square."""
        radius = np.maximum(np.linalg.norm(units - self.at, axis=1), 1e-6)

        def under_circle(x: Array) -> Array:
            return (x * np.sqrt(radius**2 - x**2) + radius**2 * np.arcsin(x / radius)) / 2

        def quadrant(width: float, height: float) -> Array:
            end = np.minimum(width, radius)
            start = np.minimum(np.sqrt(np.maximum(radius**2 - height**2, 0)), end)
            return height * start + under_circle(end) - under_circle(start)

        x, y = self.at
        return np.sum([quadrant(width, height) for width in (x, 1 - x) for height in (y, 1 - y)], axis=0)


@dataclass(frozen=True)
class Branches:
    """Three branches, with `sizes` floats each. The outer two are mediocre everywhere.

    The middle one, "b", beats them on 40% of its range, around `at`, yet has twice their mean loss.
    """

    at: float
    sizes: tuple[int, int, int]

    MEDIOCRE = 0.2

    @cached_property
    def space(self) -> Space:
        """The choice of a branch, and each branch's floats."""
        floats = [
            Float(f"{branch}{i + 1}", 0, 1, when={"branch": branch})
            for branch, size in zip("abc", self.sizes, strict=True)
            for i in range(size)
        ]
        return Space(Choice("branch", ["a", "b", "c"]), *floats)

    @property
    def optimum_config(self) -> Config:
        """The best configuration."""
        return {"branch": "b", **{f"b{i + 1}": self.at for i in range(self.sizes[1])}}

    def __call__(self, config: Config) -> float:
        """The loss of `config`."""
        branch = config["branch"]
        size = self.sizes["abc".index(branch)]
        squares = [(config[f"{branch}{i + 1}"] - self.at) ** 2 for i in range(size)]
        if branch != "b":
            return LOWEST + self.MEDIOCRE * (1 + 0.1 * (branch == "c") + 0.1 * sum(squares) / size)
        return LOWEST + self.MEDIOCRE * (squares[0] / 0.2**2 + sum(squares[1:]))
