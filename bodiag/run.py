"""The record of one search. Generators and files produce it; everything else reads it."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from operator import countOf, itemgetter
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bodiag.space import Array, Choice, Config, Space, is_number, label_key

if TYPE_CHECKING:
    import pandas as pd

Direction = Literal["minimize", "maximize"]
#: "search": rows are in the order tried. "unknown": the source does not say. The others are lists fixed beforehand
#: ("grid", "random") or made by a person ("manual"), where the source itself shows this.
Order = Literal["search", "unknown", "grid", "random", "manual"]
STATES = ("complete", "failed", "pruned", "running", "waiting")
FRAME_COLUMNS = ("trial", "loss", "state", "phase")
MAX_TRIALS = 5_000_000


class Inactive:
    """Marks a parameter that had no value in a trial, as opposed to the value None."""


INACTIVE = Inactive()


class Trial(NamedTuple):
    """One evaluation. `value` is NaN and `error` says why if it failed."""

    config: Config
    value: float
    phase: str | None = None
    error: str | None = None
    notes: Mapping[str, Any] | None = None


@dataclass(frozen=True, eq=False)
class Column:
    """One parameter over all trials. `data` holds the numbers, or indexes into `labels`; NaN means inactive."""

    name: str
    data: Array
    labels: tuple[Any, ...] | None = None
    integer: bool = False

    @classmethod
    def of(cls, name: str, cells: Sequence[Any]) -> Column:
        """From Python values, with `INACTIVE` for the gaps: numeric if all are numbers, else labelled."""
        samples = dict(zip(map(type, cells), cells, strict=True))
        gaps = samples.pop(Inactive, None) is not None
        if all(map(is_number, samples.values())):
            integer = all(isinstance(sample, int | np.integer) for sample in samples.values())
            numbers = [np.nan if cell is INACTIVE else cell for cell in cells] if gaps else cells
            if not integer or not any(abs(number) > 2**53 for number in numbers):
                return cls(name, np.array(numbers, dtype=float), integer=integer)
        codes: dict[Hashable, int] = {}
        data = [np.nan if cell is INACTIVE else codes.setdefault(label_key(cell), len(codes)) for cell in cells]
        labels = {code: cell for code, cell in zip(data, cells, strict=True) if cell is not INACTIVE}
        return cls(name, np.array(data, dtype=float), tuple(labels.values()))

    def value(self, row: int | np.integer) -> Any:
        """The Python value in one row, or `INACTIVE`."""
        number = float(self.data[row])
        if number != number:
            return INACTIVE
        if self.labels is not None:
            return self.labels[int(number)]
        return int(number) if self.integer else number

    def cells(self) -> NDArray[Any]:
        """Values for a table: NaN or None where inactive."""
        gaps = np.isnan(self.data)
        if self.labels is None:
            return self.data.astype(np.int64) if self.integer and not gaps.any() else self.data
        labels = np.fromiter((*self.labels, None), dtype=object)
        return labels[np.where(gaps, -1, self.data).astype(int)]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Run:
    """Trials as columns, one row a trial, in the order tried.

    `values` and `optimum` keep the user's sign; `losses` is the same with lower always better.
    """

    columns: tuple[Column, ...]
    values: Array
    states: NDArray[np.str_]  # one of STATES
    numbers: NDArray[np.int64]  # each trial's number in its source
    phases: NDArray[np.str_]  # "warmup", "model", or "" where the source does not say
    budgets: Array | None = None  # the fidelity of each trial; NaN where it has none
    seeds: Array | None = None  # where a format repeats configurations over seeds or instances
    errors: Mapping[int, str] = field(default_factory=dict)  # row -> why it failed
    notes: Mapping[str, Array] = field(default_factory=dict)  # per-trial numbers from the generator, such as inertia

    direction: Direction = "minimize"
    objective: str = "loss"
    order: Order = "search"
    space: Space | None = None  # only what the source declares; it may cover just some of the columns
    optimum: float | None = None
    tolerance: float | None = None
    optimum_config: Config | None = None
    best_metrics: Mapping[str, float] = field(default_factory=dict)  # of the best configuration: its test accuracy, say

    name: str = "run"  # what to call it on a page
    problem: str | None = None
    generator: str | None = None  # a built-in's name, or the tool that wrote the file: "optuna", "smac3", ...
    options: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None
    planned: int | None = None  # the number of trials that the generator was told to expect
    reading: tuple[str, ...] = ()  # sentences on how the source was read

    @classmethod
    def of(cls, trials: Sequence[Trial], **fields: Any) -> Run:
        """Build a run from trials; `fields` gives or overrides any other field."""
        configs, values, phases, errors, notes = zip(*trials, strict=True) if trials else ((),) * 5
        finite = np.isfinite(np.array(values, dtype=float))
        space = fields.get("space")
        noted = dict.fromkeys(key for note in notes if note for key in note)
        defaults: dict[str, Any] = {
            "columns": columns_of(configs, space.names if space else ()),
            "values": np.array(values, dtype=float),
            "states": np.where(finite, "complete", "failed"),
            "numbers": np.arange(len(trials)),
            "phases": np.array([phase or "" for phase in phases], dtype=str),
            "errors": {row: error for row, error in enumerate(errors) if error},
            "notes": {key: np.array([(n or {}).get(key, np.nan) for n in notes], dtype=float) for key in noted},
        }
        return cls(**(defaults | fields))

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: {len(self)} trials, {len(self.columns)} parameters, {self.direction}>"

    @property
    def parameters(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def sign(self) -> float:
        """What turns a value into a loss, and back."""
        return 1.0 if self.direction == "minimize" else -1.0

    @cached_property
    def completed(self) -> NDArray[np.bool_]:
        """Which trials finished with a finite value."""
        return (self.states == "complete") & np.isfinite(self.values)

    @cached_property
    def failed(self) -> NDArray[np.bool_]:
        """Which trials ended without a usable value, other than by pruning."""
        return np.isin(self.states, ("complete", "failed")) & ~self.completed

    @cached_property
    def losses(self) -> Array:
        """Lower is better; NaN unless the trial completed."""
        return np.where(self.completed, self.sign * self.values, np.nan)

    def column(self, name: str) -> Column:
        return self.columns[self.parameters.index(name)]

    def config(self, row: int | np.integer) -> Config:
        """The active parameters of one row."""
        config = {c.name: value for c in self.columns if (value := c.value(row)) is not INACTIVE}
        for p in self.space or ():  # a list that mixes 1 and 0.5 is stored as floats
            if isinstance(p, Choice) and p.name in config and config[p.name] in p:
                config[p.name] = p.from_number(p.to_number(config[p.name]))
        return config

    def take(self, rows: NDArray[Any] | slice) -> Run:
        """A run of these rows (indexes, a mask or a slice), in this order."""
        picked = np.arange(len(self))[rows]
        arrays = {
            name: array[picked]
            for name in ("values", "states", "numbers", "phases", "budgets", "seeds")
            if (array := getattr(self, name)) is not None
        }
        failures = np.flatnonzero(np.isin(picked, list(self.errors))).tolist()
        return dataclasses.replace(
            self,
            columns=tuple(dataclasses.replace(column, data=column.data[picked]) for column in self.columns),
            errors={row: self.errors[int(picked[row])] for row in failures},
            notes={key: array[picked] for key, array in self.notes.items()},
            **arrays,
        )

    def to_frame(self, details: bool = False) -> pd.DataFrame:
        """Columns trial, loss, state and phase, then one per parameter; with `details`, budget, seed and error too.

        `loss` keeps the user's sign. A parameter whose name clashes with a column gets the prefix `param_`.
        """
        import pandas as pd

        phases = np.where(self.phases == "", np.array(None), self.phases)
        first = dict(zip(FRAME_COLUMNS, (self.numbers, self.values, self.states, phases), strict=True))
        errors = pd.Series(dict(self.errors), dtype=object).reindex(range(len(self))) if self.errors else None
        extra = {"budget": self.budgets, "seed": self.seeds, "error": errors}
        last = {name: cells for name, cells in extra.items() if details and cells is not None}
        middle: dict[str, Any] = {}
        names = set(self.parameters)
        for column in self.columns:
            name = column.name
            while name in first or name in last or (name != column.name and name in names):
                name = f"param_{name}"
            middle[name] = column.cells()
        frame = pd.DataFrame({**first, **middle, **last})
        frame.attrs["direction"] = self.direction  # so that `load` does not take a maximised `loss` at its name
        return frame

    def save(self, path: str | PathLike[str], force: bool = False) -> None:
        """Write the run as JSON Lines. An existing file is replaced only with `force`."""
        from bodiag.formats.native import save

        save(self, path, force=force)


def columns_of(configs: Sequence[Mapping[str, Any]], names: Sequence[str] = ()) -> tuple[Column, ...]:
    """Configs to columns: `names` first, then any others in order of appearance."""
    order = list(names)
    if configs and order and all(list(config) == order for config in configs):  # a swarm's many weights, at once
        cells = list(chain.from_iterable(config.values() for config in configs))
        if countOf(map(type, cells), float) == len(cells):
            return tuple(map(Column, order, np.fromiter(cells, float).reshape(len(configs), -1).T.copy()))
    layouts = dict.fromkeys(map(tuple, configs))
    every = list(dict.fromkeys([*names, *(name for layout in layouts for name in layout)]))
    if len(every) > 1 and layouts and all(len(layout) == len(every) for layout in layouts):
        table = zip(*map(itemgetter(*every), configs), strict=True)
        return tuple(Column.of(name, cells) for name, cells in zip(every, table, strict=True))
    return tuple(Column.of(name, [config.get(name, INACTIVE) for config in configs]) for name in every)
