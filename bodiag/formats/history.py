"""What a reader found, and how that becomes a `Run` once the settings are settled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bodiag.columns import Column
from bodiag.errors import InputError
from bodiag.formats import limits
from bodiag.formats.records import cells_of
from bodiag.formats.settings import Settings
from bodiag.formats.spaces import space_of
from bodiag.run import Direction, Run
from bodiag.space import Parameter
from bodiag.trials import STATES


@dataclass
class History:
    """Trials in the order tried. Each sequence has one item a trial, with None or NaN where there is nothing."""

    columns: Mapping[str, Column]
    objectives: Mapping[str, Any]  # name -> values
    directions: Sequence[Direction | None]  # one an objective
    states: Any
    numbers: Any = None
    phases: Any = None
    budgets: Any = None
    seeds: Any = None
    declared: Sequence[Parameter] = ()
    about: dict[str, Any] = field(default_factory=dict)  # other fields of `Run`

    def settle(self, settings: Settings) -> Run:
        """Pick the objective, its direction and the parameters."""
        if not len(self.states):
            raise InputError("It holds no trials yet.")
        names = list(self.objectives)
        aliases = {
            alias: name
            for i, name in enumerate(names)
            for alias in (str(i), f"values_{i}", f"cost_{i}", f"values_{name}", f"value_{name}")
        }
        if len(names) == 1:
            aliases |= dict.fromkeys(("value", "cost", "loss", "score"), names[0])
        keep_all = settings.objective is None and settings.direction is None and all(self.directions)
        objective = settings.pick_objective(names, names[:1] if keep_all else names, aliases)
        values = np.array(self.objectives[objective], dtype=float)
        direction = settings.pick_direction(objective, values, self.directions[names.index(objective)])
        picked = settings.pick_parameters(list(self.columns), list(self.columns))
        others = {name: goal for name, goal in zip(names, self.directions, strict=True) if goal and name != objective}
        if others:
            self.about["other_objectives"], self.about["selected"] = others, not keep_all
            self.about["other_values"] = {name: np.array(self.objectives[name], dtype=float) for name in others}
        return self.to_run(objective, values, direction, picked)

    def to_run(self, objective: str, values: Any, direction: Direction, parameters: Sequence[str]) -> Run:
        count = len(self.states)
        limits.check_shape(count, len(parameters))
        columns = {name: _usable(self.columns[name]) for name in parameters}
        states = np.array(self.states, dtype=str)
        phases = np.full(count, "") if self.phases is None else np.array(self.phases, dtype=str)
        if not np.isin(states, STATES).all() or not np.isin(phases, ("", "warmup", "model")).all():
            raise InputError(f"A trial's state must be one of {', '.join(STATES)}, and its phase warmup or model.")
        numbers = np.arange(count) if self.numbers is None else np.array(self.numbers, dtype=np.int64)
        budgets, seeds = _if_any(self.budgets), _if_any(self.seeds)
        arrays = [values, numbers, phases, budgets, seeds, *(column.data for column in columns.values())]
        if any(array is not None and array.shape != (count,) for array in arrays):
            raise InputError("Its lists of trials differ in length, so it is damaged.")
        return Run(
            columns=tuple(columns.values()),
            values=values,
            states=states,
            numbers=numbers,
            phases=phases,
            budgets=budgets,
            seeds=seeds,
            direction=direction,
            objective=objective,
            space=space_of(self.declared, columns),
            **self.about,
        )


def set_aside(states: Any, infeasible: Any, settings: Settings) -> Any:
    """Trials that broke a constraint did not fail, but none of them can be the best: they count as pruned."""
    broke = np.asarray(infeasible, dtype=bool) & (np.asarray(states) == "complete")
    if broke.any():
        settings.say(f"Trials that broke a constraint ({broke.sum():,}) count as pruned.")
    return np.where(broke, "pruned", states)


def _if_any(cells: Any) -> Any:
    if cells is None:
        return None
    numbers = np.array(cells, dtype=float)
    return np.where(np.isinf(numbers), np.nan, numbers) if np.isfinite(numbers).any() else None


def _usable(column: Column) -> Column:
    """A column with infinity in it, as in max_depth=inf, has no scale: its values become labels."""
    if not isinstance(column.name, str) or not column.name:
        raise InputError(f"A parameter's name must be text, not {column.name!r}.")
    for label in column.labels or ():
        _check_depth(label)
    return as_labels(column) if np.isinf(column.data).any() else column


def as_labels(column: Column) -> Column:
    """The same values, as choices without an order."""
    labelled = Column.of(column.name, [*cells_of(column), ""])
    return Column(column.name, labelled.data[:-1], (labelled.labels or ())[:-1])


def _check_depth(value: Any, depth: int = 1) -> None:
    if isinstance(value, list | tuple | dict):
        limits.check_nesting(depth)
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, depth + 1)
