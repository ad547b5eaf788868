"""A Gaussian process over a search space, with a length scale for each parameter and fitted noise."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bodiag.space import Array, Mask

MAX_SCALES = 64  # with more parameters than this, they all share one length scale
STEPS = 14
OUTLIER = 2.5  # standard deviations above what the other values predict


class Prior(NamedTuple):
    """Log-normal priors, for values of about unit spread on the unit cube: a median, and the sd of its logarithm."""

    length: tuple[float, float] = (0.25, 1.2)  # the median grows with the root of the number of parameters
    signal: tuple[float, float] = (1.0, 1.0)
    noise: tuple[float, float] = (0.03, 2.0)
    misfit: tuple[float, float] = (0.3, 1.0)


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """A Matérn 5/2 process around an unknown constant. Make one with `fit`.

    A point is a row of the unit cube. An inactive number (NaN) stands at the middle of its range, and an inactive
    category is one more category. Different categories are half a range apart.

    Attributes:
        points: Where values were observed, one row each.
        values: What was observed.
        categorical: Which columns of `points` hold categories.
        lengths: The length scale of each column. The longer it is, the less that parameter changes the value.
        signal: The standard deviation of the function.
        noise: The standard deviation of an observation around it.
        variances: Each observation's own variance: that of the noise, with more for a doubtful value or an outlier.
    """

    points: Array
    values: Array
    categorical: Mask
    lengths: Array
    signal: float
    noise: float
    variances: Array

    @classmethod
    def fit(
        cls,
        points: Array,
        values: Array,
        categorical: Mask,
        distrust: Array | None = None,
        noise: float | None = None,
        prior: Prior = Prior(),  # noqa: B008
    ) -> GaussianProcess:
        """Find the likeliest scales and noise, by Newton steps on the average information (Gilmour et al., 1995).

        Args:
            points: Rows of the unit cube, with NaN where a parameter is inactive.
            values: A finite value for each row, scaled to a spread of about one.
            categorical: Which columns hold categories.
            distrust: For each value, 0 or more: its extra error is this times a fitted factor.
            noise: The standard deviation of the noise, if that is known.
            prior: What to expect of the scales and the noise.

        Returns:
            The process, conditioned on the values. One far above what the others predict, as that of a
            diverged training is, counts for little.
        """
        if noise is not None:
            prior = prior._replace(noise=(max(noise, 1e-4), 1e-3))
        distrust = np.zeros(len(values)) if distrust is None else distrust
        likelihood, centre, precision = _problem(points, values, categorical, distrust, prior)
        return cls._at(likelihood.maximise(centre, precision), likelihood, points, categorical)

    def refitted(self, points: Array, values: Array, steps: int, prior: Prior) -> GaussianProcess:
        """A process on other observations, fitted by a few Newton steps from this one's scales and noise.

        Args:
            points: Rows of the unit cube, as for `fit`.
            values: A finite value for each. All count in full: none is taken for an outlier.
            steps: How many steps. One or two keep up with a search that adds a few observations at a time.
            prior: What to expect of the scales and the noise.
        """
        likelihood, centre, precision = _problem(points, values, self.categorical, np.zeros(len(values)), prior)
        logs = np.log([*self.lengths[: len(centre) - 3], self.signal, self.noise, prior.misfit[0]])
        for _ in range(steps):
            logs += np.clip(likelihood.newton_step(logs, centre, precision, robust=False), -_STRIDE, _STRIDE)
        return self._at(logs, likelihood, points, self.categorical)

    @classmethod
    def unfitted(cls, categorical: Mask, prior: Prior) -> GaussianProcess:
        """A process without observations, at the medians of `prior`. `categorical` is as for `fit`."""
        size, nothing = len(categorical), np.empty(0)
        lengths = np.full(size, prior.length[0] * size**0.5)
        return cls(np.empty((0, size)), nothing, categorical, lengths, prior.signal[0], prior.noise[0], nothing)

    @classmethod
    def _at(cls, logs: Array, likelihood: _Likelihood, points: Array, categorical: Mask) -> GaussianProcess:
        *fitted, signal, noise, _ = np.exp(logs).tolist()
        lengths = np.resize(fitted, len(categorical))
        return cls(points, likelihood.values, categorical, lengths, signal, noise, likelihood.variances(logs))

    def with_values(self, points: Array, values: Array) -> GaussianProcess:
        """The same process, having also observed `values` at `points`. Nothing is fitted again."""
        return dataclasses.replace(
            self,
            points=np.vstack([self.points, points]),
            values=np.append(self.values, values),
            variances=np.append(self.variances, np.full(len(values), self.noise**2 + _JITTER)),
        )

    def covariance(self, first: Array, second: Array) -> Array:
        """The prior covariance between each row of `first` and each of `second`."""
        features, columns = _features(np.vstack([first, second]), second, self.categorical)
        scaled = features / self.lengths[columns]
        return self.signal**2 * _matern(scaled[: len(first)], scaled[len(first) :])[0] + _LEVEL

    @cached_property
    def precision(self) -> Array:
        """The inverse of the observations' covariance."""
        return np.asarray(np.linalg.inv(self.covariance(self.points, self.points) + np.diag(self.variances)), float)

    def mean(self, points: Array) -> Array:
        """The expected value of the function at each row of `points`."""
        return self.covariance(points, self.points) @ (self.precision @ self.values)

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation of the function, without noise, at each row of `points`."""
        cross = self.covariance(points, self.points)
        weights = cross @ self.precision
        left = self.signal**2 + _LEVEL - np.einsum("ij,ij->i", weights, cross)
        return weights @ self.values, np.sqrt(np.maximum(left, 1e-12))

    def log_likelihood(self) -> float:
        """The logarithm of the probability density of the observations, up to a constant that their number sets."""
        covariance = self.covariance(self.points, self.points) + np.diag(self.variances)
        return -float(self.values @ np.linalg.solve(covariance, self.values) + np.linalg.slogdet(covariance)[1]) / 2

    def leave_one_out(self) -> tuple[Array, Array]:
        """For each observation, the mean and the standard deviation that the others predict for it, noise included."""
        diagonal = self.precision.diagonal()
        return self.values - self.precision @ self.values / diagonal, diagonal**-0.5


_LEVEL = 4.0  # the variance of the unknown constant
_JITTER = 1e-7
_STRIDE = 0.7  # the longest step of a refit, in logarithms


def _problem(
    points: Array, values: Array, categorical: Mask, distrust: Array, prior: Prior
) -> tuple[_Likelihood, Array, Array]:
    """The likelihood, and the centre and the precision of the normal prior on its arguments."""
    size = points.shape[1]
    features, columns = _features(points, points, categorical)
    scales = size if size <= MAX_SCALES else 1
    groups = np.eye(scales)[columns % scales] if scales else np.zeros((0, 0))
    lengths = [(prior.length[0] * size**0.5, prior.length[1])] * scales
    medians, spreads = np.array([*lengths, prior.signal, prior.noise, prior.misfit]).T
    return _Likelihood(features, groups, values, distrust**2), np.log(medians), spreads**-2


def _features(points: Array, seen: Array, categorical: Mask) -> tuple[Array, NDArray[np.intp]]:
    """Points in a Euclidean space, and the column that each feature came from.

    A category gets a feature for each of its values in `seen`, and one for all others.
    """
    parts, columns = [np.nan_to_num(points[:, ~categorical] - 0.5)], [np.flatnonzero(~categorical)]
    for j in np.flatnonzero(categorical).tolist():
        cells = np.nan_to_num(points[:, j], nan=-1)
        matches = cells[:, None] == np.unique(np.nan_to_num(seen[:, j], nan=-1))
        parts.append(np.column_stack([matches, ~matches.any(axis=1)]) / 8**0.5)
        columns.append(np.full(parts[-1].shape[1], j))
    return np.hstack(parts), np.concatenate(columns)


def _matern(first: Array, second: Array) -> tuple[Array, Array]:
    """The correlations, and minus twice their derivative by the squared distance."""
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    r = np.sqrt(5 * np.maximum(squares, 0))
    fall = np.exp(-r)
    return (1 + r + r * r / 3) * fall, 5 / 3 * (1 + r) * fall


class _Likelihood:
    """The marginal likelihood, as a function of the logarithms of the length scales, signal, noise and misfit."""

    def __init__(self, features: Array, groups: Array, values: Array, distrust: Array) -> None:
        self.features, self.groups, self.values, self.distrust = features, groups, values, distrust
        self.outliers = np.zeros(len(values))  # the variance added to each

    def variances(self, logs: Array) -> Array:
        return np.asarray(np.exp(2 * logs[-2]) + np.exp(2 * logs[-1]) * self.distrust + self.outliers + _JITTER)

    def maximise(self, centre: Array, precision: Array) -> Array:
        """The mode of the posterior under a normal prior."""
        logs, last = centre.copy(), np.zeros(len(centre))
        logs[-2] = logs[-2] if precision[-2] > 100 else max(logs[-2], np.log(0.2))  # from above, it rarely gets stuck
        reach = np.ones(len(logs))
        for done in range(STEPS):
            step = self.newton_step(logs, centre, precision, robust=done >= 4)
            reach[step * last < 0] *= 0.5  # a step that overshot
            last = np.clip(step, -reach, reach)
            logs += last
            if done >= 5 and np.abs(last).max() < 0.05:
                break
        return logs

    def newton_step(self, logs: Array, centre: Array, precision: Array, robust: bool) -> Array:
        gradient, information = self._derivatives(logs, robust)
        step = np.linalg.solve(information + np.diag(precision + 0.5), gradient - precision * (logs - centre))
        return np.asarray(step, float)

    def _derivatives(self, logs: Array, robust: bool) -> tuple[Array, Array]:
        x, signal = self.features / (self.groups @ np.exp(logs[:-3])), np.exp(2 * logs[-3])
        correlation, slope = _matern(x, x)
        inverse = np.linalg.inv(signal * correlation + _LEVEL + np.diag(self.variances(logs)))
        alpha, diagonal = inverse @ self.values, inverse.diagonal()
        noise, misfit = 2 * np.exp(2 * logs[-2]), 2 * np.exp(2 * logs[-1]) * self.distrust
        # Each parameter's derivative of the covariance: times alpha, and its trace against the inverse.
        slope *= signal
        a, weighted = alpha[:, None], inverse * slope
        moves = (x * x * (slope @ a) - 2 * x * (slope @ (x * a)) + slope @ (x * x * a)) @ self.groups
        traces = 2 * (weighted.sum(axis=1) @ (x * x) - (x * (weighted @ x)).sum(axis=0)) @ self.groups
        moves = np.column_stack([moves, 2 * signal * correlation @ alpha, noise * alpha, misfit * alpha])
        traces = np.append(
            traces, [2 * signal * np.vdot(inverse, correlation), noise * diagonal.sum(), misfit @ diagonal]
        )
        if robust:
            expected = np.maximum(1 / diagonal - self.outliers, _JITTER)
            self.outliers = np.maximum(np.maximum(alpha / diagonal, 0) ** 2 - OUTLIER**2 * expected, 0)
        return (alpha @ moves - traces) / 2, moves.T @ inverse @ moves / 2
