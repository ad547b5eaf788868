"""Learning curves as one table, whether a source records them within trials or as trials at rising budgets."""

from dataclasses import dataclass

import numpy as np

from bodiag.run import Run
from bodiag.space import Array, Mask
from bodiag.trials import Rows

MAX_STEPS = 40


@dataclass(frozen=True, eq=False)
class CurveTable:
    """The losses of some trials along their training.

    Attributes:
        steps: The steps or budgets, rising. A long curve is thinned, and keeps all its early steps.
        losses: A row for each trial and a column for each step; NaN where it reported nothing.
        last: The column of each trial's last loss, or -1.
        finals: The loss of each trial that ran to the end, and NaN for the others.
        stopped: Which trials were pruned, or not promoted to the highest budget.
    """

    steps: Array
    losses: Array
    last: Rows
    finals: Array
    stopped: Mask


def curve_table(run: Run, rows: Rows, configs: Rows) -> CurveTable | None:
    """The curves of the trials in `rows`, or None if the run has none. `configs` numbers each row's configuration."""
    finals, stopped = run.losses[rows], run.states[rows] == "pruned"
    budgets = run.budgets if run.budgets is not None and np.isfinite(run.budgets[run.completed]).any() else None
    if len(run.curves):
        curves = run.take(rows).curves
        owners, steps, losses = curves.rows, curves.steps, run.sign * curves.values
    elif budgets is not None:
        place = np.full(configs.max() + 1, -1)
        place[configs[rows]] = np.arange(len(rows))
        points = np.flatnonzero((place[configs] >= 0) & ~np.isnan(run.losses + budgets))
        owners, steps, losses = place[configs[points]], budgets[points], run.losses[points]
    else:
        return None
    known = np.isfinite(losses) & np.isfinite(steps)
    every = np.unique(steps[known])
    if len(every) < 2:
        return None
    kept = every[np.unique(np.geomspace(1, len(every), min(4 * len(every), MAX_STEPS)).round().astype(int) - 1)]
    kept = every if len(every) <= MAX_STEPS else kept
    known &= np.isin(steps, kept)
    table = np.full((len(rows), len(kept)), np.nan)
    table[owners[known], kept.searchsorted(steps[known])] = losses[known]
    last = np.where(np.isnan(table), -1, np.arange(len(kept))).max(axis=1, initial=-1)
    if budgets is not None:
        top = np.nanmax(budgets[run.completed])
        finals = np.where(budgets[rows] == top, finals, np.nan) if len(run.curves) else table[:, -1]
        stopped |= run.completed[rows] & run.feasible[rows] & np.isnan(finals)
    return CurveTable(kept, table, last, finals, stopped & (last >= 0))


def censored_ranks(table: CurveTable) -> Array:
    """The share of the trials that beat each one, where two are compared at the last step that both reached.

    These are Gehan's scores for censored data. A trial that can be compared with no other gets NaN.
    """
    count = len(table.last)
    usable = table.stopped | ~np.isnan(table.finals)
    shared = np.minimum(table.last[:, None], table.last)
    mine = np.where(shared >= 0, table.losses[np.arange(count)[:, None], shared], np.nan)
    mine = np.where(np.isnan(table.finals)[:, None] | np.isnan(table.finals), mine, table.finals[:, None])
    mine[~usable] = np.nan
    compared = np.count_nonzero(~np.isnan(mine) & ~np.isnan(mine.T), axis=1)
    beaten = (mine > mine.T).sum(axis=1) + (mine == mine.T).sum(axis=1) / 2
    return np.asarray(np.where(compared > 1, beaten / np.maximum(compared, 1), np.nan))
