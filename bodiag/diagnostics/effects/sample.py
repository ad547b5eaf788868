"""The space that a run searched, and the trials that a model of it learns from."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from bodiag import text
from bodiag.columns import INACTIVE, Column
from bodiag.diagnostics.crowding import sample_of
from bodiag.diagnostics.curves import censored_ranks, curve_table
from bodiag.diagnostics.model import rows_to_fit
from bodiag.diagnostics.stats import ranks
from bodiag.run import Run
from bodiag.space import Array, Choice, Float, Mask, Parameter, Space
from bodiag.structure.grids import config_numbers
from bodiag.structure.spaces import infer_space
from bodiag.trials import Rows

MOST = 300  # trials that are modelled


@dataclass(frozen=True, eq=False)
class Sample:
    """The trials that ended, or up to about `MOST` of them, in one order from the best to the worst.

    Attributes:
        space: The space that was searched.
        rows: Their rows in the run.
        values: Their parameters, as rows of values of `space`.
        losses: The loss of each that is feasible and ran to the end, and NaN for the others.
        ranks: Their ranks, from 0 for the best to 1. A trial that was stopped early is ranked by its learning curve.
        lost: Which have no result to rank: the failed, the infeasible, and those pruned with no curve. They come last.
    """

    space: Space
    rows: Rows
    values: Array
    losses: Array
    ranks: Array
    lost: Mask


def searched_space(run: Run) -> Space | None:
    """The declared or inferred space of `run`, stretched to hold every value tried; None if it has no parameters."""
    if all(np.isnan(column.data).all() for column in run.columns):
        return None
    return Space(*(_holding(p, run.column(p.name)) for p in infer_space(run)))


def without_untried_branches(run: Run, space: Space) -> tuple[Space, list[str]]:
    """`space` less the parents' values that `run` never tried, whose children are unknown; and those, in words."""
    parameters, untried = {p.name: p for p in space}, []
    for p in (space[name] for name in _inferred_parents(run, space)):
        if isinstance(p, Choice):
            tried = set(np.unique(_numbers(p, run.column(p.name))).tolist())
            parameters[p.name] = dataclasses.replace(p, choices=[c for c in p.choices if p.to_number(c) in tried])
            untried += [text.config({p.name: c}) for c in p.choices if p.to_number(c) not in tried]
    return Space(*parameters.values()), untried


def _inferred_parents(run: Run, space: Space) -> list[str]:
    """The parameters of `space` that switch others on, although `run` does not declare so."""
    declared = {parent for p in run.space or () for parent in p.when or ()}
    return [name for name in space.names if name not in declared and any(name in (p.when or ()) for p in space)]


def _holding(p: Parameter, column: Column) -> Parameter:
    tried = column.data[np.isfinite(column.data)]
    if isinstance(p, Choice) or column.labels is not None:
        cells = dataclasses.replace(column, data=np.unique(tried)).values()
        if not isinstance(p, Choice):
            return Choice(p.name, cells, when=p.when)
        new = [cell for cell in cells if cell not in p]
        return dataclasses.replace(p, choices=[*p.choices, *new], ordered=p.ordered and not new)
    low, high = float(tried.min(initial=p.low)), float(tried.max(initial=p.high))
    if low in p and high in p:
        return p
    if isinstance(p, Float) or not column.integer:
        return Float(p.name, low, high, log=p.log and low > 0, when=p.when)
    return dataclasses.replace(p, low=int(low), high=int(high), log=p.log and low > 0, step=1)


def _numbers(p: Parameter, column: Column) -> Array:
    """The column as it stands in rows of values."""
    if not isinstance(p, Choice):
        return np.clip(column.data, p.low, p.high)
    codes, inverse = np.unique(column.data, return_inverse=True)
    cells = dataclasses.replace(column, data=codes).values()
    cells = [None if cell is INACTIVE and not p.when else cell for cell in cells]
    return np.array([p.to_number(cell) if cell in p else np.nan for cell in cells], dtype=float)[inverse]


def take_sample(run: Run, space: Space) -> Sample:
    """Rank the trials of `run`, whose `space` is given. A configuration that ran at several budgets counts once."""
    values, losses = np.column_stack([_numbers(p, run.column(p.name)) for p in space]), run.losses
    ended = np.flatnonzero(np.isin(run.states, ("complete", "pruned", "failed")) & ~np.isnan(values).all(axis=1))
    configs = config_numbers(values.T)
    if run.budgets is not None and np.isfinite(run.budgets[run.completed]).any():
        losses = np.where(run.budgets == np.nanmax(run.budgets[run.completed]), losses, np.nan)
        longest = ended[np.argsort(-run.budgets[ended], kind="stable")]
        ended = np.union1d(
            longest[np.unique(configs[longest], return_index=True)[1]], np.flatnonzero(~np.isnan(losses))
        )
    rows = ended
    if len(ended) > MOST:
        good = rows_to_fit(space.encode(values[ended]), space.categorical, losses[ended])
        rows = np.union1d(ended[good], sample_of(ended, MOST - len(good)))

    curves = curve_table(run, rows, configs) if len(rows) else None
    scores = censored_ranks(curves) if curves is not None and curves.stopped.any() else losses[rows]
    lost = np.isnan(scores) | ~run.feasible[rows]
    places = ranks(np.where(lost, np.inf, scores))
    order = np.argsort(places, kind="stable")
    rows = rows[order]
    return Sample(space, rows, values[rows], losses[rows], places[order], lost[order])
