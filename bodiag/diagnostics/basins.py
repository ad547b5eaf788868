"""How low could a branch go? An average over many single-basin models of its few trials."""

from functools import lru_cache

import numpy as np

from bodiag.space import Array

CENTRES = 600
MISFIT = 0.03  # the share of the losses' variance that no basin is expected to explain


@lru_cache(maxsize=32)
def _guesses(size: int) -> tuple[Array, Array]:
    """Random centres, and a squared weight for each axis."""
    rng = np.random.default_rng(0)
    return rng.random((CENTRES, size)), np.exp(0.6 * rng.standard_normal((CENTRES, size)))


def chance_below(points: Array, heights: Array) -> float:
    """The probability that the floor of the basin through these heights lies below zero.

    Each model is `floor + slope * shape(distance to a centre)`, with a bowl, a cone or one of two wells for its shape,
    and is fitted by least squares. Models are weighted by their likelihood.
    """
    count = len(heights)
    centres, weights = _guesses(points.shape[1])
    squares = weights @ (points**2).T - 2 * (weights * centres) @ points.T + (weights * centres**2).sum(axis=1)[:, None]
    squares = np.maximum(squares, 0)
    well = np.exp(-2 * squares)
    shapes = np.vstack([squares, np.sqrt(squares), 1 - well, 1 - well * well * well])
    means = shapes.mean(axis=1)
    spread = np.maximum(np.einsum("ij,ij->i", shapes, shapes) - count * means**2, 1e-9)
    centred = heights - heights.mean()
    slope = np.maximum(shapes @ centred, 0) / spread
    residual = (1 + MISFIT) * (centred @ centred) - slope**2 * spread + 1e-12
    error = np.sqrt(residual / max(count - 2, 1) * (1 / count + means**2 / spread))
    t = (slope * means - heights.mean()) / error
    x = t / np.sqrt(4 + t**2)
    below = 0.5 + 0.75 * x - 0.25 * x**3  # Student's distribution with four degrees of freedom
    likelihood = (residual.min() / residual) ** ((count - 1) / 2)
    return float(np.clip(likelihood @ below / likelihood.sum(), 0, 1))
