"""What a reader returns: all that it found, with the user's settings still to be applied."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from bodiag.columns import Column
from bodiag.errors import InputError, unknown
from bodiag.formats import limits
from bodiag.formats.names import direction_of
from bodiag.formats.roles import OBJECTIVES, ColumnRole, Role, Roles, examples, spelled
from bodiag.formats.spaces import space_of
from bodiag.run import DIRECTIONS, Direction, Run
from bodiag.space import Array, Parameter
from bodiag.text import distinct, listed
from bodiag.trials import FIELDS, STATES

_MOVABLE: tuple[Role, ...] = (*OBJECTIVES, "parameter", "metric", "budget", "seed", "ignored")


@dataclass(frozen=True)
class Candidates:
    """What a source offers for one setting.

    Attributes:
        likely: What the reader would take.
        others: What else the user is offered.
        aliases: Any further names that the user may give, and what each stands for.
        sure: Whether all of `likely` may be taken without asking.
        guess: The one to suggest, where one is wanted.
        why: What makes it unsure.
    """

    likely: Sequence[str]
    others: Sequence[str] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    sure: bool = True
    guess: str | None = None
    why: str = ""


class Source(Protocol):
    """One run, as its reader found it.

    Attributes:
        title: The format, to follow "Read as".
        reading: Sentences on how it was read.
    """

    title: str
    reading: list[str]

    def arranged(self, roles: Roles, parameters: Sequence[str]) -> "Source":
        """The source in which columns have these `roles`, and those named in `parameters` are parameters."""

    def studies(self) -> dict[str, Callable[[], "Found"]]:
        """The searches that one of its columns tells apart, by name; none if it is just one."""

    def columns(self) -> list[ColumnRole]:
        """Each column with its role, as far as the reading has got."""

    def objectives(self) -> Candidates:
        """The results that could be judged."""

    def result(self, objective: str) -> tuple[Array, Direction | None]:
        """The values of `objective`, and its direction if the source gives one."""

    def parameters(self, objective: str) -> Candidates:
        """What could be a parameter, beside `objective`."""

    def to_run(self, objective: str, parameters: Sequence[str], direction: Direction) -> Run:
        """A run with these `parameters`, in which `objective`, with its `direction`, is one of the objectives."""


#: A source, or several by name, each with the function that reads it. Studies without trials are left out.
Found = Source | dict[str, Callable[[], "Found"]]


@dataclass
class Described:
    """A `Source` that says itself which are its objectives and parameters, as an optimiser's own files do.

    Attributes:
        run: All that it holds.
        directed: False if it does not give the direction, so that the one in `run` means nothing.
        left_out: The columns that the user had taken out of `run`.
    """

    title: str
    run: Run
    reading: list[str] = field(default_factory=list)
    directed: bool = True
    left_out: list[ColumnRole] = field(default_factory=list)

    def arranged(self, roles: Roles, parameters: Sequence[str]) -> "Described":
        """The source in which results, parameters, metrics, budgets and seeds have these `roles`."""
        if not roles:
            return self
        run, found = self.run, self._columns()
        for wanted, role in roles.items():
            if (name := spelled(wanted, found)) is None:
                raise unknown("column", wanted, found)
            if role not in _MOVABLE:
                raise InputError(f"In {self.title}, a column's role is one of {listed(_MOVABLE, 9, 'or')}.")
            if role not in ("parameter", "ignored", "seed") and found[name][1].labels is not None:
                raise InputError(f"{name} does not hold numbers, so it cannot have the role {role}.")
            if role in OBJECTIVES and run.objective not in roles and name not in run.other_objectives:
                found[run.objective] = "metric", found[run.objective][1]
            found[name] = role, found[name][1]

        def having(*wanted: Role) -> dict[str, Array]:
            return {name: column.data for name, (role, column) in found.items() if role in wanted}

        if not (results := having(*OBJECTIVES)):
            raise InputError("No column is left as the objective. Give one that role.")
        own = {run.objective: run.direction, **run.other_objectives} if self.directed else {}
        goals = [DIRECTIONS.get(found[n][0]) or own.get(n) or direction_of(n, results[n]) for n in results]
        if not all(goals) and len(goals) > 1:
            raise InputError("Give each of several objectives the role minimize or maximize.")
        first, columns = next(iter(results)), {name: found[name][1] for name in having("parameter")}
        run = dataclasses.replace(
            run if first == run.objective else run.without_knowledge(),
            **objective_fields(results, [goal or "minimize" for goal in goals]),
            columns=tuple(columns.values()),
            space=space_of(run.space or (), columns),
            metrics=having("metric"),
            budgets=next(iter(having("budget").values()), None),
            seeds=next(iter(having("seed").values()), None),
            selected=run.selected and len(results) > 1,
        )
        left = [ColumnRole(name, "ignored", examples(found[name][1])) for name in having("ignored")]
        return dataclasses.replace(self, run=run, directed=all(goals), left_out=left)

    def _columns(self) -> dict[str, tuple[Role, Column]]:
        run = self.run
        numbers: dict[Role, Mapping[str, Array | None]] = {
            "objective": {run.objective: run.values, **run.other_values},
            "budget": {"budget": run.budgets},
            "seed": {"seed": run.seeds},
            "metric": run.metrics,
        }
        found: list[tuple[Role, Column]] = [
            (role, Column(name, data))
            for role, some in numbers.items()
            for name, data in some.items()
            if data is not None
        ]
        found[len(numbers["objective"]) : len(numbers["objective"])] = [("parameter", column) for column in run.columns]
        return dict(zip(distinct(column.name for _, column in found), found, strict=True))

    def studies(self) -> dict[str, Callable[[], Found]]:
        """None: a reader gives its studies itself."""
        return {}

    def columns(self) -> list[ColumnRole]:
        """The run's objectives, parameters, budgets, seeds and metrics."""
        return [
            *(ColumnRole(n, role, examples(column)) for n, (role, column) in self._columns().items()),
            *self.left_out,
        ]

    def objectives(self) -> Candidates:
        """The run's objectives, which may also be given by position."""
        names = [self.run.objective, *self.run.other_objectives]
        aliases = {
            alias: name
            for i, name in enumerate(names)
            for alias in (str(i), f"values_{i}", f"cost_{i}", f"values_{name}", f"value_{name}")
        }
        if len(names) == 1:
            aliases |= dict.fromkeys(("value", "cost", "loss", "score"), names[0])
        return Candidates(self.run.objectives, names, aliases, self.directed or len(names) == 1)

    def result(self, objective: str) -> tuple[Array, Direction | None]:
        """The values and the direction of `objective`."""
        view = self.run.select(objective)
        return view.values, view.direction if self.directed else None

    def parameters(self, objective: str) -> Candidates:
        """The run's parameters."""
        return Candidates(self.run.parameters)

    def to_run(self, objective: str, parameters: Sequence[str], direction: Direction) -> Run:
        """The run, with only these `parameters`."""
        if parameters == self.run.parameters:
            return self.run
        columns = {name: self.run.column(name) for name in parameters}
        space = space_of(self.run.space or (), columns)
        return dataclasses.replace(self.run, columns=tuple(columns.values()), space=space)


def objective_fields(values: Mapping[str, Array], directions: Sequence[Direction]) -> dict[str, Any]:
    """The fields of a `Run` with these objectives: their `values` by name, and their `directions` in that order."""
    first, *others = values
    return {
        "objective": first,
        "values": values[first],
        "direction": directions[0],
        "other_values": {name: values[name] for name in others},
        "other_objectives": dict(zip(others, directions[1:], strict=True)),
    }


def checked_run(columns: Mapping[str, Column], declared: Sequence[Parameter] = (), **fields: Any) -> Run:
    """A run from what a reader found, which may be damaged.

    Args:
        columns: The parameters, by name.
        declared: What the source says of their ranges and conditions.
        **fields: The other fields of `Run`. A per-trial one may be a list of cells, with None where there is nothing.

    Raises:
        InputError: There are no trials, or the fields do not fit together.
    """
    if not (count := len(fields["values"])):
        raise InputError("It holds no trials yet.")
    limits.check_shape(count, len(columns))
    for name, storage in FIELDS.values():
        if isinstance(fields.get(name), list | tuple | np.ndarray):
            fields[name] = storage.pack(fields[name])
    columns = {name: _usable(column) for name, column in columns.items()}
    parts = (*fields.values(), *(column.data for column in columns.values()))
    named = (part for name in ("other_values", "metrics", "notes") for part in fields.get(name, {}).values())
    if any(isinstance(part, np.ndarray) and part.shape != (count,) for part in (*parts, *named)):
        raise InputError("Its lists of trials differ in length, so it is damaged.")
    run = Run(columns=tuple(columns.values()), space=space_of(declared, columns), **fields)
    if not np.isin(run.states, STATES).all() or not np.isin(run.phases, ("", "warmup", "model")).all():
        raise InputError(f"A trial's state must be one of {', '.join(STATES)}, and its phase warmup or model.")
    return run


def _usable(column: Column) -> Column:
    """A column with infinity in it, as in max_depth=inf, has no scale: its values become labels."""
    if not isinstance(column.name, str) or not column.name:
        raise InputError(f"A parameter's name must be text, not {column.name!r}.")
    for label in column.labels or ():
        _check_depth(label)
    return column.labelled() if np.isinf(column.data).any() else column


def _check_depth(value: Any, depth: int = 1) -> None:
    if isinstance(value, list | tuple | dict):
        limits.check_nesting(depth)
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, depth + 1)
