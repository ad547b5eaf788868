"""What a generator is run on."""

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass

from bodiag.errors import InputError
from bodiag.space import Config, Space, is_number


@dataclass(frozen=True, eq=False)
class Problem:
    """A space and an objective to minimise over it.

    `objective` takes a config and returns its loss. `optimum` is the lowest loss, where it is known, and a run within
    `tolerance` of it has found it.

    >>> from bodiag import Float
    >>> bowl = Problem(Space(Float("x", -1, 1)), lambda config: config["x"] ** 2, optimum=0)
    """

    space: Space
    objective: Callable[[Config], float]
    optimum: float | None = None
    tolerance: float | None = None
    _: KW_ONLY
    name: str = "custom"
    measure: str = "loss"  # what the objective returns, for labels
    optimum_config: Config | None = None
    cost: Callable[[Config], float] | None = None  # stored seconds of a trial; without it the loop measures them
    metrics: Callable[[Config], Mapping[str, float]] | None = None  # reported for the best config, never optimised

    def __post_init__(self) -> None:
        if not isinstance(self.space, Space) or not callable(self.objective):
            raise InputError("A problem takes a Space and a function from a config to its loss, in that order.")
        for name, value in (("optimum", self.optimum), ("tolerance", self.tolerance)):
            if value is not None and not (is_number(value) and math.isfinite(value)):
                raise InputError(f"The {name} must be a finite number or None, not {value!r}.")
        if self.tolerance is not None and self.tolerance < 0:
            raise InputError(f"The tolerance cannot be negative: {self.tolerance}.")
