"""The one reader for every table of trials, whichever tool wrote it: from its columns' roles to a run."""

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from bodiag.columns import INACTIVE, Column
from bodiag.errors import InputError
from bodiag.formats import names
from bodiag.formats.records import numbers_in
from bodiag.formats.source import Candidates, Found, checked_run, objective_fields
from bodiag.formats.tables import columns, literals
from bodiag.formats.tables.dialects import FRAME, SKLEARN, Dialect, dialect_of, matching, short_name
from bodiag.formats.tables.order import counter_of, kind_of, recorded_order
from bodiag.formats.tables.roles import Role, Roles, assign, having, not_bookkeeping
from bodiag.formats.tables.table import Table
from bodiag.run import Direction, Order, Run
from bodiag.space import Array
from bodiag.structure.grids import distinct_rows
from bodiag.text import listed
from bodiag.trials import Curves


def read(table: Table, **known: Any) -> Found:
    """The run in `table`, or its studies. `known` gives any optional field of `TableSource`."""
    if not table.rows:
        raise InputError("It holds no trials yet.")
    if not (dialect_of(table.names) is SKLEARN and matching(SKLEARN.parameters, table.names)):
        literals.expand(table)
    dialect = dialect_of(table.names)
    study = next((name for name in matching(dialect.study, table.names) if table[name].labels), None)
    if study is None:
        return TableSource(table, dialect, **known)
    studies = np.array([str(cell) for cell in table[study].cells()])

    def one(wanted: str) -> TableSource:
        rest = {name: table[name].take(studies == wanted) for name in table.names if name != study}
        return TableSource(Table(rest, reading=table.reading), dialect, **known)

    return {name: partial(one, name) for name in np.unique(studies).tolist()}


@dataclass
class TableSource:
    """The `Source` for a table. The objective and the parameters that are picked overrule the likeliest roles.

    Attributes:
        table: The cells.
        dialect: How its tool names columns.
        objective: The column that the tool optimised, if that is known from outside the table.
        directions: Likewise, the directions of some columns.
        order: Likewise, what kind of list the trials are.
        curves: Likewise, gives the intermediate values of an objective.
    """

    table: Table
    dialect: Dialect
    objective: str | None = None
    directions: Mapping[str, Direction | None] = field(default_factory=dict)
    order: Order | None = None
    curves: Callable[[str], Curves] | None = None

    def __post_init__(self) -> None:
        self.title, self.reading = self.dialect.title, self.table.reading
        self._roles = assign(self.table, self.dialect)
        # Parameter -> its column, where the table marks them.
        pattern = self.dialect.parameters
        self._marked = {short_name(pattern, name): name for name in matching(pattern, self.table.names)}
        self._unmarked = {name: role for name, role in self._roles.items() if not matching(pattern, [name])}

    def objectives(self) -> Candidates:
        """The likely objectives, then the other columns of numbers. Any other column may be named too."""
        likely = having(self._roles, "objective")
        rest = not_bookkeeping(self.dialect, having(self._unmarked, "objective", "parameter", "metric"))
        rest += [name for name in self._unmarked if re.search("time|duration|seconds", name, re.IGNORECASE)]
        aliases = {short_name(self.dialect.objectives, name): name for name in likely}
        return Candidates(
            [name for name in likely if name == self.objective] or likely,
            [name for name in rest if self.table.is_numeric(name)],
            {name: name for name in self._unmarked} | aliases,
            sure=len(self._joint()) == len(likely),
        )

    def result(self, objective: str) -> tuple[Array, Direction | None]:
        """The numbers in the column `objective`, and their direction if the tool has a fixed one."""
        fixed = self.dialect.direction if matching(self.dialect.objectives, [objective]) else None
        return columns.numbers(self.table[objective]), self.directions.get(objective) or fixed

    def parameters(self, objective: str) -> Candidates:
        """The likely parameters, then the columns with no special role. Any but `objective` may be named too."""
        roles, dialect = self._with(objective), self.dialect
        others = [name for name in having(roles, "metric", "ignored", "counter", "seed") if name in self._unmarked]
        unsure = not self._marked and (dialect.mixed or (dialect.any_metrics and not names.is_measure(objective)))
        return Candidates(
            list(self._marked) or having(roles, "parameter"),
            [name for name in others if not matching(dialect.index, [name])],
            {name: name for name in roles if name != objective},
            sure=not unsure,
        )

    def to_run(self, objective: str, parameters: Sequence[str]) -> Run:
        """The run of the column `objective` over these `parameters`, in the order tried."""
        table, dialect, roles = self.table, self.dialect, self._with(objective)
        sources = {name: self._marked.get(name, name) for name in parameters}
        guessed = self.dialect.mixed or self.dialect.any_metrics
        for name in having(roles, "parameter"):  # unless picked below
            roles[name] = "metric" if guessed and name in self._unmarked and table.is_numeric(name) else "ignored"
        roles |= dict.fromkeys(sources.values(), "parameter")
        others = self._joint() if self._roles[objective] == "objective" else {}
        others = {name: goal for name, goal in others.items() if name != objective and roles[name] == "metric"}
        roles |= dict.fromkeys(others, "objective")

        reading = [f"The parameters are {listed(parameters, 12)}."]
        if not dialect.tool and (metrics := having(roles, "metric")):
            reading.append(f"Kept as metrics: {listed(metrics, 8)}.")
        left = having(roles, "ignored") if not dialect.tool else []
        if left := [name for name in left if not matching(dialect.index, [name])]:
            reading.append(f"Left out: {listed(left, 8)}.")
        results = {name: columns.numbers(table[name]) for name in (objective, *others)}
        fields = objective_fields(results, ["minimize", *others.values()]) | _fields(
            table, dialect, roles, results[objective]
        )
        if dialect.tracker and (silent := (fields["states"] == "complete") & np.isnan(fields["values"])).any():
            reading.append(f"Runs that finished without logging {objective} ({silent.sum():,}) count as pruned.")
            fields["states"] = np.where(silent, "pruned", fields["states"])
        if self.curves:
            fields["curves"] = self.curves(objective)
        found = {name: _parameter(name, table, source, dialect, reading) for name, source in sources.items()}
        return self._in_order(checked_run(found, generator=dialect.tool, **fields), roles, reading)

    def _joint(self) -> dict[str, Direction]:
        """The directions that are known of the objectives that the search had together."""
        likely = having(self._roles, "objective") if self.dialect.joint else []
        results = {name: columns.numbers(self.table[name], strict=False) for name in likely}
        goals = {name: self.directions.get(name) or names.direction_of(name, results[name]) for name in likely}
        return {name: goal for name, goal in goals.items() if goal}

    def _with(self, objective: str) -> Roles:
        """The roles once the objective is picked. A `seed` column has that role if configurations recur over it."""
        roles: Roles = {name: "metric" if role == "objective" else role for name, role in self._roles.items()}
        roles[objective] = "objective"
        for name in matching(self.dialect.seed, self._unmarked):
            seeds, rest = self.table[name], [self.table[n].data for n in having(roles, "parameter") if n != name]
            if name == objective or seeds.labels is not None or not rest:
                continue
            if self.dialect is FRAME or distinct_rows(rest) < distinct_rows([*rest, seeds.data]):
                return roles | {name: "seed"}
        return roles

    def _in_order(self, run: Run, roles: Roles, reading: list[str]) -> Run:
        table, dialect, number = self.table, self.dialect, None
        numbers = None
        for name in having(roles, "number", "counter"):
            if (numbers := columns.trial_numbers(table[name])) is not None:
                run = dataclasses.replace(run, numbers=numbers.astype(np.int64))
                number = name if roles[name] == "number" else None
        if recorded := recorded_order(table, dialect, run, number):
            run, reading = run.take(recorded[0]), [*reading, recorded[1]]
        elif counter := counter_of(table, dialect, roles):
            run = run.take(np.argsort(table[counter].data, kind="stable"))
        if numbers is None or len(np.unique(numbers)) < len(run):
            run = dataclasses.replace(run, numbers=np.arange(len(run)))
        order, why = (self.order, []) if self.order else kind_of(table, dialect, roles, run, bool(recorded))
        return dataclasses.replace(run, order=order, reading=tuple(filter(None, [*reading, dialect.note, *why])))


def _fields(table: Table, dialect: Dialect, roles: Roles, values: Array) -> dict[str, Any]:
    """The per-trial fields that columns other than the parameters and the objectives give."""

    def of(role: Role, convert: Callable[[Column], Any] = lambda column: column) -> Any:
        return next((convert(table[name]) for name in having(roles, role)), None)

    states = columns.states(of("state"), values, dialect.state_codes)
    metrics = {short_name(dialect.metrics, n): columns.numbers(table[n], strict=False) for n in having(roles, "metric")}
    starts, ends = (next((_epoch(table, name) for name in having(roles, role)), None) for role in ("start", "end"))
    notes = {}
    if (seconds := of("seconds", columns.numbers)) is not None:
        metrics["seconds"], notes = seconds, {} if dialect.tool else {"seconds": seconds}
        starts = ends - seconds if starts is None and ends is not None and dialect.tool else starts
    constraints = _constraints(table, dialect, having(roles, "constraint"))
    broken = np.any([amounts > 0 for amounts in constraints.values()], axis=0)
    feasible = np.full(table.rows, True) if (given := of("feasible", columns.flags)) is None else given
    enqueued = next((table.series(name).notna().to_numpy() for name in having(roles, "enqueued")), None)
    if phase := of("phase"):  # Ax names no method for a trial that was attached by hand
        manual = [names.key(str(label)) == "manual" for label in phase.labels or ()]
        enqueued = phase.lookup(manual, gap=dialect.tool == "ax" and bool(manual))
    errors = {}
    if error := of("error"):
        rows = np.flatnonzero(~np.isnan(error.data) & (states != "complete")).tolist()
        errors = {row: str(error.value(row)) for row in rows}
    return {
        "states": states,
        "phases": of("phase", columns.phases),
        "metrics": metrics | constraints,
        "feasible": feasible & ~broken,
        "enqueued": enqueued,
        "curves": _curves(table, dialect, having(roles, "curve")),
        "budgets": of("budget", columns.numbers),
        "seeds": of("seed", columns.numbers),
        "starts": starts,
        "ends": ends,
        "errors": errors,
        "notes": notes,
    }


def _epoch(table: Table, name: str) -> Array | None:
    """A column of times as seconds since 1970, unless days and months cannot be told apart."""
    if not (readings := table.times(name)):
        return np.where(table[name].data > 1e11, table[name].data / 1000, table[name].data)
    return readings[0] if all(np.array_equal(times, readings[0], equal_nan=True) for times in readings) else None


def _constraints(table: Table, dialect: Dialect, sources: list[str]) -> dict[str, Array]:
    found = {}
    for source in sources:
        if (name := short_name(dialect.constraint, source)) != source:
            found[name] = columns.numbers(table[source])
        else:
            lists = (() if cell in (INACTIVE, None) else literals.parse(cell) for cell in table[source].values())
            found |= numbers_in(dict(enumerate(amounts)) for amounts in lists)
    return {f"constraint:{name}": amounts for name, amounts in found.items()}


def _curves(table: Table, dialect: Dialect, sources: list[str]) -> Curves:
    points = np.array([columns.numbers(table[name], strict=False) for name in sources]).reshape(-1, table.rows)
    steps = np.array([short_name(dialect.curve, name) for name in sources], dtype=float)
    which, rows = np.nonzero(~np.isnan(points))
    return Curves.of(rows, steps[which], points[which, rows])


def _parameter(name: str, table: Table, source: str, dialect: Dialect, reading: list[str]) -> Column:
    column = dataclasses.replace(table[source], name=name)
    if column.labels and not dialect.tool:
        return _one_spelling(column, reading)
    if dialect is SKLEARN:
        return _with_none(column, table)
    return column.labelled() if dialect.indexes and column.integer else column


def _one_spelling(column: Column, reading: list[str]) -> Column:
    """In a table that a person may have typed, "Adam" and "adam." are one choice. Single letters keep their case."""
    labels, active = column.labels or (), ~np.isnan(column.data)
    counts = np.bincount(column.data[active].astype(int), minlength=len(labels))
    commonest: dict[str, int] = {}
    merged = np.arange(len(labels))
    for code in np.argsort(-counts, kind="stable").tolist():
        if isinstance(label := labels[code], str) and len(label) > 1 and label.rstrip(".").isalpha():
            merged[code] = commonest.setdefault(names.key(label), code)
    kept, codes = np.unique(merged, return_inverse=True)
    if len(kept) == len(labels):
        return column
    reading.append(f"Values of {column.name} that differ only in letter case or a final full stop count as one.")
    data = np.where(active, codes[np.nan_to_num(column.data).astype(int)], np.nan)
    return dataclasses.replace(column, data=data, labels=tuple(labels[code] for code in kept))


def _with_none(column: Column, table: Table) -> Column:
    """scikit-learn leaves a cell empty both for the value None and for no value. Its `params` text tells which."""
    gaps = np.flatnonzero(np.isnan(column.data))
    if not len(gaps) or not (texts := matching("params", table.names)):
        return column
    cells, params = column.values(), table.series(texts[0]).tolist()
    none = re.compile(f"'{re.escape(column.name)}'[:,] None", re.IGNORECASE)
    for row in gaps.tolist():
        if none.search(str(params[row])):
            cells[row] = None
    return Column.of(column.name, cells) if None in cells else column
