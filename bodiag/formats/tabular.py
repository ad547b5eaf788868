"""The one reader for every table of trials, whichever tool wrote it."""

import dataclasses
import re

import numpy as np

from bodiag import text
from bodiag.errors import InputError
from bodiag.formats import export, literals, names, ordering
from bodiag.formats.dialects import PLAIN, RAY, SKLEARN, Dialect, dialect_of, matching, short_name
from bodiag.formats.history import History, as_labels, set_aside
from bodiag.formats.ordering import Rows
from bodiag.formats.records import cells_of
from bodiag.formats.roles import Roles, objective_values
from bodiag.formats.settings import Settings, listed
from bodiag.formats.table import Table
from bodiag.run import Column, Direction, Order, Run
from bodiag.space import Array


def read(table: Table, settings: Settings, declared: Direction | None = None, order: Order | None = None) -> Run:
    """`declared` and `order` are for a source that knows more than its table shows."""
    if not table.rows:
        raise InputError("It holds no trials yet.")
    if export.is_export(table):
        return export.read(table, settings)
    if dialect_of(table.names) is not SKLEARN:
        literals.expand(table)
    dialect = dialect_of(table.names)
    settings.identify(dialect.title, dialect.tool)
    table = _one_study(table, dialect, settings)
    roles = Roles(table, dialect)
    number = roles.number()
    budgets = roles.numbers(dialect.budget)

    objective = _objective(roles, settings)
    values = objective_values(table[objective])
    declared = declared or (dialect.direction if matching(dialect.objectives, [objective]) else None)
    direction = settings.pick_direction(objective, values, declared)
    states = roles.states(values)
    errors, phases = roles.errors(states), roles.phases()
    states = set_aside(states, roles.infeasible(), settings)
    seconds = roles.numbers(dialect.seconds)
    columns, seeds = _parameters(roles, objective, settings)

    rows, known = _rows(roles, number, values, seconds, settings)
    numbers = number.data if number else table[roles.counter].data if roles.counter else None
    notes = {} if seconds is None or dialect is RAY else {"seconds": seconds}
    about = {"errors": errors, "notes": notes}
    history = History(columns, {}, [], states, numbers, phases, budgets, seeds, about=about)
    run = history.to_run(objective, values, direction, list(columns)).take(rows)
    if numbers is None or len(np.unique(numbers)) < len(run):
        run = dataclasses.replace(run, numbers=np.arange(len(run)))
    if dialect.note:
        settings.say(dialect.note)
    return dataclasses.replace(run, order=order or _order(run, roles, known, settings))


def _one_study(table: Table, dialect: Dialect, settings: Settings) -> Table:
    for name in matching(dialect.study, table.names):
        if table[name].labels:
            studies = np.array([str(cell) for cell in table[name].cells()])
            found, sizes = np.unique(studies, return_counts=True)
            picked = studies == settings.pick_study(dict(zip(found.tolist(), sizes.tolist(), strict=True)))
            rest = {n: dataclasses.replace(table[n], data=table[n].data[picked]) for n in table.names if n != name}
            return Table(rest, int(picked.sum()))
    return table


def _objective(roles: Roles, settings: Settings) -> str:
    table, pattern = roles.table, roles.dialect.objectives
    numeric = [name for name in roles.free if table.is_numeric(name)]
    blank = [name for name in roles.free if np.isnan(table.sample(name).data).all()]
    unused = [name for name in roles.unused() if name in set(numeric)]
    likely = (
        matching(pattern, numeric if pattern == PLAIN.objectives else roles.free)  # `objective` may be a text setting
        or [name for name in unused if names.is_measure(name)]
        or [name for name in blank if names.is_measure(name) and not matching(roles.dialect.error, [name])]
    )
    timings = [name for name in numeric if re.search("time|duration|seconds", name, re.IGNORECASE)]
    if not likely and roles.marked:
        likely = unused
    aliases = {short_name(pattern, name): name for name in likely}
    objective = settings.pick_objective(unused + timings, likely, aliases)
    del roles.free[objective]
    return objective


def _parameters(roles: Roles, objective: str, settings: Settings) -> tuple[dict[str, Column], Array | None]:
    """The parameters' columns, and the seeds if configurations recur over them."""
    table, dialect = roles.table, roles.dialect
    others = {name: name for name in roles.free if not matching(dialect.index, [name])}
    sources = others | roles.marked
    likely = list(roles.marked) or [name for name in roles.unused() if roles.could_be_parameter(name)]
    seed = next((name for name in matching(dialect.seed, others) if table[name].labels is None), None)
    rest = [table[sources[name]].data for name in likely if name != seed]
    if seed and rest and ordering.distinct_rows(rest) < ordering.distinct_rows([*rest, table[seed].data]):
        likely = [name for name in likely if name != seed]
    else:
        seed = None
    # Ax lists its metrics beside its parameters, so one with a name of its own may have company.
    unsure = not roles.marked and (dialect.mixed or (dialect.tool == "ax" and not names.is_measure(objective)))
    aliases = {source: name for name, source in roles.marked.items()}
    picked = settings.pick_parameters(list(sources), likely, not unsure, aliases)
    if settings.parameters or not roles.marked:
        left = [name for name in roles.unused() if name not in picked and name != seed and not roles.marked]
        settings.say(f"The parameters are {listed(picked, 12)}." + (f" Left out: {listed(left, 8)}." if left else ""))
    columns = {name: dataclasses.replace(table[sources[name]], name=name) for name in picked}
    for column in columns.values():
        texts = [label for label in column.labels or () if isinstance(label, str) and label.rstrip(".").isalpha()]
        if len(set(map(names.key, texts))) < len(texts):
            settings.say(f"Some values of {column.name} differ only in spelling, and count as different choices.")
    if dialect is SKLEARN:
        columns = {name: _with_none(column, table) for name, column in columns.items()}
    if dialect.indexes:
        columns = {name: as_labels(column) if column.integer else column for name, column in columns.items()}
    return columns, table[seed].data if seed and seed not in picked else None


def _with_none(column: Column, table: Table) -> Column:
    """scikit-learn leaves a cell empty both for the value None and for no value. Its `params` text tells which."""
    gaps = np.flatnonzero(np.isnan(column.data))
    if not len(gaps) or not (texts := matching("params", table.names)):
        return column
    cells, params = cells_of(column), table.series(texts[0]).tolist()
    none = re.compile(f"'{re.escape(column.name)}'[:,] None", re.IGNORECASE)
    for row in gaps.tolist():
        if none.search(str(params[row])):
            cells[row] = None
    return Column.of(column.name, cells) if None in cells else column


def _rows(
    roles: Roles, number: Column | None, values: Array, seconds: Array | None, settings: Settings
) -> tuple[Rows, bool]:
    """The rows in the order tried, and whether the table records that order."""
    table, dialect = roles.table, roles.dialect
    as_listed = np.arange(table.rows)
    if number:
        numbers = number.data
        if len(np.unique(numbers)) < table.rows and not ordering.is_sorted(values):
            settings.say(
                f"Values of {number.name} repeat, perhaps because runs were joined, so the rows keep their order."
            )
            return as_listed, True
        settings.say(f"Trials are in the order of {number.name}.")
        return np.argsort(numbers, kind="stable"), True
    if dialect is RAY and (counted := _ray_numbers(table)) is not None:
        settings.say("Trials are in the order of trial_id.")
        return np.argsort(counted, kind="stable"), True
    for name in matching(dialect.time, table.names):
        times = ordering.times_of(table, name)
        if times is not None and 2 * len(np.unique(times)) > min(table.rows, 20):
            settings.say(f"Trials are in the order in which they started, going by {name}.")
            started = times - np.nan_to_num(seconds) if dialect is RAY and seconds is not None else times
            return ordering.by_time(started, dialect.tracker), True
    if counter := _counter(roles):
        return np.argsort(table[counter].data, kind="stable"), False
    return as_listed, False


def _counter(roles: Roles) -> str | None:
    """A column that counts the rows. It gives their order, unless they were sorted before they were counted."""
    table = roles.table
    indexes = (name for name in matching(roles.dialect.index, table.names) if ordering.is_index(table[name]))
    return roles.counter or next(indexes, None)


def _ray_numbers(table: Table) -> list[int] | None:
    """Ray's default search numbers its trials, as in a1b2c_00017."""
    for name in matching("trial_id", table.names):
        found = [re.fullmatch(r"\w+_(\d{5,9})", str(cell)) for cell in cells_of(table[name])]
        if all(found):
            return [int(match[1]) for match in found if match]
    return None


def _order(run: Run, roles: Roles, known: bool, settings: Settings) -> Order:
    table, dialect = roles.table, roles.dialect
    halving = dialect is SKLEARN and run.budgets is not None
    first = run.take(run.budgets == np.nanmin(run.budgets)) if halving and run.budgets is not None else run
    if ordering.is_grid([column.data for column in first.columns if column.name != "n_resources"]):
        settings.say(f"The {text.count(len(first), 'trial')} cover every combination of their values: a grid.")
        return "grid"
    if halving:
        settings.say("Successive halving fixes its candidates beforehand.")
        return "random"
    if not known:
        if by := _sorted_by(run, roles):
            settings.say(f"The rows are sorted by {by}, and nothing records the order in which they were tried.")
            return "unknown"
        if dialect.tracker:
            settings.say("Nothing records the order of the runs. Export it again with their start times.")
            return "unknown"
        settings.say(f"Trials are taken to be in the order of {roles.counter or 'the rows'}.")
    swept = any(table.sample(name).labels for name in matching(r"sweep|tags_.*parentRunId", table.names))
    if dialect.tracker and not swept and ordering.looks_typed(run.columns):
        settings.say("No sweep is named and the values look typed, so this is taken to be a list of runs made by hand.")
        return "manual"
    return "search"


def _sorted_by(run: Run, roles: Roles) -> str | None:
    if ordering.is_sorted(run.values):
        return run.objective
    numeric = [column for column in run.columns if column.labels is None]
    if not _counter(roles):
        results = [name for name in roles.unused() if names.is_measure(name) and not re.search("best|min|max", name)]
        numeric += [roles.table[name] for name in results if roles.table[name].labels is None]
    return next((column.name for column in numeric if ordering.is_sorted(column.data)), None)
