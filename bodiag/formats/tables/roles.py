"""What each column of a table is for, by its dialect and, where a name is too common to trust, by what it holds."""

from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np

from bodiag.columns import Column
from bodiag.formats import names
from bodiag.formats.tables import columns
from bodiag.formats.tables.dialects import PLAIN, Dialect, matching
from bodiag.formats.tables.table import Table

#: What a column can be for. Those after "ignored" are explained by the field of that name in `Dialect`.
Role = Literal[
    "objective", "parameter", "metric", "ignored",
    "number", "counter", "state", "phase", "error", "feasible", "budget", "seconds", "seed", "start", "end",
    "constraint", "curve", "enqueued", "grid",
]  # fmt: skip
Roles = dict[str, Role]


def assign(table: Table, dialect: Dialect) -> Roles:
    """The likeliest role of each column of `table`, in the table's order. Several may be likely objectives."""
    roles: Roles = dict.fromkeys(matching(dialect.parameters, table.names), "parameter")
    marked = bool(roles)

    def free() -> list[str]:
        return [name for name in table.names if name not in roles]

    def claim(role: Role, fits: Callable[[str], object] = lambda name: True) -> None:
        if name := next(filter(fits, matching(getattr(dialect, role), free())), None):
            roles[name] = role

    if counter := _counter(table, dialect, free()):
        roles[counter] = "counter"
    claim("number", lambda name: _may_number(table[name]))
    claim("state", lambda name: _holds_states(table[name], dialect))
    claim("phase", lambda name: columns.holds_phases(table[name]))
    claim("error", lambda name: not table.is_numeric(name))
    claim("budget", lambda name: table[name].labels is None)
    claim("seconds", lambda name: table[name].labels is None)
    claim("start", lambda name: _holds_times(table, name))
    claim("end", lambda name: _holds_times(table, name))
    claim("feasible")
    claim("enqueued")
    claim("grid")
    roles |= dict.fromkeys(matching(dialect.constraint, free()), "constraint")
    roles |= dict.fromkeys(matching(dialect.curve, free()), "curve")
    roles |= dict.fromkeys(_objectives(table, dialect, free(), marked), "objective")
    metrics, unused = set(matching(dialect.metrics, free())), set(not_bookkeeping(dialect, free()))
    for name in free():
        if name in unused and name not in metrics and not marked and _could_be_parameter(table, dialect, name):
            roles[name] = "parameter"
        else:
            roles[name] = "metric" if (name in metrics or name in unused) and table.is_numeric(name) else "ignored"
    return {name: roles[name] for name in table.names}


def having(roles: Roles, *wanted: Role) -> list[str]:
    """The columns whose entry in `roles` is one of those `wanted`."""
    return [name for name, role in roles.items() if role in wanted]


def not_bookkeeping(dialect: Dialect, among: list[str]) -> list[str]:
    """The columns `among` these that `dialect` does not ignore."""
    ignored = set(matching(dialect.ignore, among))
    return [name for name in among if name not in ignored]


def is_index(column: Column) -> bool:
    """Whether every row of `column` has a whole number of its own."""
    return columns.whole_numbers(column) is not None and len(np.unique(column.data)) == len(column.data)


def looks_typed(some: Iterable[Column]) -> bool:
    """Whether every number in `some` columns is short, as typed ones are and those that optimisers draw are not."""
    values = (np.unique(c.data[np.isfinite(c.data)]) for c in some if c.labels is None and not c.integer)
    return not any(sum(abs(float(f"{v:.4g}") - v) > 1e-7 * abs(v) for v in seen[:50].tolist()) > 4 for seen in values)


def _counter(table: Table, dialect: Dialect, free: list[str]) -> str | None:
    """A column that counts the rows: one named like `id` that misses few, or one in any language that runs 1, 2, 3."""
    if not dialect.counter or matching(dialect.number, free):
        return None
    for name in matching(dialect.counter, free):
        if is_index(table[name]) and table.rows > 0.7 * np.ptp(table[name].data):
            return name
    for name in not_bookkeeping(dialect, free) if table.rows >= 5 and len(table.names) > 2 else ():
        counts = table.is_numeric(name) and not names.is_result(name) and is_index(table[name])
        if counts and table[name].data.min() in (0, 1) and np.ptp(table[name].data) == table.rows - 1:
            return name
    return None


def _may_number(column: Column) -> bool:
    """An `iteration` that leaps from 100 to 500 is a setting of the model."""
    if columns.whole_numbers(column) is None or "iter" not in column.name.lower():
        return True
    return bool(np.median(np.diff(np.union1d([0, 1], column.data))) < 9)


def _holds_states(column: Column, dialect: Dialect) -> bool:
    labels = column.labels or ()
    return bool(dialect.state_codes or (dialect.tool and labels) or any(map(columns.state_of, labels)))


def _holds_times(table: Table, name: str) -> bool:
    """Dates, or the seconds or milliseconds since 1970 of a day after 2001."""
    column = table.sample(name)
    if column.labels is None and table.is_numeric(name):
        return table[name].labels is None and bool(np.nanmin(column.data) > 1e9 and np.nanmax(column.data) < 1e13)
    return bool(table.times(name))


def _objectives(table: Table, dialect: Dialect, free: list[str], marked: bool) -> list[str]:
    numeric = [name for name in free if table.is_numeric(name)]
    unused = not_bookkeeping(dialect, numeric)
    return (
        matching(dialect.objectives, numeric if dialect.objectives == PLAIN.objectives else free)  # or a text setting
        or [name for name in unused if names.is_measure(name) and not _is_setting(table, name)]
        or [name for name in free if names.is_measure(name) and np.isnan(table.sample(name).data).all()]
        or (unused if marked else [])
    )


def _is_setting(table: Table, name: str) -> bool:
    """Whether a name that often means a result is a setting, such as an SVM's `cost`, by its few values."""
    if names.key(name) not in ("cost", "precision", "rank"):
        return False
    others = any(names.is_measure(other) for other in table.names if other != name)
    return others and 3 * len(np.unique(table[name].data)) <= table.rows and looks_typed([table[name]])


def _could_be_parameter(table: Table, dialect: Dialect, name: str) -> bool:
    """Not empty, not a result by its name, and not a text that differs on every row, such as a path."""
    column = table[name]
    if np.isnan(column.data).all():
        return False
    if dialect.only_parameters:
        return True
    if table.is_numeric(name):
        return not names.is_result(name) or _is_setting(table, name)
    return not (len(column.labels or ()) == table.rows >= 10 and isinstance(column.value(0), str))
