"""The fields of a run, from a table whose columns have their roles."""

import dataclasses
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from bodiag.columns import INACTIVE, Column
from bodiag.formats import names
from bodiag.formats.records import numbers_in
from bodiag.formats.roles import Role, Roles, having
from bodiag.formats.tables import columns, evidence, literals
from bodiag.formats.tables.cells import tidy
from bodiag.formats.tables.dialects import SKLEARN, Dialect, matching, short_name
from bodiag.formats.tables.table import Table
from bodiag.space import Array
from bodiag.trials import Curves


def trial_fields(table: Table, dialect: Dialect, roles: Roles, values: Array) -> dict[str, Any]:
    """The per-trial fields that columns other than the parameters and the objectives give.

    `roles` says what each column of `table` is for, in its `dialect`, and `values` are the objective's.
    """

    def of(role: Role, convert: Callable[[Column], Any] = lambda column: column) -> Any:
        return next((convert(table[name]) for name in having(roles, role)), None)

    states = columns.states(of("state"), values, dialect.state_codes)
    for name in having(roles, "state")[1:]:  # a tracker finishes the run of a trial that its optimiser pruned
        states = np.where(states == "complete", columns.states(table[name], np.zeros(table.rows)), states)
    metrics = {short_name(dialect.metrics, n): columns.numbers(table[n], strict=False) for n in having(roles, "metric")}
    starts, ends = (next((_epoch(table, name) for name in having(roles, role)), None) for role in ("start", "end"))
    rounds = of("generation", lambda column: columns.numbers(column, strict=False))
    notes = {} if rounds is None else {"iteration": rounds}
    if (seconds := of("seconds", lambda column: columns.numbers(column, strict=False))) is not None:
        seconds = seconds if dialect.tool else _each_trials(seconds)
        metrics["seconds"] = seconds
        notes |= {} if dialect.tool else {"seconds": seconds}
        starts = ends - seconds if starts is None and ends is not None and dialect.tool else starts
    constraints = _constraints(table, dialect, having(roles, "constraint"))
    broken = np.any([amounts > 0 for amounts in constraints.values()], axis=0)
    feasible = np.full(table.rows, True) if (given := of("feasible", columns.flags)) is None else given
    enqueued = next((table.series(name).notna().to_numpy() for name in having(roles, "enqueued")), None)
    if phase := of("phase"):  # Ax names no method for a trial that was attached by hand
        manual = [names.key(str(label)) == "manual" for label in phase.labels or ()]
        enqueued = phase.lookup(manual, gap=dialect.tool == "ax" and bool(manual))
    errors = {}
    if error := of("error"):
        rows = np.flatnonzero(~np.isnan(error.data) & (states != "complete")).tolist()
        errors = {row: str(error.value(row)) for row in rows}
    return {
        "states": states,
        "phases": of("phase", columns.phases),
        "metrics": metrics | constraints,
        "feasible": feasible & ~broken,
        "enqueued": enqueued,
        "curves": _curves(table, dialect, having(roles, "curve")),
        "budgets": of("budget", columns.numbers),
        "seeds": of("seed", lambda column: column.data),
        "names": _names(table, roles),
        "starts": starts,
        "ends": ends,
        "errors": errors,
        "notes": notes,
    }


def _each_trials(seconds: Array) -> Array:
    """The time that each trial took, even if `seconds` is a clock that runs on through the search."""
    if len(seconds) < 20 or not (sense := evidence.runs_on(seconds)) or np.nanmax(seconds) < 10 * np.nanmin(seconds):
        return seconds
    spent = np.diff(seconds[::sense], prepend=0)[::sense]
    return spent if spent.min() >= 0 else seconds


def _names(table: Table, roles: Roles) -> dict[int, str]:
    """A name such as "trial 7" says no more than the number."""
    for name in [*having(roles, "name"), *(name for name in having(roles, "number") if table[name].labels)]:
        cells = {row: str(cell) for row, cell in enumerate(table[name].values()) if cell is not INACTIVE}
        if roles[name] == "name" or not re.fullmatch(r"(trial)?\W*\d+", cells.get(0, ""), re.IGNORECASE):
            return cells
    return {}


def _epoch(table: Table, name: str) -> Array | None:
    """A column of times as seconds since 1970, unless days and months cannot be told apart."""
    if not (readings := table.times(name)):
        numbers = columns.numbers(table[name])
        return np.where(numbers > 1e11, numbers / 1000, numbers)
    return readings[0] if all(np.array_equal(times, readings[0], equal_nan=True) for times in readings) else None


def _constraints(table: Table, dialect: Dialect, sources: list[str]) -> dict[str, Array]:
    found = {}
    for source in sources:
        if (name := short_name(dialect.constraint, source)) != source or table.is_numeric(source):
            found[name] = columns.numbers(table[source])
        else:
            lists = (() if cell in (INACTIVE, None) else literals.parse(cell) for cell in table[source].values())
            found |= numbers_in(dict(enumerate(amounts)) for amounts in lists)
    return {f"constraint:{name}": amounts for name, amounts in found.items()}


def _curves(table: Table, dialect: Dialect, sources: list[str]) -> Curves:
    points = np.array([columns.numbers(table[name], strict=False) for name in sources]).reshape(-1, table.rows)
    steps = np.array([short_name(dialect.curve, name) for name in sources], dtype=float)
    which, rows = np.nonzero(~np.isnan(points))
    return Curves.of(rows, steps[which], points[which, rows])


def parameter(name: str, table: Table, source: str, dialect: Dialect, reading: list[str]) -> Column:
    """The parameter `name`, from the column `source` of a `table` in this `dialect`. `reading` may get a sentence."""
    columns.check_scale(table[source])
    column = dataclasses.replace(table[source], name=name)
    if column.labels and not dialect.tool:
        return _one_spelling(column, reading)
    if dialect is SKLEARN:
        return _with_none(column, table)
    return column.labelled() if dialect.indexes and column.integer else column


def _one_spelling(column: Column, reading: list[str]) -> Column:
    """In a table that a person may have typed, "Adam" and "adam." are one choice. Single letters keep their case."""
    labels, active = column.labels or (), ~np.isnan(column.data)
    counts = np.bincount(column.data[active].astype(int), minlength=len(labels))
    commonest: dict[str, int] = {}
    merged = np.arange(len(labels))
    for code in np.argsort(-counts, kind="stable").tolist():
        if isinstance(labels[code], str) and len(label := tidy(labels[code])) > 1 and label.rstrip(".").isalpha():
            merged[code] = commonest.setdefault(names.key(label), code)
    kept, codes = np.unique(merged, return_inverse=True)
    if len(kept) == len(labels):
        return column
    reading.append(
        f"Values of {column.name} that differ only in letter case, spaces or a final full stop count as one."
    )
    data = np.where(active, codes[np.nan_to_num(column.data).astype(int)], np.nan)
    return dataclasses.replace(column, data=data, labels=tuple(labels[code] for code in kept))


def _with_none(column: Column, table: Table) -> Column:
    """scikit-learn leaves a cell empty both for the value None and for no value. Its `params` text tells which."""
    gaps = np.flatnonzero(np.isnan(column.data))
    if not len(gaps) or not (texts := matching("params", table.names)):
        return column
    cells, params = column.values(), table.series(texts[0]).tolist()
    none = re.compile(f"'{re.escape(column.name)}'[:,] None", re.IGNORECASE)
    for row in gaps.tolist():
        if none.search(str(params[row])):
            cells[row] = None
    return Column.of(column.name, cells) if None in cells else column
