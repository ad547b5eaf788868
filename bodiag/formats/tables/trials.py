"""The one reader for every table of trials, whichever tool wrote it: from its columns' roles to a run."""

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from bodiag import text
from bodiag.errors import InputError, unknown
from bodiag.formats import names
from bodiag.formats.roles import OBJECTIVES, ColumnRole, Roles, examples, having, spelled
from bodiag.formats.source import Candidates, Found, checked_run, objective_fields
from bodiag.formats.tables import columns, evidence, literals, shapes, tools
from bodiag.formats.tables.dialects import FRAME, RAY, SKLEARN, Dialect, dialect_of, matching, short_name
from bodiag.formats.tables.fields import parameter, trial_fields
from bodiag.formats.tables.order import kind_of, sequence_of
from bodiag.formats.tables.roles import assign, likeliest_objective, not_bookkeeping
from bodiag.formats.tables.summaries import without_summaries
from bodiag.formats.tables.table import Table
from bodiag.formats.tables.weighing import Guess, weigh
from bodiag.run import DIRECTIONS, Direction, Order, Run
from bodiag.space import Array
from bodiag.text import listed
from bodiag.trials import Curves


def read(table: Table, **known: Any) -> Found:
    """The run in `table`. `known` gives any optional field of `TableSource`."""
    if not table.rows:
        raise InputError("It holds no trials yet.")
    table = without_summaries(table)
    if not (dialect_of(table.names) is SKLEARN and matching(SKLEARN.parameters, table.names)):
        literals.expand(table)
    dialect = dialect_of(table.names)
    return TableSource(tools.only_trials(table, dialect), tools.marking(table, dialect), **known)


class _Layout(NamedTuple):
    """A table with a row for each trial, once the objective is picked."""

    table: Table
    roles: Roles
    doubts: dict[str, str]
    folded: dict[str, Any]  # what its repeated rows gave


@dataclass
class TableSource:
    """The `Source` for a table.

    Attributes:
        table: The cells.
        dialect: How its tool names columns.
        objective: The column that the tool optimised, if that is known from outside the table.
        directions: Likewise, the directions of some columns.
        order: Likewise, what kind of list the trials are.
        curves: Likewise, gives the intermediate values of an objective.
        given: The roles that the user gave.
        measure: The column whose metrics have become columns of `table`.
    """

    table: Table
    dialect: Dialect
    objective: str | None = None
    directions: Mapping[str, Direction | None] = field(default_factory=dict)
    order: Order | None = None
    curves: Callable[[str], Curves] | None = None
    given: Roles = field(default_factory=dict)
    measure: ColumnRole | None = None

    def __post_init__(self) -> None:
        self.title, self.reading = self.dialect.title, self.table.reading
        # Parameter -> its column, where the table marks them.
        pattern = self.dialect.parameters
        self._marked = {short_name(pattern, name): name for name in matching(pattern, self.table.names)}
        self._layouts: dict[str, _Layout] = {}
        self._shown: Roles = {}  # what the reading has changed in `_roles`, as far as it got
        self._doubts: dict[str, str] = {}

    @cached_property
    def _roles(self) -> Roles:
        return assign(self.table, self.dialect, self.given)

    def arranged(self, roles: Roles, parameters: Sequence[str]) -> "TableSource":
        """The source with the user's `roles`, and with `parameters` as such. A row for each metric is undone first."""
        table, measure = self.table, None
        early = self._resolved(dict.fromkeys(parameters, "parameter") | roles, table)
        name = shapes.measure_column(table, self.dialect, self._roles, early)
        if name and (wide := shapes.widened(table, name)):
            table, measure = wide, ColumnRole(name, "measure", examples(table[name]))
        elif not roles and not parameters:
            return self
        for wanted in roles:
            if not self._resolved({wanted: "ignored"}, table) and not (measure and spelled(wanted, [measure.name])):
                raise unknown("column", wanted, table.names)
        given = self._resolved(roles | dict.fromkeys(parameters, "parameter"), table)
        goals = {name: DIRECTIONS[role] for name, role in given.items() if role in DIRECTIONS}
        given |= dict.fromkeys(goals, "objective")
        return dataclasses.replace(
            self, table=table, given=given, measure=measure, directions={**self.directions, **goals}
        )

    def _resolved(self, roles: Mapping[str, Any], table: Table) -> Roles:
        if not roles:
            return {}
        short = {short_name(self.dialect.objectives, n): n for n in matching(self.dialect.objectives, table.names)}
        spellings = short | {name: name for name in table.names} | self._marked
        found = ((name if name in spellings else spelled(name, spellings), role) for name, role in roles.items())
        return {spellings[name]: role for name, role in found if name}

    def studies(self) -> dict[str, Callable[[], Found]]:
        """The searches in the table by name, if a column tells them apart."""
        table = self.table
        if not (found := shapes.study_columns(table, self.dialect, self._roles, self.given)):
            return {}
        self._shown |= dict.fromkeys(found, "study")
        groups = evidence.groups_of([table[name].data for name in found])

        def label(row: int) -> str:
            cells = {name: table[name].value(row) for name in found if table.filled(name)[row]}
            return (
                text.config(cells).replace(" = ", "=")
                if len(found) > 1 or table.is_numeric(found[0])
                else str(cells.get(found[0]))
            )

        def one(group: int) -> TableSource:
            given: Roles = {**self.given, **dict.fromkeys(found, "study")}
            return dataclasses.replace(
                self, table=table.take(np.flatnonzero(groups == group)), given=given, curves=None
            )

        firsts = np.unique(groups, return_index=True)[1].tolist()
        return {name: partial(one, group) for group, name in enumerate(text.distinct(map(label, firsts)))}

    def columns(self) -> list[ColumnRole]:
        """Each column's role, as far as the reading has got."""
        roles = self._roles | self._shown
        shown = [ColumnRole(n, roles[n], examples(self.table.sample(n)), self._doubts.get(n, "")) for n in self._roles]
        return [self.measure, *shown] if self.measure else shown

    def objectives(self) -> Candidates:
        """The likely objectives, then the other columns of numbers. Any other column may be named too."""
        dialect, likely = self.dialect, having(self._roles, "objective")
        unmarked = {name: role for name, role in self._roles.items() if name not in self._marked.values()}
        rest = not_bookkeeping(dialect, having(unmarked, "objective", "parameter", "metric"))
        rest += [name for name in unmarked if re.search("time|duration|seconds", name, re.IGNORECASE)]
        aliases = {short_name(dialect.objectives, name): name for name in likely}
        guess, sure = (
            min(likely, key=names.remoteness, default=None),
            len(likely) == 1 or len(self._joint()) == len(likely),
        )
        if self.objective in likely:
            likely, guess, sure = [str(self.objective)], self.objective, True
        elif not (self._marked or having(self.given, "objective") or dialect.only_parameters or dialect.tool):
            guess, sure = likeliest_objective(self.table, self._roles)
        if len(self._together()) > 1:  # none is likelier than another
            guess = None
        if guess and not sure:
            self._shown |= {n: "metric" if names.is_plain_measure(n) or dialect.tool else "parameter" for n in likely}
            self._shown[guess] = "objective"
        return Candidates(
            likely,
            [name for name in rest if self.table.is_numeric(name)],
            {name: name for name in unmarked} | aliases,
            sure=sure,
            guess=guess,
        )

    def result(self, objective: str) -> tuple[Array, Direction | None]:
        """The numbers in the column `objective`, and their direction if the tool has a fixed one."""
        self._shown = {**dict.fromkeys(having(self._roles, "objective"), "metric"), objective: "objective"}
        values = columns.numbers(self.table[objective])
        self._layout(objective)
        return values, self._declared(objective)

    def _declared(self, name: str) -> Direction | None:
        fixed = self.dialect.direction if matching(self.dialect.objectives, [name]) else None
        return self.directions.get(name) or fixed

    def parameters(self, objective: str) -> Candidates:
        """The likely parameters, then the other columns. Any but `objective` may be named."""
        (_, roles, doubts, _), dialect = self._layout(objective), self.dialect
        short = {source: name for name, source in self._marked.items()}
        others = having(
            roles, "metric", "ignored", "counter", "seed", "budget", "seconds", "generation", "step", "fold"
        )
        unsure = not self._marked and (dialect.mixed or (dialect.results_first and not names.is_measure(objective)))
        return Candidates(
            [short.get(name, name) for name in having(roles, "parameter")],
            [short.get(name, name) for name in others if not matching(dialect.index, [name])],
            {name: short.get(name, name) for name in roles if name != objective},
            sure=not doubts and not (unsure and not having(self.given, "parameter")),
            why=listed([f"{name} {doubt}" for name, doubt in doubts.items()], 4),
        )

    def to_run(self, objective: str, parameters: Sequence[str], direction: Direction) -> Run:
        """The run of the column `objective`, in this `direction`, over these `parameters` and in the order tried."""
        (table, roles, _, folded), dialect = self._layout(objective), self.dialect
        sources = {name: self._marked.get(name, name) for name in parameters}
        roles = dict(roles)
        for name in having(roles, "parameter"):  # unless picked below
            roles[name] = "metric" if name not in self._marked.values() and table.is_numeric(name) else "ignored"
        roles |= dict.fromkeys(sources.values(), "parameter")
        joint = self._joint() if self._roles[objective] == "objective" else {}
        others = {name: goal for name, goal in joint.items() if name != objective and roles[name] == "metric"}
        roles |= dict.fromkeys(others, "objective")
        results = {name: columns.numbers(table[name]) for name in (objective, *others)}
        if dialect is RAY and not having(self.given, "budget"):
            roles |= tools.ray_budget(table, roles, results[objective], direction)
        self._shown, self._doubts = roles, {}

        reading = [*table.reading, f"The parameters are {listed(parameters, 12)}."]
        if not dialect.tool and (metrics := having(roles, "metric")):
            reading.append(f"Kept as metrics: {listed(metrics, 8)}.")
        left = having(roles, "ignored") if not dialect.tool else []
        if left := [name for name in left if not matching(dialect.index, [name])]:
            reading.append(f"Left out: {listed(left, 8)}.")
        fields = objective_fields(results, [direction, *others.values()])
        fields |= trial_fields(table, dialect, roles, results[objective])
        if dialect.tracker and (silent := (fields["states"] == "complete") & np.isnan(fields["values"])).any():
            reading.append(f"Runs that finished without logging {objective} ({silent.sum():,}) count as pruned.")
            fields["states"] = np.where(silent, "pruned", fields["states"])
        if (short := (fields["states"] == "complete") & folded.get("short", False)).any():
            reading.append(f"Trials with fewer rows than most ({short.sum():,}) count as pruned.")
            fields["states"] = np.where(short, "pruned", fields["states"])
        fields["metrics"] |= folded.get("metrics", {})
        fields["curves"] = folded.get("curves") or (self.curves(objective) if self.curves else fields["curves"])
        if len(together := self._together()) > len(results) and objective in together:
            fields["selected"] = True
            missing = [name for name in together if name not in results]
            reading.append(f"The search also had the objective {listed(missing)}, whose direction it does not give.")
        found = {name: parameter(name, table, source, dialect, reading) for name, source in sources.items()}
        return self._in_order(checked_run(found, generator=dialect.tool, **fields), table, roles, reading)

    def _together(self) -> list[str]:
        """The objectives that the search had together."""
        return having(self._roles, "objective") if self.dialect.joint or having(self.given, "objective") else []

    def _joint(self) -> dict[str, Direction]:
        """The directions that are known of those."""
        results = {name: columns.numbers(self.table[name], strict=False) for name in self._together()}
        goals = {name: self._declared(name) or names.direction_of(name, results[name]) for name in results}
        return {name: goal for name, goal in goals.items() if goal}

    def _layout(self, objective: str) -> _Layout:
        """Weigh the columns. If that shows several rows for each trial, make them one and weigh again."""
        if objective in self._layouts:
            return self._layouts[objective]
        table, dialect, given, folded = self.table, self.dialect, self.given, dict[str, Any]()
        roles, doubts = self._weighed(table, self._roles, given, objective)
        repeats = None if dialect is FRAME else shapes.find_repeats(table, dialect, roles, given, objective)
        if repeats and repeats.guess.role == "measure" and (wide := repeats.column):
            raise InputError(f"It has a row for each {wide} of a trial. Give {wide} the role measure, fold or study.")
        if repeats and repeats.guess.role in ("step", "fold"):
            texts = [name for name in having(self._roles, "ignored") if table.sample(name).labels]
            undecided = [*having(self._roles, "parameter"), *texts]
            varying = [name for name in undecided if not evidence.is_fixed_in(repeats.groups, table[name].data)]
            given = {name: "metric" if table.is_numeric(name) else "ignored" for name in varying}
            given |= self.given | ({repeats.column: repeats.guess.role} if repeats.column else {})
            table, folded = shapes.folded(table, repeats, objective)
            earlier = {name: doubts.get(name, "") for name in varying if repeats.unmarked}
            roles, doubts = self._weighed(table, assign(table, dialect, given), given, objective)
            doubts |= earlier
        if repeats and repeats.column and repeats.column not in self.given:
            roles[repeats.column], doubts[repeats.column] = repeats.guess
        self._shown, self._doubts = roles, {name: doubt for name, doubt in doubts.items() if doubt}
        return self._layouts.setdefault(objective, _Layout(table, roles, self._doubts, folded))

    def _weighed(self, table: Table, roles: Roles, given: Roles, objective: str) -> tuple[Roles, dict[str, str]]:
        guesses: dict[str, Guess] = {}
        results = having(roles, *OBJECTIVES)
        if not self._marked and not self.dialect.only_parameters:
            order = sequence_of(table, self.dialect, roles).rows
            guesses = weigh(table, self.dialect, roles, given, objective, order)
            results = [name for name in results if name in given]
        settled: Roles = {n: "parameter" if role in OBJECTIVES else role for n, role in roles.items()}
        settled |= {**dict.fromkeys(results, "metric"), **{name: guess.role for name, guess in guesses.items()}}
        if self.dialect is FRAME:
            settled |= {name: "seed" for name in matching(FRAME.seed, table.names) if name not in given}
        return settled | {objective: "objective"}, {name: guess.doubt for name, guess in guesses.items()}

    def _in_order(self, run: Run, table: Table, roles: Roles, reading: list[str]) -> Run:
        rows, numbers, recorded = sequence_of(table, self.dialect, roles)
        unique = numbers is not None and len(np.unique(numbers)) == len(run)
        kept = numbers[rows].astype(np.int64) if unique and numbers is not None else np.arange(len(run))
        run = dataclasses.replace(run.take(rows), numbers=kept)
        order, why = (self.order, []) if self.order else kind_of(table, self.dialect, roles, run, bool(recorded))
        sentences = filter(None, [*reading, recorded, self.dialect.note, *why])
        return dataclasses.replace(run, order=order, reading=tuple(sentences))
