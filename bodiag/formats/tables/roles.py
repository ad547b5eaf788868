"""The columns of a table that keep its books, and those that may be its objective. `weighing` judges the others."""

import re
from collections.abc import Callable

import numpy as np

from bodiag.columns import Column
from bodiag.formats import names
from bodiag.formats.roles import OBJECTIVES, Role, Roles, having
from bodiag.formats.tables import columns, evidence
from bodiag.formats.tables.dialects import PLAIN, Dialect, matching
from bodiag.formats.tables.table import Table


def assign(table: Table, dialect: Dialect, given: Roles) -> Roles:
    """The role of each column of `table`, in its order, where the user has not `given` one.

    Several may be likely objectives. Where `dialect` marks no parameters, any column with no other use is one so far.
    """
    roles: Roles = dict.fromkeys(matching(dialect.parameters, table.names), "parameter")
    marked = bool(roles)
    roles |= given

    def free() -> list[str]:
        return [name for name in table.names if name not in roles]

    def claim(role: Role, fits: Callable[[str], object] = lambda name: True) -> None:
        if not having(given, role) and (name := next(filter(fits, matching(getattr(dialect, role), free())), None)):
            roles[name] = role

    claim("number", lambda name: _may_number(table[name]))
    if not having(roles, "number") and (counter := _counter(table, dialect, free())):
        roles[counter] = "counter"
    claim("study", lambda name: table[name].labels)
    if not having(given, "state"):
        roles |= {name: "state" for name in matching(dialect.state, free()) if _holds_states(table[name], dialect)}
    claim("phase", lambda name: columns.holds_phases(table[name]))
    claim("error", lambda name: not table.is_numeric(name))
    claim("budget", lambda name: table[name].labels is None)
    claim("seconds", table.is_numeric)
    claim("generation", lambda name: dialect.tool or evidence.counts_rounds(table[name].data))
    claim("start", lambda name: _holds_times(table, name))
    claim("end", lambda name: _holds_times(table, name))
    claim("name", lambda name: table.sample(name).labels and not table.is_numeric(name))
    claim("feasible")
    claim("enqueued")
    claim("grid")
    if not dialect.tool and not dialect.only_parameters:
        _claim_by_values(table, roles, free())
    roles |= dict.fromkeys(matching(dialect.constraint, free()), "constraint")
    roles |= dict.fromkeys(matching(dialect.curve, free()), "curve")
    if not having(given, *OBJECTIVES):
        roles |= dict.fromkeys(_objectives(table, dialect, free(), marked), "objective")
    metrics, unused = set(matching(dialect.metrics, free())), set(not_bookkeeping(dialect, free()))
    for name in free():
        if name in unused and name not in metrics and not marked and not np.isnan(table[name].data).all():
            roles[name] = "parameter"
        else:
            roles[name] = "metric" if (name in metrics or name in unused) and table.is_numeric(name) else "ignored"
    return {name: roles[name] for name in table.names}


def not_bookkeeping(dialect: Dialect, among: list[str]) -> list[str]:
    """The columns `among` these that `dialect` does not ignore."""
    ignored = set(matching(dialect.ignore, among))
    return [name for name in among if name not in ignored]


def is_index(column: Column) -> bool:
    """Whether every row of `column` has a whole number of its own."""
    return columns.whole_numbers(column) is not None and len(np.unique(column.data)) == len(column.data)


def is_swept(column: Column) -> bool:
    """Whether a `column` that may be named like a result is a setting, as an SVM's `cost` is and a price is not.

    Its values are then even draws over four decades or more.
    """
    filled = column.data[np.isfinite(column.data)]
    wide = len(filled) and 0 < filled.min() <= filled.max() / 1e4
    return bool(wide and not names.is_plain_measure(column.name) and evidence.starts_evenly(filled))


def likeliest_objective(table: Table, roles: Roles) -> tuple[str | None, bool]:
    """The best guess at the objective of a table that only its names describe, and whether it needs no question.

    A name such as `cost` may be a setting's. It is trusted where it stands last, or where the other columns predict it
    better than the one that does. A test or training score is not trusted beside a result that may be the validation's.
    """
    named, free = having(roles, "objective"), having(roles, "objective", "parameter")
    rows = evidence.sample(np.arange(table.rows))
    some = {name: table[name].take(rows) for name in [*free[:20], *free[-20:], *named[:20]]}
    numeric = [name for name in free if name in some and table.is_numeric(name)]
    varied = [n for n in numeric if evidence.levels(some[n].data) > 1 and not evidence.looks_set(some[n])]
    varied = [name for name in varied if name in named or not evidence.runs_on(table[name].data)]

    def predicted(name: str) -> float:
        others = [column for other, column in some.items() if other != name and other not in named]
        return evidence.likeness(some[name], others) if some[name].labels is None else 0.0

    if not named:
        odds = {name: predicted(name) + bonus for end, bonus in ((varied[:1], 0), (varied[-1:], 0.3)) for name in end}
        return next(filter(names.is_neutral, varied), None) or max(odds, key=odds.__getitem__, default=None), False
    best = min(named, key=lambda name: (not names.is_plain_measure(name), names.remoteness(name)))
    if len(named) > 1:
        return best, False
    rivals = [name for name in varied if name != best]
    if names.remoteness(best) > 1:
        alike = (n for n in rivals if abs(evidence.agreement(some[n].data, some[best].data)) > 0.8)
        staged = (name for name in rivals if names.is_result(name) and not names.remoteness(name))
        if rival := next(staged, None) or next(alike, None):
            return rival, False
    if not names.is_plain_measure(best) and rivals and free.index(last := rivals[-1]) > free.index(best):
        lead = predicted(best) - predicted(last)
        return best if lead > 0 else last, lead > 0.1 and not names.is_result(last)
    return best, True


def _claim_by_values(table: Table, roles: Roles, free: list[str]) -> None:
    """Dates, states and trials' names show what they are under any header."""
    for name in free:
        column = table.sample(name)
        words = [label for label in column.labels or () if isinstance(label, str)]
        if (re.search(r"\d[-./:]\d+[-./:]\d", words[0]) if words else _is_clock(column)) and _holds_times(table, name):
            roles[name] = next((role for role in _TIMES if not having(roles, role)), "ignored")
        elif not words or table.is_numeric(name):
            continue
        elif len(words) > 1 and all(map(columns.state_of, words)) and not having(roles, "state"):
            roles[name] = "state"
        elif table.rows >= 10 and len(table[name].labels or ()) == table.rows and words[0][:1] not in "([{":
            is_name = len(words[0]) <= 40 and not having(roles, "name") and name in table.names[:2]
            roles[name] = "name" if is_name else "ignored"


_TIMES: tuple[Role, ...] = ("start", "end")


def _is_clock(column: Column) -> bool:
    """Unix times of one search lie close together, unlike seeds or sizes of that magnitude."""
    filled = column.data[~np.isnan(column.data)]
    return bool(len(filled) > 2 and filled[0] > 1e9 and 0 < np.ptp(filled) < 0.02 * filled[0])


def _counter(table: Table, dialect: Dialect, free: list[str]) -> str | None:
    """A column that counts the rows: one named like `id` that misses few, or one in any language that runs 1, 2, 3."""
    if not dialect.counter:
        return None
    for name in matching(dialect.counter, free):
        if is_index(table[name]) and table.rows > 0.7 * np.ptp(table[name].data):
            return name
    if table.rows < 5 and free[:1] == table.names[:1] and np.array_equal(table[free[0]].data, range(table.rows)):
        return free[0] if table[free[0]].labels is None and len(table.names) > 2 else None
    unused = not_bookkeeping(dialect, free) if table.rows >= 5 and len(table.names) > 2 else []
    counters = [
        name for name in unused if table.is_numeric(name) and not names.is_result(name) and _counts(table, name)
    ]
    if len(counters) < 2:
        return next(iter(counters), None)
    # In a table that was sorted by some result, the one that runs down the page is a ranking.
    down = [name for name in unused if table.is_numeric(name) and evidence.sorted_rows(table[name].data) == table.rows]
    ranked = bool(set(down) - set(counters))
    return min(counters, key=lambda name: (name in down) == ranked)


def _counts(table: Table, name: str) -> bool:
    """A first column may start anywhere, and have a few numbers deleted or mistyped."""
    if (numbers := columns.whole_numbers(table[name])) is None:
        return False
    slack = table.rows // 10 if name == table.names[0] and table.rows >= 20 else 0
    spans = abs(np.ptp(numbers) + 1 - table.rows) <= slack
    return bool(spans and (numbers.min() in (0, 1) or slack) and evidence.levels(numbers) >= table.rows - slack)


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
    if dialect.objectives != PLAIN.objectives and (declared := matching(dialect.objectives, free)):
        return declared
    named = [name for name in unused if names.is_measure(name)]
    results = [name for name in named if names.is_plain_measure(name) or not evidence.looks_set(table[name])]
    results = [name for name in results if not is_swept(table[name])] or results
    between = unused[unused.index(results[0]) : unused.index(results[-1])] if results else []
    together = all(map(names.is_result, between))  # otherwise `value` may be a setting
    return (
        matching(dialect.objectives, results if together else results[-1:])
        or results
        or [name for name in free if names.is_measure(name) and np.isnan(table.sample(name).data).all()]
        or (unused if marked else [name for name in named if name == unused[-1]])
    )
