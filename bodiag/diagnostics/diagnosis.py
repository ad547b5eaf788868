"""From a run to its diagnosis."""

import dataclasses
import math

from bodiag import text
from bodiag.diagnostics.advice import advise
from bodiag.diagnostics.analysis import Analysis, find_best
from bodiag.diagnostics.convergence import judge_convergence, order_of
from bodiag.diagnostics.correctness import judge_correctness
from bodiag.diagnostics.encoding import EncodedRun, encode_run, infer_warmup, records_phases
from bodiag.diagnostics.findings import find_all
from bodiag.diagnostics.inferred import describe_inferred
from bodiag.diagnostics.results import Advice, Diagnosis, Finding, Verdict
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
    encoded = encode_run(run)
    best = find_best(run, encoded)
    if best is None:
        return _without_results(run, encoded, optimum, best_known)
    order = order_of(run, encoded)
    converges = judge_convergence(run, encoded, order)
    converged = converges.answer == "yes"
    if converged and not records_phases(run):
        encoded = dataclasses.replace(encoded, warmup=infer_warmup(encoded))
    analysis = Analysis(run, encoded, best, order, converged, *targets)
    correct = judge_correctness(analysis)
    findings = find_all(analysis, correct)
    return Diagnosis(
        run=run,
        encoded=encoded,
        best=best,
        converges=converges,
        correct=correct,
        settled=analysis.settled,
        findings=findings,
        advice=advise(analysis, converges, correct, findings),
        inferred=describe_inferred(run, encoded),
        optimum=optimum,
        best_known=best_known,
        tolerance=analysis.tolerance if run.tolerance is None else run.tolerance,
        analysis=analysis,
    )


def _as_loss(run: Run, name: str, value: float | None) -> float | None:
    if value is not None and not (is_number(value) and math.isfinite(value)):
        raise InputError(f"The {name} must be a finite number, not {value!r}.")
    return None if value is None else run.sign * float(value)


def _without_results(run: Run, encoded: EncodedRun, optimum: float | None, best_known: float | None) -> Diagnosis:
    reason = f"None of its {text.count(len(run), 'trial')} completed." if len(run) else "It has no trials yet."
    advice, findings = Advice("go on", "Judge again once trials have completed."), []
    if failed := int(run.failed.sum()):
        error = f" The first error: {next(iter(run.errors.values()))[:200]}" if run.errors else ""
        fix = "Call the objective by hand with one of the configurations, and mend what goes wrong."
        findings = [Finding("all-failed", "No trial succeeded", f"{text.count(failed, 'trial')} failed.{error}", fix)]
        advice = Advice("restart", fix)
    converges, correct = Verdict("undecided", reason), Verdict("undecided", "There is no result to judge.")
    inferred = describe_inferred(run, encoded)
    return Diagnosis(
        run, encoded, None, converges, correct, None, tuple(findings), advice, inferred, optimum, best_known
    )
