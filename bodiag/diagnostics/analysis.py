"""The measurements that the second verdict, the findings and the advice share. Losses are lower-is-better."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bodiag import text
from bodiag.diagnostics import thresholds
from bodiag.diagnostics.best import comparable_losses
from bodiag.diagnostics.crowding import WHOLE, Distances, distances
from bodiag.diagnostics.encoding import EncodedRun
from bodiag.diagnostics.exhaustion import USED_UP, used_share
from bodiag.diagnostics.model import LossModel, rows_to_fit
from bodiag.diagnostics.noise import is_deterministic, measured_noise
from bodiag.diagnostics.pruning import PruningAudit, audit_pruning
from bodiag.diagnostics.results import Best, Settled
from bodiag.diagnostics.stats import quantile, rank_correlation, standardised, trend
from bodiag.run import Run
from bodiag.space import Array, Mask
from bodiag.trials import Rows

MARGIN = 0.15  # of an axis: how far beyond its core, on average over parameters, a region still extends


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
class Analysis:
    """The measurements of a run in which some trial completed. Each is made when first asked for.

    Attributes:
        run: The run.
        encoded: Its trials in the unit cube.
        best: Its best trial.
        order: The run's `order`, or "grid" where the trials show that.
        converged: Whether the answer to the first question is yes.
        optimum: The lowest loss possible, if it is known.
        best_known: A loss that is known to be possible.
    """

    run: Run
    encoded: EncodedRun
    best: Best
    order: str
    converged: bool
    optimum: float | None = None
    best_known: float | None = None

    def show(self, loss: float) -> str:
        """A loss in the user's sign, with enough digits to tell material differences apart."""
        spare = np.log10(abs(loss)) - np.log10(self.gap) if loss and self.gap and np.isfinite(loss) else 0
        return text.number(self.run.sign * loss, int(np.clip(3 + np.ceil(spare), 3, 9)))

    @cached_property
    def losses(self) -> Array:
        """NaN unless comparable. Huge values are clipped, so that differences stay finite."""
        return np.clip(comparable_losses(self.run, self.encoded), -1e300, 1e300)

    @cached_property
    def lowest(self) -> float:
        """The best loss."""
        return float(np.nanmin(self.losses))

    @cached_property
    def flat(self) -> bool:
        """Whether ten or more trials, of varying configurations, all gave one value."""
        varied = self.encoded.comparable.sum() >= 10 and any(axis.varies for axis in self.encoded.axes)
        return bool(varied and self.lowest == np.nanmax(self.losses))

    @cached_property
    def typical(self) -> float:
        """The median loss of a random trial that drew no penalty, going by the first trials and the loneliest."""
        losses = self.losses[self.encoded.sample]
        unguided = np.ones(len(losses), dtype=bool)
        if self.converged:
            unguided = (np.arange(len(losses)) < 10) | (self.encoded.crowding < min(0.2, 15 / len(losses)))
        if np.isnan(losses).all():
            return quantile(self.losses[self.encoded.comparable])
        every, drawn = np.sort(losses[~np.isnan(losses)]), losses[unguided & ~np.isnan(losses)]
        drawn = np.sort(drawn) if len(drawn) >= 5 else every
        jumps = np.diff(every) / thresholds.PENALTY_JUMP > (every - every[0])[:-1]
        jumps &= (every[:-1] > every[0]) & (every[:-1] >= drawn[min(2, len(drawn) - 1)])
        return quantile(drawn[drawn <= every[jumps.argmax()]] if jumps.any() else drawn)

    @cached_property
    def gap(self) -> float:
        """From the best value that is known to a typical random trial: the scale of all other differences."""
        floor = min(value for value in (self.lowest, self.optimum, self.best_known) if value is not None)
        return self.typical - floor

    @cached_property
    def single_losses(self) -> Array:
        """`losses`, but with each seed's own result."""
        return np.clip(np.where(self.encoded.comparable, self.run.losses, np.nan), -1e300, 1e300)

    @cached_property
    def measured_noise(self) -> tuple[float, str] | None:
        """The noise and its source, where the run shows it without a model."""
        measured = measured_noise(self.run, self.single_losses, self.encoded.configs)
        rows = self.fitted_rows
        if measured is None and is_deterministic(
            self.encoded.unit[rows], self.single_losses[rows], self.encoded.categorical
        ):
            return 0.0, "ties"
        return measured

    @cached_property
    def fitted_rows(self) -> Rows:
        """The rows that `model` is fitted to."""
        return rows_to_fit(self.encoded.unit, self.encoded.categorical, self.single_losses)

    @cached_property
    def model(self) -> LossModel:
        """The model of the comparable losses, on the columns of `encoded.unit`."""
        rows, known = self.fitted_rows, self.measured_noise
        noise = known[0] if known and known[0] else None  # without noise, the fitted one takes up the roughness
        points, ceiling = self.encoded.unit[rows], self.typical + 2 * (self.typical - self.lowest)
        return LossModel.fit(points, self.single_losses[rows], self.encoded.categorical, ceiling, noise)

    @cached_property
    def noise(self) -> float | None:
        """The standard deviation of results at one good configuration; None if the run is too short to tell."""
        if self.measured_noise:
            return self.measured_noise[0]
        if self.flat or len(self.fitted_rows) < thresholds.MIN_TO_MODEL:
            return None
        return self.model.noise

    @cached_property
    def tolerance(self) -> float:
        """Differences up to this are not material. The slack keeps rounding errors from deciding a tie."""
        if self.run.tolerance is not None:
            return self.run.tolerance + 1e-7 * self.gap
        spread = quantile(self.losses[self.encoded.comparable]) - self.lowest
        among_good = min(thresholds.TOLERANCE_OF_GAP * self.gap, thresholds.TOLERANCE_OF_SPREAD * spread)
        return max(among_good, thresholds.LEAST_TOLERANCE * self.gap, self.noise or 0) + 1e-7 * self.gap

    @property
    def margin(self) -> float:
        """The lead that a trial needs to show that another place is materially better."""
        if self.run.tolerance is not None:
            return self.tolerance / 2
        return max(thresholds.TOLERANCE_OF_GAP * self.gap, self.tolerance)

    @cached_property
    def signal(self) -> float:
        """How clearly the parameters explain the losses, as a standard score of the model's predictions."""
        process, configs = self.model.process, self.encoded.configs[self.fitted_rows]
        predicted, heights = process.leave_one_out()[0], process.values
        linear = float(standardised(predicted) @ standardised(heights)) / len(heights)
        return max(linear, rank_correlation(predicted, heights)) * len(np.unique(configs)) ** 0.5

    @cached_property
    def only_noise(self) -> bool:
        """Whether a long enough run shows no sign that its results depend on its parameters."""
        encoded = self.encoded
        several, few = self.run.other_objectives, encoded.comparable[encoded.sample].sum() < thresholds.MIN_FOR_NOISE
        if several or few or self.flat or not encoded.varies.any() or encoded.following > thresholds.SHUNS:
            return False
        if abs(trend(encoded.loss_ranks[~np.isnan(encoded.loss_ranks)])) > thresholds.EXPLAINS or not self.noise:
            return False
        behind = self.single_losses[self.fitted_rows] - self.lowest
        return self.signal < thresholds.EXPLAINS and bool(behind.max() / 6 < quantile(behind))  # with no bad region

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
        return used_share(self.encoded, rows[branch.rows[rows]] if branch else rows) > USED_UP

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
