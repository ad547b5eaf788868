"""Compare generators by running them."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from os import PathLike

from bodiag import problems, text
from bodiag.errors import InputError, whole_number
from bodiag.experiments.comparison.labels import BASELINE, GeneratorSpec, label_generators
from bodiag.experiments.comparison.results import Comparison
from bodiag.experiments.comparison.runs import RunPlan, TimedRun
from bodiag.experiments.comparison.scoring import ProblemRuns, best_of, score, trials_digest
from bodiag.experiments.comparison.store import Repeat, Store, repeat
from bodiag.experiments.parallel import run_tasks
from bodiag.problems import Problem
from bodiag.processes import Cancelled
from bodiag.text import distinct
from bodiag.trials import MAX_TRIALS

ProblemLike = Problem | str | PathLike[str]
MAX_SEEDS, MAX_TOTAL_TRIALS = 10_000, 50_000_000
_CHANGES = {
    "generator": "it now proposes other trials, so it has changed or does not draw from its seed alone",
    "objective": "the objective now gives other results",
}


def compare(
    problem: ProblemLike | Sequence[ProblemLike],
    generators: Iterable[GeneratorSpec] | Mapping[str, GeneratorSpec] = ("tpe", "smac"),
    seeds: int | Iterable[int] = 20,
    trials: int = 100,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | PathLike[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
    cancel: Callable[[], bool] | None = None,
) -> Comparison:
    """Run each generator on each problem with the same seeds, and say which is better, by how much and how surely.

    Args:
        problem: A `Problem`, a built-in's name or the path of a table of results; or a list of them.
        generators: Each is a name, a class, or a pair of one and its options; a dict gives them labels. Random search
            is added if it is missing.
        seeds: How many runs each makes on each problem, or a list of their seeds.
        trials: The length of a run.
        jobs: How many processes to use; by default all cores, if the work repays them. Results do not depend on it.
        scheduler: The address of a Dask cluster to use instead.
        out: A folder in which to keep finished runs. A later call reuses them if one of each generator repeats.
        progress: Called as `progress(done, total)`, in runs.
        cancel: The work ends once `cancel()` is true.

    Returns:
        The ranking, every pair's test, and each run with its verdicts.

    Raises:
        InputError: An argument is wrong, a generator crashes, or the workers fail.
        Cancelled: `cancel()` became true.

    >>> compare("sphere", ["tpe"], seeds=8, trials=60).winner
    'tpe'
    """
    labelled, numbers, chosen = label_generators(generators), _seeds(seeds), _problems(problem)
    trials = whole_number("trials", trials, 1, MAX_TRIALS)
    plans = [RunPlan(each, generator, trials) for each in chosen for generator in labelled]
    if (total := len(plans) * len(numbers) * trials) > MAX_TOTAL_TRIALS:
        raise InputError(f"That is {total:,} trials in all, and the limit is {MAX_TOTAL_TRIALS:,}. Ask for fewer.")
    do, report = partial(run_tasks, jobs=jobs, scheduler=scheduler, cancel=cancel), progress or (lambda *counts: None)
    stores = [] if out is None else [Store(out, plan) for plan in plans]
    reuse_notes = _test_stores(stores, plans, do)
    # Seed by seed, so that a faulty generator shows at once and a stopped comparison leaves complete seeds.
    wanted = [(i, seed) for seed in numbers for i in range(len(plans))]
    done = {(i, seed): stores[i].runs[seed] for i, seed in wanted if stores and seed in stores[i].runs}
    missing, reused = [key for key in wanted if key not in done], len(done)

    def arrived(index: int, timed: TimedRun) -> None:
        i, seed = missing[index]
        if stores:
            stores[i].write(seed, timed)
        done[i, seed] = timed
        report(len(done), len(wanted))

    report(reused, len(wanted))
    try:
        do([(plans[i], seed) for i, seed in missing], arrived)
    except (KeyboardInterrupt, InputError, Cancelled) as stop:
        if stores and done:
            kept = f"{len(done)} of {text.count(len(wanted), 'run')} are kept in {out}; a repeat goes on from there."
            if isinstance(stop, InputError):
                raise InputError(f"{stop} {kept}") from stop
            stop.add_note(kept)
        raise
    rows = ([done[i, seed] for seed in numbers] for i in range(len(plans)))
    parts = []
    for task in chosen:
        groups = {each.label: next(rows) for each in labelled}
        best = best_of([timed.run for group in groups.values() for timed in group])
        parts.append(ProblemRuns(task.name, task.measure, trials, groups, best))
    notes = [
        f"{label} gives the same run on every seed, so its result may be one seed's luck. Does it use its seed?"
        for label, group in parts[0].groups.items()
        if len(group) > 1 == len({trials_digest(each.run) for each in group})
    ]
    if stores:
        reuse_notes.insert(0, f"Reused {reused:,} of {text.count(len(wanted), 'run')} from {out}.")
    result = score(parts, next(each.label for each in labelled if each.kind == BASELINE), notes, jobs, cancel)
    return dataclasses.replace(result, reused=reused, reuse_notes=tuple(reuse_notes))


def _problems(given: ProblemLike | Sequence[ProblemLike]) -> list[Problem]:
    found = [problems.problem(each) for each in (given if isinstance(given, list | tuple) else [given])]  # type: ignore[arg-type]
    if not found:
        raise InputError("Name at least one problem, such as digits.")
    names = distinct(each.name for each in found)
    return [dataclasses.replace(each, name=name) for each, name in zip(found, names, strict=True)]


def _seeds(seeds: int | Iterable[int]) -> list[int]:
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        return list(range(whole_number("seeds", seeds, 1, MAX_SEEDS)))
    numbers = [whole_number("A seed", seed, 0) for seed in seeds]
    if not 0 < len(set(numbers)) == len(numbers) <= MAX_SEEDS:
        raise InputError(f"A list of seeds must hold from 1 to {MAX_SEEDS:,} numbers, none of them twice.")
    return numbers


def _test_stores(stores: Sequence[Store], plans: Sequence[RunPlan], do: Callable[..., None]) -> list[str]:
    """Set aside the runs that do not repeat, and say why. Repeats run where new runs will."""
    filled, found, notes = [i for i, store in enumerate(stores) if store.runs], dict[int, Repeat](), []
    do([(partial(repeat, plans[i]), stores[i].sample()) for i in filled], found.__setitem__)
    for index, i in enumerate(filled):
        which, change = f"{plans[i].generator.label} on {plans[i].problem.name}", found[index]
        if change == "noisy":
            notes.append(f"The objective of {plans[i].problem.name} is noisy, so a small change to it would go unseen.")
        elif change != "same":
            notes.append(f"The saved runs of {which} were moved to {stores[i].set_aside()}: {_CHANGES[change]}.")
    return list(dict.fromkeys(notes))
