"""What a generator is run on."""

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from bodiag.errors import InputError
from bodiag.reported import other_directions
from bodiag.space import Config, Space, is_number


@dataclass(frozen=True, eq=False)
class Problem:
    """A space and an objective to minimise over it.

    Attributes:
        space: The parameters.
        objective: Takes a config and returns its loss. To say more, it returns a dict with the loss under "value",
            and any of the keywords of `Recorder.add`: "metrics", "feasible", "curve", ...
        optimum: The lowest loss, where it is known.
        tolerance: A run within this distance of the optimum has found it.
        name: What to call the problem.
        measure: What to call the loss.
        other_objectives: "minimize" or "maximize" for each name that `objective` returns under "other_values".
            They are recorded; generators are told only the loss.
        optimum_config: Where the optimum lies.
        cost: Gives the stored seconds of a config. Without it, the loop measures them.
        metrics: Gives numbers that are reported for the best config only, and never optimised.

    >>> from bodiag import Float
    >>> bowl = Problem(Space(Float("x", -1, 1)), lambda config: config["x"] ** 2, optimum=0)
    """

    space: Space
    objective: Callable[[Config], Any]
    optimum: float | None = None
    tolerance: float | None = None
    _: KW_ONLY
    name: str = "custom"
    measure: str = "loss"
    other_objectives: Mapping[str, str] = field(default_factory=dict)
    optimum_config: Config | None = None
    cost: Callable[[Config], float] | None = None
    metrics: Callable[[Config], Mapping[str, float]] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.space, Space) or not callable(self.objective):
            raise InputError("A problem takes a Space and a function from a config to its loss, in that order.")
        object.__setattr__(self, "other_objectives", other_directions(self.measure, self.other_objectives))
        for name, value in (("optimum", self.optimum), ("tolerance", self.tolerance)):
            if value is not None and not (is_number(value) and math.isfinite(value)):
                raise InputError(f"The {name} must be a finite number or None, not {value!r}.")
        if self.tolerance is not None and self.tolerance < 0:
            raise InputError(f"The tolerance cannot be negative: {self.tolerance}.")
