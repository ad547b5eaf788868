"""Settle doubt with a few extra trials."""

import dataclasses
import math
from collections.abc import Callable
from os import PathLike
from statistics import fmean
from typing import Any

from bodiag import problems, text
from bodiag.diagnostics import thresholds
from bodiag.diagnostics.advice import advise
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.challengers import ChallengerSearch
from bodiag.diagnostics.diagnosis import Diagnosis
from bodiag.diagnostics.judging import diagnose
from bodiag.diagnostics.results import Advice, Criterion, Finding, Verdict, Verification
from bodiag.diagnostics.suggesting import MAX_TRIALS, search_space
from bodiag.diagnostics.tools import explore_more
from bodiag.engine import evaluate
from bodiag.errors import InputError, whole_number
from bodiag.problems import Problem
from bodiag.space import Config

REPEATS = 3  # evaluations of a challenger whose loss turns out to be noisy


def verify(
    run: Any,
    problem: Problem | str | PathLike[str] | Callable[[Config], float],
    trials: int = 30,
    seed: int = 0,
    progress: Callable[[int, int], object] | None = None,
    cancel: Callable[[], bool] | None = None,
    *,
    optimum: float | None = None,
) -> Diagnosis:
    """Spend extra trials outside the region where a run settled, and diagnose it again. The run is not changed.

    Args:
        run: Anything that `diagnose` takes, or a diagnosis, whose optimum is then kept.
        problem: A function from a config to its value, in the sign of the run's own values; it is tried within the
            space that the run spans. Or a problem, its name or its path: a problem's objective is a loss, so for a
            maximised run it returns the negated value.
        trials: How many evaluations to spend at most.
        seed: For the choice of trials.
        progress: Called with the evaluations done and `trials`, after each.
        cancel: Asked before each evaluation; once it is true, the verdict rests on those done.
        optimum: The best value possible, as for `diagnose`.

    Returns:
        The diagnosis, with `verification` set. Its second verdict is `no` if a materially better configuration turned
        up, and `doubtful` becomes `plausible` if fifteen or more trials found none.

    Raises:
        InputError: If the run has no result or several objectives, or was not made on this problem.
    """
    trials, seed = whole_number("trials", trials, 1, MAX_TRIALS), whole_number("seed", seed, 0)
    before = run if isinstance(run, Diagnosis) and optimum is None and not run.verification else _again(run, optimum)
    if (analysis := before.analysis) is None:
        raise InputError("No trial of this run completed, so there is nothing to verify.")
    if before.run.several_objectives:
        raise InputError("A trial that beats one of several objectives may only be a trade-off, so it proves nothing.")
    problem = _as_problem(problem, analysis)
    if missing := [p.name for p in problem.space.active(analysis.best.config) if p.name not in analysis.best.config]:
        raise InputError(
            f"The run has no parameter {missing[0]!r}, so it was not made on the problem {problem.name!r}."
        )

    challengers = ChallengerSearch(analysis, problem.space, seed)
    margin, spent = analysis.margin, 0
    tried: list[tuple[float, Config]] = []
    while spent < trials and not (cancel and cancel()) and (config := challengers.ask()) is not None:
        first, error = evaluate(problem, config)
        losses = [first]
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
    if spent >= REPEATS and not tried:
        raise InputError(f"All {spent} extra trials failed, so nothing was verified. The last error: {error}")
    return _conclude(before, analysis, tried, spent, margin)


def _again(run: Any, optimum: float | None) -> Diagnosis:
    if not isinstance(run, Diagnosis):
        return diagnose(run, optimum)
    holdout = run.holdout.metric if run.holdout else None
    return diagnose(run.run, run.optimum if optimum is None else optimum, best_known=run.best_known, holdout=holdout)


def _as_problem(problem: Any, analysis: Analysis) -> Problem:
    if not callable(problem):
        return problems.problem(problem)
    if not analysis.encoded.varies.any():
        raise InputError("No parameter of this run varies, so there is nowhere else to look.")
    return Problem(search_space(analysis), lambda config: analysis.run.sign * problem(config))


def _conclude(
    before: Diagnosis, analysis: Analysis, tried: list[tuple[float, Config]], spent: int, margin: float
) -> Diagnosis:
    if not tried:
        return dataclasses.replace(before, verification=Verification(spent, False, None, None))
    loss, config = min(tried, key=lambda pair: pair[0])
    test = Criterion(
        "Extra trials",
        "Did extra trials find better elsewhere?",
        "Nothing elsewhere is materially better.",
        f"lead of the best extra trial in {analysis.run.objective}",
        analysis.to_beat - loss,
        margin,
        "extra-trials",
    )
    after = dataclasses.replace(
        before,
        correct=dataclasses.replace(before.correct, tests=(*before.correct.tests, test)),
        verification=Verification(spent, test.rejected, analysis.run.sign * loss, config),
    )
    extra = text.count(spent, "extra trial")
    if test.rejected:
        return _exposed(after, analysis, f"{extra} found {analysis.show(loss)}", config)
    if before.correct.answer not in ("doubtful", "plausible") or spent < thresholds.MIN_TO_CLEAR:
        return after
    looked = f"It settled {analysis.place}, and {extra} elsewhere found nothing materially better"
    correct = Verdict("plausible", f"{looked} (at best {analysis.show(loss)}).", after.correct.tests)
    findings = tuple(finding for finding in before.findings if finding.code != "branch-barely-tried")
    return dataclasses.replace(
        after,
        correct=correct,
        findings=findings,
        advice=advise(analysis, correct, findings, before.forecast, None),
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
