"""What counts as a large difference in a run: its gap, its noise and its tolerance. Losses are lower-is-better."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bodiag import text
from bodiag.diagnostics import thresholds
from bodiag.diagnostics.best import comparable_losses
from bodiag.diagnostics.encoding import EncodedRun
from bodiag.diagnostics.model import LossModel, rows_to_fit
from bodiag.diagnostics.noise import is_deterministic, measured_noise
from bodiag.diagnostics.results import Answer, Best
from bodiag.diagnostics.stats import quantile, rank_correlation, trend
from bodiag.run import Run
from bodiag.space import Array
from bodiag.stats import standardised
from bodiag.trials import Rows


@dataclass(frozen=True, eq=False, repr=False)
class LossScales:
    """The scales of the losses in a run in which some trial completed. Each is measured when first asked for.

    Attributes:
        run: The run.
        encoded: Its trials in the unit cube.
        best: Its best trial.
        order: The run's `order`, or "grid" where the trials show that.
        converges: The answer to the first question.
        optimum: The lowest loss possible, if it is known.
        best_known: A loss that is known to be possible.
    """

    run: Run
    encoded: EncodedRun
    best: Best
    order: str
    converges: Answer
    optimum: float | None = None
    best_known: float | None = None

    @property
    def converged(self) -> bool:
        """Whether the answer to the first question is yes."""
        return self.converges == "yes"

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
        varied = self.encoded.comparable.sum() >= 10 and self.encoded.varies.any()
        return bool(varied and self.lowest == np.nanmax(self.losses))

    @cached_property
    def typical(self) -> float:
        """The median loss of a random trial that drew no penalty, going by the first trials and the loneliest.

        All trials count only where the run is known not to gather. So a burst of exploration, which can leave the first
        question undecided for a while, does not change the scale.
        """
        losses = self.losses[self.encoded.sample]
        if np.isnan(losses).all():
            return quantile(self.losses[self.encoded.comparable])
        unguided = np.ones(len(losses), dtype=bool)
        if self.converges != "no" and self.order == "search":
            unguided = (np.arange(len(losses)) < 10) | (self.encoded.crowding < min(0.2, 15 / len(losses)))
        every, drawn = np.sort(losses[~np.isnan(losses)]), losses[unguided & ~np.isnan(losses)]
        drawn = np.sort(drawn) if len(drawn) >= 5 else every
        jumps = np.diff(every) / thresholds.PENALTY_JUMP > (every - every[0])[:-1]
        # Below a penalty lies a range of ordinary results, not a few good ones that happen to be close together.
        ordinary = np.cumsum(np.diff(every, prepend=-np.inf) > 0)[:-1] >= 5
        jumps &= ordinary & (every[:-1] >= drawn[min(max(2, len(drawn) // 5), len(drawn) - 1)])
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
        points, losses = self.encoded.unit[self.fitted_rows], self.single_losses[self.fitted_rows]
        if measured is None and is_deterministic(points, losses, self.encoded.categorical):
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
        losses, gap = self.losses[self.encoded.comparable], self.gap
        if not self.converged:  # its median trial is a bad one, and only the best tenth are good
            gap = min(gap, gap - self.typical + quantile(losses, 0.1))
        spread = quantile(losses) - self.lowest
        if self.optimum is not None and self.converged:  # the median trial of a search that keeps exploring is poor
            spread = min(spread, thresholds.SPREAD_OF_QUARTILE * (quantile(losses, 0.25) - self.lowest))
        among_good = min(thresholds.TOLERANCE_OF_GAP * gap, thresholds.TOLERANCE_OF_SPREAD * spread)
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
        several, few = self.run.several_objectives, encoded.comparable[encoded.sample].sum() < thresholds.MIN_FOR_NOISE
        if several or few or self.flat or not encoded.varies.any() or encoded.following > thresholds.SHUNS:
            return False
        rise = trend(encoded.loss_ranks[~np.isnan(encoded.loss_ranks)])
        if abs(rise) > thresholds.EXPLAINS or not self.noise or self.signal - rise > thresholds.EXPLAINS_TOGETHER:
            return False
        behind = self.single_losses[self.fitted_rows] - self.lowest
        return self.signal < thresholds.EXPLAINS and bool(behind.max() / 6 < quantile(behind))  # with no bad region
