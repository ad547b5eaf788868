"""TPE's model: for each group of parameters, a density l of the good trials and a density g of the others."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np

from bodiag.errors import unknown
from bodiag.generators.branches import Branch, Group
from bodiag.generators.history import History, Indexes, thinned
from bodiag.generators.kernels import Kernel, diagonal_kernel, rule_kernel, spread_kernel
from bodiag.space import Array, Space

#: Added to both densities, of which the uniform one is 1. Under the spread kernel it is large enough that a candidate
#: far from every trial scores as unknown, not by the accident of which tail is thinner.
_SPREAD_FLOOR, _RULE_FLOOR = 0.005, 1e-32


def good_weights(losses: Array, scaler: str | None) -> Array:
    """The weights of the good trials, whose losses come in rising order. They sum to 1."""
    if scaler == "rank":
        weights = 1 / (losses.searchsorted(losses) + 1.0)
    elif scaler and losses[-1] > losses[0]:
        merit = (losses[-1] - losses) / (losses[-1] - losses[0])  # the negated loss, on [0, 1]
        weights = merit + 0.5 if scaler == "normalize" else np.exp((merit - merit.mean()) / merit.std())
    else:
        weights = np.ones(len(losses))
    return weights / sum(weights.tolist())


@dataclass(eq=False, slots=True)
class Factor:
    """One group's two densities: kernels at its trials, of which the first `good` make up l and the others g."""

    group: Group
    trials: Indexes
    points: Array
    good: int
    weights: Array  # a row for l and a row for g
    kernels: tuple[Kernel, ...]  # one for both, or one for each
    floor: float

    def logs(self, points: Array) -> Array:
        """A row of ln l, and a row of ln g."""
        if len(self.kernels) == 1:
            return self.kernels[0].log_mixtures(points, self.points, self.weights, self.floor)
        repeats: slice | Indexes = slice(None)
        if points.shape[1] == 1 and self.group.levels[0] < len(points) / 4:  # once for each level will do
            levels = np.unique(points)
            points, repeats = levels[:, None], levels.searchsorted(points[:, 0])
        parts = zip(self.kernels, self.weights, (slice(self.good), slice(self.good, None)), strict=True)
        logs = [kernel.log_mixtures(points, self.points[part], w[part], self.floor) for kernel, w, part in parts]
        return np.array(logs)[:, repeats]

    def sample(self, rng: np.random.Generator, count: int, stretch: float) -> Array:
        """Draws from l, with its numbers' bandwidths times `stretch`.

        The spread kernel has the shape of the whole cloud, so its numbers are drawn around the good trials' weighted
        mean instead of around each. That averages out the luck of single trials.
        """
        n, weights, spread = self.group.numeric, self.weights[0], len(self.kernels) == 1
        if spread and n == len(self.group.columns):
            return self.kernels[0].draw(weights.dot(self.points), None, rng, count, stretch)
        picked = self.points[weights[: self.good - 1].cumsum().searchsorted(rng.random(count))]
        numbers = weights.dot(self.points[:, :n]) if spread else picked[:, :n]
        return self.kernels[0].draw(numbers, picked[:, n:], rng, count, stretch)


def _fit(group: Group, history: History, ranked: list[int], s: SimpleNamespace) -> Factor | None:
    """The densities of the trials in which a group is active, best first. None unless both sets have two trials."""
    good = max(2, int(s.good_share * (history.count if s.good_count == "all" else len(ranked))))
    if s.cap_good:
        good = min(good, 4 + (len(group.columns) + 1) // 2)
    trials = np.array(thinned(ranked, s.max_points_in_model), dtype=np.intp)
    if len(trials) < len(ranked):
        good = min(good, s.max_points_in_model // 2)
    losses = history.losses[trials[:good]]
    if len(trials) - good < 2 or losses[0] == math.inf:
        return None
    good = int(losses.searchsorted(math.inf))  # a failure is never good
    points = history.rows.take(trials, axis=0).take(group.columns, axis=1)
    weights = np.zeros((2, len(trials)))
    weights[0, :good] = good_weights(losses[:good], s.kde_sample_weight_scaler)
    bad, smooth = len(trials) - good, s.categories == "kernel"
    if s.bw_method == "spread":
        weights[1, good:] = np.arange(0.5, bad) * (2 / bad**2)  # the worse a trial, the more it repels
        kernel = spread_kernel(group, points, good, len(ranked), smooth)
        return Factor(group, trials, points, good, weights, (kernel,), _SPREAD_FLOOR)
    weights[1, good:] = 1 / bad
    kernels = tuple(rule_kernel(group, part, s.bw_method, smooth) for part in (points[:good], points[good:]))
    return Factor(group, trials, points, good, weights, kernels, _RULE_FLOOR)


class ParzenModel:
    """The densities of one branch. Rows are rows of the unit cube, NaN where a parameter is inactive."""

    def __init__(self, space: Space, history: History, branch: Branch, settings: SimpleNamespace) -> None:
        self._space, self._branch = space, branch
        self._fills: dict[Factor, Array] = {}
        self.factors: list[Factor] = []
        self._unmodelled: list[Group] = []
        ranked = branch.trials
        if settings.failed_trials == "ignore":
            ranked = ranked[: bisect_left(branch.losses, math.inf)]
        for group in branch.groups if settings.multivariate else branch.singles:
            active = ranked
            if group.optional:
                active = np.compress(~np.isnan(history.rows[ranked, group.columns[0]]), ranked).tolist()
            if factor := _fit(group, history, active, settings):
                self.factors.append(factor)
            else:
                self._unmodelled.append(group)

    def sample(self, rng: np.random.Generator, count: int, stretch: float = 1.0) -> Array:
        """Unit rows drawn from the good densities."""
        rows = self._branch.blank(count)
        for factor in self.factors:
            rows[:, factor.group.columns] = factor.sample(rng, count, stretch)
        for group in self._unmodelled:
            rows[:, group.columns] = rng.random((count, len(group.columns)))
        return rows

    def fill(self, candidates: Array, rng: np.random.Generator) -> None:
        """Draw, from the active candidates, the l value and the g value that the inactive ones will share."""
        for factor in self.factors:
            points = candidates.take(factor.group.columns, axis=1)
            if len(points := points[~np.isnan(points[:, 0])]):
                self._fills[factor] = factor.logs(rng.choice(points, 2)).diagonal()[:, None]

    def log_densities(self, rows: Array) -> tuple[Array, Array]:
        """ln l and ln g at each row, summed over the groups. An inactive group adds 0, or its fill."""
        logs = np.zeros((2, len(rows)))
        for factor in self.factors:
            points = rows.take(factor.group.columns, axis=1)
            if not factor.group.optional:
                logs += factor.logs(points)
                continue
            inactive = np.isnan(points[:, 0])
            active = np.flatnonzero(~inactive)
            logs[:, active] += factor.logs(points[active])
            if factor in self._fills:
                logs += self._fills[factor] * inactive
        return logs[0], logs[1]

    def score(self, rows: Array) -> Array:
        """ln l − ln g."""
        good, bad = self.log_densities(rows)
        return good - bad

    @property
    def bandwidths(self) -> dict[str, float]:
        """Each modelled parameter's bandwidth in l: a share of a number's range, or a category's chance of a switch."""
        return {
            self._space.names[column]: float(bandwidth)
            for factor in self.factors
            for column, bandwidth in zip(factor.group.columns, factor.kernels[0].bandwidths, strict=True)
        }

    def good_trials(self, name: str) -> Indexes:
        """The trials that count as good for one parameter, best first, numbered in the order told."""
        factor = self._find(name)[0]
        return factor.trials[: factor.good]

    def marginals(self, name: str, units: Array) -> tuple[Array, Array]:
        """l and g of one parameter alone, at some of its unit values. The uniform density is 1."""
        factor, place = self._find(name)
        alone = Group(self._space, [self._space.index[name]], optional=False)
        kernels = tuple(diagonal_kernel(alone, kernel.bandwidths[[place]]) for kernel in factor.kernels)
        marginal = replace(factor, group=alone, points=factor.points[:, [place]], kernels=kernels)
        good, bad = np.exp(marginal.logs(np.asarray(units, dtype=float)[:, None]))
        return good, bad

    def _find(self, name: str) -> tuple[Factor, int]:
        for factor in self.factors:
            for place, column in enumerate(factor.group.columns):
                if self._space.names[column] == name:
                    return factor, place
        raise unknown("modelled parameter", name, self.bandwidths)
