"""Kernel densities over a group of parameters, and the rules that set their bandwidths."""

import math

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from bodiag.generators._tune import P
from bodiag.generators.branches import Group
from bodiag.space import Array

BANDWIDTH_FLOOR = 0.01


class Kernel:
    """A Gaussian over a group's numbers, times an Aitchison–Aitken kernel for each of its categories.

    `covariance` is the Gaussian's. `switch` is, per category, the chance of a value other than the centre's.
    """

    def __init__(self, group: Group, covariance: Array, switch: Array) -> None:
        self._numeric, self._levels, self._switch = group.numeric, group.levels[group.numeric :], switch
        self._root = self._whiten = covariance
        self._log_peak = -0.5 * math.log(2 * math.pi) * group.numeric
        if group.numeric:  # LAPACK itself: on matrices this small, numpy.linalg's checks take longer than the work
            lower = dpotrf(covariance, lower=True)[0]
            self._root, self._whiten = lower.T, dtrtri(lower, lower=True)[0].T
            self._log_peak -= sum(map(math.log, lower.diagonal().tolist()))
        self._penalties = []
        for levels, chance in zip(self._levels.tolist(), switch.tolist(), strict=True):
            self._log_peak += math.log((1 - chance) * levels)  # so that the uniform density is 1, as for a number
            self._penalties.append(math.log((1 - chance) * (levels - 1) / max(chance, 1e-300)))

    @property
    def bandwidths(self) -> Array:
        """Per parameter: a number's standard deviation in the unit cube, or a category's chance of a switch."""
        return np.concatenate([np.linalg.norm(self._root, axis=0), self._switch])

    def log_mixture(self, points: Array, centres: Array, weights: Array) -> Array:
        """ln Σ weight · kernel, at each of the points."""
        n, origin = self._numeric, centres[0, : self._numeric]
        a, b = (points[:, :n] - origin) @ self._whiten, (centres[:, :n] - origin) @ self._whiten
        logs = b @ a.T
        logs -= 0.5 * np.vecdot(b, b)[:, None]
        for j, penalty in enumerate(self._penalties, n):
            logs -= penalty * (np.abs(centres[:, j, None] - points[:, j]) > 1e-9)
        top = logs.max(axis=0)
        logs -= top
        total = weights @ np.exp(np.maximum(logs, -60, out=logs), out=logs)
        return np.log(total) + (top - 0.5 * np.vecdot(a, a) + self._log_peak)

    def perturb(self, centres: Array, rng: np.random.Generator) -> Array:
        """One draw from the kernel at each centre, reflected into the cube. Overwrites `centres`."""
        count, n = len(centres), self._numeric
        steps = rng.standard_normal((count, n)) @ self._root
        if P.tail:
            steps *= rng.lognormal(0, P.tail, (count, 1))
        steps += centres[:, :n]
        centres[:, :n] = np.abs(steps - 2 * np.rint(steps / 2))
        if self._penalties:
            # One draw decides both whether to switch and, if so, by how many levels to move on.
            draws = rng.random((count, len(self._levels))) / np.maximum(self._switch, 1e-300)
            shifts = np.ceil(draws * (self._levels - 1)) * (draws < 1)
            centres[:, n:] = (centres[:, n:] + shifts / self._levels) % 1
        return centres

    def marginal(self, group: Group, place: int) -> "Kernel":
        """The kernel of the one parameter at `place`, whose own group is `group`."""
        return diagonal_kernel(group, self.bandwidths[place : place + 1])


def diagonal_kernel(group: Group, bandwidths: Array) -> Kernel:
    levels = group.levels[group.numeric :]
    switch = np.minimum(bandwidths[group.numeric :], 1 - 1 / levels)  # no wider than uniform
    return Kernel(group, np.diag(bandwidths[: group.numeric] ** 2), switch)


def spread_kernel(group: Group, points: Array, good: int, trials: int) -> Kernel:
    """A kernel shaped like the cloud of the best points, which come first: it follows a valley and narrows with it."""
    n = group.numeric
    count = min(len(points), int(P.cm * good))
    weights = np.arange(1.0, count + 1) ** -P.cpow
    weights /= weights.sum()
    offsets = points[:count, :n] - points[0, :n]
    covariance = (offsets.T * weights) @ offsets
    variances = covariance.diagonal().copy()
    shrink = min(P.shrink * n / (count + n), 1)
    scale = (P.bw * max(n, 1) ** -P.bwd) ** 2
    covariance *= scale * (1 - shrink)
    floor = np.maximum(P.floor / group.levels[:n], P.fc * (trials / max(n, 1) + 1) ** -P.fn + 1e-6)
    covariance.flat[:: n + 1] += scale * (shrink * variances + P.iso * variances.sum() / max(n, 1)) + floor**2
    return Kernel(group, covariance, (1 - 1 / group.levels[n:]) * min(P.sw, 1))


def rule_kernel(group: Group, points: Array, method: str | float, smooth_categories: bool) -> Kernel:
    """A kernel with one bandwidth per parameter, from `bw_method`. Categories are measured as their indexes."""
    count, n = len(points), group.numeric
    deviations = points.std(axis=0)
    deviations[n:] *= group.levels[n:]
    deviations[n:][deviations[n:] < 1e-9] = math.sqrt(count) / (count + 1)  # as if one other value had been seen
    bandwidths = deviations * count**-0.2  # Scott
    if method == "silverman":
        bandwidths *= 0.75**-0.2
    elif method == "cv" and count > 3:
        bandwidths[:n] = [cross_validated(column) for column in points.T[:n]]
    elif isinstance(method, float):
        bandwidths[:] = method
    bandwidths = np.maximum(bandwidths, BANDWIDTH_FLOOR)
    if not smooth_categories:
        bandwidths[n:] = 0
    return diagonal_kernel(group, bandwidths)


def cross_validated(values: Array) -> float:
    """The bandwidth with the best three-fold likelihood among 100 values sᵗ, for t from −1 to 1.

    That grid is centred on 1 and never falls below s, the standard deviation, so the result is always wide.
    """
    grid = max(values.std(), BANDWIDTH_FLOOR) ** np.linspace(-1, 1, 100)
    levels, codes = np.unique(values, return_inverse=True)
    folds = np.zeros((len(levels), 3))
    np.add.at(folds, (codes, np.arange(len(values)) % 3), 1)
    kernels = np.exp(-0.5 * ((levels[:, None] - levels) / grid[:, None, None]) ** 2)
    densities = kernels @ (folds.sum(axis=1, keepdims=True) - folds) / grid[:, None, None]
    return float(grid[(np.log(densities + 1e-300) * folds).sum(axis=(1, 2)).argmax()])
