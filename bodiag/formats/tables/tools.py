"""What some tools' tables need beyond their entry in `dialects`."""

import dataclasses
import re
from itertools import takewhile

import numpy as np

from bodiag.columns import INACTIVE, Column
from bodiag.errors import InputError
from bodiag.formats.roles import Roles, having
from bodiag.formats.tables import columns
from bodiag.formats.tables.dialects import Dialect, matching
from bodiag.formats.tables.evidence import levels
from bodiag.formats.tables.roles import not_bookkeeping
from bodiag.formats.tables.table import Table
from bodiag.run import Direction
from bodiag.space import Array
from bodiag.text import count

_MOST_RUNGS = 10


def only_trials(table: Table, dialect: Dialect) -> Table:
    """`table` without what its `dialect` writes beside the trials and their results."""
    reports = len(matching("training_iteration|time_this_iter_s|trial_id", table.names)) == 3
    if reports and table.rows > 1 and levels(table[matching("trial_id", table.names)[0]].data) == 1:
        raise InputError("It holds the reports of one trial of Ray Tune. Open the experiment's folder, above it.")
    for name in matching(dialect.objectives, table.names) if dialect.failure else ():
        cells = table[name].values()
        table.put(Column.of(name, [INACTIVE if re.fullmatch(dialect.failure, str(cell)) else cell for cell in cells]))
    for name in matching(dialect.error, table.names) if dialect.tool == "ultralytics" else ():
        fitness = table[matching(dialect.objectives, table.names)[0]]  # 0 stands in where every training failed
        table.put(Column(fitness.name, np.where(table.filled(name) & (fitness.data == 0), np.nan, fitness.data)))
    for parent in matching(dialect.parent, table.names):
        for own in matching("run_id", table.names):
            return _one_level(table, table[own].values(), table[parent].values())
    return table


def marking(table: Table, dialect: Dialect) -> Dialect:
    """`dialect`, with the parameters that `table` marks by their place: in tidymodels, before the first dotted name."""
    if dialect.tool != "tidymodels":
        return dialect
    leading = list(takewhile(lambda name: not name.startswith("."), table.names))
    found = [name for name in not_bookkeeping(dialect, leading) if not matching(dialect.fold, [name])]
    return dataclasses.replace(dialect, parameters="|".join(map(re.escape, found)))


def _one_level(table: Table, ids: list[object], parents: list[object]) -> Table:
    """A parent run stands for a whole search. If there are more parents than each has children, those are its folds."""
    is_parent = np.isin(list(map(str, ids)), list(set(map(str, parents))))
    is_child = np.array([parent is not INACTIVE for parent in parents])
    if not is_parent.any():
        return table
    trials = is_parent & is_child  # between a search and their own folds
    if trials.sum() < 3:
        folds = is_parent.sum() > max(2, is_child.sum() / is_parent.sum())
        trials = ~is_child if folds else ~is_parent
    kept = table.take(np.flatnonzero(trials))
    for name in [name for name in kept.names if not kept.filled(name).any()]:
        kept.replace(name, {})
    kept.reading.append(f"Left out, as parents of the trials or parts of them: {count(table.rows - kept.rows, 'run')}.")
    return kept


def ray_budget(table: Table, roles: Roles, values: Array, direction: Direction) -> Roles:
    """The `roles` to change in a `table` of Ray's, whose objective has these `values` and this `direction`.

    Ray ranks trials by their last report, however long they ran. So iterations are a budget only if they come in a few
    rungs, as under ASHA, and the best trial reached the highest. With a patience, each trial stops when it is done.
    """
    states = columns.states(next((table[name] for name in having(roles, "state")), None), values)
    losses = np.where(states == "complete", values if direction == "minimize" else -values, np.nan)
    for name in having(roles, "budget"):
        budgets = table[name].data
        if (
            np.isnan(losses).all()
            or levels(budgets) > _MOST_RUNGS
            or budgets[np.nanargmin(losses)] < np.nanmax(budgets[~np.isnan(losses)], initial=0)
        ):
            return {name: "metric"}
    return {}
