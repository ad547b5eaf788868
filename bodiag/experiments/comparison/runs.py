"""One run of a comparison, as a worker does it: made, timed and judged."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from bodiag import text
from bodiag.diagnostics import diagnose
from bodiag.diagnostics.results import Answer, Best
from bodiag.engine import optimize
from bodiag.errors import InputError, crashed
from bodiag.experiments.comparison.labels import LabelledGenerator
from bodiag.experiments.parallel import Poll
from bodiag.problems import Problem
from bodiag.run import Run


@dataclass(frozen=True)
class DiagnosisSummary:
    """The little of a diagnosis that a comparison needs.

    Attributes:
        best: The best trial, if any is usable.
        converges: The verdict on converging.
        correct: The verdict on converging correctly.
        reason: The reason for `correct`.
        branch: The name of the top-level choice, if there is one.
        ended: Its value where the run settled, or else in the best trial.
        findings: The codes of the findings.
    """

    best: Best | None
    converges: Answer
    correct: Answer
    reason: str
    branch: str | None
    ended: str | None
    findings: tuple[str, ...]


@dataclass
class TimedRun:
    """A run in a comparison.

    Attributes:
        run: Its trials.
        timing: "seconds_per_trial" and "generator_seconds_per_trial"; empty for a user's file, which does not say.
        verdicts: None until it is judged.
    """

    run: Run
    timing: Mapping[str, float]
    verdicts: DiagnosisSummary | None = None

    @property
    def objective_seconds(self) -> float:
        """The time that all its trials spent in the objective."""
        return len(self.run) * (self.timing["seconds_per_trial"] - self.timing["generator_seconds_per_trial"])


def judge(case: tuple[Run, float | None], poll: Poll | None = None) -> DiagnosisSummary:
    """Diagnose `case`, a run and the best known value. It takes `poll` so that it can be a task."""
    run, best_known = case
    found = diagnose(run, best_known=best_known)
    branch, ended = found.encoded.branch, None
    if branch and found.settled and found.settled.branch is not None:
        ended = text.value(found.settled.branch)
    elif branch and found.best and branch in found.best.config:
        ended = text.value(found.best.config[branch])
    codes = tuple(finding.code for finding in found.findings)
    return DiagnosisSummary(
        found.best, found.converges.answer, found.correct.answer, found.correct.reason, branch, ended, codes
    )


class _Timed:
    """A function that adds up the time spent in it, and has the signature of the one that it wraps."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__wrapped__, self.seconds = function, 0.0

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        started = perf_counter()
        try:
            return self.__wrapped__(*arguments, **keywords)
        finally:
            self.seconds += perf_counter() - started


@dataclass(frozen=True)
class RunPlan:
    """All that decides a run but its seed.

    Attributes:
        problem: What it runs on.
        generator: What proposes its trials.
        trials: Its length.
    """

    problem: Problem
    generator: LabelledGenerator
    trials: int

    def __call__(self, seed: int, poll: Poll) -> TimedRun:
        """Make and time the run of `seed`, calling `poll` after each trial."""
        objective, metrics = _Timed(self.problem.objective), _Timed(self.problem.metrics or (lambda config: {}))
        timed_run, polling = _Timed(self.run), _Timed(poll)
        run = timed_run(dataclasses.replace(self.problem, objective=objective, metrics=metrics), seed, polling)
        whole = timed_run.seconds - metrics.seconds - polling.seconds
        timing = {
            "seconds_per_trial": whole / len(run),
            "generator_seconds_per_trial": (whole - objective.seconds) / len(run),
        }
        # Without an optimum, the verdict must wait for the best result of all the runs.
        return TimedRun(run, timing, None if run.optimum is None else judge((run, None)))

    def run(self, problem: Problem, seed: int, poll: Poll) -> Run:
        """The run of `seed` on `problem`, which stands in for the plan's own, with `poll` after each trial.

        Raises:
            InputError: The generator crashed. The message says where.
        """
        generator, interruptions = self.generator, []

        def between_trials(done: int, total: int) -> None:
            try:
                poll()
            except Exception as error:
                interruptions.append(error)
                raise

        try:
            run = optimize(problem, generator.kind, self.trials, seed, progress=between_trials, **generator.options)
        except (Exception, SystemExit) as error:
            if interruptions or isinstance(error, InputError):
                raise
            raise crashed(f"{generator.label} on {problem.name} with seed {seed}", error) from error
        name = f"{generator.label} on {problem.name}, seed {seed}"
        return dataclasses.replace(run, name=name, options=generator.shown_options)
