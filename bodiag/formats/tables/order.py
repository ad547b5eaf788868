"""The order in which a table's rows were tried, and whether that order was a search at all."""

import re

import numpy as np

from bodiag.formats import names
from bodiag.formats.tables.dialects import RAY, SKLEARN, Dialect, matching
from bodiag.formats.tables.roles import Roles, having, is_index, looks_typed, not_bookkeeping
from bodiag.formats.tables.table import Table
from bodiag.run import Order, Run
from bodiag.space import Array
from bodiag.structure.grids import is_grid
from bodiag.trials import Rows


def recorded_order(table: Table, dialect: Dialect, run: Run, number: str | None) -> tuple[Rows, str] | None:
    """The rows in the order tried and a sentence on it, if the table records that order.

    `run` holds the rows of `table` as they are listed, and `number` names the column that gave its trial numbers.
    """
    if number and len(np.unique(run.numbers)) < len(run) and not _is_sorted(run.values):
        why = f"Values of {number} repeat, perhaps because runs were joined, so the rows keep their order."
        return np.arange(len(run)), why
    if number:
        return np.argsort(run.numbers, kind="stable"), f"Trials are in the order of {number}."
    for name in matching("trial_id", table.names) if dialect is RAY else ():
        found = [re.fullmatch(r"\w+_(\d{5,9})", str(cell)) for cell in table[name].values()]  # as in a1b2c_00017
        if all(found):
            return np.argsort([int(m[1]) for m in found if m], kind="stable"), "Trials are in the order of trial_id."
    for name in matching(dialect.time, table.names):
        times = _times(table, name)
        if times is not None and 2 * len(np.unique(times)) > min(table.rows, 20):
            times = times - np.nan_to_num(run.metrics.get("seconds", 0)) if dialect is RAY else times
            # Rows with one time keep the sense in which the table runs.
            rows = np.arange(len(times))[
                :: -1 if dialect.tracker or (_is_sorted(times) and times[0] > times[-1]) else 1
            ]
            why = f"Trials are in the order in which they started, going by {name}."
            return rows[np.argsort(times[rows], kind="stable")], why
    return None


def counter_of(table: Table, dialect: Dialect, roles: Roles) -> str | None:
    """A column of `table` that counts the rows. It gives their order, unless they were sorted before it was added."""
    indexes = (name for name in matching(dialect.index, table.names) if is_index(table[name]))
    return next(iter(having(roles, "counter") or indexes), None)


def kind_of(table: Table, dialect: Dialect, roles: Roles, run: Run, recorded: bool) -> tuple[Order, list[str]]:
    """What kind of list the trials of `run` are, and sentences on why. `recorded` says whether their order is."""
    for name in having(roles, "grid"):
        sampled = ~run.enqueued & ~np.isin(run.states, ("running", "waiting"))
        if table.series(name).count() >= sampled.sum() > 0:
            return "grid", ["The trials are marked as the points of a grid."]
    halving = dialect is SKLEARN and run.budgets is not None
    first = run.take(run.budgets == np.nanmin(run.budgets)) if halving and run.budgets is not None else run
    if is_grid([column.data for column in first.columns if column.name != "n_resources"]):
        return "grid", [
            f"The {'first round covers' if halving else 'trials cover'} every combination of values: a grid."
        ]
    if halving:
        return "random", ["Successive halving fixes its candidates beforehand."]
    reading, counter = [], next(iter(having(roles, "counter")), None)
    if not recorded:
        if by := _sorted_by(table, dialect, roles, run):
            return "unknown", [f"The rows are sorted by {by}, and nothing records the order in which they were tried."]
        if dialect.tracker and not counter:
            return "unknown", ["Nothing records the order of the runs. Export it again with their start times."]
        reading.append(f"Trials are taken to be in the order of {counter or 'the rows'}.")
    swept = any(table.sample(name).labels for name in matching(r"sweep|tags_.*parentRunId", table.names))
    if dialect.tracker and not swept and looks_typed(run.columns):
        why = "No sweep is named and the values look typed, so this is taken to be a list of runs made by hand."
        return "manual", [*reading, why]
    return "search", reading


def _is_sorted(values: Array) -> bool:
    """Whether values only rise or only fall, and too often for chance."""
    steps = np.diff(values[np.isfinite(values)])
    rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
    return min(rises, falls) == 0 and max(rises, falls) >= 4


def _times(table: Table, name: str) -> Array | None:
    """A column as numbers that rise with time, or None if their order is in doubt, as with 01/02 and 02/01."""
    if table.is_numeric(name):
        return table[name].data if table[name].labels is None else None
    readings = table.times(name)
    if len({np.argsort(times, kind="stable").tobytes() for times in readings}) > 1:
        readings = [times for times in readings if _is_sorted(times)]
    return readings[0] if readings else None


def _sorted_by(table: Table, dialect: Dialect, roles: Roles, run: Run) -> str | None:
    if _is_sorted(run.values):
        return run.objective
    columns = list(run.columns)
    if not counter_of(table, dialect, roles):
        results = not_bookkeeping(dialect, having(roles, "metric", "objective"))
        columns += [table[name] for name in results if names.is_measure(name) and not re.search("best|min|max", name)]
    return next((column.name for column in columns if column.labels is None and _is_sorted(column.data)), None)
