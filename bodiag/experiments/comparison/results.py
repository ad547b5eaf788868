"""What a comparison holds. Values keep the user's sign, and None stands for a run with no result."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from bodiag.diagnostics import Diagnosis, diagnose
from bodiag.diagnostics.results import Answer, Record, plain
from bodiag.errors import unknown
from bodiag.run import Direction, Run
from bodiag.space import Config


@dataclass(frozen=True)
class RunResult(Record):
    """How one run ended."""

    seed: int | None
    name: str
    trials: int
    completed: int
    best: float | None
    regret: float | None
    config: Config | None
    metrics: Mapping[str, float]
    converges: Answer
    correct: Answer
    reason: str
    findings: tuple[str, ...]
    ended: str | None  # the top-level choice where it settled, or else that of its best trial
    wrong_branch: bool
    trials_to_match: int | None  # until it was as good as the baseline's median best
    timing: Mapping[str, float]

    @property
    def short_name(self) -> str:
        """What tells it from the other runs of its generator."""
        return f"seed {self.seed}" if self.name.endswith(f", seed {self.seed}") else self.name


@dataclass(frozen=True)
class Curve(Record):
    """Quartiles over seeds of the regret of the best so far, after each of `trials`."""

    trials: tuple[int, ...]
    low: tuple[float | None, ...]
    median: tuple[float | None, ...]
    high: tuple[float | None, ...]


@dataclass(frozen=True)
class GeneratorResult(Record):
    """One generator, or one group of files, on one problem. Figures are medians over its seeds."""

    label: str
    generator: str | None
    options: Mapping[str, Any]
    best: float | None
    regret: float | None
    trials_to_match: float | None
    converged: int
    correct: Mapping[str, int]  # how many seeds got each answer
    wrong_branch: int
    timing: Mapping[str, float]
    curve: Curve
    seeds: tuple[RunResult, ...]
    summary: str = ""

    @property
    def wrong_endings(self) -> list[tuple[str | None, int]]:
        return Counter(seed.ended for seed in self.seeds if seed.wrong_branch).most_common()


@dataclass(frozen=True)
class Pair(Record):
    """Two generators, the one that is ahead first."""

    first: str
    second: str
    probability: float  # of improvement: that a run of the first ends better than a run of the second
    interval: tuple[float, float]  # 95%, for this pair alone
    p_value: float  # corrected for all the pairs
    verdict: Literal["better", "alike", "identical", "inconclusive"]
    seeds_needed: int | None

    def seen_from(self, label: str) -> tuple[float, float, float]:
        """The probability that `label` ends better than the other, and its interval."""
        low, high = self.interval
        return (self.probability, low, high) if label == self.first else (1 - self.probability, 1 - high, 1 - low)


def between(pairs: tuple[Pair, ...], one: str, other: str) -> Pair:
    return next(pair for pair in pairs if {pair.first, pair.second} == {one, other})


@dataclass(frozen=True)
class ProblemResult(Record):
    """Every generator on one problem."""

    problem: str | None
    objective: str
    direction: Direction
    trials: int
    optimum: float | None
    best_known: float | None  # the best of all the runs; regret is measured from it where there is no optimum
    branch: str | None  # the name of the top-level choice
    branches: tuple[str, ...]  # its values in any of the runs
    best_branch: str | None  # its value at the optimum, or else in the best known result
    generators: tuple[GeneratorResult, ...]
    pairs: tuple[Pair, ...] = ()

    @property
    def reference(self) -> str:
        return "best known result" if self.optimum is None else "optimum"

    def generator(self, label: str) -> GeneratorResult:
        return next(result for result in self.generators if result.label == label)

    standing = generator


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Generators side by side over many seeds. `print` shows its sentences."""

    headline: str
    winner: str | None  # only one that beats all the others
    baseline: str | None
    ranking: tuple[str, ...]
    pairs: tuple[Pair, ...]  # over all the problems
    problems: tuple[ProblemResult, ...]
    notes: tuple[str, ...]
    runs: Mapping[tuple[str | None, str], tuple[Run, ...]] = field(default_factory=dict)
    reused: int = 0
    reuse_notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Comparison: {self.headline}>"

    def __str__(self) -> str:
        summaries = (result.summary for part in self.problems for result in part.generators)
        return "\n".join([self.headline, *summaries, *self.notes, *self.reuse_notes])

    @property
    def decided(self) -> bool:
        """Whether any generator is shown to beat another."""
        return any(pair.verdict == "better" for pair in self.pairs)

    @property
    def labels(self) -> list[str]:
        return [result.label for result in self.problems[0].generators]

    def diagnosis(self, label: str, index: int = 0, problem: str | None = None) -> Diagnosis:
        """The full diagnosis of one run, by its place among the seeds of `label`."""
        parts = {part.problem: part for part in self.problems}
        if problem is not None and problem not in parts:
            raise unknown("problem", problem, map(str, parts))
        if label not in self.labels:
            raise unknown("generator", label, self.labels)
        part = parts.get(problem, self.problems[0])
        best_known = part.best_known if part.optimum is None else None
        return diagnose(self.runs[part.problem, label][index], best_known=best_known)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values. Everything outside the keys named `timing` is reproducible."""
        names = ("headline", "winner", "baseline", "ranking", "pairs", "problems", "notes")
        timing = {"reused": self.reused, "notes": list(self.reuse_notes)}
        return {name: plain(getattr(self, name)) for name in names} | {"timing": timing}
