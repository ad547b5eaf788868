"""TPE's model: for each group of parameters, a density l of the good trials and a density g of the others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bodiag.errors import unknown
from bodiag.models.kernels import Kernel, ParameterGroup, diagonal_kernel, rule_kernel, spread_kernel
from bodiag.space import Array, Space

#: Added to both densities, of which the uniform one is 1. Under the spread kernel it is large enough that a candidate
#: far from every trial scores as unknown, not by the accident of which tail is thinner.
_SPREAD_FLOOR, _RULE_FLOOR = 0.008, 1e-32
#: The same for l and g, and then for l and the crowd at half the bandwidth. There, empty space counts as promising.
_TWO_SCALE_FLOORS = np.array([[_SPREAD_FLOOR], [_SPREAD_FLOOR], [0.012], [0.003]])
_INHERITED = 0.35  # the chance that a draw takes a number from a good trial as it is

Indexes = NDArray[np.intp]


class ParzenSettings(NamedTuple):
    """How the densities are fitted. These are the options of the generator "tpe" of the same names.

    Attributes:
        good_share: The share of trials that count as good.
        good_count: Whether that is a share of "all" trials, or of those in which a group is "active".
        cap_good: Whether the good set is kept to eight trials.
        max_points_in_model: Beyond this many trials, the worse are thinned out. None keeps all.
        kde_sample_weight_scaler: The `scaler` of `good_weights`.
        bw_method: "spread" for `spread_kernel`, or a `method` of `rule_kernel`.
        categories: "kernel" smooths the categories' counts, and "frequencies" uses them bare.
    """

    good_share: float
    good_count: str
    cap_good: bool
    max_points_in_model: int | None
    kde_sample_weight_scaler: str | None
    bw_method: str | float
    categories: str


def thinned(ranked: list[int], most: int | None) -> list[int]:
    """At most `most` of the `ranked` trials, best first: the best half of that many, and the others evenly."""
    if most is None or len(ranked) <= most:
        return ranked
    kept = most // 2
    return ranked[:kept] + ranked[kept :: -((kept - len(ranked)) // (most - kept))]


def good_weights(losses: Array, scaler: str | None) -> Array:
    """The weights of the good trials, which sum to 1.

    Args:
        losses: Their losses, in rising order.
        scaler: None for equal weights; "rank" for 1/rank; "rank-squared" for 1/rank²; "normalize" for 0.5 to 1.5;
            "std-exp" for the exponential of the standardised, negated loss.
    """
    if scaler in ("rank", "rank-squared"):
        weights = (losses.searchsorted(losses) + 1.0) ** (-1 if scaler == "rank" else -2)
    elif scaler and losses[-1] > losses[0]:
        merit = (losses[-1] - losses) / (losses[-1] - losses[0])  # the negated loss, on [0, 1]
        weights = merit + 0.5 if scaler == "normalize" else np.exp((merit - merit.mean()) / merit.std())
    else:
        weights = np.ones(len(losses))
    return weights / sum(weights.tolist())


@dataclass(eq=False, slots=True)
class DensityPair:
    """One group's two densities, l and g, as kernels at its trials.

    Attributes:
        group: The parameters.
        trials: The trials' numbers, best first.
        points: Their unit values of the group's parameters.
        good: How many of the first make up l. The others make up g.
        weights: Each trial's weight: a row for l and a row for g. Under the spread kernel, a row for l again and one
            for the crowd of all trials follow.
        kernels: One for both densities, or one for each.
        floor: What is added to both.
    """

    group: ParameterGroup
    trials: Indexes
    points: Array
    good: int
    weights: Array
    kernels: tuple[Kernel, ...]
    floor: float

    def logs(self, points: Array) -> Array:
        """A row of ln l and a row of ln g, at `points` of the group's parameters."""
        if len(self.kernels) == 1:
            return self.kernels[0].log_mixtures(points, self.points, self.weights[:2], self.floor)
        repeats: slice | Indexes = slice(None)
        if points.shape[1] == 1 and self.group.levels[0] < len(points) / 4:  # once for each level will do
            levels = np.unique(points)
            points, repeats = levels[:, None], levels.searchsorted(points[:, 0])
        parts = zip(self.kernels, self.weights, (slice(self.good), slice(self.good, None)), strict=True)
        logs = [kernel.log_mixtures(points, self.points[part], w[part], self.floor) for kernel, w, part in parts]
        return np.array(logs)[:, repeats]

    def score(self, points: Array, patience: float) -> Array:
        """ln l − ln g at `points`, with a closer look: at half the bandwidth, l against the crowd of all trials.

        The ratio alone is highest among the good trials, so the cloud of them shrinks whether or not the loss asks for
        it, and weak parameters freeze where chance left them. The crowd therefore counts for more than l, the more so
        the greater the `patience`, which favours the gaps and the edges of the cloud.
        """
        logs = self.kernels[0].two_scale_logs(points, self.points, self.weights, _TWO_SCALE_FLOORS)
        return np.dot((1.0, -1.0, 0.75, -0.75 - 0.6 * patience), logs)

    def sample(self, rng: np.random.Generator, count: int, stretch: float) -> Array:
        """`count` draws with `rng` from l, with its numbers' bandwidths times `stretch`.

        The spread kernel has the shape of the whole cloud, so its numbers are drawn around the good trials' mean
        instead of around each. That averages out the luck of single trials. Some numbers are inherited from one of
        those trials instead, which keeps a value that is just right while the others move.
        """
        n, kernel = self.group.numeric, self.kernels[0]
        picked = self.points.take(self.weights[0, : self.good - 1].cumsum().searchsorted(rng.random(count)), axis=0)
        if len(self.kernels) > 1:
            return kernel.draw(picked[:, :n], picked[:, n:], rng, count, stretch)
        mean = np.add.reduce(self.points[: self.good, :n]) / self.good
        drawn = kernel.draw(mean, picked[:, n:] if n < picked.shape[1] else None, rng, count, stretch)
        np.copyto(drawn[:, :n], picked[:, :n], where=rng.random((count, n)) < _INHERITED)
        return drawn


@lru_cache(maxsize=512)
def _spread_weights(good: int, bad: int) -> Array:
    """`DensityPair.weights` with l's rows left empty. The worse a trial, the more it repels; a good one least."""
    weights = np.zeros((4, good + bad))
    weights[1, good:], weights[3] = np.sqrt(np.arange(0.5, bad)), np.repeat([0.4, 1], [good, bad])
    weights[1::2] /= weights[1::2].sum(axis=1, keepdims=True)
    return weights


def _fit(
    group: ParameterGroup, rows: Array, losses: Array, ranked: list[int], s: ParzenSettings, patience: float
) -> DensityPair | None:
    """The densities of the trials in which a group is active, best first. None unless both sets have two trials."""
    good = max(2, int(s.good_share * (len(rows) if s.good_count == "all" else len(ranked))))
    if s.cap_good:
        good = min(good, 8)
    trials = np.array(thinned(ranked, s.max_points_in_model), dtype=np.intp)
    if s.max_points_in_model and len(trials) < len(ranked):
        good = min(good, s.max_points_in_model // 2)
    losses = losses[trials[:good]]
    if len(trials) - good < 2 or losses[0] == math.inf:
        return None
    good = int(losses.searchsorted(math.inf))  # a failure is never good
    points = rows.take(trials, axis=0).take(group.columns, axis=1)
    merits = good_weights(losses[:good], s.kde_sample_weight_scaler)
    bad, smooth = len(trials) - good, s.categories == "kernel"
    if s.bw_method == "spread":
        weights = _spread_weights(good, bad).copy()
        weights[::2, :good] = merits
        kernel = spread_kernel(group, points, good, len(ranked), patience, smooth)
        return DensityPair(group, trials, points, good, weights, (kernel,), _SPREAD_FLOOR)
    weights = np.zeros((2, len(trials)))
    weights[0, :good], weights[1, good:] = merits, 1 / bad
    kernels = tuple(rule_kernel(group, part, s.bw_method, smooth) for part in (points[:good], points[good:]))
    return DensityPair(group, trials, points, good, weights, kernels, _RULE_FLOOR)


class ParzenModel:
    """The density l of the good trials and g of the others, as a product over groups of parameters.

    Args:
        space: The whole space.
        rows: All trials as rows of the unit cube, NaN where a parameter is inactive.
        losses: Their losses; a failure's is infinite.
        ranked: The trials to fit on, as places in `rows`, best first.
        groups: The parameters to model. A group with too few trials is taken as uniform.
        template: A table of one unit row, from which samples take the parameters that are in no group.
        settings: How to fit.
        patience: How much to explore under the spread kernel: 1.6 with most of a run ahead, down to 0.2 at its end.

    Attributes:
        pairs: The densities of each group that had enough trials.
    """

    def __init__(
        self,
        space: Space,
        rows: Array,
        losses: Array,
        ranked: list[int],
        groups: Sequence[ParameterGroup],
        template: Array,
        settings: ParzenSettings,
        patience: float = 1.0,
    ) -> None:
        self._space, self._template, self._patience = space, template, patience
        self._fills: dict[DensityPair, Array] = {}
        self.pairs: list[DensityPair] = []
        self._unmodelled: list[ParameterGroup] = []
        for group in groups:
            active = ranked
            if group.optional:
                active = np.compress(~np.isnan(rows[ranked, group.columns[0]]), ranked).tolist()
            if pair := _fit(group, rows, losses, active, settings, patience):
                self.pairs.append(pair)
            else:
                self._unmodelled.append(group)

    def sample(self, rng: np.random.Generator, count: int, stretch: float = 1.0) -> Array:
        """`count` unit rows drawn with `rng` from the good densities, with their bandwidths times `stretch`."""
        rows = self._template.repeat(count, axis=0)
        for pair in self.pairs:
            rows[:, pair.group.columns] = pair.sample(rng, count, stretch)
        for group in self._unmodelled:
            rows[:, group.columns] = rng.random((count, len(group.columns)))
        return rows

    def fill(self, candidates: Array, rng: np.random.Generator) -> None:
        """Draw with `rng`, from the active `candidates`, the l and the g that the inactive ones will share."""
        for pair in self.pairs:
            points = candidates.take(pair.group.columns, axis=1)
            if len(points := points[~np.isnan(points[:, 0])]):
                self._fills[pair] = pair.logs(rng.choice(points, 2)).diagonal()[:, None]

    def log_densities(self, rows: Array) -> tuple[Array, Array]:
        """ln l and ln g at unit `rows`, summed over the groups. An inactive group adds 0, or its fill."""
        good, bad = self._logs(rows, self.pairs)
        return good, bad

    def _logs(self, rows: Array, pairs: list[DensityPair]) -> Array:
        logs = np.zeros((2, len(rows)))
        for pair in pairs:
            points = rows.take(pair.group.columns, axis=1)
            if not pair.group.optional:
                logs += pair.logs(points)
                continue
            inactive = np.isnan(points[:, 0])
            active = np.flatnonzero(~inactive)
            logs[:, active] += pair.logs(points[active])
            if pair in self._fills:
                logs += self._fills[pair] * inactive
        return logs

    def score(self, rows: Array) -> Array:
        """ln l − ln g at unit `rows`, with the closer look of `DensityPair.score`. Higher is more promising.

        Only the spread kernel takes that look, and only at parameters that every candidate has. Otherwise a candidate
        would gain or lose by leaving a group inactive.
        """
        parts, plain = [], []
        for pair in self.pairs:
            if pair.group.optional or len(pair.kernels) > 1:
                plain.append(pair)
            else:
                parts.append(pair.score(rows.take(pair.group.columns, axis=1), self._patience))
        if plain or not parts:
            parts.append(np.subtract(*self._logs(rows, plain)))
        return sum(parts[1:], parts[0])

    @property
    def bandwidths(self) -> dict[str, float]:
        """Each modelled parameter's bandwidth in l: a share of a number's range, or a category's chance of a switch."""
        return {
            self._space.names[column]: float(bandwidth)
            for pair in self.pairs
            for column, bandwidth in zip(pair.group.columns, pair.kernels[0].bandwidths, strict=True)
        }

    def good_trials(self, name: str) -> Indexes:
        """The trials that count as good for the parameter `name`, best first, as places in the fitted rows."""
        pair = self._find(name)[0]
        return pair.trials[: pair.good]

    def marginals(self, name: str, units: Array) -> tuple[Array, Array]:
        """l and g of the parameter `name` alone, at its values `units` in [0, 1]. The uniform density is 1."""
        pair, place = self._find(name)
        alone = ParameterGroup(self._space, [self._space.index[name]], optional=False)
        kernels = tuple(diagonal_kernel(alone, kernel.bandwidths[[place]]) for kernel in pair.kernels)
        marginal = replace(pair, group=alone, points=pair.points[:, [place]], kernels=kernels)
        good, bad = np.exp(marginal.logs(np.asarray(units, dtype=float)[:, None]))
        return good, bad

    def _find(self, name: str) -> tuple[DensityPair, int]:
        for pair in self.pairs:
            for place, column in enumerate(pair.group.columns):
                if self._space.names[column] == name:
                    return pair, place
        raise unknown("modelled parameter", name, self.bandwidths)
