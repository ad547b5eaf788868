"""Compare generators by running them."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike

from bodiag import problems, text
from bodiag.errors import InputError, whole_number
from bodiag.experiments.comparison.labels import GeneratorSpec, label_generators
from bodiag.experiments.comparison.results import Comparison
from bodiag.experiments.comparison.runs import RunPlan, TimedRun
from bodiag.experiments.comparison.scoring import ProblemRuns, best_of, score, trials_digest
from bodiag.experiments.parallel import Cancelled, run_tasks
from bodiag.generators import settings_of
from bodiag.problems import Problem
from bodiag.text import distinct
from bodiag.trials import MAX_TRIALS

ProblemLike = Problem | str | PathLike[str]
MAX_SEEDS, MAX_TOTAL_TRIALS = 10_000, 50_000_000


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

    A generator is a name, a class, or a pair of one and its options; a dict gives them labels. Random search is added
    if it is missing. Runs spread over all cores, over `jobs` processes, or over the Dask cluster at `scheduler`, with
    the same results. With `out`, finished runs are kept in that folder, and a repeated call goes on from them.
    `progress(done, total)` counts runs. Once `cancel()` is true, `Cancelled` is raised.

    >>> compare("sphere", ["tpe"], seeds=8, trials=60).winner
    'tpe'
    """
    entrants, numbers = label_generators(generators), _seeds(seeds)
    for entrant in entrants:
        settings_of(entrant.kind, **entrant.options)  # a mistyped option should not wait for its turn
    tasks = _problems(problem)
    trials = whole_number("trials", trials, 1, MAX_TRIALS)
    matches = [RunPlan(task, entrant, trials) for task in tasks for entrant in entrants]
    if (total := len(matches) * len(numbers) * trials) > MAX_TOTAL_TRIALS:
        raise InputError(f"That is {total:,} trials in all, and the limit is {MAX_TOTAL_TRIALS:,}. Ask for fewer.")
    results = iter(_play(matches, numbers, jobs, scheduler, out, progress, cancel))
    fields = []
    for task in tasks:
        played = {entrant.label: next(results) for entrant in entrants}
        best = best_of([each.run for group in played.values() for each in group])
        fields.append(ProblemRuns(task.name, task.measure, trials, played, best))
    notes = [
        f"{label} gives the same run on every seed, so its result may be one seed's luck. Does it use its seed?"
        for label, group in fields[0].played.items()
        if len(group) > 1 == len({trials_digest(each.run) for each in group})
    ]
    return score(fields, next(entrant.label for entrant in entrants if entrant.is_baseline), notes, jobs, cancel)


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


def _play(
    matches: Sequence[RunPlan],
    seeds: Sequence[int],
    jobs: int | None,
    scheduler: str | None,
    out: str | PathLike[str] | None,
    progress: Callable[[int, int], object] | None,
    cancel: Callable[[], bool] | None,
) -> list[list[TimedRun]]:
    """Each match's runs, in the order of `seeds`."""
    # Seed by seed, so that a faulty generator shows at once and a stopped comparison leaves complete seeds.
    wanted = [(m, seed) for seed in seeds for m in range(len(matches))]
    stores, done = [], {}
    if out is not None:
        from bodiag.experiments.comparison.store import stores_for

        stores = stores_for(out, matches)
        done = {(m, seed): kept for m, seed in wanted if (kept := stores[m].read(seed))}
    missing = [key for key in wanted if key not in done]
    report = progress or (lambda done, total: None)

    def arrived(index: int, played: TimedRun) -> None:
        m, seed = missing[index]
        if stores:
            stores[m].write(seed, played)
        done[m, seed] = played
        report(len(done), len(wanted))

    report(len(done), len(wanted))
    try:
        run_tasks([(matches[m], seed) for m, seed in missing], arrived, jobs, scheduler, cancel)
    except (KeyboardInterrupt, InputError, Cancelled) as stop:
        if out is not None and done:
            kept_in = f"{len(done)} of {text.count(len(wanted), 'run')} are kept in {out}; a repeat goes on from there."
            if isinstance(stop, InputError):
                raise InputError(f"{stop} {kept_in}") from stop
            stop.add_note(kept_in)
        raise
    return [[done[m, seed] for seed in seeds] for m in range(len(matches))]
