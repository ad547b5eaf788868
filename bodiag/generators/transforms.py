"""What a surrogate is fitted on in place of the raw losses. Each function keeps the order of its losses."""

from collections.abc import Callable

import numpy as np

from bodiag.space import Array


def identity(losses: Array) -> Array:
    """The `losses` as they are, but finite."""
    return _bounded(losses)


def scaled(losses: Array) -> Array:
    """(y − L) / (max − min) of `losses` y. L is as far below the minimum as the 5th percentile is above it."""
    heights, margin = _heights(losses)
    return heights + margin


def log_scaled(losses: Array) -> Array:
    """ln((y − L) / (max − L)) of `losses` y, which spreads out the best and squeezes the worst.

    L is lowered by 10⁻¹⁰ of the range, so that a tie for the best stays finite whatever the loss's unit.
    """
    heights, margin = _heights(losses)
    margin += 1e-10
    return np.log((heights + margin) / (heights.max() + margin))


#: The offsets c among which a Gaussian process chooses for ln(h + c). The last leaves the losses almost as they are.
OFFSETS = np.array([0.03, 0.1, 0.3, 1, 3, 30])


def above_best(losses: Array, squeeze: bool) -> Array:
    """How far each of the `losses` lies above the best, with the median at 1 and, to `squeeze`, a logarithm beyond it.

    A failure counts as the worst.
    """
    halves = _bounded(losses) / 2
    heights = halves - halves.min()
    order = np.sort(heights)
    if not order[-1]:  # only failures set them apart
        return np.isinf(losses) + 0.0
    heights /= max(order[len(order) // 2] or order[-1], 1e-100 * order[-1])
    return np.asarray(np.minimum(heights, 1) + np.log(np.maximum(heights, 1)) if squeeze else heights)


def shifted_logs(heights: Array, offsets: Array) -> tuple[Array, Array]:
    """ln(h + c) of `heights` h, standardised, in a row for each c of `offsets`; and each row's log Jacobian."""
    logs = np.log(heights + offsets[:, None])
    totals = logs.sum(axis=1)
    logs -= totals[:, None] / len(heights)
    deviations = np.sqrt((logs * logs).sum(axis=1) / len(heights)) + 1e-300
    return logs / deviations[:, None], -totals - len(heights) * np.log(deviations)


def _heights(losses: Array) -> tuple[Array, float]:
    """The losses on [0, 1], and their 5th percentile there."""
    halves = _bounded(losses) / 2  # the range of two finite floats can overflow
    heights = halves - halves.min()
    heights /= heights.max() or 1.0
    count = len(heights)
    return heights, float(np.interp(0.05 * (count - 1), np.arange(count), np.sort(heights)))


def _bounded(losses: Array) -> Array:
    """NaN and +∞ become the largest finite loss, −∞ the smallest."""
    losses = np.asarray(losses, dtype=float)
    finite = losses[np.isfinite(losses)]
    if len(finite) == len(losses):
        return losses
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    return np.nan_to_num(losses, nan=high, posinf=high, neginf=low)


#: The values of `loss_transformer`.
TRANSFORMS: dict[str | None, Callable[[Array], Array]] = {None: identity, "scaled": scaled, "log_scaled": log_scaled}
