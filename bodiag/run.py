"""The record of one search: its trials, and the facts about it. Generators and files produce it; the rest reads it."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from bodiag.errors import InputError, unknown
from bodiag.space import Array, Choice, Config, Mask, Space
from bodiag.trials import Curves, Trial, Trials, fields_of

if TYPE_CHECKING:
    import pandas as pd

Direction = Literal["minimize", "maximize"]
DIRECTIONS: dict[str, Direction] = {
    **dict.fromkeys(("minimize", "minimise", "min"), "minimize"),
    **dict.fromkeys(("maximize", "maximise", "max"), "maximize"),
}
Order = Literal["search", "unknown", "grid", "random", "manual"]
FRAME_COLUMNS = ("trial", "loss", "state", "phase")
# A table's reader would take a parameter of such a name for that field of the run.
_RESERVED = (*FRAME_COLUMNS, "value", "error", "feasible", "budget", "seed", "enqueued", "curve", "trial_name")


def as_direction(word: object) -> Direction:
    """The direction that a `word` such as "max" or "minimise" stands for."""
    if (direction := DIRECTIONS.get(str(word).lower())) is None:
        raise InputError(f'The direction must be "minimize" or "maximize", not {word!r}.')
    return direction


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Run(Trials):
    """A search: the per-trial fields of `Trials`, and these facts about the whole.

    Attributes:
        objective: The name of what `values` measures. With several objectives it is the first, or the selected one.
        direction: "minimize" or "maximize", for `objective`.
        other_objectives: The direction of each objective in `other_values`, by name.
        selected: Whether this is the view of `objective` alone, although the search had others. Those
            whose direction is unknown are among the `metrics`.
        order: "search" if the rows are in the order that an optimiser tried them, and "unknown" if the source does
            not say. "grid" and "random" are lists fixed beforehand, and "manual" one made by a person.
        space: What the source declares about the parameters. It may cover only some of them.
        optimum: The best value possible, where it is known, in the sign of `values`.
        tolerance: How far from the optimum still counts as reaching it, where the problem says.
        optimum_config: Where the optimum lies.
        best_metrics: Numbers measured for the best configuration only, such as its test accuracy.
        name: What to call the run on a page.
        problem: The name of the problem that it ran on.
        generator: A built-in generator's name, or the tool that wrote the file: "optuna", "smac3", ...
        options: The generator's options.
        seed: The generator's seed.
        planned: The number of trials that the generator was told to expect.
        reading: Sentences on how the source was read.
    """

    objective: str = "loss"
    direction: Direction = "minimize"
    other_objectives: Mapping[str, Direction] = field(default_factory=dict)
    selected: bool = False
    order: Order = "search"
    space: Space | None = None
    optimum: float | None = None
    tolerance: float | None = None
    optimum_config: Config | None = None
    best_metrics: Mapping[str, float] = field(default_factory=dict)
    name: str = "run"
    problem: str | None = None
    generator: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None
    planned: int | None = None
    reading: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.other_objectives.keys() - self.other_values.keys():
            blank = dict.fromkeys(self.other_objectives, np.full(len(self), np.nan))
            object.__setattr__(self, "other_values", {**blank, **self.other_values})

    @classmethod
    def of(cls, trials: Sequence[Trial], **fields: Any) -> Run:
        """The run of `trials`, in that order. `fields` gives or overrides any other field."""
        space = fields.get("space")
        return cls(**(fields_of(trials, space.names if space else ()) | fields))

    def __repr__(self) -> str:
        goal = self.direction if len(self.objectives) == 1 else f"{len(self.objectives)} objectives"
        return f"<Run {self.name!r}: {len(self)} trials, {len(self.columns)} parameters, {goal}>"

    @property
    def objectives(self) -> list[str]:
        """The names of the objectives. A view from `select` has just one."""
        return [self.objective] if self.selected else [self.objective, *self.other_objectives]

    @property
    def several_objectives(self) -> bool:
        """Whether the search had more objectives than `objective`, even if their directions are not known."""
        return self.selected or bool(self.other_objectives)

    def select(self, name: str) -> Run:
        """The view of the objective `name`. It keeps the others in `other_objectives`, so any can be selected next."""
        if name == self.objective:
            return dataclasses.replace(self, selected=self.selected or bool(self.other_objectives))
        if name not in self.other_objectives:
            raise unknown("objective", name, [self.objective, *self.other_objectives])
        values = {self.objective: self.values, **self.other_values}
        directions = {self.objective: self.direction, **self.other_objectives}
        return dataclasses.replace(
            self.without_knowledge(),
            objective=name,
            values=values.pop(name),
            direction=directions.pop(name),
            other_values=values,
            other_objectives=directions,
            selected=True,
        )

    def without_knowledge(self) -> Run:
        """The run without what it knows of its present objective alone: curves, the optimum and the tolerance."""
        unknown_now: dict[str, Any] = dict.fromkeys(("optimum", "tolerance", "optimum_config"))
        return dataclasses.replace(self, curves=Curves(), best_metrics={}, **unknown_now)

    @property
    def sign(self) -> float:
        """What turns a value into a loss, and back: 1 or -1."""
        return 1.0 if self.direction == "minimize" else -1.0

    @cached_property
    def completed(self) -> Mask:
        """Which trials finished with a finite value, feasible or not."""
        return (self.states == "complete") & np.isfinite(self.values)

    @cached_property
    def failed(self) -> Mask:
        """Which trials ended without a usable value, other than by pruning."""
        return np.isin(self.states, ("complete", "failed")) & ~self.completed

    @cached_property
    def losses(self) -> Array:
        """`values` with lower always better, and NaN unless the trial completed and is feasible."""
        return np.where(self.completed & self.feasible, self.sign * self.values, np.nan)

    def config(self, row: int | np.integer) -> Config:
        """The active parameters of the trial in `row`, as a dict."""
        config = super().config(row)
        for p in self.space or ():  # a list that mixes 1 and 0.5 is stored as floats
            if isinstance(p, Choice) and p.name in config and config[p.name] in p:
                config[p.name] = p.from_number(p.to_number(config[p.name]))
        return config

    def to_frame(self, details: bool = False) -> pd.DataFrame:
        """The trials as a DataFrame, one row each.

        Args:
            details: Whether to add each trial's name as `trial_name`, its error, and its metrics as `metrics:<name>`.

        Returns:
            The columns trial, loss, state and phase, then one for each parameter. A maximised run has `value` in
            place of `loss`. Whatever else decides the best trial follows, where the run has it: feasible, budget,
            seed, and each further objective as `minimize:<name>` or `maximize:<name>`. A parameter whose name could be
            taken for such a column gets the prefix `param_`.
        """
        import pandas as pd

        last: dict[str, Any] = {
            "feasible": None if self.feasible.all() else self.feasible,
            "budget": self.budgets,
            "seed": self.seeds,
            **{f"{self.other_objectives[name]}:{name}": self.other_values[name] for name in self.objectives[1:]},
        }
        if details:
            for name, texts in (("trial_name", self.names), ("error", self.errors)):
                last[name] = pd.Series(dict(texts), dtype=object).reindex(range(len(self))) if texts else None
            last |= {f"metrics:{name}": numbers for name, numbers in self.metrics.items()}
        return frame_of(self, {name: cells for name, cells in last.items() if cells is not None})

    def save(self, path: str | PathLike[str], force: bool = False) -> None:
        """Write the run to `path` as JSON Lines. An existing file is replaced only with `force`."""
        from bodiag.formats.native import save

        save(self, path, force=force)


def frame_of(run: Run, last: Mapping[str, Any]) -> pd.DataFrame:
    """A DataFrame of `FRAME_COLUMNS`, then the run's parameters, then the columns in `last`."""
    import pandas as pd

    phases = np.where(run.phases == "", np.array(None), run.phases)
    result = "loss" if run.direction == "minimize" else "value"
    first = {"trial": run.numbers, result: run.values, "state": run.states, "phase": phases}
    names, middle = set(run.parameters), {}
    for column in run.columns:
        name = column.name
        while name in last or name.lower() in _RESERVED or (name != column.name and name in names):
            name = f"param_{name}"
        middle[name] = column.cells()
    frame = pd.DataFrame({**first, **middle, **last})
    frame.attrs["direction"] = run.direction
    return frame
