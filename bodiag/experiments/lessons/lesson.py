"""What a lesson declares."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal

from bodiag.diagnostics.results import Record
from bodiag.experiments.lessons.measures import BEST, Measure
from bodiag.experiments.lessons.rules import Rule, RuleResult, Values
from bodiag.experiments.lessons.settings import Setting

POST, PAPER, COURSE = "the post", "the paper", "this course"
ClaimOutcome = Literal["reproduces", "partly", "does not reproduce"]
TONES = {"reproduces": "good", "partly": "warn", "does not reproduce": "bad"}


@dataclass(frozen=True)
class ClaimResult(Record):
    """How a claim fared.

    Attributes:
        claim: Its name, such as "C7".
        outcome: "reproduces", "partly" or "does not reproduce".
        statement: The claim in words.
        source: Who made it.
        lesson: The name of its lesson.
        seeds: How many seeds it was measured on.
        rules: How each of its rules fared.
    """

    claim: str
    outcome: ClaimOutcome
    statement: str
    source: str
    lesson: str
    seeds: int
    rules: tuple[RuleResult, ...]


@dataclass(frozen=True)
class Claim:
    """It reproduces if all its rules hold, partly if some do, and does not reproduce if none does.

    Attributes:
        name: A short name that no other claim has, such as "C7".
        source: Who made it: `POST`, `PAPER` or `COURSE`.
        statement: The claim in words.
        rules: The tests that it is made of.
    """

    name: str
    source: str
    statement: str
    rules: list[Rule]

    def judge(self, values: Values, lesson: str, seeds: int) -> ClaimResult:
        """Apply the rules to `values`, which were measured for `lesson` on so many `seeds`."""
        results = tuple(rule.apply(values) for rule in self.rules)
        held = [result.status == "holds" for result in results]
        outcome: ClaimOutcome = "reproduces" if all(held) else "partly" if any(held) else "does not reproduce"
        return ClaimResult(self.name, outcome, self.statement, self.source, lesson, seeds, results)


@dataclass(frozen=True)
class Lesson:
    """The texts explain mechanisms and quote no result, so that they stay true when the lesson is measured again.

    Attributes:
        name: Its name in addresses and commands.
        title: Its name in menus.
        question: What it asks.
        background: What a reader needs to know first.
        look_for: What to watch in the two runs.
        takeaway: What to remember.
        settings: Two or more. The first two open side by side.
        claims: What is put to the test.
        correction: Where the source has a fact wrong.
        controls: The generators' options that a reader is invited to change.
        terms: The words of `glossary.TERMS` that it uses. The first lesson to name one introduces it.
    """

    name: str
    _: KW_ONLY
    title: str
    question: str
    background: str
    look_for: str
    takeaway: str
    settings: list[Setting]
    claims: list[Claim]
    correction: str = ""
    controls: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        labels = [(setting.label, setting.problem) for setting in self.settings]
        stray = [s.label for rule in self.rules for s in rule.settings if s not in self.settings]
        if len(set(labels)) < max(len(labels), 2) or stray:
            raise ValueError(f"{self.name} needs two or more settings, labelled apart, with all that its rules use.")

    @property
    def rules(self) -> list[Rule]:
        """The rules of all its claims."""
        return [rule for claim in self.claims for rule in claim.rules]

    @property
    def problems(self) -> list[str]:
        """The problems that its settings run on."""
        return list(dict.fromkeys(setting.problem for setting in self.settings))

    def changed(self, changes: Iterable[tuple[Setting, Setting]]) -> "Lesson":
        """The same lesson where, for each (old, new) of `changes`, the new setting is put to the test for the old.

        The old ones are still measured beside them. A second change of one setting is measured, but in no rule.
        """
        pairs = [(old, new) for old, new in changes if new != old]

        def swapped(rule: Rule) -> Rule:
            parts = {name: new for name, part in vars(rule).items() for old, new in pairs[::-1] if part == old}
            return replace(rule, **parts)  # type: ignore[arg-type,unused-ignore]

        added = {new.label: new for _, new in pairs}
        claims = [replace(claim, rules=[swapped(rule) for rule in claim.rules]) for claim in self.claims]
        return replace(self, settings=[*self.settings, *added.values()], claims=claims)

    def settings_on(self, problem: str) -> list[Setting]:
        """Its settings on `problem`."""
        return [setting for setting in self.settings if setting.problem == problem]

    def measures(self, setting: Setting) -> list[Measure]:
        """The best loss, and whatever the rules measure on the problem of `setting`."""
        used = [rule.measure for rule in self.rules if rule.setting.problem == setting.problem]
        return list({measure.name: measure for measure in (*used, BEST)}.values())
