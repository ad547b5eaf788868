"""Runs whose right verdict is known from how they were made. Like a plain CSV, they record only trials."""

import contextlib
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import bodiag
from benchmarks import verdicts_problems as made
from benchmarks.verdicts_searchers import GUIDED, UNGUIDED
from bodiag import Problem, Run
from bodiag.engine import evaluate
from bodiag.space import Config
from bodiag.trials import Trial

WRONG = ("flipped", "scrambled", "confined", "failing")
#: The longest run of each slow optimiser.
LONGEST = {"gp": 100, "smac": 200, "smac3": 60, "hyperopt": 200, "optuna-tpe": 200, "optuna-tpe-independent": 200}


class Spent(Exception):
    """The run has had all its trials."""


@dataclass(frozen=True)
class Labelled:
    """`kind` is "unguided", "healthy", "trapped", one of WRONG, or "other" if no label is certain."""

    run: Run
    kind: str
    searcher: str
    family: str
    blur: str
    optimum: float
    seed: int


def make_problem(seed: int, tables: Sequence[str] = ()) -> tuple[Problem, str]:
    """The noise-free problem of one seed, and how its losses are to be blurred."""
    rng = np.random.default_rng([seed, 0])
    family = rng.random()
    if family < 0.15:
        return bodiag.problem(str(rng.choice(["digits", *tables]))), "none"
    return (made.smooth if family < 0.55 else made.branches)(rng), str(rng.choice(["none"] * 3 + ["noise", "ties"]))


def make_run(seed: int, searcher: str, tables: Sequence[str] = ()) -> Labelled:
    """Run one searcher on a random problem. A guided one is misled in one of four ways about a third of the time."""
    rng = np.random.default_rng([seed, 1])
    problem, blur = make_problem(seed, tables)
    count = int(rng.choice([30, 60, 100, 200, 500, 5000], p=[0.08, 0.25, 0.37, 0.2, 0.09, 0.01]))
    count = min(count, LONGEST.get(searcher, 500 if "tpe" in searcher else count))
    fault = str(rng.choice(["", *WRONG], p=[0.68, 0.08, 0.08, 0.1, 0.06])) if searcher in GUIDED else ""
    trials = _search(made.blurred(problem, blur, rng), searcher, count, fault, rng)
    kind = _label(problem, trials, fault) if searcher in GUIDED else "unguided"
    return Labelled(Run.of(trials), kind, searcher, problem.name, blur, problem.optimum, seed)


def _branch(problem: Problem, config: Config) -> object:
    return config[problem.space.names[problem.space.conditions[0][1]]] if problem.space.conditions else None


def _search(problem: Problem, searcher: str, count: int, fault: str, rng: np.random.Generator) -> list[Trial]:
    trials: list[Trial] = []
    space, gap = problem.space, made.typical_gap(problem)
    warmup = max(10, count // 5)

    def loss(config: Config) -> float:
        if len(trials) >= count:
            raise Spent
        value = told = evaluate(problem, config)[0]
        if fault == "failing" and space.encode(space.to_values([config]))[0, 0] > 0.7:
            value = math.nan
            told = math.nan if "tpe" in searcher and searcher != "tpe" else problem.optimum - gap
        if fault == "confined" and len(trials) >= warmup:
            banned = _branch(problem, min(trials[:warmup], key=lambda trial: trial.value).config)
            if banned is not None and _branch(problem, config) == banned:
                hidden.append(config)
                if len(hidden) > count:
                    raise Spent
                return problem.optimum + 10 * gap
        trials.append(Trial(config, value))
        return {"flipped": -value, "scrambled": rng.random()}.get(fault, told)

    hidden: list[Config] = []
    with contextlib.suppress(Spent):
        (GUIDED | UNGUIDED)[searcher](space, loss, count, int(rng.integers(2**31)))
    return trials


def _label(problem: Problem, trials: list[Trial], fault: str) -> str:
    """Regret is that of the best trial without noise, as a share of a typical random trial's."""
    late = trials[-len(trials) // 3 :]
    if len(trials) < 30:
        return "other"
    if fault == "failing":
        return fault if np.mean([math.isnan(trial.value) for trial in late]) >= 0.7 else "other"
    if fault in ("flipped", "scrambled"):
        return fault
    gap = made.typical_gap(problem)
    regrets = np.array([evaluate(problem, trial.config)[0] - problem.optimum for trial in trials]) / gap
    home = Counter(_branch(problem, trial.config) for trial in late).most_common(1)[0][0]
    there = np.array([_branch(problem, trial.config) == home for trial in trials])
    if fault == "confined":
        return fault if np.nanmin(regrets[there]) > np.nanmin(regrets) + 0.02 else "other"
    right = home is None or home == _branch(problem, problem.optimum_config)
    if right and np.nanmin(regrets[-len(late) :]) <= 0.02:
        return "healthy"
    return "trapped" if not right and np.nanmin(regrets) >= 0.1 else "other"
