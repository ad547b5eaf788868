"""Validation against test scores, for the best trial so far. A test score never picks the best."""

import re
from dataclasses import dataclass

import numpy as np

from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Record
from bodiag.diagnostics.stats import quantile, rank_correlation
from bodiag.errors import unknown
from bodiag.run import Run
from bodiag.trials import Rows

MIN_TRIALS = 10
_TEST = {"test", "testing", "holdout", "heldout", "held"}
_NOT_A_SCORE = re.compile(r"(split|fold)\d*|std|rank|time|seconds|duration|size|samples|count|n|cv|constraint")


@dataclass(frozen=True)
class Holdout(Record):
    """How the trials that led the search did on data that it never saw (Schneider, Bischl and Feurer, AutoML 2025).

    Attributes:
        metric: The name of the test score.
        direction: "minimize" or "maximize", for that score.
        trials: The number of each trial that was the best so far by the objective, in order.
        values: Their values in the objective.
        scores: Their test scores.
        peak: The number of the one with the best test score.
        overtuning: How much worse the last one's test score is than that one's; never negative.
        noise: The standard deviation of the test score among good trials with about the same value.
    """

    metric: str
    direction: str
    trials: tuple[int, ...]
    values: tuple[float, ...]
    scores: tuple[float, ...]
    peak: int
    overtuning: float
    noise: float


def holdout_metric(run: Run, given: str | None) -> str | None:
    """The metric `given`, or else the one that is plainly named as a test score of the run's objective."""
    if given is not None and given not in run.metrics:
        raise unknown("metric", given, run.metrics)
    if given is not None or _words(run.objective) & _TEST:  # as scikit-learn names its validation scores
        return given
    named = [
        name for name in run.metrics if _words(name) & _TEST and not any(map(_NOT_A_SCORE.fullmatch, _words(name)))
    ]
    alike = [name for name in named if _words(name) & _words(run.objective)]
    return next(iter(alike or named), None)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _is_same_measure(run: Run, metric: str, rows: Rows) -> bool:
    """Whether a test score is plainly the objective's own measure: by its name, or by lying in the same range."""
    low, high = run.values[rows].min(), run.values[rows].max()
    return bool(_words(metric) & _words(run.objective)) or bool(low <= quantile(run.metrics[metric][rows]) <= high)


def follow_holdout(analysis: Analysis, metric: str | None) -> Holdout | None:
    """The course of the test score `metric`. None if the best or most trials lack it, or its sense is unclear."""
    run = analysis.run
    if metric is None or not np.isfinite(run.metrics[metric][analysis.best.row]):
        return None
    rows = np.flatnonzero(np.isfinite(analysis.losses + run.metrics[metric]))
    if len(rows) < MIN_TRIALS:
        return None
    losses, scores = analysis.losses[rows], run.metrics[metric][rows].clip(-1e300, 1e300)
    # A test score need not point the way that the objective does: accuracy may be logged beside a loss.
    # The first trials show which, because overtuning has not yet pulled the two apart.
    first = min(max(len(rows) // 4, 25), len(rows), 1000)
    agreement = rank_correlation(losses[:first], scores[:first])
    sign = np.sign(agreement) if abs(agreement) * first**0.5 > 2 else run.sign * _is_same_measure(run, metric, rows)
    if not sign:
        return None
    leaders = np.flatnonzero(losses < np.minimum.accumulate(np.append(np.inf, losses))[:-1])
    peak = leaders[(sign * scores[leaders]).argmin()]
    good = np.argsort(losses, kind="stable")[: min(max(len(rows) // 3, MIN_TRIALS), 1000)]
    return Holdout(
        metric,
        "minimize" if sign > 0 else "maximize",
        tuple(run.numbers[rows[leaders]].tolist()),
        tuple((run.sign * losses[leaders]).tolist()),
        tuple(scores[leaders].tolist()),
        int(run.numbers[rows[peak]]),
        float(sign * (scores[leaders[-1]] - scores[peak])),
        quantile(np.abs(np.diff(scores[good])), 0.68) / 2**0.5,
    )
