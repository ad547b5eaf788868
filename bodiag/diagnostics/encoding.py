"""A run's trials as points in the unit cube, with everything that its source left unsaid inferred."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from bodiag.diagnostics import thresholds
from bodiag.diagnostics.crowding import Distances, crowding, distances, sample_of
from bodiag.diagnostics.curves import CurveTable, censored_ranks, curve_table
from bodiag.diagnostics.pareto import dominated_share
from bodiag.diagnostics.stats import ranks
from bodiag.diagnostics.tools import default_warmup
from bodiag.run import Run
from bodiag.space import Array, Mask
from bodiag.structure.axes import Axis, read_axis
from bodiag.structure.conditions import choices_of, parents_of
from bodiag.structure.grids import config_numbers
from bodiag.trials import Rows

USUAL_WARMUP = 10


@dataclass(frozen=True, eq=False, repr=False)
class EncodedRun:
    """A run in the form that the diagnostics work on.

    Attributes:
        unit: A row for each trial and a column for each parameter, on [0, 1] on its own scale; NaN where inactive.
        axes: How each column maps to [0, 1].
        log: Which columns have a log scale.
        categorical: Which columns hold categories.
        parents: The column of each conditional parameter -> its parent's.
        branch: The top-level choice that switches other parameters on, or else the category that matters most.
        branches: Whether `branch` switches parameters on.
        warmup: Which trials were drawn before any result could steer the search.
        warmup_source: Whether `warmup` is "recorded", is the tool's "default", or is only "assumed".
        comparable: Which trials are feasible and completed at the highest budget.
        configs: A number for each trial, equal for equal configurations.
        proposals: The rows that the optimiser chose: no waiting or enqueued trial, and no deliberate repeat.
        early: The first 30% of `proposals`.
        late: The last 30% of `proposals`.
        sample: The proposals that the pairwise tests use. The fields below have a row for each.
        pairs: The distances between them.
        crowding: Their ranks by how near their neighbours are: 0 is the loneliest, and 1 the most crowded.
        curves: Their learning curves, if the run has any.
        loss_ranks: Their ranks by result, from 0 for the best to 1; NaN without one. Pruned trials are ranked by
            their curves, and trials with several objectives by how many others dominate them.
    """

    unit: Array
    axes: tuple[Axis, ...]
    log: Mask
    categorical: Mask
    parents: dict[int, int]
    branch: str | None
    branches: bool
    warmup: Mask
    warmup_source: Literal["recorded", "default", "assumed"]
    comparable: Mask
    configs: Rows
    proposals: Rows
    early: Rows
    late: Rows
    sample: Rows
    pairs: Distances
    crowding: Array
    curves: CurveTable | None
    loss_ranks: Array

    @property
    def varies(self) -> Mask:
        """Which columns change from trial to trial."""
        return np.array([axis.varies for axis in self.axes], dtype=bool)

    @cached_property
    def following(self) -> float:
        """The mean rank, among the results so far, of each proposal's nearest earlier trial.

        It is near 0.5 if results do not guide the proposals, and low if the good ones do. An optimiser follows the
        values that it is told, so noise in them does not raise this.
        """
        known = np.flatnonzero(~np.isnan(self.loss_ranks))
        if len(known) <= USUAL_WARMUP:
            return 0.5
        scores, earlier = self.loss_ranks[known], np.tri(len(known), k=-1, dtype=bool)[USUAL_WARMUP:]
        pairs = np.where(earlier, self.pairs[np.ix_(known[USUAL_WARMUP:], known)], np.iinfo(np.int32).max)
        below = (1 + np.sign(scores[pairs.argmin(axis=1), None] - scores)) / 2
        return float(((below * earlier).sum(axis=1) / earlier.sum(axis=1)).mean())


def unit_cube(run: Run) -> tuple[tuple[Axis, ...], Array]:
    """The axis of each parameter of `run`, and its trials on them."""
    unit = np.empty((len(run), len(run.columns)), order="F")
    axes = []
    for j, column in enumerate(run.columns):
        axis, unit[:, j] = read_axis(column, run.space[column.name] if run.space and column.name in run.space else None)
        axes.append(axis)
    return tuple(axes), unit


def encode_run(run: Run) -> EncodedRun:
    """Encode `run`. Work on pairs of trials uses a sample, so that time grows only with the run's length."""
    axes, unit = unit_cube(run)
    categorical = np.array([axis.categorical for axis in axes], dtype=bool)
    varies = np.array([axis.varies for axis in axes], dtype=bool)
    configs = config_numbers(unit.T) if axes else np.zeros(len(run), dtype=np.intp)
    proposals = _proposals(run, unit, configs)
    sample = sample_of(proposals)
    points = unit[sample][:, varies]
    pairs = distances(points, points, categorical[varies])
    curves = curve_table(run, sample, configs)

    wider = run.take(sample_of(np.flatnonzero(run.states != "waiting"), 1000))
    parents = parents_of(wider)
    top = _top_choice(wider, axes, parents)
    part = round(thresholds.LATE * len(proposals))
    recorded, default = bool((run.phases != "").any()), default_warmup(run)
    warmup = run.phases == "warmup"
    if not recorded and run.order == "search":
        warmup[proposals[: default or USUAL_WARMUP]] = True
    return EncodedRun(
        unit=unit,
        axes=axes,
        log=np.array([axis.log for axis in axes], dtype=bool),
        categorical=categorical,
        parents=parents,
        branch=None if top is None else axes[top].name,
        branches=top in parents.values(),
        warmup=warmup,
        warmup_source="recorded" if recorded else "default" if default else "assumed",
        comparable=_comparable(run),
        configs=configs,
        proposals=proposals,
        early=proposals[:part],
        late=proposals[len(proposals) - part :],
        sample=sample,
        pairs=pairs,
        crowding=crowding(pairs),
        curves=curves,
        loss_ranks=_loss_ranks(run.take(sample), curves),
    )


def _proposals(run: Run, unit: Array, configs: Rows) -> Rows:
    """A repeat with a real number in it is deliberate. Among discrete values, a settled optimiser repeats itself."""
    rows = np.flatnonzero((run.states != "waiting") & ~np.isnan(unit).all(axis=1))
    if not run.enqueued[rows].all():  # some tools hand all their proposals to another through its queue
        rows = rows[~run.enqueued[rows]]
    if configs.max(initial=-1) + 1 == len(configs) or not len(rows):
        return rows
    first = np.sort(np.unique(configs[rows], return_index=True)[1])
    if run.budgets is not None or run.seeds is not None:
        return rows[first]
    kept = ~has_real_number(run, rows[first])[rows]
    again = np.append(False, np.diff(configs[rows]) == 0)
    if again[first[:-1] + 1].sum() > len(first) / 2:  # most configurations are run several times in a row
        kept &= ~again
    if (
        np.bincount(configs[rows[first[-1] :]]).max() <= thresholds.MAX_RERUNS
    ):  # the run ends by running earlier ones again
        kept[first[-1] :] = False
    kept[first] = True
    stuck = np.bincount(configs[rows]) > max(len(rows) / 2, thresholds.MAX_RERUNS)  # nobody plans so many repeats
    return rows[kept | stuck[configs[rows]]]


def has_real_number(run: Run, rows: Rows) -> Mask:
    """Which trials have a continuous parameter: one that seldom has the same value twice in the trials in `rows`."""
    some, found = sample_of(rows), np.zeros(len(run), dtype=bool)
    for column in run.columns:
        values = column.data[some][~np.isnan(column.data[some])]
        if column.labels is None and not column.integer and len(np.unique(values)) > max(len(values) / 2, 5):
            found |= ~np.isnan(column.data)
    return found


def _comparable(run: Run) -> Mask:
    usable = run.completed & run.feasible
    if run.budgets is None or not np.isfinite(run.budgets[usable]).any():
        return usable
    return np.asarray(usable & (run.budgets == np.nanmax(run.budgets[usable])))


def _loss_ranks(run: Run, curves: CurveTable | None = None) -> Array:
    if curves is not None and curves.stopped.any() and not run.other_objectives:
        scores, groups = censored_ranks(curves), np.zeros(len(run))
    else:
        scores = dominated_share(run) if run.other_objectives else run.losses
        groups = np.zeros(len(run)) if run.budgets is None else np.nan_to_num(run.budgets, nan=-1)
    loss_ranks = np.full(len(run), np.nan)
    for group in set(groups.tolist()):
        equals = (groups == group) & ~np.isnan(scores)
        loss_ranks[equals] = ranks(scores[equals])
    return loss_ranks


def _top_choice(run: Run, axes: tuple[Axis, ...], parents: dict[int, int]) -> int | None:
    """The always-active choice with the most children; without one, the category that explains most of the loss."""
    choices = choices_of(run)
    always = [j for j in choices if not np.isnan(run.columns[j].data).any()]
    children = Counter(parents.values())
    if any(children[j] for j in always):
        return max(always, key=children.__getitem__)
    centred = np.nan_to_num(_loss_ranks(run) - 0.5)

    def explained(j: int) -> float:
        sums = np.bincount(choices[j], weights=centred)
        return float((sums**2 / np.bincount(choices[j])).sum() - (len(sums) - 1) / 12)  # less what chance explains

    return max((j for j in always if axes[j].categorical), key=explained, default=None)
