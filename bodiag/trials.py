"""The trials of a run, as columns. Each per-trial field is declared once, in `Trials`, with how it is stored."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from bodiag.columns import INACTIVE, Column, columns_of
from bodiag.space import Array, Config, Mask

STATES = ("complete", "failed", "pruned", "running", "waiting")
MAX_TRIALS = 5_000_000
_BATCH = 10_000  # trials that are held as Python objects at one time
Rows = NDArray[np.intp]


class Trial(NamedTuple):
    """One evaluation, as the loop yields it.

    Attributes:
        config: The value of each active parameter.
        value: The result; NaN if the trial failed.
        phase: "warmup" or "model", where the generator says.
        error: Why it failed.
        notes: Numbers from the generator, such as a swarm's inertia.
        details: Any other per-trial field, by its key in `FIELDS`: "metrics", "curve", "feasible", ...
    """

    config: Config
    value: float
    phase: str | None = None
    error: str | None = None
    notes: Mapping[str, Any] | None = None
    details: Mapping[str, Any] | None = None

    def record(self, number: int) -> dict[str, Any]:
        """The trial with this `number`, in the form that `Trials.records` gives."""
        state = "complete" if math.isfinite(self.value) else "failed"
        value = None if math.isnan(self.value) else self.value
        record: dict[str, Any] = {"trial": number, "value": value, "state": state, "config": self.config}
        for key, cell in (("phase", self.phase), ("error", self.error), ("notes", self.notes)):
            if cell:
                record[key] = cell
        return record | dict(self.details) if self.details else record


@dataclass(frozen=True, eq=False)
class Curves:
    """The intermediate values of all trials, end to end.

    Attributes:
        rows: The trial that each point belongs to, in rising order.
        steps: Each point's step, rising within a trial.
        values: Each point's value, in the user's sign.
    """

    rows: Rows = field(default_factory=lambda: np.zeros(0, dtype=np.intp))
    steps: Array = field(default_factory=lambda: np.zeros(0))
    values: Array = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def of(cls, rows: Any, steps: Any, values: Any) -> Curves:
        """Curves from the row, step and value of each point, in any order. Of a repeated step, the last counts."""
        rows, steps = np.asarray(rows, dtype=np.intp), np.asarray(steps, dtype=float)
        order = np.lexsort((steps, rows))
        order = order[(np.diff(rows[order], append=-1) != 0) | (np.diff(steps[order], append=0) != 0)]
        return cls(rows[order], steps[order], np.asarray(values, dtype=float)[order])

    def __len__(self) -> int:
        return len(self.rows)

    def at(self, row: int | np.integer) -> dict[float, float]:
        """One trial's `{step: value}`. Whole steps are ints."""
        points = slice(*self.rows.searchsorted(np.array([row, row + 1])))
        steps = (int(step) if step.is_integer() else step for step in self.steps[points].tolist())
        return dict(zip(steps, self.values[points].tolist(), strict=True))


class Storage(Protocol):
    """How one field is held for all trials. A *cell* is its Python value for one trial, and None where it has none."""

    def pack(self, cells: Sequence[Any]) -> Any:
        """The field, from a cell for each trial."""

    def cells(self, stored: Any, count: int) -> Sequence[Any]:
        """The cell of each of the `count` trials."""

    def take(self, stored: Any, rows: Rows) -> Any:
        """The field for these rows, in this order."""

    def join(self, parts: Mapping[int, Any], count: int) -> Any:
        """The field for `count` trials, from that of some stretches of them, each under its first row."""


@dataclass(frozen=True)
class _Dense:
    """An array, which holds `blank` where a trial has nothing. An `optional` one is None if all of it would be."""

    blank: Any
    optional: bool = False

    def pack(self, cells: Sequence[Any]) -> Any:
        filled = cells if isinstance(cells, np.ndarray) else [self.blank if cell is None else cell for cell in cells]
        if isinstance(self.blank, bool):  # any text would count as true
            return np.asarray(filled, dtype=float) != 0
        array = np.asarray(filled, dtype=type(self.blank))
        if self.optional:
            return np.where(finite, array, np.nan) if (finite := np.isfinite(array)).any() else None
        return array

    def cells(self, stored: Any, count: int) -> Sequence[Any]:
        if stored is None:
            return [None] * count
        return [None if cell == self.blank or cell != cell else cell for cell in stored.tolist()]

    def take(self, stored: Any, rows: Rows) -> Any:
        return None if stored is None else stored[rows]

    def join(self, parts: Mapping[int, Any], count: int) -> Any:
        parts = {start: part for start, part in parts.items() if part is not None}
        array = np.full(count, self.blank, np.result_type(np.array(self.blank), *{p.dtype for p in parts.values()}))
        for start, part in parts.items():
            array[start : start + len(part)] = part
        return array if parts or not self.optional else None


class _Texts:
    """A dict from row to text, for what few trials have."""

    def pack(self, cells: Sequence[Any]) -> dict[int, str]:
        return {row: str(cell) for row, cell in enumerate(cells) if cell}

    def cells(self, stored: Mapping[int, str], count: int) -> Sequence[Any]:
        return [stored.get(row) for row in range(count)]

    def take(self, stored: Mapping[int, str], rows: Rows) -> dict[int, str]:
        return {row: stored[int(rows[row])] for row in np.flatnonzero(np.isin(rows, list(stored))).tolist()}

    def join(self, parts: Mapping[int, Mapping[int, str]], count: int) -> dict[int, str]:
        return {start + row: text for start, part in parts.items() for row, text in part.items()}


class Named:
    """The `Storage` of a dict from name to an array of numbers. A cell is a dict from name to number."""

    def pack(self, cells: Sequence[Any]) -> dict[str, Array]:
        """An array for each name in `cells`, with NaN where a trial lacks it."""
        names = dict.fromkeys(name for cell in cells if cell for name in cell)
        return {name: np.array([cell.get(name) if cell else None for cell in cells], dtype=float) for name in names}

    def cells(self, stored: Mapping[str, Array], count: int) -> Sequence[Any]:
        """Each trial's numbers by name, or None."""
        rows = zip(*(array.tolist() for array in stored.values()), strict=True) if stored else [()] * count
        return [{name: n for name, n in zip(stored, row, strict=True) if n == n} or None for row in rows]

    def take(self, stored: Mapping[str, Array], rows: Rows) -> dict[str, Array]:
        """Each array, cut to `rows`."""
        return {name: array[rows] for name, array in stored.items()}

    def join(self, parts: Mapping[int, Mapping[str, Array]], count: int) -> dict[str, Array]:
        """An array for each name in `parts`."""
        names = dict.fromkeys(name for part in parts.values() for name in part)
        return {name: _Dense(np.nan).join({at: p.get(name) for at, p in parts.items()}, count) for name in names}


class _Points:
    """`Curves`. A cell is a list of [step, value] pairs, or a dict of them."""

    def pack(self, cells: Sequence[Any]) -> Curves:
        points = [(row, *pair) for row, cell in enumerate(cells) if cell for pair in dict(cell).items()]
        return Curves.of(*np.array(points, dtype=float).reshape(-1, 3).T)

    def cells(self, stored: Curves, count: int) -> Sequence[Any]:
        cells: list[Any] = [None] * count
        for row in np.unique(stored.rows).tolist():
            cells[row] = [list(pair) for pair in stored.at(row).items()]
        return cells

    def take(self, stored: Curves, rows: Rows) -> Curves:
        if not len(stored):
            return stored
        starts = stored.rows.searchsorted(rows)
        lengths = stored.rows.searchsorted(rows, side="right") - starts
        points = np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
        return Curves(np.repeat(np.arange(len(rows)), lengths), stored.steps[points], stored.values[points])

    def join(self, parts: Mapping[int, Curves], count: int) -> Curves:
        shifted = ((part.rows + start, part.steps, part.values) for start, part in parts.items())
        return Curves(*map(np.concatenate, zip(*shifted, strict=True)))


def _per_trial(key: str, storage: Storage) -> Any:
    """Declare a field: its key in one trial's record, and how it is stored. Left out, it is blank for every trial."""
    return field(default=None, metadata={"key": key, "storage": storage})


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Trials:
    """Trials as columns, one row a trial, in the order tried. Values keep the sign that they have in their source.

    Attributes:
        columns: The parameters.
        numbers: Each trial's number in its source. By default, its row.
        values: The results in the run's objective; NaN where there is none.
        states: One of `STATES`. By default, "complete" with a finite value and otherwise "failed".
        phases: "warmup", "model", or "" where the source does not say.
        other_values: The results in each of the run's other objectives, by name.
        metrics: Other numbers measured in each trial, by name: a test score, the score of each fold, seconds.
        feasible: False where a trial broke a constraint. It keeps its state and its value.
        enqueued: True where a person picked the configuration: an enqueued trial, or a first guess.
        curves: The intermediate values that trials reported on their way.
        budgets: Each trial's fidelity, such as its epochs; None if no trial has one.
        seeds: Each trial's seed or instance, where the source repeats configurations over them; else None.
        starts: When each trial started, in seconds since 1970; None if the source has no times.
        ends: When each trial ended, likewise.
        errors: Why a trial failed, by row.
        names: What the source calls a trial, such as "exp-56", by row.
        notes: Numbers from the generator, by name, such as a swarm's inertia.
    """

    columns: tuple[Column, ...]
    numbers: NDArray[np.int64] = _per_trial("trial", _Dense(-1))
    values: Array = _per_trial("value", _Dense(np.nan))
    states: NDArray[np.str_] = _per_trial("state", _Dense(""))
    phases: NDArray[np.str_] = _per_trial("phase", _Dense(""))
    other_values: Mapping[str, Array] = _per_trial("other_values", Named())
    metrics: Mapping[str, Array] = _per_trial("metrics", Named())
    feasible: Mask = _per_trial("feasible", _Dense(True))
    enqueued: Mask = _per_trial("enqueued", _Dense(False))
    curves: Curves = _per_trial("curve", _Points())
    budgets: Array | None = _per_trial("budget", _Dense(np.nan, optional=True))
    seeds: Array | None = _per_trial("seed", _Dense(np.nan, optional=True))
    starts: Array | None = _per_trial("start", _Dense(np.nan, optional=True))
    ends: Array | None = _per_trial("end", _Dense(np.nan, optional=True))
    errors: Mapping[int, str] = _per_trial("error", _Texts())
    names: Mapping[int, str] = _per_trial("trial_name", _Texts())
    notes: Mapping[str, Array] = _per_trial("notes", Named())

    def __post_init__(self) -> None:
        if self.numbers is None:
            object.__setattr__(self, "numbers", np.arange(len(self)))
        if self.states is None:
            object.__setattr__(self, "states", _states_by(self.values))
        for name, storage in FIELDS.values():
            if getattr(self, name) is None and (blank := storage.pack([None])) is not None:
                object.__setattr__(self, name, storage.take(blank, np.zeros(len(self), dtype=np.intp)))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def parameters(self) -> list[str]:
        """The names of the parameters, constant ones included."""
        return [column.name for column in self.columns]

    def column(self, name: str) -> Column:
        """The column of the parameter `name`."""
        return self.columns[self.parameters.index(name)]

    def config(self, row: int | np.integer) -> Config:
        """The active parameters of the trial in `row`, as a dict."""
        return {c.name: value for c in self.columns if (value := c.value(row)) is not INACTIVE}

    def curve(self, row: int | np.integer) -> dict[float, float]:
        """The intermediate values of the trial in `row`, as `{step: value}`; empty if it reported none."""
        return self.curves.at(range(len(self))[row])

    def take(self, rows: NDArray[Any] | slice) -> Self:
        """The same, with only the trials in `rows` (indexes, a mask or a slice), in that order."""
        picked = np.arange(len(self))[rows]
        fields = {name: storage.take(getattr(self, name), picked) for name, storage in FIELDS.values()}
        columns = tuple(column.take(picked) for column in self.columns)
        return dataclasses.replace(self, columns=columns, **fields)

    def records(self) -> Iterator[dict[str, Any]]:
        """A dict for each trial, with its "trial", "value", "state" and "config".

        Each other field is there too, under its key in `FIELDS`, unless it is blank for that trial.
        """
        names = self.parameters
        for start in range(0, len(self), _BATCH):
            part = self.take(slice(start, start + _BATCH))
            cells = {key: storage.cells(getattr(part, name), len(part)) for key, (name, storage) in FIELDS.items()}
            cells = {key: some for key, some in cells.items() if some.count(None) < len(part)}
            configs = zip(*(column.values() for column in part.columns), strict=True) if names else [()] * len(part)
            for row, values in enumerate(configs):
                config = {name: value for name, value in zip(names, values, strict=True) if value is not INACTIVE}
                given = {key: some[row] for key, some in cells.items() if some[row] is not None}
                yield {"trial": None, "value": None, "state": None, "config": config, **given}


#: The key of each per-trial field in a trial's record -> its name in `Trials`, and how it is stored.
FIELDS: dict[str, tuple[str, Storage]] = {
    f.metadata["key"]: (f.name, f.metadata["storage"]) for f in dataclasses.fields(Trials) if f.metadata
}


def pack(cells: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
    """Fields of `Trials` by name, from their keys in `FIELDS` and a cell for each trial."""
    return {FIELDS[key][0]: FIELDS[key][1].pack(some) for key, some in cells.items()}


def fields_of(trials: Sequence[Trial], names: Sequence[str] = ()) -> dict[str, Any]:
    """The fields of `Trials` that hold `trials`. The parameters in `names` come first."""
    *parts, details = zip(*trials, strict=True) if trials else ((),) * len(Trial._fields)
    cells: dict[str, Sequence[Any]] = dict(zip(Trial._fields, parts, strict=False))
    for key in dict.fromkeys(key for detail in details if detail for key in detail):
        cells[key] = [detail.get(key) if detail else None for detail in details]
    fields = {"columns": columns_of(cells.pop("config"), names), **pack(cells)}
    if "states" in fields:
        fields["states"] = np.where(fields["states"] == "", _states_by(fields["values"]), fields["states"])
    return fields


def _states_by(values: Array) -> NDArray[np.str_]:
    return np.where(np.isfinite(values), "complete", "failed")
