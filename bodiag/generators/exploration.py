"""Trials that no model would ask for: a spread-out warm-up, a neglected category, a look far from the best."""

import math

import numpy as np

from bodiag.generators.branches import Branch
from bodiag.space import Array, Space

_FAIR_TRIALS = 3  # for each category, in the end
_SETTLED = 0.005  # of the distance from the best loss to a poor one


def stratified(space: Space, branch: Branch, count: int, rng: np.random.Generator) -> Array:
    """A Latin hypercube of `count` unit rows in a `branch` of `space`, drawn with `rng`. Categories take turns."""
    rows, free = branch.uniform(rng, count), branch.free
    turns = rng.permuted(np.arange(count)[:, None].repeat(len(free), axis=1), axis=0)
    rows[:, free] = (turns + rows[:, free]) / count
    for j in branch.categories:
        levels = int(space.levels[j])
        rows[:, j] = (np.resize(rng.permutation(levels), count) + 0.5) / levels
    return rows


def neglected(space: Space, branch: Branch, rows: Array) -> tuple[int, float] | None:
    """A category that has had too few trials to be given up.

    A model learns nothing of a category that it never asks for, and one poor or unlucky trial is enough to stop it.

    Args:
        space: The whole space.
        branch: Where to look.
        rows: The unit rows of all trials.

    Returns:
        The column and the unit value of the least tried, if it is due another trial.
    """
    due, found = min(1 + len(branch.trials) // 25, _FAIR_TRIALS), None
    for j in branch.categories:
        if not branch.open[j]:
            levels = int(space.levels[j])
            counts = np.bincount((rows[branch.trials, j] * levels).astype(int), minlength=levels)
            if counts[level := int(counts.argmin())] < due:
                due, found = counts[level], (j, (level + 0.5) / levels)
    return found


def has_settled(branch: Branch) -> bool:
    """Whether the best few losses of `branch` differ so little that more trials there can gain next to nothing."""
    losses, few = branch.losses, len(branch.free) + 1
    if len(losses) < 4 * branch.minimum:
        return False
    return losses[few] - losses[0] < _SETTLED * (losses[-branch.minimum] - losses[0]) < math.inf


def remotest(branch: Branch, tried: Array, rng: np.random.Generator) -> Array:
    """Of some draws with `rng` in `branch`, the one farthest from the unit rows `tried`, as a table of one row."""
    draws, tried = branch.uniform(rng, 6), np.where(tried == tried, tried, 0.5)
    nearest = ((tried * tried).sum(axis=1) - 2 * draws @ tried.T).min(axis=1) + (draws * draws).sum(axis=1)
    return draws[[nearest.argmax()]]
