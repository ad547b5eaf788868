"""A user's table of results as a problem: a column for each parameter, one for the loss, a row for each result."""

import dataclasses
import math
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from bodiag.errors import InputError
from bodiag.formats import load
from bodiag.problems.base import Problem
from bodiag.problems.lookup import StoredResult, key, lookup_problem
from bodiag.run import Run
from bodiag.space import Space
from bodiag.structure.spaces import infer_space

MIN_COVERAGE = 0.1  # below this share of its grid, a search of the table would be little but failed trials


def from_file(path: Path, **settings: Any) -> Problem:
    return from_run(load(path, **settings), path.name)


def from_run(run: Run, name: str) -> Problem:
    """Repeated rows are averaged. A score to maximise is negated, because generators minimise."""
    if not (run.completed & run.feasible).any() or not run.columns:
        raise InputError(f"{name} holds no results. A table needs a column per parameter and a `loss` column.")
    if run.budgets is not None and np.isfinite(run.budgets[run.completed]).any():
        run = run.take(run.budgets == np.nanmax(run.budgets[run.completed]))
    space = infer_space(dataclasses.replace(run, space=None), tried_only=True)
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
