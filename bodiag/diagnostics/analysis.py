"""Where a run settled: the measurements that the second verdict, the findings and the advice share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bodiag import text
from bodiag.diagnostics import thresholds
from bodiag.diagnostics.crowding import WHOLE, Distances, distances
from bodiag.diagnostics.exhaustion import used_share
from bodiag.diagnostics.pruning import PruningAudit, audit_pruning
from bodiag.diagnostics.results import Settled
from bodiag.diagnostics.scales import LossScales
from bodiag.diagnostics.stats import quantile
from bodiag.space import Array, Mask


@dataclass(frozen=True, eq=False)
class BranchTrials:
    """The trials that share one value of the branching choice.

    Attributes:
        value: That value.
        label: The branch in words, such as "classifier = libsvm_svc".
        rows: Which trials lie in it.
        losses: Its comparable losses.
        late_share: Its share of the late trials.
        columns: Which parameters, other than the branching choice, vary within it.
    """

    value: Any
    label: str
    rows: Mask
    losses: Array
    late_share: float
    columns: Mask

    @property
    def parameters(self) -> int:
        """How many parameters it has to tune."""
        return int(self.columns.sum())

    @property
    def best(self) -> float:
        """Its lowest loss; infinite without one."""
        return float(self.losses.min(initial=np.inf))


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(LossScales):
    """The scales of a run's losses, with its branches and the region where it settled."""

    @cached_property
    def pruning(self) -> PruningAudit | None:
        """What stopping trials early saved, and may have cost."""
        return audit_pruning(self.run, self.encoded)

    @cached_property
    def branches(self) -> list[BranchTrials]:
        """The values of the branching choice that were tried, in order of first appearance."""
        run, encoded = self.run, self.encoded
        if encoded.branch is None:
            return []
        column = run.column(encoded.branch)
        cells = column.data[encoded.proposals]
        branches = []
        for first in np.sort(np.unique(cells, return_index=True)[1]):
            rows, value = column.data == cells[first], run.config(encoded.proposals[first]).get(column.name)
            points = encoded.unit[encoded.sample[rows[encoded.sample]]]
            conditional = np.isin(np.arange(len(encoded.axes)), list(encoded.parents))
            columns = np.where(conditional, ~np.isnan(points).all(axis=0), encoded.varies)
            columns[run.parameters.index(column.name)] = False
            late = float(rows[encoded.late].mean()) if len(encoded.late) else 0.0
            label = f"{column.name} = {text.value(value)}"
            branches.append(BranchTrials(value, label, rows, self.losses[rows & encoded.comparable], late, columns))
        return [branch for branch in branches if branch.rows.any()]

    @cached_property
    def main_branch(self) -> BranchTrials | None:
        """The branch where the run settled: the best of those that get about the most late trials.

        It is that of the best trial if the run has not settled, or has used that branch up and had to move on.
        """
        leader = next((branch for branch in self.branches if branch.rows[self.best.row]), None)
        if not self.converged or (leader and self.encoded.branches and self._is_used_up(leader)):
            return leader
        most = max((branch.late_share for branch in self.branches), default=0)
        favoured = [branch for branch in self.branches if branch.late_share >= thresholds.FAVOURED * most]
        return min(favoured, key=lambda branch: (branch.best, -branch.late_share), default=None)

    def _is_used_up(self, branch: BranchTrials | None) -> bool:
        rows = self.encoded.proposals
        return used_share(self.encoded, rows[branch.rows[rows]] if branch else rows) > thresholds.USED_UP

    @cached_property
    def used_up(self) -> bool:
        """Whether it tried so much of a small grid, with no repeats, that only poor cells were left for late trials."""
        return self._is_used_up(self.main_branch if self.encoded.branches else None)

    @cached_property
    def remoteness(self) -> Array:
        """For each sampled trial, its mean distance to the nearer half of the late trials in the main branch."""
        encoded = self.encoded
        late = encoded.sample >= encoded.late[0]
        if self.used_up:  # its first half shows where it wanted to be
            main = self.main_branch if encoded.branches else None
            there = main.rows[encoded.sample] if main else np.ones(len(late), dtype=bool)
            late = there & (np.cumsum(there) <= max(there.sum() / 2, 1))
        elif self.main_branch and (late & self.main_branch.rows[encoded.sample]).any():
            late &= self.main_branch.rows[encoded.sample]
        count = min(max(3, late.sum() // 2), late.sum())
        return np.asarray(np.partition(encoded.pairs[:, late], count - 1, axis=1)[:, :count].sum(axis=1) / count)

    @cached_property
    def core(self) -> Mask:
        """Of the sampled trials, the quarter that lies closest to where the late ones gather."""
        return np.asarray(self.remoteness <= quantile(self.remoteness, 0.25))

    @cached_property
    def centre(self) -> int:
        """The row at the heart of the late trials, or the best one if the run has not settled."""
        if not self.converged:
            return self.best.row
        sample = self.encoded.sample
        in_main = self.main_branch.rows[sample] if self.main_branch else np.ones(len(sample), dtype=bool)
        return int(sample[np.lexsort((-sample, self.remoteness, ~in_main))[0]])

    @cached_property
    def radius(self) -> float:
        """How far from the centre the settled region extends, in the units of `distances`."""
        encoded = self.encoded
        size = np.count_nonzero(~np.isnan(encoded.unit[self.centre]) & encoded.varies)
        core = self.from_centre(encoded.unit[encoded.sample[self.core]]) if self.converged else np.zeros(1)
        return quantile(core, 0.75) + thresholds.REGION_REACH * WHOLE * size

    def from_centre(self, points: Array) -> Distances:
        """The distance of each row of `points` from the centre."""
        return distances(points, self.encoded.unit[[self.centre]], self.encoded.categorical)[:, 0]

    @cached_property
    def inside(self) -> Mask:
        """The rows in the settled region: the main branch where branches have parameters of their own, else a ball."""
        if self.main_branch and self.encoded.branches:
            return self.main_branch.rows
        return np.asarray(self.from_centre(self.encoded.unit) <= self.radius)

    @cached_property
    def reached(self) -> float:
        """The best loss in the settled region; infinite if nothing completed there at the highest budget."""
        return float(self.losses[self.inside & self.encoded.comparable].min(initial=np.inf))

    @property
    def to_beat(self) -> float:
        """What a trial elsewhere must improve on to show the run wrong."""
        return self.reached if np.isfinite(self.reached) else self.lowest

    @cached_property
    def settled(self) -> Settled | None:
        """Where the late trials gather; None if the run does not converge."""
        if not self.converged:
            return None
        if self.run.other_objectives:
            return Settled("its Pareto front", None, 1.0, self.centre)
        main, share = self.main_branch, float(self.inside[self.encoded.late].mean())
        label = main.label if main and self.encoded.branches else text.config(self._telling_values())
        return Settled(label, main.value if main else None, share, self.centre)

    @property
    def place(self) -> str:
        """Where it settled, to follow the verb in a sentence."""
        label = self.settled.label if self.settled else text.config(self.best.config, most=3)
        return f"on {label}" if self.encoded.branches or self.run.other_objectives else f"near {label}"

    def _telling_values(self) -> dict[str, Any]:
        """The centre's values of the parameters that matter most there: moving them costs most, by the model."""
        encoded, config = self.encoded, self.run.config(self.centre)
        centre = encoded.unit[self.centre]
        columns = np.flatnonzero(encoded.varies & ~np.isnan(centre))
        columns = columns[np.argsort(self.model.process.lengths[columns], kind="stable")[:12]]
        others = encoded.unit[encoded.sample[:20]]
        moved = np.tile(centre, (len(columns), len(others), 1))
        moved[np.arange(len(columns)), :, columns] = np.where(np.isnan(others), centre, others)[:, columns].T
        heights = self.model.process.mean(np.vstack([centre, moved.reshape(-1, len(centre))]))
        costs = np.abs(heights[1:] - heights[0]).reshape(len(columns), len(others)).mean(axis=1)
        names = [
            encoded.axes[columns[k]].name for k in np.argsort(-costs, kind="stable") if costs[k] >= costs.max() / 4
        ]
        return {name: float(f"{v:.3g}") if isinstance(v := config[name], float) else v for name in names[:2]}
