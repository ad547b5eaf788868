"""The measurements that the second verdict, the findings and the advice share. Losses are lower-is-better."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bodiag import text
from bodiag.diagnostics.crowding import WHOLE, Distances, distances
from bodiag.diagnostics.encoding import EncodedRun
from bodiag.diagnostics.grids import USED_UP, used_share
from bodiag.diagnostics.results import Best, Settled
from bodiag.diagnostics.stats import Mask, quantile
from bodiag.run import Run
from bodiag.space import Array

TOLERANCE = 0.05  # of the gap between the best value and a typical random trial, where the problem names none
MARGIN = 0.15  # of an axis: how far beyond its core, on average over parameters, a region still extends


def comparable_losses(run: Run, encoded: EncodedRun) -> Array:
    """The losses at the highest budget, and NaN elsewhere. With seeds, each is its configuration's mean."""
    losses = np.where(encoded.comparable, run.losses, np.nan)
    if run.seeds is not None and encoded.configs is not None:
        groups = encoded.configs[encoded.comparable]
        shares = losses[encoded.comparable] / np.bincount(groups)[groups]
        losses[encoded.comparable] = np.bincount(groups, weights=shares)[groups]
    return losses


def find_best(run: Run, encoded: EncodedRun) -> Best | None:
    """The first trial with the lowest comparable loss."""
    if not encoded.comparable.any():
        return None
    losses = comparable_losses(run, encoded)
    row = int(np.nanargmin(losses))
    return Best(row, int(run.numbers[row]), run.sign * float(losses[row]), run.config(row))


@dataclass(frozen=True, eq=False)
class BranchTrials:
    """The trials that share one value of the branching choice."""

    value: Any
    label: str  # such as "classifier = libsvm_svc"
    rows: Mask
    losses: Array  # the comparable ones
    late_share: float
    parameters: int  # that vary within it

    @property
    def best(self) -> float:
        return float(self.losses.min(initial=np.inf))


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """A run with at least one completed trial. Each measurement is made when first asked for."""

    run: Run
    encoded: EncodedRun
    best: Best
    order: str
    converged: bool
    optimum: float | None = None  # as a loss
    best_known: float | None = None  # as a loss

    def show(self, loss: float) -> str:
        """A loss in the user's sign, with enough digits to tell material differences apart."""
        spare = np.log10(abs(loss)) - np.log10(self.gap) if loss and self.gap and np.isfinite(loss) else 0
        return text.number(self.run.sign * loss, int(np.clip(3 + np.ceil(spare), 3, 9)))

    @cached_property
    def losses(self) -> Array:
        """NaN unless comparable. Huge values are clipped, so that differences stay finite."""
        return np.clip(comparable_losses(self.run, self.encoded), -1e300, 1e300)

    @property
    def censored(self) -> bool:
        """Whether many poor trials were cut short, so that the losses left understate how much the run improved."""
        cut = (self.run.states == "pruned") | (self.run.completed & ~self.encoded.comparable)
        return bool(cut.mean() > 0.1)

    @cached_property
    def lowest(self) -> float:
        return float(np.nanmin(self.losses))

    @cached_property
    def flat(self) -> bool:
        """Whether ten or more trials, of varying configurations, all gave one value."""
        varied = self.encoded.comparable.sum() >= 10 and any(axis.varies for axis in self.encoded.axes)
        return bool(varied and self.lowest == np.nanmax(self.losses))

    @cached_property
    def typical(self) -> float:
        """The median loss of a random trial, estimated from the first trials and the loneliest ones."""
        encoded = self.encoded
        losses = self.losses[encoded.sample]
        if self.converged:
            unguided = (np.arange(len(losses)) < 10) | (encoded.crowding < min(0.2, 15 / len(losses)))
            losses = losses[unguided] if np.isfinite(losses[unguided]).sum() >= 5 else losses
        losses = losses if np.isfinite(losses).any() else self.losses
        return quantile(losses[np.isfinite(losses)])

    @cached_property
    def gap(self) -> float:
        """From the best value that is known to a typical random trial: the scale of all other differences."""
        floor = min(value for value in (self.lowest, self.optimum, self.best_known) if value is not None)
        return self.typical - floor

    @cached_property
    def tolerance(self) -> float:
        """Differences up to this are not material. The slack keeps rounding errors from deciding a tie."""
        return (TOLERANCE * self.gap if self.run.tolerance is None else self.run.tolerance) + 1e-7 * self.gap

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
            own = np.array([j in encoded.parents for j in range(len(encoded.axes))]) & ~np.isnan(points).all(axis=0)
            shared = sum(axis.varies and j not in encoded.parents for j, axis in enumerate(encoded.axes)) - 1
            late = float(rows[encoded.late].mean()) if len(encoded.late) else 0.0
            label = f"{column.name} = {text.value(value)}"
            branches.append(
                BranchTrials(value, label, rows, self.losses[rows & encoded.comparable], late, own.sum() + shared)
            )
        return [branch for branch in branches if branch.rows.any()]

    @cached_property
    def main_branch(self) -> BranchTrials | None:
        """The branch with the most late trials, or that of the best trial if the run has not settled."""
        if not self.converged:
            return next((branch for branch in self.branches if branch.rows[self.best.row]), None)
        return max(self.branches, key=lambda branch: (branch.late_share, -branch.best), default=None)

    @cached_property
    def used_up(self) -> bool:
        """Whether it tried so much of a small grid, with no repeats, that only poor cells were left for late trials."""
        rows = self.encoded.proposals
        rows = rows[self.main_branch.rows[rows]] if self.main_branch and self.encoded.branches else rows
        return used_share(self.encoded, rows) > USED_UP

    @cached_property
    def remoteness(self) -> Array:
        """For each sampled trial, its mean distance to the nearer half of the late trials in the main branch."""
        encoded = self.encoded
        late = encoded.sample >= encoded.late[0]
        if self.used_up:  # its first half shows where it wanted to be
            there = (
                self.main_branch.rows[encoded.sample]
                if self.main_branch and encoded.branches
                else np.ones(len(late), dtype=bool)
            )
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
        at_home = self.main_branch.rows[sample] if self.main_branch else np.ones(len(sample), dtype=bool)
        return int(sample[np.lexsort((-sample, self.remoteness, ~at_home))[0]])

    @cached_property
    def radius(self) -> float:
        """How far from the centre the settled region extends, in the units of `distances`."""
        encoded = self.encoded
        size = np.count_nonzero(~np.isnan(encoded.unit[self.centre]) & [axis.varies for axis in encoded.axes])
        core = self.from_centre(encoded.unit[encoded.sample[self.core]]) if self.converged else np.zeros(1)
        return quantile(core, 0.75) + MARGIN * WHOLE * size

    def from_centre(self, points: Array) -> Distances:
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
        if not self.converged:
            return None
        main_branch, share = self.main_branch, float(self.inside[self.encoded.late].mean())
        label = (
            main_branch.label if main_branch and self.encoded.branches else text.config(self._telling_values(), most=3)
        )
        return Settled(label, main_branch.value if main_branch else None, share, self.centre)

    @property
    def place(self) -> str:
        """Where it settled, to follow the verb in a sentence."""
        label = self.settled.label if self.settled else text.config(self.best.config, most=3)
        return f"on {label}" if self.encoded.branches else f"near {label}"

    def _telling_values(self) -> dict[str, Any]:
        """The centre's values of the two parameters in which the late trials agree most."""
        encoded, config = self.encoded, self.run.config(self.centre)
        offsets = np.abs(encoded.unit[encoded.late[-200:]] - encoded.unit[self.centre])
        offsets = np.where(encoded.categorical, (offsets != 0) / 2, np.nan_to_num(offsets, nan=0.5)).mean(axis=0)
        names = [encoded.axes[j].name for j in np.argsort(offsets, kind="stable") if encoded.axes[j].varies]
        chosen = [name for name in names if name in config][:2]
        return {name: float(f"{v:.3g}") if isinstance(v := config[name], float) else v for name in chosen}
