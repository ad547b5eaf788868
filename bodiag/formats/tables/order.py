"""The order in which a table's rows were tried, and whether that order was a search at all."""

import re
from typing import NamedTuple

import numpy as np

from bodiag.formats import names
from bodiag.formats.roles import Roles, having
from bodiag.formats.tables import columns
from bodiag.formats.tables.dialects import RAY, SKLEARN, Dialect, matching
from bodiag.formats.tables.evidence import agreement, levels, looks_typed, runs_on, sample, sorted_rows
from bodiag.formats.tables.roles import is_index, not_bookkeeping
from bodiag.formats.tables.table import Table
from bodiag.run import Order, Run
from bodiag.space import Array
from bodiag.structure.grids import is_grid
from bodiag.trials import Rows


class Sequence(NamedTuple):
    """The order of a table's trials.

    Attributes:
        rows: The rows, in the order tried as far as the table shows it.
        numbers: Each row's trial number, if the table has them.
        why: A sentence on what records that order; empty if nothing does.
    """

    rows: Rows
    numbers: Array | None
    why: str


def sequence_of(table: Table, dialect: Dialect, roles: Roles) -> Sequence:
    """The order of `table`: by its trial numbers, else its times or generations, else a counter, else its rows."""
    numbers, listed = None, np.arange(table.rows)
    for name in having(roles, "counter", "number"):
        partial = dialect.tracker and not table.filled(name).all()  # only some runs are trials of a search
        if not partial and (numbers := columns.trial_numbers(table[name])) is not None and roles[name] == "number":
            steps = np.diff(numbers)
            if levels(numbers) < 0.9 * table.rows and 0 < min((steps < 0).sum(), (steps > 0).sum()) < table.rows / 8:
                why = f"Values of {name} repeat, perhaps because runs were joined, so the rows keep their order."
                return Sequence(listed[:: 1 if (steps > 0).sum() > (steps < 0).sum() else -1], numbers, why)
            return Sequence(_by(numbers), numbers, f"Trials are in the order of {name}.")
    for name in matching("experiment_tag|trial_id", table.names) if dialect is RAY else ():
        found = [re.fullmatch(r"[a-f\d]{5}_(\d{5,9})|(\d{1,9})(?:_.*=.*)", str(cell)) for cell in table[name].values()]
        if all(found):  # as in a1b2c_00017, or 17_lr=0.1
            numbers = np.array([match[1] or match[2] for match in found if match], dtype=float)
            return Sequence(_by(numbers), numbers, f"Trials are in the order of {name}.")
    for name in dict.fromkeys([*matching(dialect.time, table.names), *having(roles, "start"), *having(roles, "end")]):
        times = _times(table, name) if roles[name] not in ("parameter", "objective") else None
        if times is not None and 2 * len(np.unique(times)) > min(table.rows, 20):
            for seconds in having(roles, "seconds") if matching(dialect.end, [name]) and dialect.tool else ():
                times = times - np.nan_to_num(columns.numbers(table[seconds], strict=False))
                if (times > np.maximum.accumulate(times) - 1).all():  # Ray stamps whole seconds; its rows say more
                    times = np.maximum.accumulate(times)
            return Sequence(_by(times), numbers, f"Trials are in the order in which they ran, going by {name}.")
    if counter := _counter(table, dialect, roles):
        listed = _by(table[counter].data)
    for name in having(roles, "name") if numbers is None and not counter else ():
        with_digits = table[name].labels and not dialect.tool and not np.isnan(table[name].data).any()
        if (
            with_digits
            and (counts := columns.trial_numbers(table[name])) is not None
            and levels(counts) == table.rows > np.ptp(counts) / 2
        ):
            return Sequence(_by(counts), counts, f"Trials are in the order of {name}.")
    for name in having(roles, "generation"):
        if table[name].labels is None and levels(table[name].data) > 1:
            return Sequence(listed[_by(table[name].data[listed])], numbers, f"Trials are in the order of {name}.")
    return Sequence(listed, numbers, "")


def _by(values: Array) -> Rows:
    """The rows by rising `values`. Those with one value keep the sense in which the table runs."""
    rows = np.arange(len(values))
    steps = np.diff(values)
    if (steps < 0).sum() > (steps > 0).sum() and (
        len(values) < 8 or agreement(values[sample(rows)], sample(rows).astype(float)) < -0.9
    ):
        rows = rows[::-1]
    return rows[np.argsort(values[rows], kind="stable")]


def _counter(table: Table, dialect: Dialect, roles: Roles) -> str | None:
    """A column that counts the rows. It gives their order, unless they were sorted before it was added."""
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
    swept = any(table.sample(name).labels for name in matching(r"sweep|tags_.*parentRunId|tags_state", table.names))
    if dialect.tracker and not swept and looks_typed(run.columns):
        why = "No sweep is named and the values look typed, so this is taken to be a list of runs made by hand."
        return "manual", [*reading, why]
    return "search", reading


def _times(table: Table, name: str) -> Array | None:
    """A column as numbers that rise with time, or None if their order is in doubt, as with 01/02 and 02/01."""
    if table.is_numeric(name):
        return table[name].data if table[name].labels is None else None
    readings = table.times(name)
    if len({np.argsort(times, kind="stable").tobytes() for times in readings}) > 1:
        readings = [times for times in readings if sorted_rows(times) == len(times)]
    return readings[0] if readings else None


def _sorted_by(table: Table, dialect: Dialect, roles: Roles, run: Run) -> str | None:
    """Rows may have been added since the table was sorted. A clock that runs backward is a sorting too."""
    if sorted_rows(run.values) > len(run) / 10:
        return run.objective
    some = list(run.columns)
    if not _counter(table, dialect, roles):
        results = not_bookkeeping(dialect, having(roles, "metric", "objective"))
        some += [table[name] for name in results if names.is_measure(name) and not re.search("best|min|max", name)]
        clocks = (table[name] for name in having(roles, "metric", "seconds") if table[name].labels is None)
        if falling := next((clock.name for clock in clocks if runs_on(clock.data) < 0), None):
            return falling
    return next((c.name for c in some if c.labels is None and sorted_rows(c.data) > 0.6 * len(run)), None)
