"""A run's trials as points in the unit cube, with everything that its source left unsaid inferred."""

from dataclasses import dataclass

import numpy as np

from bodiag.diagnostics import conditions
from bodiag.diagnostics.axes import Axis, read_axis
from bodiag.diagnostics.crowding import Distances, crowding, distances, sample_of
from bodiag.diagnostics.stats import Mask, Rows, ranks
from bodiag.run import Run
from bodiag.space import Array

LATE = 0.3  # the share of the run that counts as late, and as early


@dataclass(frozen=True, eq=False, repr=False)
class EncodedRun:
    """Arrays have a row per trial of the run, and a column per parameter in the order of `run.columns`."""

    unit: Array  # each parameter on [0, 1] on its own scale; NaN where inactive
    axes: tuple[Axis, ...]
    log: Mask  # per column
    categorical: Mask  # per column
    parents: dict[int, int]  # the column of a conditional parameter -> its parent's
    branch: str | None  # the top-level choice that switches other parameters on, or else the most telling choice
    branches: bool  # whether `branch` switches parameters on

    warmup: Mask  # recorded, or else inferred
    comparable: Mask  # completed at the highest budget
    configs: Rows | None  # where budgets or seeds repeat configurations: a number per row, equal for equal ones
    proposals: Rows  # the rows that the optimiser chose: no repeat at another budget or seed, no waiting trial
    early: Rows
    late: Rows

    sample: Rows  # the proposals that the pairwise tests use. The arrays below have a row for each.
    pairs: Distances
    crowding: Array  # 0 is the loneliest trial, 1 the most crowded
    loss_ranks: Array  # the loss's rank within its own budget: 0 is the best, 1 the worst, NaN if not completed


def unit_cube(run: Run) -> tuple[tuple[Axis, ...], Array]:
    """Each parameter's axis, and the trials on them."""
    unit = np.empty((len(run), len(run.columns)), order="F")
    axes = []
    for j, column in enumerate(run.columns):
        axis, unit[:, j] = read_axis(column, run.space[column.name] if run.space and column.name in run.space else None)
        axes.append(axis)
    return tuple(axes), unit


def encode_run(run: Run) -> EncodedRun:
    """Place a run's trials. Work on pairs of trials uses a sample, so that time grows only with the run's length."""
    axes, unit = unit_cube(run)
    categorical = np.array([axis.categorical for axis in axes], dtype=bool)
    configs = None if run.budgets is None and run.seeds is None else config_numbers(unit)
    proposals = _proposals(run, unit, configs)
    sample = sample_of(proposals)
    varies = np.array([axis.varies for axis in axes], dtype=bool)
    points = unit[sample][:, varies]
    pairs = distances(points, points, categorical[varies])
    crowded = crowding(pairs)

    wider = sample_of(proposals, 1000)
    choices = conditions.choices_of(unit[wider], axes)
    parents = conditions.parents_of(run, unit[wider], choices)
    top = conditions.top_choice(unit[wider], axes, choices, parents, _loss_ranks(run, wider))
    part = round(LATE * len(proposals))
    return EncodedRun(
        unit=unit,
        axes=axes,
        log=np.array([axis.log for axis in axes], dtype=bool),
        categorical=categorical,
        parents=parents,
        branch=None if top is None else axes[top].name,
        branches=top in parents.values(),
        warmup=run.phases == "warmup" if records_phases(run) else np.zeros(len(run), dtype=bool),
        comparable=_comparable(run),
        configs=configs,
        proposals=proposals,
        early=proposals[:part],
        late=proposals[len(proposals) - part :],
        sample=sample,
        pairs=pairs,
        crowding=crowded,
        loss_ranks=_loss_ranks(run, sample),
    )


def records_phases(run: Run) -> bool:
    """Whether the source says which trials were warm-up."""
    return bool((run.phases != "").any())


def infer_warmup(encoded: EncodedRun) -> Mask:
    """The trials before the step that best splits lonely trials from crowded ones, within the first half."""
    count = len(encoded.sample)
    before = np.arange(1, count // 2 + 1)
    step = np.cumsum(0.5 - encoded.crowding)[: len(before)] / np.sqrt(before * (count - before))
    return np.arange(len(encoded.unit)) <= encoded.sample[int(step.argmax())]


def config_numbers(unit: Array) -> Rows:
    """A number for each row, equal for equal rows."""
    key = np.zeros(len(unit), dtype=np.uint64)
    for column in unit.T:
        key = (key ^ (np.nan_to_num(column, nan=-1) + 0.0).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(29)
    return np.unique(key, return_inverse=True)[1]


def _proposals(run: Run, unit: Array, configs: Rows | None) -> Rows:
    rows = np.flatnonzero((run.states != "waiting") & ~np.isnan(unit).all(axis=1))
    if configs is None:
        return rows
    return rows[np.sort(np.unique(configs[rows], return_index=True)[1])]


def _comparable(run: Run) -> Mask:
    usable = run.completed & run.feasible
    if run.budgets is None or not np.isfinite(run.budgets[usable]).any():
        return usable
    return np.asarray(usable & (run.budgets == np.nanmax(run.budgets[usable])))


def _loss_ranks(run: Run, rows: Rows) -> Array:
    losses = run.losses[rows]
    budgets = np.zeros(len(rows)) if run.budgets is None else np.nan_to_num(run.budgets[rows], nan=-1)
    loss_ranks = np.full(len(rows), np.nan)
    for budget in set(budgets.tolist()):
        equals = (budgets == budget) & ~np.isnan(losses)
        loss_ranks[equals] = ranks(losses[equals])
    return loss_ranks
