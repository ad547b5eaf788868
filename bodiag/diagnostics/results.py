"""The parts of a diagnosis. The page, the command and the report all show these records."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal

import numpy as np

from bodiag.space import Config

Answer = Literal["yes", "plausible", "doubtful", "no", "undecided"]
Action = Literal["stop", "go on", "restart"]
Ruling = tuple[Answer, str]  # with its reason


def plain(value: Any) -> Any:
    """Records, NumPy numbers and labels as JSON values. A number that is not finite becomes None."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else str(value)


class Record:
    """A result that can be written as JSON."""

    def to_dict(self) -> dict[str, Any]:
        """Its fields as plain JSON values."""
        return dict(plain(self))


@dataclass(frozen=True)
class Best(Record):
    """The best feasible trial at the highest budget.

    Attributes:
        row: Its row in the run.
        trial: Its number in the source.
        value: Its value, in the user's sign. Where seeds repeat a configuration, it is their mean.
        config: Its active parameters.
    """

    row: int
    trial: int
    value: float
    config: Config


@dataclass(frozen=True)
class Criterion(Record):
    """One measurement behind a verdict: a calibrated test, or a score with a tuned threshold.

    Attributes:
        name: Its name in the manual.
        question: What it asks, in plain words. A statistic above the threshold answers yes.
        null: What is taken to hold unless the statistic exceeds the threshold.
        measure: What the statistic is.
        statistic: Its value for this run.
        threshold: The value to exceed.
        chart: The key of the chart that shows it.
        calibrated: Whether the statistic has a known distribution under `null`, so that the threshold fixes an error
            rate. Otherwise the threshold was tuned on labelled runs.
        good_if_above: Whether exceeding the threshold is good news.
    """

    name: str
    question: str
    null: str
    measure: str
    statistic: float
    threshold: float
    chart: str
    calibrated: bool = False
    good_if_above: bool = False

    @property
    def rejected(self) -> bool:
        """Whether the statistic exceeds the threshold."""
        return bool(self.statistic > self.threshold)

    def to_dict(self) -> dict[str, Any]:
        """Its fields, and `rejected`."""
        return super().to_dict() | {"rejected": self.rejected}


#: The criteria that count against a run, by their chart's key.
Tests = Mapping[str, Criterion]


@dataclass(frozen=True)
class Verdict(Record):
    """The answer to one of the two questions.

    Attributes:
        answer: "yes", "no" or "undecided"; to the second question also "plausible" or "doubtful".
        reason: Why, in a sentence or two.
        tests: The criteria that it rests on.
    """

    answer: Answer
    reason: str
    tests: tuple[Criterion, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Its fields as plain JSON values."""
        return {"answer": self.answer, "reason": self.reason, "tests": [test.to_dict() for test in self.tests]}


@dataclass(frozen=True)
class Finding(Record):
    """Something that went wrong.

    Attributes:
        code: Its fixed name, such as "seed-reused".
        title: A few words on what happened.
        message: The evidence, with its numbers.
        fix: What to change, in the words of the optimiser at hand where that is known.
    """

    code: str
    title: str
    message: str
    fix: str


@dataclass(frozen=True)
class Advice(Record):
    """What to do next.

    Attributes:
        action: "stop", "go on" or "restart".
        reason: Why.
        since: The number of the last trial that materially improved the best value.
    """

    action: Action
    reason: str
    since: int | None = None


@dataclass(frozen=True)
class Settled(Record):
    """Where the late trials gather.

    Attributes:
        label: The place in words, such as "classifier = libsvm_svc".
        branch: The value of the branching choice there; None without one.
        share: The share of the late trials that lie there.
        row: The row of the trial at its centre.
    """

    label: str
    branch: Any
    share: float
    row: int


@dataclass(frozen=True)
class Verification(Record):
    """What `verify` found.

    Attributes:
        trials: How many extra trials it ran.
        found: Whether one was materially better than the place where the run settled.
        value: The value of the best extra trial; None if all failed.
        config: That trial's configuration.
    """

    trials: int
    found: bool
    value: float | None
    config: Config | None
