"""From judged runs to a comparison."""

import dataclasses
import hashlib
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median_high

import numpy as np

from bodiag import text
from bodiag.diagnostics import Best
from bodiag.diagnostics.analysis import find_best
from bodiag.diagnostics.encoding import encode_run
from bodiag.errors import InputError
from bodiag.experiments.comparison import sentences
from bodiag.experiments.comparison.pairs import Entry, judge_pairs, rank
from bodiag.experiments.comparison.results import Comparison, Curve, GeneratorResult, ProblemResult, RunResult
from bodiag.experiments.comparison.runs import DiagnosisSummary, TimedRun, judge
from bodiag.experiments.parallel import run_tasks
from bodiag.experiments.statistics import quantiles
from bodiag.run import Run
from bodiag.space import Array

_CURVE_POINTS = 200


@dataclass(frozen=True)
class ProblemRuns:
    """The runs on one problem, by label. They share a direction and an optimum."""

    problem: str | None
    objective: str
    trials: int
    played: Mapping[str, Sequence[TimedRun]]
    best: tuple[Run, Best]  # the best known result, with its run

    @property
    def sign(self) -> float:
        return self.best[0].sign

    @property
    def optimum(self) -> float | None:
        return self.best[0].optimum

    @property
    def best_known(self) -> float:
        return self.best[1].value


def best_of(runs: Sequence[Run]) -> tuple[Run, Best]:
    """The run with the best result, and that result."""
    scored = [(run, best) for run in runs if (best := find_best(run, encode_run(run)))]
    if not scored:
        reason = next((f" The first says: {error}" for run in runs for error in run.errors.values()), "")
        where = f" on {runs[0].problem}" if runs[0].problem else ""
        raise InputError(f"No trial of any run{where} completed, so there is nothing to compare.{reason}")
    return min(scored, key=lambda pair: pair[0].sign * pair[1].value)


def score(
    fields: Sequence[ProblemRuns],
    baseline: str | None,
    notes: Sequence[str] = (),
    jobs: int | None = None,
    cancel: Callable[[], bool] | None = None,
) -> Comparison:
    """Judge the runs that are not judged yet, test every pair, and put the outcome in words."""
    judged = _judgements(fields, jobs, cancel)
    boards = [_scoreboard(field, judgements, baseline) for field, judgements in zip(fields, judged, strict=True)]
    entries = [_entries(field, board) for field, board in zip(fields, boards, strict=True)]
    [pairs] = judge_pairs([entries])
    for i, apart in enumerate(judge_pairs([[each] for each in entries]) if len(boards) > 1 else [pairs]):
        board = dataclasses.replace(boards[i], pairs=apart)
        where = f"On {board.problem}, " if len(boards) > 1 else ""
        told = [dataclasses.replace(s, summary=where + sentences.summary(s, board, baseline)) for s in board.generators]
        boards[i] = dataclasses.replace(board, generators=tuple(told))
    ranking, winner = rank(list(fields[0].played), pairs)
    runs = {(f.problem, label): tuple(p.run for p in played) for f in fields for label, played in f.played.items()}
    headline = sentences.headline(ranking, pairs, boards, baseline)
    return Comparison(headline, winner, baseline, ranking, pairs, tuple(boards), tuple(notes), runs)


def _entries(field: ProblemRuns, board: ProblemResult) -> dict[str, Entry]:
    return {
        standing.label: Entry(
            [math.inf if seed.best is None else field.sign * seed.best for seed in standing.seeds],
            [trials_digest(played.run) for played in field.played[standing.label]],
        )
        for standing in board.generators
    }


def trials_digest(run: Run) -> bytes:
    """The same for two runs only if their trials are."""
    arrays = run.values, *(column.data for column in run.columns)
    return hashlib.sha256(b"".join(np.nan_to_num(array, nan=-1e300).tobytes() for array in arrays)).digest()


def _judgements(
    fields: Sequence[ProblemRuns], jobs: int | None, cancel: Callable[[], bool] | None
) -> list[dict[str, list[DiagnosisSummary]]]:
    cases = [
        (played, field.best_known if field.optimum is None else None)
        for field in fields
        for group in field.played.values()
        for played in group
    ]
    found = {i: played.judgement for i, (played, _) in enumerate(cases) if played.judgement}
    missing = [i for i in range(len(cases)) if i not in found]
    tasks = [(judge, (cases[i][0].run, cases[i][1])) for i in missing]
    run_tasks(
        tasks, lambda index, result: found.update({missing[index]: result}), 1 if jobs == 1 else None, cancel=cancel
    )
    ordered = (found[i] for i in range(len(cases)))
    return [{label: [next(ordered) for _ in group] for label, group in field.played.items()} for field in fields]


def _best_so_far(run: Run, judgement: DiagnosisSummary, trials: int) -> Array:
    """The lowest loss after each trial: infinite before the first result, and level after the run's end."""
    losses = np.full(trials, np.inf)
    if judgement.best is not None:
        losses[: len(run)] = np.where(run.completed, run.losses, np.inf)
        if run.budgets is not None and np.isfinite(top := run.budgets[judgement.best.row]):
            losses[: len(run)][run.budgets != top] = np.inf
        # Where seeds repeat a configuration, the best is a mean, and single trials may lie below it.
        losses = np.maximum(losses, run.sign * judgement.best.value)
    return np.minimum.accumulate(losses)


def _finite(value: float) -> float | None:
    return float(value) + 0.0 if math.isfinite(value) else None


def _median(values: Sequence[float] | Array) -> float:
    return float(quantiles(np.asarray(values, dtype=float), [0.5])[0])


def _scoreboard(
    field: ProblemRuns, judged: Mapping[str, Sequence[DiagnosisSummary]], baseline: str | None
) -> ProblemResult:
    curves = {
        label: np.array([_best_so_far(p.run, j, field.trials) for p, j in zip(group, judged[label], strict=True)])
        for label, group in field.played.items()
    }
    branches = Counter(j.branch for group in judged.values() for j in group if j.branch)
    branch = branches.most_common(1)[0][0] if branches else None
    run, best = field.best
    config = run.optimum_config or best.config
    best_branch = text.value(config[branch]) if branch in config else None
    columns = [p.run.column(branch) for group in field.played.values() for p in group if branch in p.run.parameters]
    board = ProblemResult(
        problem=field.problem,
        objective=field.objective,
        direction=run.direction,
        trials=field.trials,
        optimum=field.optimum,
        best_known=field.best_known,
        branch=branch,
        branches=tuple(sorted({text.value(value) for column in columns for value in column.labels or ()})),
        best_branch=best_branch,
        generators=(),
    )
    target = math.inf if baseline is None else median_high(curves[baseline][:, -1].tolist())
    standings = (_standing(label, field, board, judged[label], curves[label], target) for label in field.played)
    return dataclasses.replace(board, generators=tuple(standings))


def _standing(
    label: str,
    field: ProblemRuns,
    board: ProblemResult,
    judged: Sequence[DiagnosisSummary],
    losses: Array,
    target: float,
) -> GeneratorResult:
    played = field.played[label]
    regrets = losses - field.sign * (field.best_known if field.optimum is None else field.optimum)
    matched = (losses <= target) & math.isfinite(target)
    waits = np.where(matched.any(axis=1), matched.argmax(axis=1) + 1, np.inf)
    seeds = tuple(_ending(*each, board) for each in zip(played, judged, regrets[:, -1], waits, strict=True))
    # Every early trial, when the curve is steep, and an even spread of the later ones.
    shown = np.union1d(*(spaced(1, field.trials, _CURVE_POINTS // 2).round() for spaced in (np.linspace, np.geomspace)))
    low, median, high = (
        tuple(map(_finite, q)) for q in quantiles(regrets[:, shown.astype(int) - 1], [0.25, 0.5, 0.75])
    )
    return GeneratorResult(
        label=label,
        generator=played[0].run.generator,
        options=played[0].run.options,
        best=_finite(field.sign * _median(losses[:, -1])),
        regret=_finite(_median(regrets[:, -1])),
        trials_to_match=_finite(_median(waits)),
        converged=sum(seed.converges == "yes" for seed in seeds),
        correct={a: sum(s.correct == a for s in seeds) for a in ("yes", "plausible", "doubtful", "no", "undecided")},
        wrong_branch=sum(seed.wrong_branch for seed in seeds),
        timing={key: _median([p.timing[key] for p in played if key in p.timing]) for key in played[0].timing},
        curve=Curve(tuple(shown.astype(int).tolist()), low, median, high),
        seeds=seeds,
    )


def _ending(played: TimedRun, found: DiagnosisSummary, regret: float, wait: float, board: ProblemResult) -> RunResult:
    run, best = played.run, found.best
    ended = found.ended if found.branch == board.branch else None
    return RunResult(
        seed=run.seed,
        name=run.name,
        trials=len(run),
        completed=int(run.completed.sum()),
        best=best.value if best else None,
        regret=_finite(regret),
        config=best.config if best else None,
        metrics=run.best_metrics,
        converges=found.converges,
        correct=found.correct,
        reason=found.reason,
        findings=found.findings,
        ended=ended,
        wrong_branch=found.correct == "no" and None not in (ended, board.best_branch) and ended != board.best_branch,
        trials_to_match=int(wait) if math.isfinite(wait) else None,
        timing=played.timing,
    )
