"""Keeping points inside the unit cube."""

import numpy as np

from bodiag.space import Array


def reflect(points: Array) -> Array:
    """Fold points back in at the walls. Clipping would pile them up there."""
    return np.abs(points - 2.0 * np.rint(0.5 * points))
