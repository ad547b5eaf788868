"""The kinds of test that a claim is made of. Each is at the 5% level, and is stated before any result is seen."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

from bodiag import text
from bodiag.diagnostics.results import Record
from bodiag.experiments.lessons.measures import Measure
from bodiag.experiments.lessons.settings import Setting
from bodiag.space import Array
from bodiag.stats import ALPHA, binomial_p_value, mean_interval, rank_test
from bodiag.text import p_value

Status = Literal["holds", "not shown", "contradicted"]
#: Gives a measure's value for each seed of a setting.
Values = Callable[[Measure, Setting], Array]


@dataclass(frozen=True)
class RuleResult(Record):
    """How a rule fared.

    Attributes:
        rule: The rule in words.
        status: "holds", "not shown" or "contradicted".
        evidence: What was measured, in words.
        figures: The same as numbers, by name.
    """

    rule: str
    status: Status
    evidence: str
    figures: dict[str, float]


@dataclass(frozen=True)
class Rule(ABC):
    """A statement about `measure` over the seeds of `setting`."""

    measure: Measure
    setting: Setting

    @property
    def settings(self) -> tuple[Setting, ...]:
        """The settings that it needs."""
        return (self.setting,)

    @abstractmethod
    def apply(self, values: Values) -> RuleResult:
        """Test it on `values`."""

    def _result(self, rule: str, status: Status, evidence: str, **figures: float) -> RuleResult:
        where = "" if self.setting.problem == "digits" else f", on {self.setting.problem}"
        return RuleResult(rule + where, status, evidence, figures)


@dataclass(frozen=True)
class Mostly(Rule):
    """A yes-or-no measure is true of most seeds, by a sign test."""

    def apply(self, values: Values) -> RuleResult:
        """Count the seeds for which `values` is true."""
        answers = values(self.measure, self.setting)
        hits, seeds = int(answers.sum()), len(answers)
        p_most, p_few = binomial_p_value(hits, seeds), binomial_p_value(seeds - hits, seeds)
        status: Status = "holds" if p_most <= ALPHA else "contradicted" if p_few <= ALPHA else "not shown"
        rule = f"“{self.setting.label}” {self.measure.name} on most seeds"
        return self._result(rule, status, f"{hits} of {seeds} seeds", hits=hits, seeds=seeds, p_value=p_most)


@dataclass(frozen=True)
class _Contrast(Rule):
    other: Setting

    @property
    def settings(self) -> tuple[Setting, ...]:
        return self.setting, self.other


@dataclass(frozen=True)
class Differs(_Contrast):
    """The measure differs between `setting` and `other`, by a two-sided rank test. `SIGN` is the way claimed."""

    SIGN: ClassVar[int] = 0

    def apply(self, values: Values) -> RuleResult:
        """Rank the `values` of both settings together."""
        first, second = values(self.measure, self.setting), values(self.measure, self.other)
        test = rank_test(first, second)
        status: Status = "not shown"
        if test.p_value <= ALPHA:
            status = "contradicted" if self.SIGN * (0.5 - test.probability) < 0 else "holds"
        one, other, name = self.setting.label, self.other.label, self.measure.name
        if self.measure.yes_or_no:
            rule = f"“{one}” {name} {('more or less', 'more', 'less')[self.SIGN]} often than “{other}”"
            seen = f"{first.sum():.0f} against {second.sum():.0f} of {len(first)} seeds"
        else:
            rule = f"“{one}” has a {('different', 'higher', 'lower')[self.SIGN]} {name} than “{other}”"
            seen = f"mean {text.number(first.mean(), 3)} against {text.number(second.mean(), 3)}"
        figures = {"mean": first.mean(), "other_mean": second.mean(), "probability_lower": test.probability}
        return self._result(rule, status, f"{seen}; {p_value(test.p_value)}", **figures, p_value=test.p_value)


class Lower(Differs):
    """The measure is lower in the first setting."""

    SIGN = -1


class Higher(Differs):
    """The measure is higher in the first setting."""

    SIGN = 1


@dataclass(frozen=True)
class Alike(_Contrast):
    """Equivalence, by two one-sided t tests on the seeds' differences: their 90% interval lies within ±`margin`.

    The differences are those from the setting `other`. Finding none is not enough, since too few seeds never would.
    """

    margin: float

    def apply(self, values: Values) -> RuleResult:
        """Hold the differences between the settings' `values`, seed by seed, against the margin."""
        gaps = values(self.measure, self.setting) - values(self.measure, self.other)
        low, high = mean_interval(gaps, 1 - 2 * ALPHA)
        inside, outside = max(-low, high) < self.margin, max(low, -high) > self.margin
        status: Status = "holds" if inside else "contradicted" if outside else "not shown"
        one, other, margin = self.setting.label, self.other.label, text.number(self.margin, 2)
        rule = f"“{one}” and “{other}” differ by less than {margin} in mean {self.measure.name}"
        places = max(1 - math.floor(math.log10(self.margin)), 0)  # as many as the margin is shown with
        gap, start, end = (f"{number:z.{places}f}" for number in (gaps.mean(), low, high))
        evidence = f"difference {gap}, 90% interval {start} to {end}"
        return self._result(rule, status, evidence, difference=gaps.mean(), low=low, high=high, margin=self.margin)
