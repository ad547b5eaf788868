"""From a run to its diagnosis."""

import dataclasses
import math

from bodiag import text
from bodiag.diagnostics.advice import advise
from bodiag.diagnostics.convergence import judge_convergence, order_of
from bodiag.diagnostics.correctness import judge_correctness
from bodiag.diagnostics.findings import find_all
from bodiag.diagnostics.inferred import describe_inferred
from bodiag.diagnostics.layout import Layout, infer_warmup, lay_out, records_phases
from bodiag.diagnostics.results import Advice, Diagnosis, Finding, Verdict
from bodiag.diagnostics.survey import Survey, find_best
from bodiag.errors import InputError
from bodiag.run import Run
from bodiag.space import is_number


def diagnose(run: Run, optimum: float | None = None, *, best_known: float | None = None) -> Diagnosis:
    """Judge whether a run converges, and whether it converges to the right place.

    `optimum` is the best value possible, and defaults to the one that the run remembers. `best_known`, such as another
    run's best, can show the run to be wrong but never right. Both have the sign of the run's own values.

    >>> import bodiag
    >>> diagnose(bodiag.optimize("sphere", "random", trials=50)).converges.answer
    'no'
    """
    if not isinstance(run, Run):
        raise InputError(f"diagnose takes a Run, not a {type(run).__name__}. Read a file or a study with bodiag.load.")
    optimum = run.optimum if optimum is None else optimum
    targets = _as_loss(run, "optimum", optimum), _as_loss(run, "best known value", best_known)
    layout = lay_out(run)
    best = find_best(run, layout)
    if best is None:
        return _without_results(run, layout, optimum, best_known)
    order = order_of(run, layout)
    converges = judge_convergence(run, layout, order)
    converged = converges.answer == "yes"
    if converged and not records_phases(run):
        layout = dataclasses.replace(layout, warmup=infer_warmup(layout))
    survey = Survey(run, layout, best, order, converged, *targets)
    correct = judge_correctness(survey)
    findings = find_all(survey, correct)
    return Diagnosis(
        run=run,
        layout=layout,
        best=best,
        converges=converges,
        correct=correct,
        settled=survey.settled,
        findings=findings,
        advice=advise(survey, converges, correct, findings),
        inferred=describe_inferred(run, layout),
        optimum=optimum,
        best_known=best_known,
        tolerance=survey.tolerance if run.tolerance is None else run.tolerance,
        survey=survey,
    )


def _as_loss(run: Run, name: str, value: float | None) -> float | None:
    if value is not None and not (is_number(value) and math.isfinite(value)):
        raise InputError(f"The {name} must be a finite number, not {value!r}.")
    return None if value is None else run.sign * float(value)


def _without_results(run: Run, layout: Layout, optimum: float | None, best_known: float | None) -> Diagnosis:
    reason = f"None of its {text.count(len(run), 'trial')} completed." if len(run) else "It has no trials yet."
    advice, findings = Advice("go on", "Judge again once trials have completed."), []
    if failed := int(run.failed.sum()):
        error = f" The first error: {next(iter(run.errors.values()))[:200]}" if run.errors else ""
        fix = "Call the objective by hand with one of the configurations, and mend what goes wrong."
        findings = [Finding("all-failed", "No trial succeeded", f"{text.count(failed, 'trial')} failed.{error}", fix)]
        advice = Advice("restart", fix)
    converges, correct = Verdict("undecided", reason), Verdict("undecided", "There is no result to judge.")
    inferred = describe_inferred(run, layout)
    return Diagnosis(
        run, layout, None, converges, correct, None, tuple(findings), advice, inferred, optimum, best_known
    )
