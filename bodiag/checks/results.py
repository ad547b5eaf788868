"""What the suite returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from bodiag.errors import unknown
from bodiag.run import Run

#: "warn" is a weakness and "fail" a defect.
Status = Literal["pass", "warn", "fail", "skipped"]


@dataclass(frozen=True)
class Evidence:
    """The numbers that a check decided on.

    Attributes:
        measure: What they are.
        groups: The numbers, by label.
        reference: The line that they were held against.
        reference_label: What that line stands for.
        log: Whether they are ratios, for a log axis.
        counts: Whether a group holds one total, instead of one number a run.
    """

    measure: str
    groups: Mapping[str, Sequence[float]]
    reference: float | None = None
    reference_label: str = ""
    log: bool = False
    counts: bool = False

    def to_dict(self) -> dict[str, Any]:
        """The measure, the groups and the reference, as plain JSON values."""
        groups = {label: [float(f"{value:.4g}") for value in values] for label, values in self.groups.items()}
        return {"measure": self.measure, "groups": groups, "reference": self.reference}


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    """One check's answer.

    Attributes:
        name: The check, as in `CHECKS`.
        status: "pass", "warn" (a weakness), "fail" (a defect) or "skipped".
        seen: What happened, in words.
        expected: For a weakness or a defect, what a sound optimiser would have done.
        cause: The likely fault.
        reproduce: Lines of Python that show it again.
        traceback: Where the optimiser raised or hung, if it did.
        p_value: Of the check's test, if it made one.
        evidence: The numbers that it decided on.
        run: A typical run behind it.
        parameter: The parameter to look at in that run.
    """

    name: str
    status: Status
    seen: str
    expected: str = ""
    cause: str = ""
    reproduce: str = ""
    traceback: str = ""
    p_value: float | None = None
    evidence: Evidence | None = None
    run: Run | None = None
    parameter: str | None = None

    @property
    def message(self) -> str:
        """What was seen and, for a weakness or a defect, what was expected and the likely cause."""
        labelled = (("", self.seen), ("Expected: ", self.expected), ("Likely cause: ", self.cause))
        return " ".join(label + words for label, words in labelled if words)

    def to_dict(self) -> dict[str, Any]:
        """The message and the fields but the run and its parameter, as plain JSON values."""
        details = ("seen", "expected", "cause", "reproduce", "traceback")
        return {
            "name": self.name,
            "status": self.status,
            "message": self.message,
            **{key: getattr(self, key) or None for key in details},
            "p_value": self.p_value,
            "evidence": self.evidence.to_dict() if self.evidence else None,
        }


@dataclass(frozen=True)
class CheckReport:
    """Every check's result for one optimiser. `report["direction"]` gives one of them.

    Attributes:
        generator: The optimiser's name.
        seed: The suite's seed.
        trials: How many trials the suite spent.
        checks: The results, in the order of `CHECKS`.
        cancelled: Whether the suite was stopped before its end.
    """

    generator: str
    seed: int
    trials: int
    checks: tuple[CheckResult, ...]
    cancelled: bool = False

    @property
    def failures(self) -> list[CheckResult]:
        """The results whose status is "fail"."""
        return [result for result in self.checks if result.status == "fail"]

    @property
    def passed(self) -> bool:
        """Whether the suite ran to its end and no check failed."""
        return not self.failures and not self.cancelled

    @property
    def tally(self) -> str:
        """ "11 pass, 1 fail, 1 skipped"."""
        statuses = [result.status for result in self.checks]
        return ", ".join(f"{statuses.count(s)} {s}" for s in ("fail", "warn", "pass", "skipped") if s in statuses)

    def __getitem__(self, name: str) -> CheckResult:
        by_name = {result.name: result for result in self.checks}
        if name not in by_name:
            raise unknown("check", name, by_name)
        return by_name[name]

    def __repr__(self) -> str:
        notable = [f"{r.status} {r.name}: {r.message}" for r in self.checks if r.status in ("fail", "warn")]
        return "\n".join([f"{self.generator}: {self.tally}", *notable])

    def to_dict(self) -> dict[str, Any]:
        """The fields and `passed`, as plain JSON values."""
        return {
            "generator": self.generator,
            "passed": self.passed,
            "cancelled": self.cancelled,
            "seed": self.seed,
            "trials": self.trials,
            "checks": [result.to_dict() for result in self.checks],
        }
