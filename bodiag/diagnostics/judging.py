"""From a run to its diagnosis."""

import dataclasses
import math
from typing import Any

from bodiag import text
from bodiag.diagnostics.advice import advise
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.best import find_best, unbeatable
from bodiag.diagnostics.convergence import judge_convergence, order_of
from bodiag.diagnostics.correctness import judge_correctness
from bodiag.diagnostics.diagnosis import Diagnosis
from bodiag.diagnostics.encoding import EncodedRun, encode_run
from bodiag.diagnostics.findings import find_all, mostly_infeasible, overtuned
from bodiag.diagnostics.forecast import forecast_gain
from bodiag.diagnostics.holdout import follow_holdout, holdout_metric
from bodiag.diagnostics.inferred import describe_inferred
from bodiag.diagnostics.luck import estimate_noise
from bodiag.diagnostics.pareto import find_front
from bodiag.diagnostics.results import Advice, Best, Finding, Verdict
from bodiag.errors import InputError
from bodiag.run import Run
from bodiag.space import is_number


def diagnose(
    run: Any, optimum: float | None = None, *, best_known: float | None = None, holdout: str | None = None
) -> Diagnosis:
    """Judge whether a run converges, whether it converges to the right place, and what to do next.

    Args:
        run: A `Run`, or anything that `load` takes: a path, an Optuna study, a DataFrame, ...
        optimum: The best value possible, in the sign of the run's own values. By default, the one that the run
            remembers.
        best_known: A value that is known to be possible, such as another run's best. It can show the run to be wrong,
            but never right.
        holdout: The name of the metric that holds a test score. By default, one that is plainly named so.

    Returns:
        The diagnosis. Printing it gives all its answers.

    Raises:
        InputError: If the source cannot be read, a value is not a finite number, or there is no such metric.

    >>> import bodiag
    >>> diagnose(bodiag.optimize("sphere", "random", trials=50)).converges.answer
    'no'
    """
    run = as_run(run)
    optimum = run.optimum if optimum is None else optimum
    targets = _as_loss(run, "optimum", optimum), _as_loss(run, "best known value", best_known)
    metric, encoded = holdout_metric(run, holdout), encode_run(run)
    known: dict[str, Any] = {"run": run, "encoded": encoded, "optimum": optimum, "best_known": best_known}
    known["inferred"] = describe_inferred(run, encoded)
    if (best := find_best(run, encoded)) is None:
        return Diagnosis(**known, **_without_results(run, encoded))
    front, order = find_front(run, encoded.comparable), order_of(run, encoded)
    if front and run.values[row := front.rows[0]] == best.value:  # of trials that tie, the one on the front
        best = Best(row, front.trials[0], best.value, run.config(row))
    converges = judge_convergence(run, encoded, order)
    analysis = Analysis(run, encoded, best, order, converges.answer, *targets)
    correct, tested = judge_correctness(analysis), follow_holdout(analysis, metric)
    findings = (*find_all(analysis, correct), *filter(None, [overtuned.find_in(analysis, tested)]))
    forecast = forecast_gain(analysis)
    return Diagnosis(
        **known,
        converges=converges,
        correct=correct,
        findings=findings,
        advice=advise(analysis, correct, findings, forecast, front),
        best=unbeatable(run) or best,
        settled=analysis.settled,
        tolerance=analysis.tolerance if run.tolerance is None else run.tolerance,
        noise=estimate_noise(analysis),
        forecast=forecast,
        holdout=tested,
        front=front,
        pruning=analysis.pruning,
        analysis=analysis,
    )


def as_run(source: Any) -> Run:
    """`source` if it is a run, the run of a diagnosis, or else what `load` reads from it."""
    if isinstance(source, Run | Diagnosis):
        return source if isinstance(source, Run) else source.run
    from bodiag.formats import load

    return load(source)


def _as_loss(run: Run, name: str, value: float | None) -> float | None:
    if value is not None and not (is_number(value) and math.isfinite(value)):
        raise InputError(f"The {name} must be a finite number, not {value!r}.")
    return None if value is None else run.sign * float(value)


def _without_results(run: Run, encoded: EncodedRun) -> dict[str, Any]:
    """The verdicts, findings and advice for a run in which no feasible trial completed."""
    reason = f"None of its {text.count(len(run), 'trial')} completed." if len(run) else "It has no trials yet."
    converges, advice, finding = (
        Verdict("undecided", reason),
        Advice("go on", "Judge again once trials have completed."),
        None,
    )
    if run.completed.any():
        converges = dataclasses.replace(judge_convergence(run, encoded, order_of(run, encoded)), tests=())
        finding = mostly_infeasible.find_in(run)
        advice = Advice("go on", f"No trial is feasible yet. {finding.fix if finding else 'Judge again once one is.'}")
    elif failed := int(run.failed.sum()):
        error = f" The first error: {next(iter(run.errors.values()))[:200]}" if run.errors else ""
        fix = "Call the objective by hand with one of the configurations, and mend what goes wrong."
        finding = Finding("all-failed", "No trial succeeded", f"{text.count(failed, 'trial')} failed.{error}", fix)
        advice = Advice("restart", fix)
    correct = Verdict("undecided", f"There is no {'feasible ' * bool(run.completed.any())}result to judge.")
    return {"converges": converges, "correct": correct, "findings": (finding,) if finding else (), "advice": advice}
