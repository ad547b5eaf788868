"""What a diagnosis holds. The page, the command and the report all show these records."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from bodiag.run import Run
from bodiag.space import Config

if TYPE_CHECKING:
    from bodiag.diagnostics.analysis import Analysis
    from bodiag.diagnostics.encoding import EncodedRun

Answer = Literal["yes", "plausible", "doubtful", "no", "undecided"]
Action = Literal["stop", "go on", "restart"]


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
        return dict(plain(self))


@dataclass(frozen=True)
class Best(Record):
    """The best trial at the highest budget. Where seeds repeat a configuration, `value` is their mean."""

    row: int
    trial: int  # its number in the source
    value: float  # in the user's sign
    config: Config


@dataclass(frozen=True)
class Criterion(Record):
    """One test behind a verdict. It rejects its null hypothesis when the statistic exceeds the threshold."""

    name: str
    null: str
    measure: str  # what the statistic is, in words
    statistic: float
    threshold: float
    chart: str  # the key of the chart that shows it

    @property
    def rejected(self) -> bool:
        return self.statistic > self.threshold

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"rejected": bool(self.rejected)}


@dataclass(frozen=True)
class Verdict(Record):
    """The answer to one of the two questions."""

    answer: Answer
    reason: str
    tests: tuple[Criterion, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {"answer": self.answer, "reason": self.reason, "tests": [test.to_dict() for test in self.tests]}


@dataclass(frozen=True)
class Finding(Record):
    """Something that went wrong, with its numbers and what to change."""

    code: str
    title: str
    message: str
    fix: str


@dataclass(frozen=True)
class Advice(Record):
    """What to do next."""

    action: Action
    reason: str
    since: int | None = None  # the number of the last trial that materially improved the best value


@dataclass(frozen=True)
class Settled(Record):
    """Where the late trials gather."""

    label: str  # such as "classifier = libsvm_svc"
    branch: Any  # the value of `EncodedRun.branch` there; None without one
    share: float  # of the late trials
    row: int  # the trial at its centre


@dataclass(frozen=True)
class Verification(Record):
    """What `verify` found with its extra trials."""

    trials: int
    found: bool  # a materially better configuration outside the region where the run settled
    value: float | None  # of the best extra trial
    config: Config | None


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """Does the run converge, and does it converge correctly? With the causes and what to do next."""

    run: Run
    encoded: EncodedRun
    best: Best | None
    converges: Verdict
    correct: Verdict
    settled: Settled | None
    findings: tuple[Finding, ...]
    advice: Advice
    inferred: tuple[str, ...]
    optimum: float | None = None  # as used: the argument, or else the run's own
    best_known: float | None = None
    tolerance: float | None = None  # differences in value up to this are not material
    verification: Verification | None = None
    analysis: Analysis | None = None  # the measurements behind the verdicts; None if no trial completed

    def __repr__(self) -> str:
        return f"<Diagnosis of {self.run.name!r}: converges {self.converges.answer}, correct {self.correct.answer}>"

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, in the sign that they have in the user's file."""
        run = self.run
        return dict(
            plain(
                {
                    "name": run.name,
                    "direction": run.direction,
                    "objective": run.objective,
                    "trials": len(run),
                    "completed": run.completed.sum(),
                    "failed": run.failed.sum(),
                    "parameters": run.parameters,
                    "best": self.best,
                    "best_metrics": run.best_metrics,
                    "optimum": self.optimum,
                    "best_known": self.best_known,
                    "tolerance": self.tolerance,
                    "converges": self.converges.to_dict(),
                    "correct": self.correct.to_dict(),
                    "settled": self.settled,
                    "findings": self.findings,
                    "advice": self.advice,
                    "verification": self.verification,
                    "reading": run.reading,
                    "inferred": self.inferred,
                }
            )
        )
