"""How promising a point is, from the surrogate's mean μ and spread σ there. Higher is better.

Each function takes μ and σ for many points, and b, the loss to beat: the incumbent's less ξ. z = (b − μ) / σ.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtr

from bodiag.space import Array

_ROOT_2PI = np.sqrt(2 * np.pi)


def expected_improvement(mean: Array, spread: Array, target: float) -> Array:
    """(b − μ)Φ(z) + σφ(z), for a `mean` μ, a `spread` σ and a `target` b; 0 where σ = 0."""
    z = _z(mean, spread, target)
    return spread * np.maximum(z * ndtr(z) + np.exp(-z * z / 2) / _ROOT_2PI, 0)


def smac_log_ei(mean: Array, spread: Array, target: float) -> Array:
    """exp(b)Φ(z) − exp(μ + σ²/2)Φ(z − σ): EI in the loss, when `mean`, `spread` and `target` are of its logarithm."""
    z = _z(mean, spread, target)
    # With exp(b) taken out, losses that are no logarithms cannot overflow, and keep their ranking.
    share = ndtr(z) - np.exp(np.minimum(spread * (spread / 2 - z) + log_ndtr(z - spread), 0))
    return np.where(spread > 0, np.exp(np.clip(target, -300, 300)) * np.maximum(share, 0), 0.0)


def robo_log_ei(mean: Array, spread: Array, target: float) -> Array:
    """ln EI of `mean`, `spread` and `target`. It ranks like EI, and goes on ranking where EI underflows to 0."""
    z = _z(mean, spread, target)
    depth = np.maximum(-z, 1)
    # For z < 0, EI = σφ(z)(1 − |z|·Mills' ratio), and the bracket tends to 1/z².
    bracket = np.where(depth < 1e4, 1 - depth * erfcx(depth / np.sqrt(2)) * _ROOT_2PI / 2, depth**-2)
    with np.errstate(divide="ignore"):
        far = np.log(spread * bracket / _ROOT_2PI) - z * z / 2
        return np.where(z < -1, far, np.log(expected_improvement(mean, spread, target)))


def probability_of_improvement(mean: Array, spread: Array, target: float) -> Array:
    """Φ(z), the chance that a loss of this `mean` and `spread` falls below `target`; 0 where σ = 0."""
    return np.where(spread > 0, ndtr(_z(mean, spread, target)), 0.0)


def lower_confidence_bound(mean: Array, spread: Array, target: float) -> Array:
    """`mean` − 1.96·`spread`, negated so that higher is better. It has no use for the `target`."""
    return 1.96 * spread - mean


def per_second(log_cost_mean: Array, log_cost_spread: Array) -> Array:
    """exp(−m + s²/2), the expected reciprocal of a log-normal run time. EI times this is EI per second.

    Args:
        log_cost_mean: m, the mean of the logarithm of the seconds.
        log_cost_spread: s, its standard deviation.
    """
    return np.exp(log_cost_spread**2 / 2 - log_cost_mean)


def _z(mean: Array, spread: Array, target: float) -> Array:
    return np.minimum(np.maximum((target - mean) / np.where(spread > 0, spread, 1.0), -1e100), 1e100)


#: The values of `acq_func`. The forest's model multiplies "EIps" by `per_second`.
ACQUISITIONS: dict[str, Callable[[Array, Array, float], Array]] = {
    "EI": expected_improvement,
    "LogEI": smac_log_ei,
    "RoBO-LogEI": robo_log_ei,
    "PI": probability_of_improvement,
    "LCB": lower_confidence_bound,
    "EIps": expected_improvement,
}
