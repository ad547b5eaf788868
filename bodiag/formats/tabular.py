"""The one reader for every table of trials, whichever tool wrote it."""

import dataclasses
import re

import numpy as np

from bodiag.columns import Column
from bodiag.errors import InputError
from bodiag.formats import export, literals, names
from bodiag.formats.dialects import PLAIN, RAY, SKLEARN, Dialect, dialect_of, matching, short_name
from bodiag.formats.history import History, as_labels, set_aside
from bodiag.formats.records import cells_of
from bodiag.formats.roles import Roles, objective_values
from bodiag.formats.settings import Settings, listed
from bodiag.formats.table import Table
from bodiag.formats.table_order import order_of, rows_in_order
from bodiag.run import Direction, Order, Run
from bodiag.space import Array


def read(table: Table, settings: Settings, declared: Direction | None = None, order: Order | None = None) -> Run:
    """`declared` and `order` are for a source that knows more than its table shows."""
    if not table.rows:
        raise InputError("It holds no trials yet.")
    if export.is_export(table):
        return export.read(table, settings)
    if not (dialect_of(table.names) is SKLEARN and matching(SKLEARN.parameters, table.names)):
        literals.expand(table)
    dialect = dialect_of(table.names)
    settings.identify(dialect.title, dialect.tool)
    table = _one_study(table, dialect, settings)
    roles = Roles(table, dialect)
    number = roles.number()
    objective = _objective(roles, settings)
    values = objective_values(table[objective])
    declared = declared or (dialect.direction if matching(dialect.objectives, [objective]) else None)
    direction = settings.pick_direction(objective, values, declared)
    states = roles.states(values)
    errors, phases = roles.errors(states), roles.phases()
    states = set_aside(states, roles.infeasible(), settings)
    if dialect.tracker and (silent := (states == "complete") & np.isnan(values)).any():
        settings.say(f"Runs that finished without logging {objective} ({silent.sum():,}) count as pruned.")
        states = np.where(silent, "pruned", states)
    chosen = settings.parameters or ()
    budgets, seconds = roles.numbers(dialect.budget, but=chosen), roles.numbers(dialect.seconds, but=chosen)
    columns, seeds = _parameters(roles, objective, settings)

    rows, known = rows_in_order(roles, number, values, seconds, settings)
    numbers = number.data if number else table[roles.counter].data if roles.counter else None
    notes = {} if seconds is None or dialect is RAY else {"seconds": seconds}
    about = {"errors": errors, "notes": notes}
    history = History(columns, {}, [], states, numbers, phases, budgets, seeds, about=about)
    run = history.to_run(objective, values, direction, list(columns)).take(rows)
    if numbers is None or len(np.unique(numbers)) < len(run):
        run = dataclasses.replace(run, numbers=np.arange(len(run)))
    if dialect.note:
        settings.say(dialect.note)
    return dataclasses.replace(run, order=order or order_of(run, roles, known, settings))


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
    numeric = {name: None for name in roles.free if table.is_numeric(name)}
    blank = [name for name in roles.free if np.isnan(table.sample(name).data).all()]
    unused = [name for name in roles.unused() if name in numeric and not matching(roles.dialect.budget, [name])]
    likely = (
        matching(pattern, numeric if pattern == PLAIN.objectives else roles.free)  # `objective` may be a text setting
        or [name for name in unused if names.is_measure(name) and not roles.is_setting(name)]
        or [name for name in blank if names.is_measure(name) and not matching(roles.dialect.error, [name])]
    )
    timings = [name for name in numeric if re.search("time|duration|seconds", name, re.IGNORECASE)]
    if not likely and roles.marked:
        likely = unused
    aliases = {short_name(pattern, name): name for name in likely}
    named = [name for name in roles.free if name == settings.objective]
    objective = settings.pick_objective(unused + timings + named, likely, aliases)
    del roles.free[objective]
    return objective


def _parameters(roles: Roles, objective: str, settings: Settings) -> tuple[dict[str, Column], Array | None]:
    """The parameters' columns, and the seeds if configurations recur over them."""
    table, dialect = roles.table, roles.dialect
    others = {name: name for name in roles.free if not matching(dialect.index, [name])}
    in_full = {name: name for name in settings.parameters or () if name in roles.marked.values()}
    sources = others | roles.marked | in_full
    likely = list(roles.marked) or [name for name in roles.unused() if roles.could_be_parameter(name)]
    seed = roles.seed([sources[name] for name in likely])
    likely = [name for name in likely if sources[name] != seed]
    unsure = not roles.marked and (dialect.mixed or (dialect.any_metrics and not names.is_measure(objective)))
    picked = settings.pick_parameters(list(sources), likely, not unsure)
    left = dict.fromkeys(others if not dialect.tool else [] if roles.marked else roles.unused())
    for name in (*picked, seed or "", roles.counter or ""):
        left.pop(name, None)
    settings.say(f"The parameters are {listed(picked, 12)}." + (f" Left out: {listed(left, 8)}." if left else ""))
    columns = {name: _parameter(name, table[sources[name]], roles, settings) for name in picked}
    return columns, table[seed].data if seed and seed not in picked else None


def _parameter(name: str, column: Column, roles: Roles, settings: Settings) -> Column:
    column = dataclasses.replace(column, name=name)
    if column.labels and not roles.dialect.tool:
        column = _one_spelling(column, settings)
    if roles.dialect is SKLEARN:
        return _with_none(column, roles.table)
    return as_labels(column) if roles.dialect.indexes and column.integer else column


def _one_spelling(column: Column, settings: Settings) -> Column:
    """In a table that a person may have typed, "Adam" and "adam." are one choice. Single letters keep their case."""
    labels, active = column.labels or (), ~np.isnan(column.data)
    counts = np.bincount(column.data[active].astype(int), minlength=len(labels))
    commonest: dict[str, int] = {}
    merged = np.arange(len(labels))
    for code in np.argsort(-counts, kind="stable").tolist():
        if isinstance(label := labels[code], str) and len(label) > 1 and label.rstrip(".").isalpha():
            merged[code] = commonest.setdefault(names.key(label), code)
    kept, codes = np.unique(merged, return_inverse=True)
    if len(kept) == len(labels):
        return column
    settings.say(f"Values of {column.name} that differ only in letter case or a final full stop count as one.")
    data = np.where(active, codes[np.nan_to_num(column.data).astype(int)], np.nan)
    return dataclasses.replace(column, data=data, labels=tuple(labels[code] for code in kept))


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
