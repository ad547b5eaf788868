"""A run's trials as points in the unit cube, with everything that its source left unsaid inferred."""

from dataclasses import dataclass

import numpy as np

from bodiag.diagnostics.stats import Mask, Rows
from bodiag.run import Run
from bodiag.space import Array


@dataclass(frozen=True, eq=False, repr=False)
class Layout:
    """Arrays have a row per trial of the run, and a column per parameter in the order of `run.columns`."""

    unit: Array  # each parameter on [0, 1] on its own scale; NaN where inactive
    log: Mask  # per column
    categorical: Mask  # per column
    warmup: Mask  # recorded, or else inferred
    early: Rows
    late: Rows
    comparable: Mask  # completed at the highest budget
    branch: str | None  # the top-level choice that switches other parameters on, or else the most telling choice


def lay_out(run: Run) -> Layout:
    unit = np.full((len(run), len(run.columns)), np.nan)
    log = np.zeros(len(run.columns), dtype=bool)
    for j, column in enumerate(run.columns):
        data = column.data
        if np.isfinite(data).any():
            log[j] = column.labels is None and np.nanmin(data) > 0 and np.nanmax(data) > 300 * np.nanmin(data)
            data = np.log(data) if log[j] else data
            unit[:, j] = (data - np.nanmin(data)) / (np.nanmax(data) - np.nanmin(data) or 1)
    categorical = np.array([column.labels is not None for column in run.columns], dtype=bool)
    comparable = run.completed
    if run.budgets is not None and np.isfinite(run.budgets[comparable]).any():
        comparable = comparable & (run.budgets == np.nanmax(run.budgets[comparable]))
    rows, third = np.arange(len(run)), round(0.3 * len(run))
    choices = [c.name for c in run.columns if c.labels and len(c.labels) > 1 and not np.isnan(c.data).any()]
    warmup = run.phases == "warmup" if (run.phases != "").any() else rows < 10
    late = rows[len(run) - third :]
    return Layout(unit, log, categorical, warmup, rows[:third], late, comparable, choices[0] if choices else None)
