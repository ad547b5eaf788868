"""Hold `bodiag.effects` against the truth on really trained models, and time it, beside Optuna's evaluators."""

import argparse
import warnings
from collections import defaultdict
from contextlib import suppress
from time import process_time

import numpy as np
import optuna
from scipy.stats import spearmanr

import bodiag
from benchmarks.real_tasks import Task, trained_task
from benchmarks.verdicts_searchers import suggest
from bodiag import Choice, Float, Int, Space
from bodiag.space import Array, Config

FAMILIES = ("kernel-ridge", "svr", "boosting", "model-choice")  # no setting of the method was chosen on these
IDLE = Space(Float("idle_rate", 1e-4, 1, log=True), Int("idle_size", 1, 50), Choice("idle_mode", ["a", "b", "c"]))
DRAWS, SAMPLES = 60, 300


def _loss(task: Task, config: Config, seed: int) -> float:
    return task.loss({name: value for name, value in config.items() if name not in IDLE}, seed)


def true_importance(task: Task, rng: np.random.Generator) -> dict[str, float]:
    """Each parameter's total effect on the loss's rank among random configurations, on one split."""

    def losses(unit: Array) -> Array:
        return np.array([task.loss(config, 0) for config in task.space.to_configs(task.space.decode(unit))])

    first, second = rng.random((2, DRAWS, len(task.space)))
    base = losses(first)
    rank, truth = np.sort(base).searchsorted, dict.fromkeys(IDLE.names, 0.0)
    for name, redrawn in zip(task.space.names, np.eye(len(task.space), dtype=bool), strict=True):
        truth[name] = float(np.mean((rank(losses(np.where(redrawn, second, first))) - rank(base)) ** 2.0))
    return truth


def judge_space(task: Task, space: Space, rng: np.random.Generator) -> tuple[bool, float]:
    """Whether random trials in `space` come near the best of the old space, and the ratio of the regrets of twenty."""

    def losses(space: Space) -> Array:
        found = []
        for config in space.sample(rng, SAMPLES):
            with suppress(ValueError):  # a widened range may hold values that the learner refuses
                found.append(_loss(task, config, 0))
        return np.array(found + [max(found)] * (SAMPLES - len(found)))

    old, new = losses(task.space), losses(space)
    floor, gap = min(old.min(), new.min()), np.median(old) - old.min()
    before, after = (rng.choice(some, (500, 20)).min(axis=1).mean() - floor + 0.001 * gap for some in (old, new))
    return new.min() <= old.min() + 0.02 * gap, after / before


def _study(space: Space, loss, trials: int, sampler: optuna.samplers.BaseSampler) -> optuna.Study:
    study = optuna.create_study(sampler=sampler)
    study.optimize(lambda trial: loss(suggest(trial, space)), trials)
    return study


def accuracy(repeats: int) -> None:
    """Print the means over `repeats` TPE studies of 100 trials for each of `FAMILIES`."""
    rng, seen = np.random.default_rng(0), defaultdict(list)
    for family in FAMILIES * repeats:
        task = trained_task(family, rng)
        study = _study(
            Space(*task.space, *IDLE),
            lambda config, task=task: _loss(task, config, int(rng.integers(2**31))),
            100,
            optuna.samplers.TPESampler(seed=int(rng.integers(2**31))),
        )
        effects, truth = bodiag.effects(study), true_importance(task, rng)
        ours = {p.name: p.importance or 0 for p in effects.parameters}
        for who, found in (("bodiag", ours), ("Optuna's default", optuna.importance.get_param_importances(study))):
            order = spearmanr([found.get(name, 0) for name in truth], list(truth.values()))[0]
            seen[f"{who}: importance of idle parameters"].append(sum(found.get(name, 0) for name in IDLE.names))
            seen[f"{who}: rank correlation with the truth"].append(np.nan_to_num(order))
        seen["idle parameters said to matter"] += [effects[name].matters == "yes" for name in IDLE.names]
        seen["the most important said to matter"].append(effects[max(truth, key=truth.__getitem__)].matters == "yes")
        kept, regret = judge_space(task, effects.space, rng)
        seen["next spaces that keep a near-best configuration"].append(kept)
        seen["regret of 20 random trials there, over that in the old space"].append(regret)
    for what, values in seen.items():
        print(f"{what}: {np.mean(values):.3f}", flush=True)


def speed(sizes: list[int]) -> None:
    """Print the CPU time from a random study of each of these `sizes` to its importances."""
    space = Space(*(Float(f"x{j}", 0, 1) for j in range(5)), *IDLE)
    for size in sizes:
        study = _study(
            space,
            lambda c: sum((c[f"x{j}"] - 0.3) ** 2 / 2**j for j in range(5)),
            size,
            optuna.samplers.RandomSampler(0),
        )
        fanova, times = optuna.importance.FanovaImportanceEvaluator(seed=0), []
        bodiag.effects(bodiag.optimize("sphere", "random", 20))  # so that imports are not timed
        for measure in (bodiag.effects, fanova.evaluate):
            started = process_time()
            measure(study)
            times.append(process_time() - started)
            print(f"{size:,} trials, {'fANOVA' if times[1:] else 'bodiag'}: {times[-1]:.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.effects", description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="studies for each family of models")
    parser.add_argument("--sizes", type=int, nargs="*", default=[100, 1000, 10_000], help="trials of the timed studies")
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        accuracy(arguments.repeats)
        speed(arguments.sizes)


if __name__ == "__main__":
    main()
