"""Parameter or not? Where a table does not mark its parameters, each column's values, place and name are weighed."""

import re
from itertools import compress
from typing import NamedTuple

import numpy as np

from bodiag.columns import Column
from bodiag.formats import names
from bodiag.formats.roles import Role, Roles, having
from bodiag.formats.tables import columns, evidence
from bodiag.formats.tables.dialects import Dialect, matching
from bodiag.formats.tables.roles import is_swept
from bodiag.formats.tables.table import Table
from bodiag.space import Array
from bodiag.structure.grids import distinct_rows, is_grid
from bodiag.trials import Rows

# Rank correlations beyond chance. A converging optimiser's parameters stay below them.
_COPIES, _TRACKS, _FOLLOWS = 0.96, 0.9, 0.85
_EARLY = 30  # rows, in which it has not converged yet
_MOST_COMPARED = 60  # columns


class Guess(NamedTuple):
    """A column's likeliest role.

    Attributes:
        role: That role.
        doubt: Why the user should be asked, to follow the column's name; empty if there is no need.
    """

    role: Role
    doubt: str = ""


def weigh(table: Table, dialect: Dialect, roles: Roles, given: Roles, objective: str, order: Rows) -> dict[str, Guess]:
    """Decide which columns are parameters.

    Args:
        table: The cells.
        dialect: How its tool names columns.
        roles: Each column's role so far.
        given: The roles that are settled, as by the user.
        objective: The column that is judged.
        order: The rows in the order tried, as far as that is known.

    Returns:
        A guess for each column whose role should change, or is in doubt.
    """
    scale = _Scale(table, dialect, roles, given, objective, order)
    scale.by_gaps()
    scale.by_course()
    scale.by_name()
    scale.by_budget()
    scale.by_place()
    scale.by_dependence()
    scale.by_need()
    return scale.guesses


class _Scale:
    """Each step takes out of `open` the columns that it can explain. Those that stay are parameters."""

    def __init__(self, table: Table, dialect: Dialect, roles: Roles, given: Roles, objective: str, order: Rows) -> None:
        self.table, self.dialect, self.roles, self.given, self.order = table, dialect, roles, given, order
        self.objective, self.results = objective, columns.numbers(table[objective], strict=False)
        self.place = {name: place for place, name in enumerate(table.names)}
        self.rows = evidence.sample(order)
        self.open = [name for name in having(roles, "parameter", "objective") if name not in (objective, *given)]
        self.guesses: dict[str, Guess] = {}
        self._samples: dict[str, Column] = {}
        self._seen: dict[str, int] = {}

    def _take(self, name: str, role: Role, doubt: str = "") -> None:
        self.guesses[name] = Guess("ignored" if role == "metric" and not self.table.is_numeric(name) else role, doubt)
        if name in self.open:
            self.open.remove(name)

    def _some(self, name: str) -> Column:
        if name not in self._samples:
            column = self.table[name]
            if column.labels is not None and self.table.is_numeric(name):
                column = Column(name, columns.numbers(column, strict=False))
            self._samples[name] = column.take(self.rows)
        return self._samples[name]

    def _levels(self, name: str) -> int:
        if name not in self._seen:
            self._seen[name] = evidence.levels(self._some(name).data)
        return self._seen[name]

    def _parameters(self) -> list[str]:
        """Those that vary."""
        guessed = (name for name, guess in self.guesses.items() if guess.role == "parameter")
        likely = [*self.open, *guessed, *having(self.given, "parameter")]
        return sorted((n for n in likely if self._levels(n) > 1), key=self.place.__getitem__)

    def _tracking(self, name: str, first: int | None = None) -> float:
        column, results = self._some(name), self.results[self.rows]
        values, results = column.data[:first], results[:first]
        both = int((np.isfinite(values) & np.isfinite(results)).sum())
        if column.labels is not None or both < np.isfinite(results).sum() / 2:
            return 0.0
        return evidence.beyond_chance(evidence.agreement(values, results), both)

    def _between(self, name: str, parameters: list[str]) -> int:
        """How many `parameters` stand between a column and the objective."""
        low, high = sorted((self.place[name], self.place[self.objective]))
        return sum(low < self.place[other] < high for other in parameters)

    def by_gaps(self) -> None:
        """A trial that failed has its settings, but no results. Some tools also write all results first."""
        failed, first = np.isnan(self.results), self.dialect.results_first
        alike = (np.array_equal(self.table.filled(name), ~failed) for name in self.open)
        gapped = list(compress(self.open, alike)) if failed.sum() >= (1 if first else 3) else []
        for name in list(self.open) if any(self.table.filled(name)[failed].all() for name in self.open) else ():
            if first and self.place[name] < self.place[self.objective]:
                self._take(name, "metric")
            elif name in gapped and not names.is_result(name):
                self._take(name, "metric", "" if first else "is empty just where the objective is")

    def by_course(self) -> None:
        """Clocks, counters, records, seeds and notes."""
        records = evidence.Records(self.results[self.order[:2000]])
        alone = len(self.open) + len(having(self.given, "parameter")) == 1
        for name in matching(self.dialect.step, self.open) if alone else ():
            self._take(name, "parameter", "may count the steps of one training, which is no search")
        for name in () if alone else list(self.open):
            column, some = self.table[name], self._some(name)
            values, seen = column.data[self.order], self._levels(name)
            if records.kept_in(values[:2000]):
                self._take(name, "metric")
            elif matching(self.dialect.seed, [name]) and column.integer:
                if seen > len(self.rows) / 2:
                    self._take(name, "ignored")
            elif column.labels is not None:
                if some.labels is not None and (doubt := _no_choice(column, self.results)):
                    self._take(name, "ignored", doubt)
            elif evidence.counts_some(values) and not self.place[name]:
                self._take(name, "ignored", "numbers some of the rows")
            elif sense := evidence.runs_on(values):
                doubt = f"{'rises' if sense > 0 else 'falls'} with the row"
                self._take(name, "metric", "" if names.has_unit(name) or names.is_result(name) else doubt)
            elif evidence.counts_rounds(values) and not self._repeats_without(name):
                self._take(name, "generation", "counts rounds of trials")
            elif evidence.sorted_rows(values) == np.isfinite(values).sum() >= 20 and not self._repeats_without(name):
                self._take(
                    name,
                    "parameter" if evidence.looks_set(column) and seen < 8 else "metric",
                    "only ever moves one way",
                )
            elif evidence.takes_turns(values) and len(values) >= 20 and not self._repeats_without(name):
                self._take(name, "ignored", "counts round and round")
            elif column.integer and seen == len(self.rows) >= 20 and np.median(some.data) > 1e5:
                self._take(name, "metric", "holds a different large number in each row")

    def _repeats_without(self, name: str) -> bool:
        """Whether the other settings come round again, as under the outer loop of a grid."""
        others = [other for other in self.open if other != name and not names.is_result(other)]
        rest = [self.table[other].data for other in others if self.place[other] < self.place[self.objective]]
        rest = rest or [self.table[other].data for other in others]
        return bool(rest) and evidence.groups_of(rest).max() < self.table.rows / 2

    def by_name(self) -> None:
        """A name that speaks against a parameter is believed where the column's values or place bear it out."""
        table = self.table
        named = [n for n in self.open if table.is_numeric(n) and (names.is_result(n) or self.roles[n] == "objective")]
        named = [name for name in named if not is_swept(table[name])]
        parameters = [name for name in self._parameters() if name not in named]
        leading = any(self.place[name] < self.place[self.objective] for name in parameters)
        for name in named:
            plain, apart = names.is_plain_measure(name), self._between(name, parameters)
            trailing = all(self.place[other] < self.place[name] for other in parameters)
            # After an objective that stands first, the last column may as well be the last setting.
            beyond = trailing and self.place[name] > self.place[self.objective] and (plain or leading or not apart)
            if evidence.looks_set(table[name]) and not plain and self._tracking(name) < _TRACKS:
                if beyond or not (names.is_measure(name) or apart):
                    self._take(name, "metric" if beyond else "parameter", "is named like a result, but has few values")
            elif self._tracking(name) > (0.3 if plain else _TRACKS) or beyond or (plain and not apart):
                self._take(name, "metric")
            elif apart:
                self._take(name, "metric" if plain else "parameter", "is named like a result, but stands apart")
            else:
                self._take(name, "metric", "is named like a result, but does not follow the objective")
        for name in having(self.roles, "seconds", "ignored") if not self.dialect.tool else ():
            if name not in self.given and table.is_numeric(name) and parameters:
                inside = self.place[parameters[0]] < self.place[name] < self.place[parameters[-1]]
                ahead = self.place[name] < self.place[self.objective] and (
                    evidence.looks_set(table[name]) or (self._between(name, parameters) and not table[name].integer)
                )
                if (inside or ahead) and not evidence.runs_on(table[name].data[self.order]):
                    role = "parameter" if evidence.looks_set(table[name]) else self.roles[name]
                    self._take(name, role, "is named like bookkeeping, but stands among the parameters")

    def by_budget(self) -> None:
        """A budget comes in a few levels, and configurations return at a higher one. Otherwise it may be tuned."""
        for name in having(self.roles, "budget") if not self.dialect.tool else ():
            budgets, rest = self.table[name].data, [self.table[other].data for other in self._parameters()]
            if name not in self.given and rest and (seen := evidence.levels(budgets)) > 1:
                returns = evidence.groups_of([*rest, budgets]).max() - evidence.groups_of(rest).max()
                if seen > 10 or returns < self.table.rows / 10:
                    self._take(
                        name,
                        "parameter" if seen > 5 else "budget",
                        "may be tuned, as configurations do not recur over it",
                    )

    def by_place(self) -> None:
        """People keep settings on one side of the objective, so columns on both sides are not all settings."""
        parameters, at = self._parameters(), self.place[self.objective]
        before = [name for name in parameters if self.place[name] < at]
        after = [name for name in self.open if self.place[name] > at]
        for name in after if before else ():
            column = self._some(name)
            varies = self._levels(name) > 1
            choice = column.labels is not None and self._levels(name) <= max(len(self.rows) / 4, 8)
            setting = varies and (choice or evidence.looks_set(column))
            if self._tracking(name) > _COPIES:
                self._take(name, "metric")
            else:
                mostly_after = len(after) > 2 * len(before) and self._tracking(name) < 0.7
                self._take(name, "parameter" if setting or mostly_after else "metric", "stands after the objective")

    def by_dependence(self) -> None:
        """A search varies its parameters freely, at first. A result follows from them, or goes with the objective."""
        parameters = self._parameters()
        numeric = [name for name in parameters if name in self.open and self._some(name).labels is None]
        # Of two columns that predict each other, the result has more values, or stands later.
        numeric.sort(key=lambda name: (self._levels(name), self.place[name]), reverse=True)
        tops = [self.table[name].data[:2000] for name in parameters[:_MOST_COMPARED]]
        loose = self.table.rows >= 16 and len(tops) > 2 and not is_grid(tops)
        varying = list(compress(parameters, evidence.vary_in_blocks(tops))) if loose else []
        for name in numeric[:_MOST_COMPARED]:
            if not (others := [other for other in parameters if other != name]):
                break
            scatters = name in varying and not evidence.looks_typed([self._some(name)])
            if doubt := "varies while the other columns repeat" if scatters else self._dependence(name, others):
                self._take(name, "metric", doubt)
                parameters.remove(name)

    def by_need(self) -> None:
        """A column that runs 1, 2, 3 under an unknown name was swept itself, if little else varies."""
        for name in having(self.roles, "counter"):
            known = name in self.given or matching(self.dialect.counter, [name]) or self.table.rows < evidence.FEWEST
            if not known and distinct_rows(self._some(other).data for other in self._parameters()) <= 2:
                self._take(name, "parameter", "runs 1, 2, 3, but little else varies")

    def _is_drawn(self, name: str) -> bool:
        """Whether a column is named like a setting, and starts out as evenly spread as random draws are."""
        return names.is_setting(name) and evidence.starts_evenly(self._some(name).data)

    def _dependence(self, name: str, others: list[str]) -> str:
        column, beside = self._some(name), not self._between(name, others)
        if names.has_unit(name) and not evidence.looks_set(column):
            return "is named like a measurement"
        if self._levels(name) <= max(len(self.rows) / 5, 5):
            return ""
        if (
            len(others) > _MOST_COMPARED
            or np.isnan(column.data[~np.isnan(self.results[self.rows])]).sum() > len(self.rows) / 5
        ):
            return ""
        some, early = [self._some(other) for other in others], np.arange(min(len(self.rows), _EARLY))
        listed = [self.table[c.name].data for c in some if self._levels(c.name) <= len(self.rows) / 3]
        if self._levels(name) > len(self.rows) / 2 >= 8 and is_grid(listed):
            return "varies, although the other columns form a grid"
        if self._is_drawn(name):
            return ""
        # A parameter that decides the objective goes with it too, but the other parameters do not predict it.
        if (tracking := min(self._tracking(name), self._tracking(name, _EARLY) + 0.05)) > (
            0.7 if beside and len(self.rows) >= 50 else 0.93
        ):
            alike = (
                evidence.likeness(column, some),
                evidence.likeness(column.take(early), [c.take(early) for c in some]),
            )
            if tracking > _COPIES or (alike[0] > 0.5 and alike[1] > 0.35):
                return "goes with the objective"
        for rows, least in (
            (np.arange(len(self.rows)), _FOLLOWS if len(self.rows) > 5 * len(some) else 0.93),
            (early, 0.7),
        ):
            fit = evidence.fit(column.take(rows), [other.take(rows) for other in some])
            if evidence.beyond_chance(fit, len(rows)) < least:
                return ""
        return "follows from the other columns"


def _no_choice(column: Column, results: Array) -> str:
    """Why a column of text may be no choice among a few values, if there is a reason."""
    labels, failed = column.labels or (), np.isnan(results)
    if len(labels) > 12 and all(re.fullmatch(r"[\d.,]+ ?[^\W\d]{1,4}", str(label)) for label in labels[:50]):
        return "holds amounts with a unit"
    if failed.sum() >= 3 and evidence.levels(column.data[~failed]) == 1 and len(labels) > 1:
        return "" if np.isin(column.data[failed], column.data[~failed]).any() else "tells which trials failed"
    return "holds remarks" if _is_prose(column) else ""


def _is_prose(column: Column) -> bool:
    """Whether most values are sentences, or a few words that seldom repeat or seldom are there."""
    labels, filled = column.labels or (), int((~np.isnan(column.data)).sum())
    lengths = [len(label.split()) for label in labels[:100] if isinstance(label, str) and not set(label) & set("([{=,")]
    seldom = 2 * len(labels) > filled or 4 * filled < len(column.data)
    return 2 * sum(length > (1 if seldom else 4) for length in lengths) > len(labels[:100])
