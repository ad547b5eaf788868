"""From judged runs to a comparison."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import mode

import numpy as np

from bodiag import text
from bodiag.diagnostics import Best
from bodiag.diagnostics.best import find_best
from bodiag.diagnostics.encoding import encode_run
from bodiag.errors import InputError
from bodiag.experiments.comparison import sentences
from bodiag.experiments.comparison.pairs import Sample, judge_pairs, rank
from bodiag.experiments.comparison.results import Comparison, Curve, GeneratorResult, ProblemResult, RunResult
from bodiag.experiments.comparison.runs import TimedRun, judge
from bodiag.experiments.parallel import run_tasks
from bodiag.run import Run
from bodiag.space import Array
from bodiag.stats import quantiles

_CURVE_POINTS = 200


@dataclass(frozen=True)
class ProblemRuns:
    """The runs on one problem. They share a direction and an optimum.

    Attributes:
        problem: Its name, where it is known.
        objective: The name of what is compared.
        trials: The length of the runs.
        groups: The runs, by label.
        best: The best known result, with its run.
    """

    problem: str | None
    objective: str
    trials: int
    groups: Mapping[str, Sequence[TimedRun]]
    best: tuple[Run, Best]


def best_of(runs: Sequence[Run]) -> tuple[Run, Best]:
    """The one of `runs` with the best feasible result, and that result. If there is none, an `InputError`."""
    scored = [(run, best) for run in runs if (best := find_best(run, encode_run(run)))]
    if not scored:
        reason = next((f" The first says: {error}" for run in runs for error in run.errors.values()), "")
        where = f" on {runs[0].problem}" if runs[0].problem else ""
        what = "is feasible" if any(run.completed.any() for run in runs) else "completed"
        raise InputError(f"No trial of any run{where} {what}, so there is nothing to compare.{reason}")
    return min(scored, key=lambda pair: pair[0].sign * pair[1].value)


def score(
    parts: Sequence[ProblemRuns],
    baseline: str | None,
    notes: Sequence[str] = (),
    jobs: int | None = None,
    cancel: Callable[[], bool] | None = None,
) -> Comparison:
    """Judge the runs that are not judged yet, test every pair, and put the result in words.

    Args:
        parts: Each problem's runs, under the same labels.
        baseline: The label that the others are held against.
        notes: For the result.
        jobs: With 1, the runs are judged in this process alone.
        cancel: `Cancelled` is raised once `cancel()` is true.
    """
    known = [part.best[1].value if part.best[0].optimum is None else None for part in parts]
    todo = [(t, v) for p, v in zip(parts, known, strict=True) for g in p.groups.values() for t in g if not t.verdicts]
    tasks = [(judge, (timed.run, best_known)) for timed, best_known in todo]
    run_tasks(tasks, lambda i, found: setattr(todo[i][0], "verdicts", found), 1 if jobs == 1 else None, cancel=cancel)
    results = [_problem_result(part, baseline) for part in parts]
    samples = [_samples(part, result) for part, result in zip(parts, results, strict=True)]
    [pairs] = judge_pairs([samples])
    for i, apart in enumerate(judge_pairs([[each] for each in samples]) if len(parts) > 1 else [pairs]):
        result = replace(results[i], pairs=apart)
        where = f"On {result.problem}, " if len(parts) > 1 else ""
        told = [replace(g, summary=where + sentences.summary(g, result, baseline)) for g in result.generators]
        results[i] = replace(result, generators=tuple(told))
    ranking, winner = rank(list(parts[0].groups), pairs)
    runs = {(p.problem, label): tuple(t.run for t in group) for p in parts for label, group in p.groups.items()}
    headline = sentences.headline(ranking, pairs, results, baseline)
    return Comparison(headline, winner, baseline, ranking, pairs, tuple(results), tuple(notes), runs)


def _samples(part: ProblemRuns, result: ProblemResult) -> dict[str, Sample]:
    return {
        generator.label: Sample(
            [math.inf if seed.best is None else part.best[0].sign * seed.best for seed in generator.seeds],
            [trials_digest(timed.run) for timed in part.groups[generator.label]],
        )
        for generator in result.generators
    }


def trials_digest(run: Run) -> bytes:
    """A digest of `run` that is the same for another only if their trials are."""
    arrays = run.values, *(column.data for column in run.columns)
    return hashlib.sha256(b"".join(np.nan_to_num(array, nan=-1e300).tobytes() for array in arrays)).digest()


def _best_so_far(timed: TimedRun, trials: int) -> Array:
    """The lowest feasible loss after each trial: infinite before the first, and level after the run's end."""
    run, losses = timed.run, np.full(trials, np.inf)
    if timed.verdicts and (best := timed.verdicts.best):
        losses[: len(run)] = np.where(np.isnan(run.losses), np.inf, run.losses)
        if run.budgets is not None and np.isfinite(top := run.budgets[best.row]):
            losses[: len(run)][run.budgets != top] = np.inf
        # Where seeds repeat a configuration, the best is a mean, and single trials may lie below it.
        losses = np.maximum(losses, run.sign * best.value)
    return np.minimum.accumulate(losses)


def _finite(value: float) -> float | None:
    return float(value) + 0.0 if math.isfinite(value) else None


def _median(values: Sequence[float] | Array) -> float:
    return float(quantiles(np.asarray(values, dtype=float), [0.5])[0])


def _problem_result(part: ProblemRuns, baseline: str | None) -> ProblemResult:
    (run, best), every = part.best, [timed for group in part.groups.values() for timed in group]
    curves = {label: np.array([_best_so_far(t, part.trials) for t in group]) for label, group in part.groups.items()}
    branch = mode([t.verdicts.branch for t in every if t.verdicts and t.verdicts.branch] or [None])
    config = run.optimum_config or best.config
    columns = [timed.run.column(branch) for timed in every if branch in timed.run.parameters]
    result = ProblemResult(
        problem=part.problem,
        objective=part.objective,
        direction=run.direction,
        trials=part.trials,
        optimum=run.optimum,
        best_known=best.value,
        branch=branch,
        branches=tuple(sorted({text.value(value) for column in columns for value in column.labels or ()})),
        best_branch=text.value(config[branch]) if branch in config else None,
        generators=(),
    )
    target = math.inf if baseline is None else _median(curves[baseline][:, -1])
    generators = (_generator_result(label, part, result, curves[label], target) for label in part.groups)
    return replace(result, generators=tuple(generators))


def _generator_result(
    label: str, part: ProblemRuns, problem: ProblemResult, losses: Array, target: float
) -> GeneratorResult:
    group, (run, best) = part.groups[label], part.best
    regrets = losses - run.sign * (best.value if run.optimum is None else run.optimum)
    matched = (losses <= target) & math.isfinite(target)
    waits = np.where(matched.any(axis=1), matched.argmax(axis=1) + 1, np.inf)
    crossed = np.flatnonzero((quantiles(losses, [0.5])[0] <= target) & math.isfinite(target))
    seeds = tuple(_run_result(*each, problem) for each in zip(group, regrets[:, -1], waits, strict=True))
    # Every early trial, when the curve is steep, and an even spread of the later ones.
    shown = np.union1d(*(spaced(1, part.trials, _CURVE_POINTS // 2).round() for spaced in (np.linspace, np.geomspace)))
    quartiles = quantiles(regrets[:, shown.astype(int) - 1], [0.25, 0.5, 0.75])
    return GeneratorResult(
        label=label,
        generator=group[0].run.generator,
        options=group[0].run.options,
        best=_finite(run.sign * _median(losses[:, -1])),
        regret=_finite(_median(regrets[:, -1])),
        trials_to_match=float(crossed[0] + 1) if len(crossed) else None,
        converged=sum(seed.converges == "yes" for seed in seeds),
        correct={a: sum(s.correct == a for s in seeds) for a in ("yes", "plausible", "doubtful", "no", "undecided")},
        wrong_branch=sum(seed.wrong_branch for seed in seeds),
        timing={key: _median([t.timing[key] for t in group if key in t.timing]) for key in group[0].timing},
        curve=Curve(tuple(shown.astype(int).tolist()), *(tuple(map(_finite, line)) for line in quartiles)),
        seeds=seeds,
    )


def _run_result(timed: TimedRun, regret: float, wait: float, problem: ProblemResult) -> RunResult:
    run, found = timed.run, timed.verdicts
    assert found is not None
    ended, right = found.ended if found.branch == problem.branch else None, problem.best_branch
    return RunResult(
        seed=run.seed,
        name=run.name,
        trials=len(run),
        completed=int(run.completed.sum()),
        best=found.best.value if found.best else None,
        regret=_finite(regret),
        config=found.best.config if found.best else None,
        metrics=run.best_metrics,
        converges=found.converges,
        correct=found.correct,
        reason=found.reason,
        findings=found.findings,
        ended=ended,
        wrong_branch=found.correct == "no" and None not in (ended, right) and ended != right,
        trials_to_match=int(wait) if math.isfinite(wait) else None,
        timing=timed.timing,
    )
