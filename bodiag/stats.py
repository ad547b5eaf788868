"""Standard scores, and rank statistics for "which of two is better?" that suit few seeds and many ties.

A sample is an array of losses with a row for each problem and a column for each seed. Infinity stands for a run that
never completed a trial. Only ranks within a problem are used, so problems on different scales weigh the same.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bodiag.space import Array

ALPHA = 0.05
#: Two generators are alike if neither ends ahead in more than 64% of pairings: a "medium" effect begins there
#: (Vargha and Delaney, 2000).
ALIKE_WITHIN = 0.14
_POWER = 0.8
_EXACT_STEPS = 5e7  # past this much work the normal approximation takes over
_z = NormalDist().inv_cdf


@dataclass(frozen=True)
class RankTest:
    """How the first of two samples fares against the second.

    Attributes:
        probability: That a value of the first lies below a value of the second; a tie counts half.
        p_value: Two-sided.
        p_lower: One-sided: the chance that the first ranks this low if both come from one distribution.
        sizes: How many seeds each has.
        shrink: The variance of `probability`, as a share of what one problem without ties would give.
    """

    probability: float
    p_value: float
    p_lower: float
    sizes: tuple[int, int]
    shrink: float

    def interval(self, level: float = 1 - ALPHA) -> tuple[float, float]:
        """A score interval for `probability` at `level` (Newcombe, 2006, method 5), which has width even at 0 and 1."""
        m, n = self.sizes
        p = np.linspace(0, 1, 2001)
        variance = p * (1 - p) * (1 + ((m + n) / 2 - 1) * ((1 - p) / (2 - p) + p / (1 + p))) / (m * n)
        reach = _z((1 + level) / 2) * np.sqrt(self.shrink * variance)
        # However well the seeds agree, an outcome this rare may have been missed.
        unseen = 1 - ((1 - level) / 2) ** (1 / min(m, n))
        inside = p[np.abs(p - self.probability) <= np.maximum(reach, max(unseen / 2, p[1]))]
        return round(float(inside[0]), 4), round(float(inside[-1]), 4)

    @property
    def alike(self) -> bool:
        """Equivalence by two one-sided tests: the 90% interval lies within `ALIKE_WITHIN` of a half."""
        low, high = self.interval(1 - 2 * ALPHA)
        return max(0.5 - low, high - 0.5) <= ALIKE_WITHIN

    def seeds_needed(self, alpha: float = ALPHA) -> int:
        """Roughly how many seeds each would show them alike, or different at `alpha`, if the effect is the one seen.

        Noether's (1987) formula, at 80% power.
        """
        effect = abs(self.probability - 0.5)
        goals = ((_z(1 - alpha / 2), effect), (_z(1 - ALPHA), ALIKE_WITHIN - effect))
        needed = min(self.shrink * (z + _z(_POWER)) ** 2 / (6 * gap**2) for z, gap in goals if gap > 0)
        needed = max(needed, 1.25 * min(self.sizes), 10)
        step = 5 if needed < 50 else 10
        return step * math.ceil(needed / step)


def rank_test(first: ArrayLike, second: ArrayLike) -> RankTest:
    """The Mann-Whitney test, exact under ties up to about 50 values each, and by the normal approximation beyond.

    With several problems each seed's ranks are summed first, since runs that share a seed are not independent.

    Args:
        first: A value for each seed, or a row of them for each problem.
        second: The same for the other sample, which may have another number of seeds.
    """
    a, b = np.atleast_2d(first), np.atleast_2d(second)
    (problems, m), n = a.shape, b.shape[1]
    scores = np.sum([_doubled_ranks(row) for row in np.hstack([a, b])], axis=0)
    excess = float(scores[:m].sum() - m * problems * (m + n - 1))
    variance = m * n / (m + n - 1) * float(scores.var())
    shrink = variance / (problems**2 * m * n * (m + n + 1) / 3) if min(m, n) > 1 else 1.0
    return RankTest(0.5 - excess / (2 * problems * m * n), *_p_values(scores, m, excess, variance), (m, n), shrink)


def _doubled_ranks(values: Array) -> NDArray[np.int64]:
    """Twice the mid-ranks, counted from 0, which are whole numbers."""
    ordered = np.sort(values)
    return np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right") - 1


def _p_values(scores: NDArray[np.int64], m: int, excess: float, variance: float) -> tuple[float, float]:
    """The shares of all ways to pick `m` scores whose sum lies as far from its mean as `excess`, and as low."""
    if variance == 0:
        return 1.0, 1.0
    if 2 * m > len(scores):  # less work, and the same: the other sample's sum is as high as this one's is low
        scores, m = -scores, len(scores) - m
    unit = int(np.gcd.reduce(scores - scores.min()))
    steps = (scores - scores.min()) // unit
    width = int(np.sort(steps)[-m:].sum()) + 1
    if len(steps) * m * width > _EXACT_STEPS or len(steps) > 1000:
        scale = math.sqrt(2 * variance)
        return math.erfc(max(abs(excess) - unit / 2, 0) / scale), math.erfc(-(excess + unit / 2) / scale) / 2
    ways = np.zeros((m + 1, width))  # [how many picked, their sum]
    ways[0, 0] = 1
    for step in steps:
        ways[1:, step:] += ways[:-1, : width - step].copy()
    sums = (np.arange(width) - m * steps.mean()) * unit
    far, low = (
        ways[m, tail].sum() / ways[m].sum() for tail in (abs(sums) >= abs(excess) - 1e-6, sums <= excess + 1e-6)
    )
    return min(float(far), 1.0), min(float(low), 1.0)


def holm(p_values: Sequence[float]) -> list[float]:
    """`p_values`, adjusted so that the chance of any false claim among them stays below the level used."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def mean_interval(values: Array, level: float) -> tuple[float, float]:
    """Student's interval at `level` for the mean of `values`."""
    from scipy.special import stdtrit

    reach = stdtrit(len(values) - 1, (1 + level) / 2) * values.std(ddof=1) / math.sqrt(len(values))
    return float(values.mean() - reach), float(values.mean() + reach)


def binomial_p_value(hits: int, total: int, chance: float = 0.5) -> float:
    """The probability of at least `hits` in `total` tries, each of which succeeds with this `chance`."""
    from scipy.special import bdtrc

    return float(bdtrc(hits - 1, total, chance))


def quantiles(values: Array, shares: Sequence[float]) -> Array:
    """The quantiles at `shares` down the first axis of `values`, where infinity is a value like any other."""
    ordered = np.sort(values, axis=0)
    places = np.asarray(shares) * (len(ordered) - 1)
    below, above = ordered[np.floor(places).astype(int)], ordered[np.ceil(places).astype(int)]
    weight = (places % 1).reshape(-1, *[1] * (values.ndim - 1))
    with np.errstate(invalid="ignore"):
        return np.where(np.isinf(above), above, below + weight * (above - below))


def standardised(scores: Array) -> Array:
    """The scores with a mean of 0 and, unless they are constant, a standard deviation of 1."""
    return np.asarray((scores - scores.mean()) / (scores.std() or 1))
