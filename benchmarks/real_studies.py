"""Optuna studies on real tasks, whose right verdict is known from how they were made."""

import dataclasses
import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna import pruners, samplers
from optuna.trial import TrialState

from benchmarks.real_tasks import SCENARIOS, SHARES, Task, surrogate_task, trained_task
from benchmarks.verdicts_searchers import suggest
from bodiag import Run
from bodiag.space import Config
from bodiag.trials import Trial

PLAIN = ("tpe", "tpe-independent", "cma-es", "random")  # these run twice as long, to show what came next
SOUND = (*PLAIN[:3], "penalised", "diverging", "median-pruner", "percentile-pruner", "hyperband", "enqueued", "rerun")
SOUND += ("batched", "two-objectives", "nsga2", "constrained")
UNGUIDED = ("random", "random-replicates", "random-halving", "random-two-objectives", "sobol")
FAULTY = ("flipped", "flipped-pruned", "only-noise", "seed-reused", "pruner-kills-winners", "mostly-infeasible")
KINDS = (*SOUND, *UNGUIDED, *FAULTY)
LOOKS = (25, 50, 75, 100, 150, 200)


@dataclass(frozen=True)
class Study:
    """`reruns` has the mean and the standard deviation, on fresh noise, of the best trial at each of `LOOKS`."""

    run: Run
    kind: str
    family: str
    seed: int
    typical: float  # the median loss of a random trial
    reruns: dict[int, tuple[float, float]]


def make_task(family: str, seed: int, yahpo: Path | None) -> Task:
    rng = np.random.default_rng([seed, 0])
    return trained_task(family, rng) if family not in SCENARIOS or yahpo is None else surrogate_task(yahpo, family, rng)


def _sampler(kind: str, seed: int) -> samplers.BaseSampler:
    if kind.startswith("random"):
        return samplers.RandomSampler(seed)
    return {
        "sobol": lambda: samplers.QMCSampler(scramble=True, seed=seed, warn_independent_sampling=False),
        "cma-es": lambda: samplers.CmaEsSampler(seed=seed, warn_independent_sampling=False),
        "nsga2": lambda: samplers.NSGAIISampler(population_size=12 + seed % 3 * 6, seed=seed),
        "tpe-independent": lambda: samplers.TPESampler(seed=seed, multivariate=False),
    }.get(kind, lambda: samplers.TPESampler(seed=seed))()


def _pruner(kind: str) -> pruners.BasePruner | None:
    return {
        **dict.fromkeys(("median-pruner", "flipped-pruned", "pruner-kills-winners"), pruners.MedianPruner()),
        "percentile-pruner": pruners.PercentilePruner(30, n_startup_trials=8, n_warmup_steps=2),
        "hyperband": pruners.HyperbandPruner(1, 10),
        "random-halving": pruners.SuccessiveHalvingPruner(1, 3),
    }.get(kind)


class _Search:
    """One study in the making. It records what happened, and tells Optuna what its kind calls for."""

    def __init__(self, task: Task, kind: str, seed: int) -> None:
        self.task, self.kind, self.seed, self.rng = task, kind, seed, np.random.default_rng([seed, 1])
        self.probes = task.space.sample(self.rng, 21)
        losses = [self.loss(config) for config in self.probes]
        self.typical, self.lowest = float(np.nanmedian(losses)), float(np.nanmin(losses))
        self.gap = self.typical - self.lowest or 0.01
        self.several = "two-objectives" in kind or kind == "nsga2"
        self.sign = -1 if kind.startswith("flipped") else 1
        self.trials: list[Trial] = []
        self.enqueued: list[Config] = []
        self.study = optuna.create_study(
            study_name=str(seed),
            directions=["minimize"] * (1 + self.several),
            sampler=_sampler(kind, seed),
            pruner=_pruner(kind),
        )

    def loss(self, config: Config) -> float:
        try:
            return self.task.loss(config, int(self.rng.integers(2**31)))
        except ValueError:  # the training diverged
            return math.nan

    def run(self, count: int) -> list[Trial]:
        kind, study, trials = self.kind, self.study, self.trials
        while (done := len(trials)) < count:
            if kind == "seed-reused" and done in (0, 8, 16):  # the script is started again, before the warm-up is over
                study.sampler = samplers.TPESampler(seed=self.seed, n_startup_trials=24)
            if kind == "enqueued" and done in (0, 50, 90):
                self.enqueued = self.task.space.sample(self.rng, 8 if done else 2)
                for config in self.enqueued:
                    study.enqueue_trial(config)
            if kind == "rerun" and done in (50, 100):  # the best five again, with nothing to mark them
                best = sorted((trial for trial in trials if trial.value == trial.value), key=lambda trial: trial.value)
                trials += [Trial(trial.config, self.loss(trial.config)) for trial in best[:5] * 2]
                continue
            asked = [study.ask() for _ in range(8 if kind == "batched" else 1)]
            for trial, config in [(trial, suggest(trial, self.task.space)) for trial in asked]:
                trials += [self.evaluate(trial, config)]
                trials += [Trial(config, self.loss(config)) for _ in range(2 * (kind == "random-replicates"))]
        return trials[:count]

    def evaluate(self, trial: optuna.Trial, config: Config) -> Trial:
        kind, rng = self.kind, self.rng
        details: dict[str, Any] = {"enqueued": config in self.enqueued}
        if _pruner(kind):
            value, details["curve"], pruned = self.train(trial, config)
            if pruned:
                self.study.tell(trial, state=TrialState.PRUNED)
                return Trial(config, value, details=details | {"state": "pruned"})
        else:
            value = self.loss(self.probes[0] if kind == "only-noise" else config)
        if kind == "only-noise":
            value += 0.1 * self.gap * rng.standard_normal()
        if kind == "diverging" and rng.random() < 0.15:
            value += self.gap * rng.uniform(1, 5)
        if kind == "penalised" and np.nanmax(self.task.space.encode(self.task.space.to_values([config]))[0, 1:3]) > 0.7:
            value = self.lowest + 1e4 * self.gap
        if kind in ("constrained", "mostly-infeasible"):
            limit = np.quantile([self.task.cost(probe) for probe in self.probes], 0.6)
            over = self.task.cost(config) - limit if kind == "constrained" else rng.random() - 0.05
            trial.set_constraint("over", over)
            details |= {"feasible": over <= 0, "metrics": {"constraint:over": over}}
        told = [self.sign * value]
        if self.several:
            told.append(self.task.cost(config))
            details["other_values"] = {"cost": told[1]}
        failed = math.isnan(value)
        self.study.tell(trial, None if failed else told, TrialState.FAIL if failed else TrialState.COMPLETE)
        return Trial(config, value, details=details | {"state": "failed" if failed else "complete"})

    def train(self, trial: optuna.Trial, config: Config) -> tuple[float, dict[int, float], bool]:
        """Report step by step. In "pruner-kills-winners", the better a trial will end, the worse it starts."""
        seed, curve = int(self.rng.integers(2**31)), {}
        try:
            values = self.task.curve(config, seed, SHARES)
            if self.kind == "pruner-kills-winners":
                final = self.task.loss(config, seed)
                start = self.typical + 3 * self.gap - self.gap * math.asinh((final - self.typical) / self.gap)
                values = iter(final + (start - final) * ((1 - share) / (1 - SHARES[0])) ** 2 for share in SHARES)
            for share, value in zip(SHARES, values, strict=True):
                curve[round(10 * share)] = value
                trial.report(self.sign * value, round(10 * share))
                if share < 1 and trial.should_prune():
                    return value, curve, True
        except ValueError:
            return math.nan, curve, False
        return value, curve, False


def make_study(family: str, kind: str, seed: int, yahpo: Path | None = None) -> Study:
    """A study of 120 trials, or of 200 for the kinds in `PLAIN`."""
    optuna.logging.set_verbosity(optuna.logging.CRITICAL)
    with warnings.catch_warnings(action="ignore"):
        search = _Search(make_task(family, seed, yahpo), kind, seed)
        trials = search.run(200 if kind in PLAIN else 120)
        run = Run.of(trials, space=search.task.space, generator="optuna", name=f"{kind} on {search.task.name}")
        run = dataclasses.replace(run, states=np.where(run.states == "", "complete", run.states))
        if search.several:
            run = dataclasses.replace(run, other_objectives={"cost": "minimize"})
        rows = {look: int(np.nanargmin(run.losses[:look])) for look in LOOKS if kind in PLAIN}
        again = {row: [search.loss(run.config(row)) for _ in range(12)] for row in sorted(set(rows.values()))}
    reruns = {look: (float(np.nanmean(again[row])), float(np.nanstd(again[row], ddof=1))) for look, row in rows.items()}
    return Study(run, kind, family, seed, search.typical, reruns)
