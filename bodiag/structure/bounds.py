"""The values that a parameter's range cannot be expected to pass."""

import math


def natural_limit(low: float, high: float, top: bool, whole: bool = False) -> float:
    """How far a range could be widened: zero, a count of one and a share of one usually cannot be passed.

    Args:
        low: The range's lower bound.
        high: Its upper bound.
        top: Whether the upper end is meant, or the lower.
        whole: Whether its values are whole numbers.

    Returns:
        The limit on that side, which may be infinite, or the bound itself.

    >>> natural_limit(0.5, 0.9, top=True), natural_limit(4, 64, top=False, whole=True)
    (1, 1)
    """
    if top:
        return 0 if high <= 0 else 1 if low >= 0 and high <= 1 else math.inf
    return 1 if low == 1 or (whole and low > 1) else 0 if low >= 0 else -math.inf
