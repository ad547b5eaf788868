"""Settle doubt with a few extra trials."""

import dataclasses
import math
from collections.abc import Callable
from os import PathLike
from statistics import fmean

from bodiag import problems, text
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.challengers import ChallengerSearch
from bodiag.diagnostics.diagnosis import diagnose
from bodiag.diagnostics.findings.fixes import explore_more
from bodiag.diagnostics.results import Advice, Criterion, Diagnosis, Finding, Verdict, Verification
from bodiag.diagnostics.suggesting import MAX_TRIALS
from bodiag.engine import evaluate
from bodiag.errors import InputError, whole_number
from bodiag.problems import Problem
from bodiag.run import Run
from bodiag.space import Config

ENOUGH = 15  # extra trials that must find nothing before doubt is lifted
REPEATS = 3  # evaluations of a challenger whose loss turns out to be noisy


def verify(
    run: Run,
    problem: Problem | str | PathLike[str],
    trials: int = 30,
    seed: int = 0,
    progress: Callable[[int, int], object] | None = None,
    cancel: Callable[[], bool] | None = None,
) -> Diagnosis:
    """Spend up to `trials` evaluations outside the region where the run settled, and diagnose it again.

    The second verdict becomes `no` if they find a materially better configuration; `verification` holds it. The
    problem's objective is a loss, so for a maximised run it must return the negated value. The run is not changed.
    """
    problem = problems.problem(problem)
    trials, seed = whole_number("trials", trials, 1, MAX_TRIALS), whole_number("seed", seed, 0)
    before = diagnose(run)
    if (analysis := before.analysis) is None:
        raise InputError("No trial of this run completed, so there is nothing to verify.")
    if missing := [p.name for p in problem.space.active(analysis.best.config) if p.name not in analysis.best.config]:
        raise InputError(
            f"The run has no parameter {missing[0]!r}, so it was not made on the problem {problem.name!r}."
        )

    challengers = ChallengerSearch(analysis, problem.space, seed)
    margin, spent = analysis.tolerance / 2, 0
    tried: list[tuple[float, Config]] = []
    while spent < trials and not (cancel and cancel()) and (config := challengers.ask()) is not None:
        losses = [evaluate(problem, config)[0]]
        record = min((loss for loss, _ in tried), default=math.inf)
        if losses[0] < analysis.to_beat - margin <= record:  # a first win is repeated, in case it was luck
            while len(losses) < min(REPEATS, trials - spent) and (len(losses) < 2 or losses[0] != losses[1]):
                losses.append(evaluate(problem, config)[0])
        spent += len(losses)
        challengers.tell(loss := fmean(losses))
        if not math.isnan(loss):
            tried.append((loss, config))
        if progress:
            progress(spent, trials)
    return _conclude(before, analysis, tried, spent, margin)


def _conclude(
    before: Diagnosis, analysis: Analysis, tried: list[tuple[float, Config]], spent: int, margin: float
) -> Diagnosis:
    if not tried:
        return dataclasses.replace(before, verification=Verification(spent, False, None, None))
    loss, config = min(tried, key=lambda pair: pair[0])
    null, measure = (
        "Nothing elsewhere is materially better.",
        f"lead of the best extra trial in {analysis.run.objective}",
    )
    test = Criterion("Extra trials", null, measure, analysis.to_beat - loss, margin, "extra-trials")
    after = dataclasses.replace(
        before,
        correct=dataclasses.replace(before.correct, tests=(*before.correct.tests, test)),
        verification=Verification(spent, test.rejected, analysis.run.sign * loss, config),
    )
    extra = text.count(spent, "extra trial")
    if test.rejected:
        return _exposed(after, analysis, f"{extra} found {analysis.show(loss)}", config)
    if before.correct.answer not in ("doubtful", "plausible") or spent < ENOUGH:
        return after
    looked = f"It settled {analysis.place}, and {extra} elsewhere found nothing materially better"
    return dataclasses.replace(
        after,
        correct=Verdict("plausible", f"{looked} (at best {analysis.show(loss)}).", after.correct.tests),
        findings=tuple(finding for finding in before.findings if finding.code != "branch-barely-tried"),
        advice=Advice("stop", f"{looked}.", before.advice.since)
        if before.correct.answer == "doubtful"
        else before.advice,
    )


def _exposed(after: Diagnosis, analysis: Analysis, found: str, config: Config) -> Diagnosis:
    branch = analysis.encoded.branch if analysis.encoded.branches else None
    where = f"with {branch} = {text.value(config[branch])}" if branch in config else "elsewhere"
    start = f"It settled {analysis.place}, where its best is" if analysis.converged else "Its best is"
    reason = f"{start} {analysis.show(analysis.to_beat)}, but {found} {where}."
    fix = f"Start again from that configuration. {explore_more(analysis.run)}"
    finding = Finding("better-found", "A better configuration exists", f"{found} at {text.config(config)}.", fix)
    return dataclasses.replace(
        after,
        correct=Verdict("no", reason, after.correct.tests),
        findings=(finding, *after.findings),
        advice=Advice("restart", "Start again from the configuration that the extra trials found.", after.advice.since),
    )
