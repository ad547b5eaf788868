"""One run of a comparison, as a worker does it: played, timed and judged."""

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
from bodiag.problems import Problem
from bodiag.run import Run
from bodiag.space import Config


@dataclass(frozen=True)
class DiagnosisSummary:
    """The little of a diagnosis that a comparison needs."""

    best: Best | None
    converges: Answer
    correct: Answer
    reason: str
    branch: str | None  # the name of the top-level choice
    ended: str | None  # its value where the run settled, or else in the best trial
    findings: tuple[str, ...]


@dataclass(frozen=True)
class TimedRun:
    run: Run
    timing: Mapping[str, float]  # seconds a trial; empty for a file, which does not say
    judgement: DiagnosisSummary | None = None


def judge(case: tuple[Run, float | None], poll: Callable[[], None] | None = None) -> DiagnosisSummary:
    """Diagnose a run against a best known value."""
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
    """A function that adds up the time spent in it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.seconds = function, 0.0

    def __call__(self, *arguments: Any) -> Any:
        started = perf_counter()
        try:
            return self.function(*arguments)
        finally:
            self.seconds += perf_counter() - started


@dataclass(frozen=True)
class RunPlan:
    """A generator on a problem. Calling it plays one seed."""

    problem: Problem
    entrant: LabelledGenerator
    trials: int

    def __call__(self, seed: int, poll: Callable[[], None]) -> TimedRun:
        objective, metrics, waiting = _Timed(self.problem.objective), _Timed(self._metrics), _Timed(poll)
        problem = dataclasses.replace(self.problem, objective=objective, metrics=metrics)
        play = _Timed(self._play)
        run = play(problem, seed, waiting)
        whole = play.seconds - metrics.seconds - waiting.seconds
        timing = {
            "seconds_per_trial": whole / len(run),
            "generator_seconds_per_trial": (whole - objective.seconds) / len(run),
        }
        # Without an optimum, the verdict must wait for the best result of all the runs.
        return TimedRun(run, timing, None if run.optimum is None else judge((run, None)))

    def _metrics(self, config: Config) -> Mapping[str, float]:
        return self.problem.metrics(config) if self.problem.metrics else {}

    def _play(self, problem: Problem, seed: int, poll: Callable[[], None]) -> Run:
        entrant, interruptions = self.entrant, []

        def between_trials(done: int, total: int) -> None:
            try:
                poll()
            except Exception as error:
                interruptions.append(error)
                raise

        try:
            run = optimize(problem, entrant.kind, self.trials, seed, progress=between_trials, **entrant.options)
        except (Exception, SystemExit) as error:
            if interruptions or isinstance(error, InputError):
                raise
            raise crashed(f"{entrant.label} on {problem.name} with seed {seed}", error) from error
        name = f"{entrant.label} on {problem.name}, seed {seed}"
        return dataclasses.replace(run, name=name, options=entrant.shown_options)
