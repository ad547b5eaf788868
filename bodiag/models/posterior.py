"""A Gaussian process's predictions, arranged for a search that makes thousands of them between two fits."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from bodiag.models.gaussian_process import GaussianProcess
from bodiag.space import Array

_NUGGET = 1e-8  # of the signal's variance; it keeps the covariance of points that coincide invertible
_LEVEL_PRECISION = 0.25  # of the unknown constant, for a signal of 1


class Posterior:
    """What a process predicts from `points`, once it has been given their values with `observe`.

    The covariance is factorised once, so that other values at the same points cost little.

    Args:
        process: Supplies the length scales, the signal and the noise. Its own observations are not used.
        levels: How many values each column can take.
        points: Rows of the unit cube, with NaN where a parameter is inactive.

    Attributes:
        fitted: The expected value of the function at each of `points`.
    """

    def __init__(self, process: GaussianProcess, levels: Array, points: Array) -> None:
        scales = 5**0.5 / process.lengths
        self._signal, self._noise = process.signal, (process.noise / process.signal) ** 2 + _NUGGET
        self._scales = np.where(process.categorical, 0.0, scales)
        self._categories = np.flatnonzero(process.categorical)
        self._levels, self._heights = levels[self._categories], scales[self._categories] / 8**0.5
        self._labels = self._labels_of(points)
        self._seen = x = self._scaled(points)
        self._doubled, self._squares = -2 * x.T, np.einsum("ij,ij->i", x, x)
        matrix = self._correlations(points)[0]
        matrix.flat[:: len(x) + 1] += self._noise
        # LAPACK itself: on matrices this small, the checks of the wrappers take as long as the work.
        self._whiten = dtrtri(dpotrf(matrix.T, lower=True, overwrite_a=True)[0], lower=True, overwrite_c=True)[0]
        self._ones = self._whiten.sum(axis=1)
        self._level, self._weights, self.fitted = 0.0, np.zeros(len(x)), np.zeros(len(x))

    def observe(self, values: Array) -> None:
        """Condition on `values`, one for each point, in place of any before."""
        white = self._whiten @ values
        self._level = self._ones @ white / (self._ones @ self._ones + _LEVEL_PRECISION)
        self._weights = (white - self._level * self._ones) @ self._whiten
        self.fitted = values - self._noise * self._weights

    def log_likelihoods(self, table: Array) -> Array:
        """For each row of `table`, the log likelihood of those values at their best signal, plus a constant."""
        white = table @ self._whiten.T
        misfits = (white * white).sum(axis=1) - (white @ self._ones) ** 2 / (self._ones @ self._ones + _LEVEL_PRECISION)
        return np.asarray(-0.5 * table.shape[1] * np.log(misfits))

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation of the function, without noise, at each row of `points`."""
        correlations = self._correlations(points)[0]
        return self._moments(correlations, correlations @ self._whiten.T)

    def slopes(self, points: Array) -> tuple[Array, Array, Array]:
        """`predict` at `points`, and the gradients of both its results: two tables with a row for each point."""
        correlations, distances = self._correlations(points)
        white = correlations @ self._whiten.T
        mean, spread = self._moments(correlations, white)
        pulls = np.array(
            [np.broadcast_to(self._weights, white.shape), white @ self._whiten * (-(self._signal**2) / spread[:, None])]
        )
        pulls *= (1 + distances) * np.exp(-distances) / 3
        return mean, spread, (pulls @ self._seen - pulls.sum(axis=2)[..., None] * self._scaled(points)) * self._scales

    def _moments(self, correlations: Array, white: Array) -> tuple[Array, Array]:
        left = np.maximum(1 - np.einsum("ij,ij->i", white, white), 1e-12)
        return self._level + correlations @ self._weights, self._signal * np.sqrt(left)

    def _scaled(self, points: Array) -> Array:
        x = (points - 0.5) * self._scales
        x[x != x] = 0
        return x

    def _labels_of(self, points: Array) -> Array:
        return np.floor(np.fmax(points[:, self._categories] * self._levels, -1)).T

    def _correlations(self, points: Array) -> tuple[Array, Array]:
        """Matérn 5/2 against the observed points, and √5 times the distances. It works in place, for speed."""
        x = self._scaled(points)
        r = x @ self._doubled
        r += self._squares
        r += np.einsum("ij,ij->i", x, x)[:, None]
        if len(self._categories):
            for mine, seen, height in zip(self._labels_of(points), self._labels, self._heights, strict=True):
                r += (mine[:, None] != seen) * (2 * height**2)
        np.sqrt(np.abs(r, out=r), out=r)
        k = r * (1 / 3)
        k += 1
        k *= r
        k += 1
        k *= np.exp(-r)
        return k, r
