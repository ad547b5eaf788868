"""A conditional space as a few branches, each of which can be searched by itself."""

import math

import numpy as np

from bodiag.models.kernels import ParameterGroup
from bodiag.space import Array, Config, Space, all_values

_MOST_BRANCHES = 32  # from the first parent
_MOST_NESTED = 10  # in all, where further parents divide those


class Branch:
    """A part of a space, and the trials made there.

    Args:
        space: The whole space.
        fixed: The values that some parents have throughout the branch, by column.
        restart: Whether it is a fresh attempt, which needs a warm-up of its own.
    """

    def __init__(self, space: Space, fixed: dict[int, float], restart: bool = False) -> None:
        self.fixed = fixed
        self.config: Config = {space.names[j]: space.parameters[j].from_number(v) for j, v in fixed.items()}
        #: For each parameter that can be active here, the conditions that the branch leaves open.
        self.open = _open_conditions(space, fixed)
        self.free = [j for j in self.open if j not in fixed and space.levels[j] > 1]
        self.is_free = np.zeros(len(space), dtype=bool)
        self.is_free[self.free] = True
        self.categories = [j for j in self.free if space.categorical[j]]
        together: dict[object, list[int]] = {}
        for j in self.free:
            together.setdefault(self.open[j], []).append(j)
        self.groups = [ParameterGroup(space, columns, bool(conditions)) for conditions, columns in together.items()]
        self.singles = [ParameterGroup(space, [j], bool(self.open[j])) for j in self.free]
        values = np.array([[fixed.get(j, np.nan) for j in range(len(space))]])
        #: A unit row, as a table of one, with the fixed values in place.
        self.template = np.nan_to_num(space.encode(values), nan=0.5)

        self.minimum = len(self.free) + 2  # the fewest trials that say anything about it
        self.warmup = max(self.minimum, 10) if restart else 1  # random trials, where the run's warm-up gave it none
        self.retired = False  # whether a fresh attempt at the same branch has taken over
        self.asked = 0
        self.losses: list[float] = []  # in rising order; failures are infinite
        self.trials: list[int] = []  # in the same order

    @property
    def best(self) -> float:
        """Its lowest loss; infinite until it has a finite one."""
        return self.losses[0] if self.losses else math.inf

    def holds(self, row: Array) -> bool:
        """Whether a unit `row` lies in the branch."""
        return all(math.isclose(row[j], self.template[0, j]) for j in self.fixed)

    def uniform(self, rng: np.random.Generator, count: int) -> Array:
        """`count` unit rows drawn with `rng` from anywhere in the branch."""
        rows = self.template.repeat(count, axis=0)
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
    """Divide `space` at each parent that governs a fair part of it, the most important first."""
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
            p = space.parameters[parent]
            waiting += [Branch(space, {**branch.fixed, parent: p.to_number(value)}) for value in all_values(p)]
    return branches
