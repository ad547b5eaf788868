"""A conditional space as a few branches, each of which can be searched by itself."""

import math
from collections.abc import Sequence

import numpy as np

from bodiag.space import Array, Config, Space

_MOST_BRANCHES = 32  # from the first parent
_MOST_NESTED = 10  # in all, where further parents divide those


class Group:
    """Parameters that are active together. `columns` has the numbers first, then the categories."""

    def __init__(self, space: Space, columns: Sequence[int], optional: bool) -> None:
        self.columns = np.array(sorted(columns, key=lambda j: bool(space.categorical[j])))
        self.numeric = len(columns) - int(space.categorical[self.columns].sum())
        self.levels = space.levels[self.columns]
        self.optional = optional  # whether some trials of the branch lack them


class Branch:
    """The part of a space in which some parents have `fixed` values (by column), and the trials made there."""

    def __init__(self, space: Space, fixed: dict[int, float], restart: bool = False) -> None:
        self.fixed = fixed
        self.config: Config = {space.names[j]: space.parameters[j].from_number(v) for j, v in fixed.items()}
        #: For each parameter that can be active here, the conditions that the branch leaves open.
        self.open = _open_conditions(space, fixed)
        self.free = [j for j in self.open if j not in fixed and space.levels[j] > 1]
        together: dict[object, list[int]] = {}
        for j in self.free:
            together.setdefault(self.open[j], []).append(j)
        self.groups = [Group(space, columns, bool(conditions)) for conditions, columns in together.items()]
        self.singles = [Group(space, [j], bool(self.open[j])) for j in self.free]
        values = np.array([[fixed.get(j, np.nan) for j in range(len(space))]])
        self._template = np.nan_to_num(space.encode(values), nan=0.5)

        self.minimum = len(self.free) + 2  # the fewest trials that say anything about it
        self.warmup = max(self.minimum, 10) if restart else 1  # random trials, where the run's warm-up gave it none
        self.retired = False  # whether a fresh attempt at the same branch has taken over
        self.asked = 0
        self.losses: list[float] = []  # in rising order; failures are infinite
        self.trials: list[int] = []  # in the same order

    @property
    def best(self) -> float:
        return self.losses[0] if self.losses else math.inf

    def holds(self, row: Array) -> bool:
        return all(math.isclose(row[j], self._template[0, j]) for j in self.fixed)

    def blank(self, count: int) -> Array:
        """Unit rows with the fixed values in place, and the free ones still to be filled in."""
        return self._template.repeat(count, axis=0)

    def uniform(self, rng: np.random.Generator, count: int) -> Array:
        rows = self.blank(count)
        rows[:, self.free] = rng.random((count, len(self.free)))
        return rows


def _open_conditions(space: Space, fixed: dict[int, float]) -> dict[int, frozenset[object]]:
    conditions: dict[int, set[object]] = {j: set() for j in range(len(space))}
    for child, parent, wanted in space.conditions:
        if parent not in conditions or (parent in fixed and fixed[parent] not in wanted):
            conditions.pop(child, None)
        elif parent not in fixed and child in conditions:
            conditions[child].add((parent, frozenset(wanted.tolist())))
    return {j: frozenset(still_open) for j, still_open in conditions.items()}


def split(space: Space) -> list[Branch]:
    """Divide a space at each parent that governs a fair part of it, the most important first."""
    below: dict[int, set[int]] = {}
    for child, parent, _ in reversed(space.conditions):
        below.setdefault(parent, set()).update({child}, below.get(child, ()))
    waiting = [Branch(space, {})]
    branches: list[Branch] = []
    while waiting:
        branch = waiting.pop(0)
        room = _MOST_NESTED - len(waiting) - len(branches) if branch.fixed else _MOST_BRANCHES
        parents = [j for j in branch.free if j in below and not branch.open[j] and space.levels[j] <= room]
        governed = {j: len(below[j].intersection(branch.free)) for j in parents}
        parent = max(governed, key=governed.__getitem__, default=-1)
        # Where most parameters are shared, one model learns them faster than several could.
        if parent < 0 or 3 * governed[parent] < len(branch.free):
            branches.append(branch)
        else:
            waiting += [Branch(space, {**branch.fixed, parent: v}) for v in _parent_values(space, parent)]
    return branches


def _parent_values(space: Space, column: int) -> list[float]:
    p = space.parameters[column]
    low, step = getattr(p, "low", 0), getattr(p, "step", 1)
    return [p.to_number(p.from_number(low + level * step)) for level in range(int(p.levels))]
