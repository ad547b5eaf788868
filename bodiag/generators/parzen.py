"""TPE's model: for each group of parameters, a density l of the good trials and a density g of the others."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from bodiag.errors import unknown
from bodiag.generators._tune import P
from bodiag.generators.branches import Branch, Group
from bodiag.generators.history import History, Indexes, thinned
from bodiag.generators.kernels import Kernel, rule_kernel, spread_kernel
from bodiag.space import Array, Space

_LOG_FLOOR = math.log(1e-32)


def good_weights(losses: Array, scaler: str | None) -> Array:
    """The weights of the good trials, whose losses come in rising order. They sum to 1."""
    weights = np.ones(len(losses))
    if scaler == "rank":
        weights = (losses.searchsorted(losses) + 1.0) ** -P.wpow
    elif scaler and losses[-1] > losses[0]:
        merit = (losses[-1] - losses) / (losses[-1] - losses[0])  # the negated loss, on [0, 1]
        weights = merit + 0.5 if scaler == "normalize" else np.exp((merit - merit.mean()) / merit.std())
    return weights / weights.sum()


@dataclass(eq=False, slots=True)
class Density:
    """Kernels at weighted centres, mixed with a share `prior` of the uniform density."""

    kernel: Kernel
    centres: Array
    weights: Array
    prior: float

    def log(self, points: Array) -> Array:
        logs = self.kernel.log_mixture(points, self.centres, self.weights * (1 - self.prior))
        return np.logaddexp(logs, math.log(self.prior)) if self.prior else np.maximum(logs, _LOG_FLOOR)

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        picks = self.weights[:-1].cumsum().searchsorted(rng.random(count))
        return self.kernel.perturb(self.centres[picks], rng)


@dataclass(eq=False, slots=True)
class Factor:
    """One group's two densities."""

    group: Group
    good_trials: Indexes
    good: Density
    bad: Density


class ParzenModel:
    """The densities of one branch. Rows are rows of the unit cube, NaN where a parameter is inactive."""

    def __init__(self, space: Space, history: History, branch: Branch, settings: SimpleNamespace) -> None:
        self._space, self._branch, self._settings = space, branch, settings
        self._fills: list[tuple[float, float]] | None = None
        self.factors: list[Factor] = []
        self._unmodelled: list[Group] = []
        completed = bisect_left(branch.losses, math.inf)
        ranked = branch.trials[:completed] if settings.failed_trials == "ignore" else branch.trials
        for group in branch.groups if settings.multivariate else branch.singles:
            active = ranked
            if group.optional:
                active = np.compress(~np.isnan(history.rows[ranked, group.columns[0]]), ranked).tolist()
            if factor := self._fit(group, history, active):
                self.factors.append(factor)
            else:
                self._unmodelled.append(group)

    def _fit(self, group: Group, history: History, ranked: list[int]) -> Factor | None:
        """None unless both sets have two trials."""
        s = self._settings
        if len(ranked) < 4:
            return None
        trials = np.array(thinned(ranked, s.max_points_in_model))
        losses = history.losses[trials]
        counted = history.count if s.good_count == "all" else len(ranked)
        good = max(2, int(s.good_share * counted))
        if s.cap_good:
            good = min(good, int(P.g0 + P.gd * len(group.columns)), len(trials) - 2)
        good = min(good, int(losses.searchsorted(math.inf)))
        if good < 1 or len(trials) - good < 2:
            return None
        points = history.rows.take(trials, axis=0).take(group.columns, axis=1)
        priors = 0.0, 0.0
        if s.bw_method == "spread":
            narrow = wide = spread_kernel(group, points, good, len(ranked))
            if s.categories != "kernel":
                pass
            priors = P.prior, min(P.pb * P.prior, 0.9)
        else:
            narrow, wide = (
                rule_kernel(group, p, s.bw_method, s.categories == "kernel") for p in np.split(points, [good])
            )
        bad = len(trials) - good
        return Factor(
            group,
            trials[:good],
            Density(narrow, points[:good], good_weights(losses[:good], s.kde_sample_weight_scaler), priors[0]),
            Density(wide, points[good:], np.full(bad, 1 / bad), priors[1]),
        )

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        """Unit rows drawn from the good densities."""
        rows = self._branch.blank(count)
        for factor in self.factors:
            rows[:, factor.group.columns] = factor.good.sample(rng, count)
        for group in self._unmodelled:
            rows[:, group.columns] = rng.random((count, len(group.columns)))
        return rows

    def fill(self, candidates: Array, rng: np.random.Generator) -> None:
        """Draw, from the active candidates, the l value and the g value that the inactive ones will share."""
        self._fills = []
        for factor in self.factors:
            points = candidates[~np.isnan(candidates[:, factor.group.columns[0]])][:, factor.group.columns]
            if len(points):
                first, second = points[rng.integers(len(points), size=(2, 1))]
                self._fills.append((factor.good.log(first)[0], factor.bad.log(second)[0]))
            else:
                self._fills.append((0.0, 0.0))

    def log_densities(self, rows: Array) -> tuple[Array, Array]:
        """ln l and ln g at each row, summed over the groups. An inactive group adds 0, or its fill."""
        good, bad = np.zeros((2, len(rows)))
        for i, factor in enumerate(self.factors):
            points = rows.take(factor.group.columns, axis=1)
            if not factor.group.optional:
                good += factor.good.log(points)
                bad += factor.bad.log(points)
                continue
            active = ~np.isnan(points[:, 0])
            good[active] += factor.good.log(points[active])
            bad[active] += factor.bad.log(points[active])
            if self._fills:
                good[~active] += self._fills[i][0]
                bad[~active] += self._fills[i][1]
        return good, bad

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
            for column, bandwidth in zip(factor.group.columns, factor.good.kernel.bandwidths, strict=True)
        }

    def good_trials(self, name: str) -> Indexes:
        """The trials that count as good for one parameter, best first, numbered in the order told."""
        return self._find(name)[0].good_trials

    def marginals(self, name: str, units: Array) -> tuple[Array, Array]:
        """l and g of one parameter alone, at some of its unit values. The uniform density is 1."""
        factor, place = self._find(name)
        alone = Group(self._space, [self._space.index[name]], optional=False)
        good, bad = (
            Density(d.kernel.marginal(alone, place), d.centres[:, [place]], d.weights, d.prior).log(units[:, None])
            for d in (factor.good, factor.bad)
        )
        return np.exp(good), np.exp(bad)

    def _find(self, name: str) -> tuple[Factor, int]:
        for factor in self.factors:
            for place, column in enumerate(factor.group.columns):
                if self._space.names[column] == name:
                    return factor, place
        raise unknown("modelled parameter", name, self.bandwidths)
