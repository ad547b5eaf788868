"""What each column of a table is for, by its dialect and, where a name is too common to trust, by what it holds."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from bodiag.columns import Column
from bodiag.errors import InputError
from bodiag.formats import names, ordering
from bodiag.formats.dialects import Dialect, matching, short_name
from bodiag.formats.records import cells_of
from bodiag.formats.table import Table
from bodiag.space import Array, is_number
from bodiag.structure.grids import distinct_rows

_STATE_WORDS = {
    "complete": "complete completed finished done ok success successful succeeded terminated",
    "failed": "fail failed failure error errored crashed crash killed abandoned timeout memout invalid cancelled"
    " canceled aborted diverged oom stale",
    "pruned": "pruned stopped early_stopped skipped",
    "running": "running started paused suspended preempted preempting",
    "waiting": "waiting pending queued new scheduled candidate staged idle",
}
STATES = {word: state for state, words in _STATE_WORDS.items() for word in words.split()}
_WARMUP = re.compile(r"warm_?up|init.*|startup|sobol|random|uniform|manual|center.*|lhs|generationstep_0(_.*)?")
_GUIDED = re.compile(r"model|guided|bo|bayes.*|tpe")


def state_of(word: Any) -> str | None:
    """The state that a word such as "FAIL" or "TrialState.COMPLETE" stands for."""
    return STATES.get(names.key(str(word).strip(". ").rpartition(".")[2]))


@dataclass
class Roles:
    """Finds columns by role. `free` holds those that have none so far."""

    table: Table
    dialect: Dialect

    def __post_init__(self) -> None:
        prefixed = matching(self.dialect.parameters, self.table.names)
        #: Parameter -> its column, where the table marks them.
        self.marked = {short_name(self.dialect.parameters, name): name for name in prefixed}
        self.free = dict.fromkeys(self.table.names)
        for name in prefixed:
            del self.free[name]
        self.counter: str | None = None
        self.counter = self._counter()

    def claim(self, source: str, fits: Callable[[str], bool] = lambda name: True) -> str | None:
        """The first free column with such a name whose contents `fits` accepts. It is then no longer free."""
        name = next((name for name in matching(source, self.free) if fits(name)), None)
        self.free.pop(name or "", None)
        return name

    def numbers(self, source: str, but: Collection[str] = ()) -> Array | None:
        name = self.claim(source, lambda name: name not in but and self.table[name].labels is None)
        return None if name is None else self.table[name].data

    def number(self) -> Column | None:
        """The column that numbers the trials, as 7 or as "trial 7"."""
        if (name := self.claim(self.dialect.number, self._may_number)) is None:
            return None
        if ordering.whole_numbers(column := self.table[name]) is not None:
            return column
        found = [re.fullmatch(r"[^\d.]*(\d{1,15})(\.0)?", str(cell)) for cell in cells_of(column)]
        if all(found):
            return Column.of(name, [int(match[1]) for match in found if match])
        if self.table.is_numeric(name):
            raise InputError(
                f"In row {found.index(None) + 1:,}, {name} is not a whole number. Mend or delete that row."
            )
        return None

    def _may_number(self, name: str) -> bool:
        """An `iteration` that leaps from 100 to 500 is a setting of the model."""
        numbers = ordering.whole_numbers(self.table[name])
        return (
            numbers is None or "iter" not in name.lower() or bool(np.median(np.diff(np.union1d([0, 1], numbers))) < 9)
        )

    def seed(self, parameters: list[str]) -> str | None:
        """The column of seeds, if configurations recur over them."""
        for name in matching(self.dialect.seed, self.free):
            rest = [self.table[other].data for other in parameters if other != name]
            seeds = self.table[name]
            if rest and seeds.labels is None and distinct_rows(rest) < distinct_rows([*rest, seeds.data]):
                return name
        return None

    def _counter(self) -> str | None:
        """A column that counts the rows: one with a name such as `id`, or one in any language that runs 1, 2, 3."""
        if not self.dialect.counter or matching(self.dialect.number, self.free):
            return None
        for name in matching(self.dialect.counter, self.free):
            if ordering.counts_up(self.table[name]):
                return name
        numeric = (name for name in self.unused() if self.table.is_numeric(name) and not names.is_result(name))
        exact = (name for name in numeric if ordering.counts_up(self.table[name], exactly=True))
        return next(exact, None) if self.table.rows >= 5 and len(self.table.names) > 2 else None

    def states(self, values: Array) -> Any:
        """Each row's state. Where the table gives none, a trial with a value is complete."""
        states = np.where(np.isnan(values), "failed", "complete").astype("U8")
        codes = dict(enumerate(self.dialect.state_codes))

        def holds_states(name: str) -> bool:
            labels = self.table[name].labels or ()
            return bool(codes or (self.dialect.tool and labels) or any(map(state_of, labels)))

        name = self.claim(self.dialect.state, holds_states)
        if name is None:
            return states
        column = self.table[name]
        found = np.unique(column.data[~np.isnan(column.data)])
        for code in found.tolist():
            rows = column.data == code
            word = column.value(row := int(rows.argmax()))
            if (state := codes.get(word) if is_number(word) else state_of(word)) is None:
                raise InputError(
                    f"In row {row + 1:,}, {name} is {word!r}. Make it complete, failed, pruned, running or waiting."
                )
            states[rows] = state
        return states

    def phases(self) -> Any:
        def known(name: str) -> bool:
            column = self.table[name]
            keys = [names.key(str(label)) for label in column.labels or ()]
            named = any(_WARMUP.fullmatch(key) or _GUIDED.fullmatch(key) for key in keys)
            return named or bool(np.isnan(column.data).all())

        if (name := self.claim(self.dialect.phase, known)) is None:
            return None
        column = self.table[name]
        words = ["warmup" if _WARMUP.fullmatch(names.key(str(label))) else "model" for label in column.labels or ()]
        return np.array([*words, ""])[np.nan_to_num(column.data, nan=-1).astype(int)]

    def errors(self, states: Any) -> dict[int, str]:
        name = self.claim(self.dialect.error, lambda name: not self.table.is_numeric(name))
        if name is None:
            return {}
        column = self.table[name]
        rows = np.flatnonzero(~np.isnan(column.data) & (states != "complete")).tolist()
        return {row: str(column.value(row)) for row in rows}

    def infeasible(self) -> Any:
        """Which rows broke a constraint."""
        name = self.claim(self.dialect.feasible)
        if name is None or (labels := self.table[name].labels) is None:
            return np.zeros(self.table.rows, dtype=bool)
        return np.isin(self.table[name].data, [code for code, label in enumerate(labels) if label is False])

    def unused(self) -> list[str]:
        """The free columns that are not the tool's bookkeeping."""
        ignored = set(matching(self.dialect.ignore, self.free))
        return [name for name in self.free if name not in ignored and name != self.counter]

    def is_setting(self, name: str) -> bool:
        """Whether a name that often means a result is a setting, such as an SVM's `cost`, by its few values."""
        if names.key(name) not in ("cost", "precision", "rank"):
            return False
        others = any(names.is_measure(other) for other in self.table.names if other != name)
        return (
            others
            and 3 * len(np.unique(self.table[name].data)) <= self.table.rows
            and ordering.looks_typed([self.table[name]])
        )

    def could_be_parameter(self, name: str) -> bool:
        """Not empty, not a result by its name, and not a text that differs on every row, such as a path."""
        column = self.table[name]
        if np.isnan(column.data).all():
            return False
        if self.dialect.only_parameters:
            return True
        if self.table.is_numeric(name):
            return not names.is_result(name) or self.is_setting(name)
        return not (len(column.labels or ()) == self.table.rows >= 10 and isinstance(column.value(0), str))


def objective_values(column: Column) -> Array:
    """A column as numbers. A word such as "failed" is a gap; any other text is refused, as it may hide a number."""
    if column.labels is None:
        return column.data
    numbers = []
    for code, label in enumerate(column.labels):
        if not is_number(label) and label is not None and str(label).lower() not in ("na", "null", "none", *STATES):
            row = int((column.data == code).argmax()) + 1
            raise InputError(
                f"In row {row:,}, {column.name} is {str(label)[:60]!r}. Make it a plain number, or empty it."
            )
        numbers.append(float(label) if is_number(label) else np.nan)
    return np.array([*numbers, np.nan])[np.nan_to_num(column.data, nan=-1).astype(int)]
