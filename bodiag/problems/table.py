"""A user's table of results as a problem: a column for each parameter, one for the loss, a row for each result."""

import dataclasses
import math
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from bodiag.columns import Column
from bodiag.errors import InputError
from bodiag.formats import load
from bodiag.problems.base import Problem
from bodiag.problems.lookup import StoredResult, key, lookup_problem
from bodiag.run import Run
from bodiag.space import Choice, Float, Int, Parameter, Space

MIN_COVERAGE = 0.1  # below this share of its grid, a search of the table would be little but failed trials


def from_file(path: Path, **settings: Any) -> Problem:
    return from_run(load(path, **settings), path.name)


def from_run(run: Run, name: str) -> Problem:
    """Repeated rows are averaged. A score to maximise is negated, because generators minimise."""
    if not (run.completed & run.feasible).any() or not run.columns:
        raise InputError(f"{name} holds no results. A table needs a column per parameter and a `loss` column.")
    if run.budgets is not None and np.isfinite(run.budgets[run.completed]).any():
        run = run.take(run.budgets == np.nanmax(run.budgets[run.completed]))
    space = Space(*(_parameter(column, run) for column in run.columns if not np.isnan(column.data).all()))
    results = _results(run, space)
    if len(results) < MIN_COVERAGE * (size := _grid_size(space, results)):
        raise InputError(
            f"{name} has {len(results):,} configurations, but their values span a grid of about {size:.3g}, so "
            "most trials would find no row. A problem needs a grid of results. To judge this file as a finished "
            "search, use `bodiag diagnose`."
        )
    measure = run.objective if run.direction == "minimize" else f"negated {run.objective}"
    return lookup_problem(space, results, name=name, measure=measure)


def _results(run: Run, space: Space) -> list[StoredResult]:
    seconds = np.nan_to_num({**run.notes, **run.metrics}.get("seconds", np.ones(len(run))), nan=1.0)
    repeats = defaultdict(list)
    for row in np.flatnonzero(run.completed & run.feasible).tolist():
        cells = run.config(row)
        config = {p.name: cells.get(p.name) for p in space.active(dict.fromkeys(space.names) | cells)}
        repeats[key(config)].append(StoredResult(config, float(run.losses[row]), float(seconds[row])))
    return [rows[0]._replace(loss=fmean(row.loss for row in rows)) for rows in repeats.values()]


def _grid_size(space: Space, results: list[StoredResult]) -> float:
    """The number of configurations, summed over the branches that the table has."""
    parents = {parent for p in space for parent in p.when or ()}
    branches = {key({n: v for n, v in r.config.items() if n in parents}): r.config for r in results}
    return sum(math.prod(float(space[n].levels) for n in config if n not in parents) for config in branches.values())


def _parameter(column: Column, run: Run) -> Parameter:
    """Evenly spaced numbers are a range, others an ordered choice. A gap that no parent explains is the value None."""
    active = ~np.isnan(column.data)
    numbers, rows = np.unique(column.data[active], return_index=True)
    values = [column.value(row) for row in np.flatnonzero(active)[rows]]
    when = None if active.all() else _condition(column, run)
    if not active.all() and when is None:
        return Choice(column.name, values if None in values else [*values, None])
    choice = Choice(column.name, values, when=when)
    if column.labels is not None:
        return choice
    steps = np.diff(numbers)
    if len(steps) and np.allclose(steps, steps[0], rtol=1e-9, atol=0):
        kind: Any = Int if column.integer else Float
        return kind(column.name, values[0], values[-1], step=float(f"{steps[0]:.12g}"), when=when)
    return dataclasses.replace(choice, ordered=True)


def _condition(column: Column, run: Run) -> dict[str, list[Any]] | None:
    """The parent whose value alone says whether `column` is active, with the values that activate it."""
    active = ~np.isnan(column.data)
    for parent in sorted(run.columns, key=lambda other: other.labels is None):
        values, rows = np.unique(parent.data[active], return_index=True)
        wider = np.count_nonzero(~np.isnan(parent.data)) > active.sum()
        if wider and np.array_equal(np.isin(parent.data, values), active):
            return {parent.name: [parent.value(row) for row in np.flatnonzero(active)[rows]]}
    return None
