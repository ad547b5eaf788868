"""Hill climbing on an acquisition, from many starts at once."""

from collections.abc import Callable

import numpy as np

from bodiag.generators.branches import Branch
from bodiag.space import Array, Space

_NEIGHBOURS, _DEVIATION, _PATIENCE, _MOST_ROUNDS = 8, 0.05, 10, 50


def climb(
    space: Space, branch: Branch, score: Callable[[Array], Array], starts: Array, rng: np.random.Generator
) -> Array:
    """Each round, every start tries eight changes to one parameter, until ten rounds in a row gain it nothing.

    Args:
        space: The whole space.
        branch: The part to stay in.
        score: The acquisition of unit rows; higher is better.
        starts: Unit rows to climb from.
        rng: The source of the changes.

    Returns:
        The unit row that each start reached.
    """
    rows, heights, stalled = starts.copy(), score(starts), np.zeros(len(starts))
    free = np.array(branch.free, dtype=int)
    deviations = np.maximum(_DEVIATION, 1 / space.levels)  # far enough to reach the next level
    for _ in range(_MOST_ROUNDS if len(free) else 0):
        climbing = np.flatnonzero(stalled < _PATIENCE)
        if not len(climbing):
            break
        current = rows[climbing]
        picks = (rng.random((len(current), len(free))) - np.isnan(current[:, free])).argmax(axis=1)  # an active one
        columns, moved = free[picks].repeat(_NEIGHBOURS), current.repeat(_NEIGHBOURS, axis=0)
        each, fresh = np.arange(len(moved)), rng.random(moved.shape)
        stepped = (moved[each, columns] + rng.normal(0, deviations[columns])).clip(0, 1)
        moved[each, columns] = np.where(space.categorical[columns], fresh[each, columns], stepped)
        moved = space.snap(np.where(np.isnan(moved), fresh, moved))  # a move may wake a child
        scores = score(moved)
        best = scores.reshape(-1, _NEIGHBOURS).argmax(axis=1) + each[::_NEIGHBOURS]
        better = scores[best] > heights[climbing]
        rows[climbing[better]], heights[climbing[better]] = moved[best[better]], scores[best[better]]
        stalled[climbing] = np.where(better, 0, stalled[climbing] + 1)
    return np.nan_to_num(rows, nan=0.5)
