"""A model of a run's results, and its curves and contours near the best trials."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bodiag.diagnostics.effects.sample import Sample
from bodiag.diagnostics.stats import quantile, rank_correlation
from bodiag.models.gaussian_process import GaussianProcess, Prior
from bodiag.space import Array, Choice, Space
from bodiag.stats import standardised

PRIOR = Prior(length=(0.6, 1.2), noise=(0.2, 1.0))
GRID = 25  # points of a curve
LEADERS = 10  # good trials whose other parameters a curve is averaged over
KNEE = 0.75  # the share of the losses that are taken about at face value
PENALTY = 20  # a loss this many times further from the best than the one before it is a penalty, as are all worse ones
RANKS = 0.35  # the weight of the squared ranks in the heights


def heights_of(sample: Sample) -> Array:
    """The results of `sample` on the scale that is modelled, with a mean of 0 and a standard deviation of 1.

    Raw losses would leave all to a few diverged trials. Plain ranks would blow up the noise among the many trials that
    an optimiser spends near its best. So this adds compressed losses to squared ranks. Trials that were stopped early
    have no loss to compare, so a run with any has the ranks alone.
    """
    heights, gaps = RANKS * sample.ranks**2, sample.losses[~sample.lost] / 2 - np.nanmin(sample.losses) / 2
    if not np.isnan(gaps).any():
        jumps = (gaps[1:] / PENALTY > gaps[:-1]) & (gaps[:-1] > 0) & (np.arange(len(gaps) - 1) >= max(len(gaps) / 4, 8))
        gaps = gaps[: jumps.argmax() + 1] if jumps.any() else gaps
        unit = quantile(gaps, KNEE) or gaps[-1]
        compressed = np.log1p(np.minimum(gaps / 30, unit) / unit * 30)
        heights += np.pad(compressed / compressed[-1], (0, len(heights) - len(gaps)), constant_values=1.2)
    return standardised(heights)


@dataclass(frozen=True, eq=False)
class Surface:
    """A Gaussian process on the heights of a run's trials.

    Attributes:
        sample: The trials.
        process: The model of what `heights_of` gives for them.
    """

    sample: Sample
    process: GaussianProcess

    @classmethod
    def fit(cls, sample: Sample) -> Surface:
        """Model `sample`. A lost trial among good ones is an outlier, and counts for little."""
        points, categorical = sample.space.encode(sample.values), sample.space.categorical
        return cls(sample, GaussianProcess.fit(points, heights_of(sample), categorical, prior=PRIOR))

    @cached_property
    def quality(self) -> float:
        """The correlation of the heights with what the other trials predict for each, in ranks if that is higher.

        Outliers lower the plain one, and many trials that differ by noise alone lower that of the ranks.
        """
        predicted, heights = self.process.leave_one_out()[0], self.process.values
        return max(rank_correlation(predicted, heights), float(np.mean(standardised(predicted) * heights)))

    @cached_property
    def leading(self) -> Array:
        """The trials' unit rows, from the best to the worst as the model has them, which discounts luck."""
        points = self.process.points
        return points[np.argsort(self.process.mean(points), kind="stable")]

    def loss(self, heights: Array) -> Array:
        """The losses that heights of `process` stand for. They stay within those of the completed trials."""
        known = ~np.isnan(self.sample.losses)
        return np.interp(heights, self.process.values[known], np.sort(self.sample.losses[known]))

    def grid(self, j: int, most: int = GRID) -> Array:
        """Up to `most` numbers across the range of column `j`; of a choice, all that were tried."""
        p = self.sample.space.parameters[j]
        if isinstance(p, Choice):
            tried = self.sample.values[:, j]
            return np.unique(tried[~np.isnan(tried)])
        alone = Space(dataclasses.replace(p, when=None))
        return np.unique(alone.decode(np.linspace(0, 1, most)[:, None]))

    def varied(self, columns: list[int], numbers: Array, leaders: int) -> Array:
        """The best trials in which `columns` are active, with these set to each row of `numbers` in turn.

        Returns:
            Unit rows, in an array of the shape (rows of `numbers`, up to `leaders`, parameters). A parameter that
            a change switches on takes its value from the best trial that has one.
        """
        space, known = self.sample.space, ~np.isnan(self.leading)
        spare = np.nan_to_num(self.leading[known.argmax(axis=0), np.arange(len(space))], nan=0.5)
        active = self.leading[known[:, columns].all(axis=1)]
        best = active[: min(leaders, max(len(active) // 4, 1))]
        wanted = np.ones((len(numbers), len(space)))
        wanted[:, columns] = numbers
        rows = np.repeat(np.where(np.isnan(best), spare, best)[None], len(numbers), axis=0)
        rows[:, :, columns] = space.encode(wanted)[:, None, columns]
        return space.snap(rows.reshape(-1, len(space))).reshape(rows.shape)

    def curve(self, j: int) -> tuple[Array, Array, Array]:
        """The grid of column `j`, the mean height along it near the best trials, and the covariance of those."""
        grid, process = self.grid(j), self.process
        rows = self.varied([j], grid[:, None], max(LEADERS * GRID // max(len(grid), GRID), 1))
        count, leaders, _ = rows.shape
        flat = rows.reshape(count * leaders, -1)
        cross = process.covariance(flat, process.points).reshape(count, leaders, -1).mean(axis=1)
        prior = process.covariance(flat, flat).reshape(count, leaders, count, leaders).mean(axis=(1, 3))
        weights = cross @ process.precision
        return grid, weights @ process.values, prior - weights @ cross.T

    def contour(self, first: int, second: int) -> tuple[Array, Array, Array] | None:
        """The grids of two columns, and the losses near the best trials: a row for each number of the second.

        A loss is NaN where one switches the other off. The result is None if no trial has both.
        """
        columns, x, y = [first, second], self.grid(first)[: 2 * GRID], self.grid(second)[: 2 * GRID]
        if np.isnan(self.leading[:, columns]).any(axis=1).all():
            return None
        rows = self.varied(columns, np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2), LEADERS // 2)
        heights = self.process.mean(rows.reshape(-1, rows.shape[2])).reshape(len(rows), -1).mean(axis=1)
        off = np.isnan(rows[:, 0, columns]).any(axis=1)
        return x, y, np.where(off, np.nan, self.loss(heights)).reshape(len(y), len(x))
