"""The one model of a run's losses, which the noise, the forecast and `verify` share."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

import numpy as np

from bodiag.diagnostics.crowding import distances, sample_of
from bodiag.diagnostics.stats import quantile
from bodiag.models.gaussian_process import GaussianProcess
from bodiag.space import Array, Mask
from bodiag.trials import Rows

MOST = 150  # trials that a model is fitted to
KNEE = 0.65  # the share of the losses that it takes at face value


@dataclass(frozen=True, eq=False)
class LossModel:
    """A Gaussian process on losses that are kept as they are up to a knee, and compressed and distrusted beyond it.

    So penalties and diverged trials show where not to look, and do not disturb the fit among the good trials.

    Attributes:
        process: The process, on heights: losses as `height` transforms them.
        knee: The loss at height 0.
        unit: The loss that one unit of height stands for, below the knee.
    """

    process: GaussianProcess
    knee: float
    unit: float

    @classmethod
    def fit(cls, points: Array, losses: Array, categorical: Mask, ceiling: float, noise: float | None) -> LossModel:
        """Fit finite `losses` at `points` of the unit cube.

        The knee lies no higher than `ceiling`. `noise` is the noise's standard deviation, if that is known.
        """
        lowest = float(losses.min())
        knee = min(quantile(losses, KNEE), max(ceiling, lowest))
        above = losses[losses > knee]
        unit = ((knee - lowest) or (float(above.min()) - knee if len(above) else abs(knee)) or 1.0) / 2
        heights = _height(losses, knee, unit)
        known = None if noise is None else noise / unit
        return cls(GaussianProcess.fit(points, heights, categorical, np.maximum(heights, 0), known), knee, unit)

    @property
    def noise(self) -> float:
        """The standard deviation of the losses at one good configuration."""
        return self.process.noise * self.unit

    def height(self, losses: Array | float) -> Array:
        """Losses on the scale of `process`."""
        return _height(np.asarray(losses), self.knee, self.unit)

    def loss(self, heights: Array) -> Array:
        """The inverse of `height`."""
        return np.asarray(self.knee + self.unit * np.where(heights > 0, np.expm1(np.maximum(heights, 0)), heights))

    def with_heights(self, points: Array, heights: Array) -> LossModel:
        """The same model, having also seen these `heights` at `points`."""
        return dataclasses.replace(self, process=self.process.with_values(points, heights))


def _height(losses: Array, knee: float, unit: float) -> Array:
    heights = np.clip(losses - knee, -1e3 * unit, 1e3 * unit) / unit
    return np.asarray(np.where(heights > 0, np.log1p(np.maximum(heights, 0)), heights))


def rows_to_fit(unit: Array, categorical: Mask, losses: Array) -> Rows:
    """At most about `MOST` of the rows that have a loss: the best few, the best one's neighbours, and a sample.

    The sample goes by position. The best of a long run alone would hide its noise.
    """
    rows = np.flatnonzero(~np.isnan(losses))
    if len(rows) <= MOST:
        return rows
    best = rows[np.argpartition(losses[rows], 5)[:5]]
    some = sample_of(rows, 3000)
    apart = distances(unit[some], unit[[np.nanargmin(losses)]], categorical)[:, 0]
    near = some[np.argsort(apart, kind="stable")[: MOST // 5]]
    return np.unique(np.concatenate([best, near, sample_of(rows, MOST * 4 // 5), [np.nanargmin(losses)]]))
