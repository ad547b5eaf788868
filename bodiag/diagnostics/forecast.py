"""What as many trials again would gain: a quantile regression on the run's own history."""

from dataclasses import dataclass

import numpy as np

from bodiag.diagnostics import thresholds
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Record
from bodiag.space import Array

FLOOR = 0.003  # of the gap: added before a logarithm, so that smaller amounts count as about equal
#: For the 10%, 50% and 90% points: the weight of each of `features`. `python -m benchmarks.fit_forecast` fits them.
WEIGHTS = np.array(
    [
        [-5.809, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        [-4.117, -0.01, -0.014, 0.235, 0.395, 0.028, -0.017, 0.182, -0.022, -0.02, 0.328, 2.033],
        [0.085, 0.032, -0.109, 0.173, 0.864, -0.025, -0.005, 0.009, -0.064, -0.313, 0.23, 0.379],
    ]
)


@dataclass(frozen=True)
class Forecast(Record):
    """The gain in the best recorded value if the search goes on, in the objective's units. No gain is negative.

    Attributes:
        trials: How many more trials it is for: as many as the run has had.
        low: The 10% point of the gain.
        median: The 50% point.
        high: The 90% point.
    """

    trials: int
    low: float
    median: float
    high: float


def features(analysis: Analysis, count: int) -> Array | None:
    """What the first `count` trials say about further gains, with amounts as logarithms of their share of the gap."""
    losses = analysis.losses[:count]
    ranked = np.sort(losses[~np.isnan(losses)])
    if len(ranked) < 5:
        return None
    behind = ranked[np.minimum([2, 5, 11, min(len(ranked) // 4, 25)], len(ranked) - 1)]
    earlier = [
        np.fmin.reduce(losses[: int(share * count)], initial=ranked[len(ranked) // 2]) for share in (0.75, 0.5, 0.25)
    ]
    amounts = np.array([*(behind - ranked[0]), *(np.array(earlier) - ranked[0]), analysis.noise or 0])
    size = np.count_nonzero(analysis.encoded.varies & ~np.isnan(analysis.encoded.unit[analysis.best.row]))
    logs = np.log(np.minimum(amounts, 3 * analysis.gap) / analysis.gap + FLOOR)
    return np.array([1, *logs, np.log(min(count, 400)), np.log(np.clip(size, 2, 20)), analysis.converged])


def forecast_gain(analysis: Analysis, count: int | None = None) -> Forecast | None:
    """The forecast after the first `count` trials, by default all. None for a run that is short, flat or no search."""
    whole, count = count is None, len(analysis.run) if count is None else count
    short = min(count, len(analysis.encoded.proposals)) < thresholds.MIN_TO_MODEL
    if short or analysis.order not in ("search", "random") or not analysis.gap > 0:
        return None
    if (known := features(analysis, count)) is None:
        return None
    shares = np.maximum.accumulate(np.exp(WEIGHTS @ known) - FLOOR)
    gains = np.where(shares > FLOOR / 100, shares, 0) * analysis.gap
    return Forecast(count, *gains.clip(0, _room(analysis) if whole else np.inf).tolist())


def _room(analysis: Analysis) -> float:
    """The most that could be gained: up to the optimum, or else to a natural bound such as an accuracy's 1."""
    if analysis.optimum is not None:
        return max(analysis.lowest - analysis.optimum, 0) + 2 * (analysis.noise or 0)
    if analysis.lowest >= 0:
        return analysis.lowest
    return analysis.lowest + 1 if analysis.lowest >= -1 and np.nanmax(analysis.losses) <= 0 else np.inf
