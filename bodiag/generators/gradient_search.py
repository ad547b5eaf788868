"""Finding the peak of a smooth acquisition: scatter candidates, then move the best of them up its gradient."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from bodiag.generators.branches import Branch
from bodiag.space import Array, Space

_STARTS = 5
_EARLY = 30  # trials in a branch; after them the acquisition changes slowly, and one round of steps keeps up
_ANYWHERE = 0.4  # the share of the first candidates that is not drawn near good trials
_STRIDES = np.array([0.003, 0.01, 0.03, 0.07, 0.15, 0.3, 0.6])[:, None, None]  # in length scales


class Smooth(Protocol):
    """A model whose score has a gradient."""

    lengths: Array

    def score(self, rows: Array) -> Array:
        """How promising each of the unit `rows` is. Higher is better."""

    def uphill(self, rows: Array) -> Array:
        """For each of the unit `rows`, the direction in which the score rises fastest."""


def scatter(space: Space, branch: Branch, lengths: Array, good: Array, count: int, rng: np.random.Generator) -> Array:
    """Candidates from anywhere and from near good trials. Some lie on the bounds, where many an optimum does.

    Args:
        space: The whole space.
        branch: The part to search.
        lengths: Each parameter's length scale.
        good: Unit rows of good trials, best first.
        count: How many candidates.
        rng: The source of the draws.
    """
    anywhere = branch.uniform(rng, int(_ANYWHERE * count))
    anywhere += (anywhere - 0.5) * (0.3 * (branch.is_free & ~space.categorical))
    centres = good[(rng.random(count - len(anywhere)) ** 3 * len(good)).astype(int)]
    return np.concatenate([anywhere, _near(space, branch, lengths, centres, rng)])


def ascend(space: Space, branch: Branch, model: Smooth, units: Array, rng: np.random.Generator) -> Array:
    """Improve on some candidates, by steps of several lengths up the gradient and by random steps.

    Args:
        space: The whole space.
        branch: The part to search.
        model: What scores them.
        units: The first candidates, as unit rows. They are clipped to the bounds.
        rng: The source of the random steps.

    Returns:
        All that were scored, best first. An inactive parameter has a value too, in case its parent changes.
    """
    reach, edge = np.minimum(model.lengths, 3), 0.5 / space.levels + 1e-9
    units = units.clip(0, 1)
    rows = space.snap(units)
    scores = model.score(rows)
    for _ in range(2 if len(branch.losses) < _EARLY else 1):
        best = _ranking(scores)[:_STARTS]
        slope, starts = model.uphill(rows[best]) * reach, units[best]
        slope *= branch.is_free & np.where(slope < 0, rows[best] > edge, rows[best] < 1 - edge)  # not through a wall
        slope /= np.sqrt((slope * slope).sum(axis=1, keepdims=True)) + 1e-300
        lines = (starts + _STRIDES * (slope * reach)).reshape(-1, len(space))
        more = np.concatenate([lines, _near(space, branch, model.lengths, starts[:3].repeat(6, 0), rng)]).clip(0, 1)
        snapped = space.snap(more)
        units, rows = np.concatenate([units, more]), np.concatenate([rows, snapped])
        scores = np.concatenate([scores, model.score(snapped)])
    return units[_ranking(scores)]


def _ranking(scores: Array) -> NDArray[np.intp]:
    """Best first. On steps and at the bounds many candidates are the same point, so each score is kept once."""
    order = (-scores).argsort(kind="stable")
    ranked = scores[order]
    return order[np.concatenate([[True], ranked[1:] != ranked[:-1]])]


def _near(space: Space, branch: Branch, lengths: Array, centres: Array, rng: np.random.Generator) -> Array:
    """Move some of each centre's parameters, by between a fiftieth of a length scale and a whole one."""
    fresh, chances = rng.random((2, *centres.shape))
    share, size, switch = rng.random((3, len(centres), 1))
    centres = np.where(centres == centres, centres, fresh)
    moves = (chances < np.maximum(share, 1.5 / max(len(branch.free), 1))) & branch.is_free
    moved = centres + moves * rng.standard_normal(centres.shape) * np.minimum(lengths, 1) * 0.02**size
    return np.where(space.categorical, np.where(moves & (switch < 0.4), fresh, centres), moved)
