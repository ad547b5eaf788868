"""The order in which a table's rows were tried, and whether that order was a search at all."""

import re

import numpy as np

from bodiag.columns import Column
from bodiag.formats import names, ordering
from bodiag.formats.dialects import RAY, SKLEARN, matching
from bodiag.formats.ordering import Rows
from bodiag.formats.records import cells_of
from bodiag.formats.roles import Roles
from bodiag.formats.settings import Settings
from bodiag.formats.table import Table
from bodiag.run import Order, Run
from bodiag.space import Array
from bodiag.structure.grids import is_grid


def rows_in_order(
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


def order_of(run: Run, roles: Roles, known: bool, settings: Settings) -> Order:
    """What kind of list the trials are. `known` says whether the table records their order."""
    table, dialect = roles.table, roles.dialect
    halving = dialect is SKLEARN and run.budgets is not None
    first = run.take(run.budgets == np.nanmin(run.budgets)) if halving and run.budgets is not None else run
    if is_grid([column.data for column in first.columns if column.name != "n_resources"]):
        settings.say(f"The {'first round covers' if halving else 'trials cover'} every combination of values: a grid.")
        return "grid"
    if halving:
        settings.say("Successive halving fixes its candidates beforehand.")
        return "random"
    if not known:
        if by := _sorted_by(run, roles):
            settings.say(f"The rows are sorted by {by}, and nothing records the order in which they were tried.")
            return "unknown"
        if dialect.tracker and not roles.counter:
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
