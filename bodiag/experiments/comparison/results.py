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
    """How one run ended.

    Attributes:
        seed: The generator's seed, where it is known.
        name: The run's name.
        trials: How many trials count.
        completed: How many of them finished with a finite value.
        best: Its best feasible value.
        regret: The distance of that from the optimum, or else from the best known value.
        config: Its best configuration.
        metrics: Other numbers measured for that configuration.
        converges: Its verdict on converging.
        correct: Its verdict on converging correctly.
        reason: The reason for `correct`.
        findings: The codes of its findings.
        ended: The top-level choice where it settled, or else that of its best trial.
        wrong_branch: Whether it is wrong, and ended on another choice than the best one.
        trials_to_match: The trials until it was as good as the baseline's median best; None if it never was.
        timing: "seconds_per_trial" and "generator_seconds_per_trial"; empty for a file, which does not say.
    """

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
    ended: str | None
    wrong_branch: bool
    trials_to_match: int | None
    timing: Mapping[str, float]

    @property
    def short_name(self) -> str:
        """What tells it from the other runs of its generator."""
        return f"seed {self.seed}" if self.name.endswith(f", seed {self.seed}") else self.name


@dataclass(frozen=True)
class Curve(Record):
    """The regret of the best so far, over seeds.

    Attributes:
        trials: The numbers of trials after which it is given.
        low: The lower quartile after each.
        median: The median.
        high: The upper quartile.
    """

    trials: tuple[int, ...]
    low: tuple[float | None, ...]
    median: tuple[float | None, ...]
    high: tuple[float | None, ...]


@dataclass(frozen=True)
class GeneratorResult(Record):
    """One generator, or one group of files, on one problem.

    Attributes:
        label: What the comparison calls it.
        generator: Its name, or the tool that wrote the files.
        options: Its options.
        best: The median of its runs' best values.
        regret: The median of their regrets.
        trials_to_match: The trials until their median best so far reached the baseline's final one; None if never.
        converged: How many of them converge.
        correct: How many got each answer on converging correctly.
        wrong_branch: How many settled on a wrong top-level choice.
        timing: The medians of their times.
        curve: Their regret over the trials.
        seeds: Each run's result.
        summary: All this in a sentence.
    """

    label: str
    generator: str | None
    options: Mapping[str, Any]
    best: float | None
    regret: float | None
    trials_to_match: float | None
    converged: int
    correct: Mapping[str, int]
    wrong_branch: int
    timing: Mapping[str, float]
    curve: Curve
    seeds: tuple[RunResult, ...]
    summary: str = ""

    @property
    def wrong_endings(self) -> list[tuple[str | None, int]]:
        """Each wrong choice that it settled on, and how often; the commonest first."""
        return Counter(seed.ended for seed in self.seeds if seed.wrong_branch).most_common()


@dataclass(frozen=True)
class Pair(Record):
    """Two generators, the one that is ahead first.

    Attributes:
        first: The label of the one that is ahead.
        second: The other's.
        probability: Of improvement: that a run of the first ends better than a run of the second.
        interval: Its 95% interval, for this pair alone.
        p_value: Two-sided, and corrected for all the pairs.
        verdict: "better", "alike", "identical" (the same trials on every seed) or "inconclusive".
        seeds_needed: If it is inconclusive, about how many seeds each would settle it.
    """

    first: str
    second: str
    probability: float
    interval: tuple[float, float]
    p_value: float
    verdict: Literal["better", "alike", "identical", "inconclusive"]
    seeds_needed: int | None

    def seen_from(self, label: str) -> tuple[float, float, float]:
        """The probability that `label` ends better than the other, and its interval."""
        low, high = self.interval
        return (self.probability, low, high) if label == self.first else (1 - self.probability, 1 - high, 1 - low)


def between(pairs: tuple[Pair, ...], one: str, other: str) -> Pair:
    """The pair of the labels `one` and `other` among `pairs`, whichever is ahead."""
    return next(pair for pair in pairs if {pair.first, pair.second} == {one, other})


@dataclass(frozen=True)
class ProblemResult(Record):
    """Every generator on one problem.

    Attributes:
        problem: Its name, where it is known.
        objective: The name of what was compared.
        direction: "minimize" or "maximize".
        trials: The length of the runs.
        optimum: The best value possible, where it is known.
        best_known: The best value in any run. Regret is measured from it where there is no optimum.
        branch: The name of the top-level choice, if there is one.
        branches: Its values in any of the runs.
        best_branch: Its value at the optimum, or else in the best known result.
        generators: Each generator's result.
        pairs: Every pair, on this problem alone.
    """

    problem: str | None
    objective: str
    direction: Direction
    trials: int
    optimum: float | None
    best_known: float | None
    branch: str | None
    branches: tuple[str, ...]
    best_branch: str | None
    generators: tuple[GeneratorResult, ...]
    pairs: tuple[Pair, ...] = ()

    @property
    def reference(self) -> str:
        """What regret is measured from, in words."""
        return "best known result" if self.optimum is None else "optimum"

    def generator(self, label: str) -> GeneratorResult:
        """The result of the generator with this `label`."""
        return next(result for result in self.generators if result.label == label)

    standing = generator  # its other public name


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Generators side by side over many seeds. `print` shows its sentences.

    Attributes:
        headline: Who is better, by how much and how surely, in words.
        winner: The label of the one that beats all the others, if any does.
        baseline: The label that the others are held against.
        ranking: The labels, the best first.
        pairs: Every pair, over all the problems.
        problems: Each problem's result.
        notes: What was left out, and what may make the result mean less than it seems to.
        runs: The runs, by problem and label.
        reused: How many runs came from the folder `out` instead of being made.
        reuse_notes: That in words, and which saved runs no longer held; empty without `out`.
    """

    headline: str
    winner: str | None
    baseline: str | None
    ranking: tuple[str, ...]
    pairs: tuple[Pair, ...]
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
        """The generators' labels, in the order given."""
        return [result.label for result in self.problems[0].generators]

    def diagnosis(self, label: str, index: int = 0, problem: str | None = None) -> Diagnosis:
        """The full diagnosis of one run.

        Args:
            label: Its generator's label.
            index: Its place among the seeds.
            problem: Its problem's name; by default, the first.
        """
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
