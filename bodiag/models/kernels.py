"""Kernel densities over a group of parameters, and the rules that set their bandwidths."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from bodiag.space import Array, Space, reflect

BANDWIDTH_FLOOR = 0.01
_NEVER = 1e-100  # a chance of 0 that still has a logarithm


class ParameterGroup:
    """Parameters that are active together, and so can share a density.

    Args:
        space: The whole space.
        columns: The parameters' places in it.
        optional: Whether some trials lack them.

    Attributes:
        columns: The same places, with the numbers first and then the categories.
        numeric: How many are numbers.
        levels: How many values each can take.
    """

    def __init__(self, space: Space, columns: Sequence[int], optional: bool) -> None:
        self.columns = np.array(sorted(columns, key=lambda j: bool(space.categorical[j])))
        self.numeric = len(columns) - int(space.categorical[self.columns].sum())
        self.levels = space.levels[self.columns]
        self.optional = optional  # whether some trials of the branch lack them


class Kernel:
    """A Gaussian over a group's numbers, times an Aitchison–Aitken kernel for each of its categories.

    Args:
        group: The parameters.
        covariance: The Gaussian's, in the unit cube.
        switch: For each category, the chance of a value other than the centre's.
        clipped: Whether a draw that leaves the cube stops on its wall, where many an optimum lies, or is reflected.
    """

    def __init__(self, group: ParameterGroup, covariance: Array, switch: list[float], clipped: bool = False) -> None:
        self._clipped = clipped
        self._numeric, self._levels = group.numeric, group.levels[group.numeric :]
        self._switch = switch
        self._root = self._whiten = covariance
        self._log_peak = -0.5 * math.log(2 * math.pi) * group.numeric
        if group.numeric:  # LAPACK itself: on matrices this small, numpy.linalg's checks take longer than the work
            self._root = dpotrf(covariance)[0]
            self._whiten = dtrtri(self._root)[0]
            self._log_peak -= sum(map(math.log, self._root.diagonal().tolist()))
        self._penalties = []
        for levels, chance in zip(self._levels.tolist(), switch, strict=True):
            self._log_peak += math.log((1 - chance) * levels)  # so that the uniform density is 1, as for a number
            self._penalties.append(math.log((1 - chance) * (levels - 1) / chance))

    @property
    def bandwidths(self) -> Array:
        """Per parameter: a number's standard deviation in the unit cube, or a category's chance of a switch."""
        return np.concatenate([np.linalg.norm(self._root, axis=0), self._switch])

    def _heights(self, points: Array, centres: Array, lowest_log: float) -> Array:
        """The kernel as a share of its peak: a row for each of `centres`, a column for each of `points`."""
        n = self._numeric
        a, b = points[:, :n].dot(self._whiten), centres[:, :n].dot(self._whiten)
        logs = b.dot(a.T)
        logs -= 0.5 * (b[:, None] @ b[:, :, None])[:, 0]  # each row's squared length
        logs -= 0.5 * (a[:, None] @ a[:, :, None]).ravel()
        for j, penalty in enumerate(self._penalties, n):
            logs -= penalty * (np.abs(centres[:, j, None] - points[:, j]) > 1e-9)
        return np.exp(np.maximum(logs, lowest_log, out=logs), out=logs)  # underflow is slow

    def log_mixtures(self, points: Array, centres: Array, weights: Array, floor: float) -> Array:
        """ln(`floor` + Σ weight · kernel) at `points`, for kernels at `centres`; a row for each row of `weights`."""
        totals = weights.dot(self._heights(points, centres, -600.0))
        totals += floor * math.exp(min(-self._log_peak, 600))
        return np.log(totals) + self._log_peak

    def two_scale_logs(self, points: Array, centres: Array, weights: Array, floors: Array) -> Array:
        """`log_mixtures` at two scales at once, each row less a constant of its own.

        Args:
            points: Where to evaluate.
            centres: Where the kernels are.
            weights: Two rows for this kernel, then two for one that is half as wide: its fourth power.
            floors: A column with a floor for each row.
        """
        heights = self._heights(points, centres, -150.0)
        totals = weights.dot(heights)
        heights *= heights
        heights *= heights
        weights[2:].dot(heights, out=totals[2:])
        totals[2:] *= 2.0**self._numeric
        totals += floors * math.exp(min(-self._log_peak, 600))
        return np.log(totals, out=totals)

    def draw(
        self, numbers: Array, categories: Array | None, rng: np.random.Generator, count: int, stretch: float
    ) -> Array:
        """Draw from the kernel, inside the cube.

        Args:
            numbers: The centre's numbers: one row, or a row for each draw.
            categories: Its categories, a row for each draw; None if the group has none.
            rng: The source of the draws.
            count: How many.
            stretch: What to multiply the numbers' bandwidths by.
        """
        drawn = rng.normal(0, stretch, (count, self._numeric)).dot(self._root)
        drawn += numbers
        drawn = np.minimum(np.maximum(drawn, 0, out=drawn), 1, out=drawn) if self._clipped else reflect(drawn)
        if categories is None:
            return drawn
        # One draw decides both whether to switch and, if so, by how many levels to move on.
        uniform = rng.random(categories.shape) / self._switch
        shifts = np.ceil(uniform * (self._levels - 1)) * (uniform < 1)
        return np.concatenate([drawn, (categories + shifts / self._levels) % 1.0], axis=1)


def diagonal_kernel(group: ParameterGroup, bandwidths: Array, smooth: bool = True) -> Kernel:
    """A kernel with one of `bandwidths` for each parameter of `group`. Unless `smooth`, categories never switch."""
    n = group.numeric
    switch = (bandwidths[n:] * smooth).clip(_NEVER, 1 - 1 / group.levels[n:])  # no wider than uniform
    return Kernel(group, np.diag(bandwidths[:n] ** 2), switch.tolist())


def spread_kernel(
    group: ParameterGroup, ranked: Array, good: int, trials: int, patience: float, smooth: bool
) -> Kernel:
    """A kernel shaped like the cloud of the best points: it follows a valley and narrows with it.

    The constants were fitted on the tuning problems of docs/performance.md, then rounded.

    Args:
        group: The parameters.
        ranked: The trials' unit values of them, best first.
        good: How many of those count as good.
        trials: How many trials there were before any thinning.
        patience: What to multiply the variance by. It falls as the run nears its end.
        smooth: Whether categories may switch.
    """
    n, levels = group.numeric, group.levels.tolist()
    size, age = min(max(n, 1), 10), min(trials / 50, 3)
    cloud = ranked[: int(2.2 * good), :n]
    # Measured from the best point, the cloud stretches in the direction that the search is moving.
    offsets = cloud - cloud[0]
    covariance = offsets.T.dot(offsets)
    variances = covariance.diagonal().tolist()
    scale = (0.75 * (size / 4) ** -0.08 * age**-0.32) ** 2 * patience / len(cloud)
    shrinkage = 3 * n / (len(cloud) + 3 * n)  # few points give poor correlations
    covariance *= scale * (1 - shrinkage)
    # No parameter may freeze early, fall far behind the others, or lose sight of its neighbouring levels.
    least = (3.7 * (trials / size + 1) ** -2.25 + 1e-6) ** 2 + 0.035 * scale * sum(variances) / max(n, 1)
    extra = [scale * shrinkage * v + least + (0.5 / k) ** 2 for v, k in zip(variances, levels, strict=False)]
    covariance.flat[:: n + 1] += extra
    chance = min(0.35 * age**-0.55, 0.75, 3 / max(len(levels) - n, 1)) if smooth else _NEVER
    return Kernel(group, covariance, [chance * (1 - 1 / k) for k in levels[n:]], clipped=True)


def rule_kernel(group: ParameterGroup, points: Array, method: str | float, smooth: bool) -> Kernel:
    """A kernel with one bandwidth for each parameter. Categories are measured as their indexes.

    Args:
        group: The parameters.
        points: The unit values that the density is of.
        method: "scott", "silverman", "cv", or the bandwidth itself.
        smooth: Whether categories may switch.
    """
    count, n = len(points), group.numeric
    deviations = points.std(axis=0)
    deviations[n:] *= group.levels[n:]
    constant = deviations[n:] < 1e-9
    deviations[n:][constant] = math.sqrt(count) / (count + 1)  # as if one other value had been seen
    bandwidths = deviations * count**-0.2  # Scott
    if method == "silverman":
        bandwidths *= 0.75**-0.2
    elif method == "cv" and count > 3:
        bandwidths[:n] = [cross_validated(column) for column in points.T[:n]]
    elif isinstance(method, float):
        bandwidths[:] = method
    return diagonal_kernel(group, np.maximum(bandwidths, BANDWIDTH_FLOOR), smooth)


def cross_validated(values: Array) -> float:
    """The bandwidth that gives `values` the best three-fold likelihood, among 100 powers sᵗ for t from −1 to 1.

    That grid is centred on 1 and never falls below s, the standard deviation, so the result is always wide.
    """
    grid = max(values.std(), BANDWIDTH_FLOOR) ** np.linspace(-1, 1, 100)
    values = values[:: -(-len(values) // 150)]  # the cost grows with the square of their number
    levels, codes = np.unique(values, return_inverse=True)
    folds = np.zeros((len(levels), 3))
    np.add.at(folds, (codes, np.arange(len(values)) % 3), 1)
    kernels = np.exp(-0.5 * ((levels[:, None] - levels) / grid[:, None, None]) ** 2)
    densities = kernels @ (folds.sum(axis=1, keepdims=True) - folds) / grid[:, None, None]
    return float(grid[(np.log(densities + 1e-300) * folds).sum(axis=(1, 2)).argmax()])
