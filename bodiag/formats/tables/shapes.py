"""Tables in which a row is not a trial of one search: a row per metric, epoch or fold, or several searches."""

import dataclasses
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from bodiag.columns import Column
from bodiag.errors import InputError
from bodiag.formats import limits, names
from bodiag.formats.roles import Role, Roles, having
from bodiag.formats.tables import columns
from bodiag.formats.tables.dialects import Dialect, matching
from bodiag.formats.tables.evidence import (
    counts_rounds,
    groups_of,
    is_fixed_in,
    levels,
    places_in,
    takes_turns,
)
from bodiag.formats.tables.table import Table
from bodiag.formats.tables.weighing import Guess
from bodiag.space import Array
from bodiag.structure.grids import distinct_rows, is_grid
from bodiag.trials import Curves, Rows

_MOST_FOLDS = 200
_NAMED: tuple[Role, ...] = ("step", "fold", "seed")


def _lasts(groups: Rows, order: Rows | None = None) -> Rows:
    """The last row of each group, in this `order` of rows."""
    order = np.arange(len(groups)) if order is None else order
    return order[::-1][np.unique(groups[order][::-1], return_index=True)[1]]


def _tells_apart(*some: Any) -> bool:
    """Whether nearly every row has a combination of its own."""
    return bool(groups_of(some).max() + 1 >= 0.97 * len(some[0]))


def _repeated_id(table: Table, dialect: Dialect, roles: Roles) -> str | None:
    """The column that numbers or names the trials, if it has each on several rows."""
    named = matching(dialect.counter, having(roles, "parameter", "ignored")[:2])
    ids = [*having(roles, "number", "name"), *(name for name in named if not matching(dialect.step, [name]))]
    return next((name for name in ids if 1 < levels(table[name].data) <= table.rows / 1.5), None)


def measure_column(table: Table, dialect: Dialect, roles: Roles, given: Roles) -> str | None:
    """The column of `table` that says which metric each row holds, if the user has `given` one or there is one.

    `roles` are the columns' roles so far, by the table's `dialect`.
    """
    if (chosen := having(given, "measure")) or not dialect.measure:
        return next(iter(chosen), None)
    # Beside a `loss`, "mse" and "mae" are choices of a loss function.
    has_result = any(names.is_plain_measure(name) and not names.is_neutral(name) for name in table.names)
    for name in (name for name in table.names[:50] if name not in given and not matching(dialect.parameters, [name])):
        labels = [label for label in table.sample(name).labels or () if isinstance(label, str)]
        known = sum(map(names.is_measure, labels)) if len(labels) <= 50 and not has_result else 0
        if known and (matching(dialect.measure, [name]) or (known > 1 and not matching("score", table.names))):
            return name
        if 1 < len(labels) <= 4 and all(names.remoteness(label) != 1 for label in labels):  # train, val and test
            return name
    repeats = _by_id(table, dialect, roles, given, np.zeros(table.rows))
    return repeats.column if repeats and repeats.guess.role == "measure" else None


def widened(table: Table, measure: str) -> Table | None:
    """`table` with a column for each metric that `measure` names, and a row for each trial; None if it has no such."""
    at = table.names.index(measure)
    which = table[measure] if table[measure].labels else table[measure].labelled()
    numeric = [name for name in table.names if name != measure and table.is_numeric(name)]
    after = [name for name in numeric if table.names.index(name) > at]
    if not numeric or np.isnan(which.data).any():
        return None
    value = max(after or numeric[::-1], key=lambda name: levels(table[name].data))
    value = next((name for name in after if names.is_neutral(name) or names.is_result(name)), value)
    codes, end = which.data.astype(np.intp), table.names.index(value)
    rest = [name for name in table.names if name not in (measure, value)]
    keys = [name for name in rest if table.names.index(name) < end] or rest
    keys = [name for name in keys if levels(table[name].data) < table.rows and not is_fixed_in(codes, table[name].data)]
    groups = groups_of([table[name].data for name in keys]) if keys else np.zeros_like(codes)
    groups = groups_of([groups, places_in(groups_of([groups, codes]))])
    if len(labels := which.labels or ()) > 1 and not 1 < groups.max() + 1 <= table.rows / 1.5:
        return None
    limits.check_shape(int(groups.max()) + 1, len(labels))
    rows, wide = _lasts(groups), {}
    for name in table.names:
        fixed = name != value and is_fixed_in(groups, table[name].data)
        if name == value or (name in after and not fixed and not names.is_neutral(value)):
            for code, label in enumerate(labels):
                data, header = np.full(len(rows), np.nan), str(label) if names.is_neutral(value) else f"{label} {name}"
                data[groups[codes == code]] = columns.numbers(table[name], strict=name == value)[codes == code]
                wide[header] = Column(header, data)
        elif name != measure and fixed:
            wide.setdefault(name, table[name].take(rows))
    return Table(wide, reading=[*table.reading, f"It has a row for each {measure}; each became a column."])


def study_columns(table: Table, dialect: Dialect, roles: Roles, given: Roles) -> list[str]:
    """The columns that tell several searches in `table` apart. In each search, the trials' numbers start again."""
    if (named := having(roles, "study")) or dialect.tracker or dialect.only_parameters:
        return named
    free = [name for name in having(roles, "parameter", "ignored", "metric", "generation") if name not in given]
    free = [name for name in free[:50] if name in matching(dialect.seed, [name]) or not dialect.tool]
    settings = [name for name in having(roles, "parameter")[:50] if not names.is_result(name)]
    counts = [*having(roles, "number"), *(name for name in free[:3] if _restarts(table[name], 10))]
    few = [name for name in free if 1 < levels(table[name].data) <= table.rows / 5 and name not in counts]

    def varies_in(groups: Rows, found: list[str]) -> bool:
        others = [name for name in settings if name not in (*found, *counts) and levels(table[name].data) > 1]
        return 2 * sum(not is_fixed_in(groups, table[name].data) for name in others) > len(others)

    if counts and few and levels(numbers := table[counts[0]].data) <= table.rows / 1.5:
        parts = np.cumsum(np.diff(numbers, prepend=np.inf) < 0) - 1
        blocks = [name for name in few if is_fixed_in(parts, table[name].data)] if parts[-1] > 0 else []
        for found in [*([name] for name in few), blocks]:
            keys = [table[name].data for name in found]
            apart = keys and _tells_apart(numbers, *keys)
            if apart and varies_in(groups_of([numbers]), found) and varies_in(groups_of(keys), found):
                return found
    for name in matching(dialect.seed, few):  # long blocks, each with configurations of its own
        seeds, rest = table[name].data, [table[other].data for other in settings if other != name]
        in_blocks = np.count_nonzero(np.diff(seeds)) < levels(seeds) <= table.rows / 10
        if in_blocks and rest and groups_of(rest).max() > 0.7 * table.rows:
            return [name]
    return []


def _restarts(column: Column, length: int) -> bool:
    """Whether `column` counts up in equal steps to at least that `length`, again and again from one start."""
    if (values := columns.whole_numbers(column)) is None or levels(values) < length:
        return False
    steps, again = np.diff(values), values[1:] == values[0]
    return bool(again.any() and (steps[~again] == steps.max()).mean() > 0.95 and steps.max() > 0)


@dataclass
class Repeats:
    """Several rows for each configuration.

    Attributes:
        groups: Each row's trial, numbered from 0.
        column: What tells a trial's rows apart, if anything does.
        guess: The role of that column: step, fold, measure, seed or budget.
        unmarked: Whether only their equal parameters tie the rows together.
    """

    groups: Rows
    column: str | None
    guess: Guess
    unmarked: bool = False


def find_repeats(table: Table, dialect: Dialect, roles: Roles, given: Roles, objective: str) -> Repeats | None:
    """How the configurations of `table` recur, if they do by design. `roles` holds the likely parameters."""
    results = columns.numbers(table[objective], strict=False)
    settings, chosen = having(roles, "parameter"), having(given, "step", "fold")
    free, hinted = _keys(table, dialect, roles, given)
    if having(given, "seed", "budget") and not chosen:
        return None
    if len(settings) == 2 and not having(given, "parameter") and table[settings[0]].labels:
        for numbers in (table[name].data for name in having(roles, "number")):
            if levels(numbers) <= table.rows / 2 and is_fixed_in(groups_of([numbers]), results):
                raise InputError(f"It has a row for each {settings[0]} of a trial. Give each parameter a column.")
    if repeats := _by_id(table, dialect, roles, given, results):
        return repeats
    if not chosen and any(levels(table[n].data[:2000]) > 0.9 * min(table.rows, 2000) for n in settings[:5]):
        return None
    most = max((levels(table[name].data) for name in settings[:50]), default=0)
    cycling = [name for name in free[:50] if name not in hinted and _restarts(table[name], 2)]
    recurring = max(15, table.rows / _MOST_FOLDS) <= most <= table.rows / 1.5  # drawn values, each on several rows
    few = [name for name in free[:50] if recurring and 1 < levels(table[name].data) <= 3 * table.rows / most]
    for name in dict.fromkeys([*hinted, *cycling, *few]):
        if not (rest := [table[other].data for other in settings if other != name]):
            continue
        groups, column = groups_of(rest), table[name]
        if groups.max() == (apart := groups_of([groups, column.data]).max()):
            continue
        if name not in (*hinted, *cycling) and (groups.max() > 1.2 * most or apart < 0.95 * table.rows):
            continue
        if (role := given.get(name) or _role_of(table[name], dialect, groups, results)) == "seed":
            return Repeats(groups, name, Guess(role))
        groups = groups_of([groups, places_in(groups_of([groups, column.data]))])  # a configuration tried twice
        if groups.max() + 1 > table.rows / 1.5 and not chosen:
            continue
        if levels(column.data) == table.rows and np.count_nonzero(np.diff(groups)) > groups.max() and not chosen:
            continue  # it numbers the trials of a search that returns to its configurations
        counts = column.labels is not None or (
            np.nanmin(column.data) in (0, 1) and np.ptp(column.data) < levels(column.data)
        )
        if name in chosen or (name in hinted and counts):
            return Repeats(groups, name, Guess(role))
        drawn = sum(levels(values) > (groups.max() + 1) / 4 for values in rest)
        if groups.max() >= 9 and drawn and len(rest) > 1 and not is_grid([v[_lasts(groups)] for v in rest]):
            return Repeats(groups, name, Guess(role, "tells apart the rows of each configuration"))
        if name in cycling and counts and role == "fold" and len(rest) > 1 and _barely_matters(column, groups, results):
            return Repeats(groups, name, Guess(role, "counts through each configuration, and barely matters"))
        if role == "step" and name in cycling and column.data[0] == 0 and levels(column.data) >= 20:
            return Repeats(groups, name, Guess(role, "counts from 0 through each configuration"))
    for name in (name for name in free[:50] if table[name].integer and counts_rounds(table[name].data)):
        rest, rounds = [table[other].data for other in settings if other != name], table[name].data
        whole = len(rest) > 1 and ((groups := groups_of(rest)).max() + 1) * levels(rounds) == table.rows
        if whole and _tells_apart(groups, rounds) and _is_rough(results, rounds):
            return Repeats(groups, name, Guess("fold", "counts passes through the same configurations"))
    return _unmarked(table, settings, free, results) if settings and not dialect.tool else None


def _keys(table: Table, dialect: Dialect, roles: Roles, given: Roles) -> tuple[list[str], list[str]]:
    """The columns that may tell a trial's rows apart, and those of them that the user or a name points to."""
    free = [
        name for name in having(roles, "parameter", "metric", "ignored", "number", "generation") if name not in given
    ]
    free = [name for name in free if not matching(dialect.parameters, [name])]
    named = [name for role in _NAMED for name in matching(getattr(dialect, role), free)]
    return free, [name for name in having(given, "step", "fold") or named if levels(table[name].data) > 1]


def _by_id(table: Table, dialect: Dialect, roles: Roles, given: Roles, results: Array) -> Repeats | None:
    """A trial's number or name is on several rows, which have the same parameters."""
    free, hinted = _keys(table, dialect, roles, given)
    if not (trial := _repeated_id(table, dialect, roles)) or trial in matching(dialect.step, hinted):
        return None
    groups = groups_of([table[trial].data])
    varied = [
        name for name in having(roles, "parameter") if name not in (trial, *hinted) and levels(table[name].data) > 1
    ]
    fixed = [name for name in varied if is_fixed_in(groups, table[name].data)]
    if not fixed or 2 * len(fixed) < len(varied) or set(having(given, "parameter")) & set(varied) - set(fixed):
        return None
    for name in [*having(roles, "budget"), *hinted, *free[:50]]:
        few = name != trial and (name in hinted or levels(table[name].data) <= 2 * np.bincount(groups).max())
        if few and _tells_apart(groups, table[name].data):
            role = (
                roles[name]
                if name in given or roles[name] == "budget"
                else _role_of(table[name], dialect, groups, results)
            )
            return Repeats(groups, name, Guess(role))
    return Repeats(groups, None, Guess("fold"))


def _role_of(column: Column, dialect: Dialect, groups: Rows, results: Array) -> Role:
    if named := [role for role in _NAMED if matching(getattr(dialect, role), [column.name])]:
        return named[0]
    if column.labels:
        return "fold" if all(re.search(r"\d", str(label)) for label in column.labels) else "measure"
    return "step" if _trends(results, groups, column.data) else "fold"


def _is_rough(results: Array, counts: Array) -> bool:
    """Whether the mean result jumps about over ten or more `counts`, as over repeats and unlike over a setting."""
    known = np.isfinite(results)
    which = np.unique(counts[known], return_inverse=True)[1]
    means = np.bincount(which, results[known]) / np.bincount(which)
    return len(means) >= 10 and bool(np.mean(np.diff(means) ** 2) > 1.1 * means.var())  # 2 for noise, near 0 if smooth


def _barely_matters(column: Column, groups: Rows, results: Array) -> bool:
    """Whether `column` has no smooth effect, or is an innermost loop of folds' length that explains little."""
    if _is_rough(results, column.data):
        return True
    count = levels(column.data)
    if count not in (3, 4, 5, 10) or not takes_turns(column.data) or not np.isfinite(results).all():
        return False
    folds, configs = (
        np.bincount(some, results) / np.bincount(some) for some in (np.arange(len(groups)) % count, groups)
    )
    return bool(folds.var() < configs.var() / 20)


def _trends(results: Array, groups: Rows, steps: Array) -> bool:
    """Whether results move one way within nearly every trial, as over epochs and unlike over folds."""
    order = np.lexsort((steps, groups))
    moves = np.sign(np.diff(results[order]))[np.diff(groups[order]) == 0]
    return bool(abs(np.nansum(moves)) > 0.55 * len(moves)) or (levels(steps) > 20 and not _is_rough(results, steps))


def _unmarked(table: Table, settings: list[str], free: list[str], results: Array) -> Repeats | None:
    """Each configuration is there equally often, or the better ones return at a higher value of one column."""
    if distinct_rows(configs := [table[name].data for name in settings]) <= 0.9 * table.rows:
        sizes = np.bincount(groups := groups_of(configs))
        usual = int(np.median(sizes))
        even = 1 < usual <= _MOST_FOLDS and np.mean(sizes % usual == 0) >= 0.9 and np.mean(sizes == usual) > 0.75
        if even and len(sizes) >= 4 and not is_fixed_in(groups, results):
            return Repeats(groups, None, Guess("fold"), unmarked=True)
    for name in (name for name in settings[:50] if name in free and table[name].labels is None and len(settings) > 1):
        values, counts = np.unique(table[name].data, return_counts=True)
        if 1 < len(values) <= 8 and values[0] > 0 and (values[1:] >= 1.9 * values[:-1]).all():
            rest = [table[other].data for other in settings if other != name]
            groups = groups_of(rest)
            order = np.argsort(groups, kind="stable")
            ordered = table[name].data[order]
            rises = (ordered[1:] > ordered[:-1])[np.diff(groups[order]) == 0]
            drawn = any(levels(other) > groups.max() / 2 for other in rest)
            if drawn and len(rises) >= max(6, table.rows / 8) and rises.all() and counts[0] > counts[-1]:
                return Repeats(groups, name, Guess("budget", "rises as configurations are tried again"))
    return None


def folded(table: Table, repeats: Repeats, objective: str) -> tuple[Table, dict[str, Any]]:
    """A row for each trial of `table`, and what its `repeats` add to the run: the `objective`'s curves or folds.

    A trial ends at its last step. Over folds its numbers are averaged, and it counts as pruned if it lacks some.
    """
    groups, results = repeats.groups, columns.numbers(table[objective])
    sizes, places = np.bincount(groups), places_in(groups)
    key = table[repeats.column] if repeats.column else None
    if repeats.guess.role == "step" and key:
        steps = places + 1.0 if key.labels else key.data
        trials = table.take(_lasts(groups, np.argsort(np.nan_to_num(steps, nan=-np.inf), kind="stable")))
        trials.reading.append(f"It has a row for each {key.name}. Each trial is judged by its last.")
        points = ~np.isnan(steps)
        return trials, {"curves": Curves.of(groups[points], steps[points], results[points])}
    trials = table.take(_lasts(groups))
    for name in table.names:
        if name != repeats.column and table.is_numeric(name) and not is_fixed_in(groups, table[name].data):
            numbers = columns.numbers(table[name], strict=False)
            if columns.whole_numbers(table[name]) is None or levels(numbers) < table.rows or name == objective:
                trials.put(Column(name, np.bincount(groups, numbers) / sizes))
    trials.put(
        dataclasses.replace(trials[objective], data=np.bincount(groups, results) / sizes, labels=None, integer=False)
    )
    if key and groups_of([groups, key.data]).max() + 1 == table.rows:
        places = np.unique(key.data, return_inverse=True)[1]
    scores = np.full((min(int(places.max()) + 1, _MOST_FOLDS), len(sizes)), np.nan)
    kept = places < len(scores)
    scores[places[kept], groups[kept]] = results[kept]
    each = f"a row for each {key.name}" if key else "several rows for each configuration"
    trials.reading.append(f"It has {each}. Each trial is judged by their mean.")
    short = sizes < np.median(sizes)
    return trials, {"metrics": {f"fold{k}": row for k, row in enumerate(scores)}, "short": short}
