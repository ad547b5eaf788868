"""Compare groups of runs that were made elsewhere: a run for each seed, a group for each optimiser."""

import dataclasses
import fnmatch
import glob
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import combinations
from os import PathLike, fspath
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from bodiag import formats, text
from bodiag.errors import InputError, unknown, whole_number
from bodiag.experiments.comparison.labels import BASELINE
from bodiag.experiments.comparison.results import Comparison
from bodiag.experiments.comparison.runs import TimedRun
from bodiag.experiments.comparison.scoring import ProblemRuns, best_of, score, trials_digest
from bodiag.formats import folders
from bodiag.formats.names import quantity
from bodiag.run import Run
from bodiag.space import is_number
from bodiag.text import listed

#: A run, a path, a pattern such as "runs/tpe-*.csv", or "studies.db::tpe-*" for some of a file's studies.
Source = Run | str | PathLike[str]
Groups = dict[str, list[Run]]


def compare_runs(
    groups: Mapping[str, Source | Iterable[Source]],
    *,
    trials: int | None = None,
    optimum: float | None = None,
    baseline: str | None = None,
    cancel: Callable[[], bool] | None = None,
    jobs: int | None = None,
    **reading: Any,
) -> Comparison:
    """Compare labelled groups of saved runs, all on one problem. An infeasible trial never counts as a best.

    Args:
        groups: For each label, its runs, one a seed. Each is a `Run`, a path, a pattern such as "runs/tpe-*.csv", or
            "studies.db::tpe-*" for some of a file's studies.
        trials: How many trials of each run count; by default, as many as the shortest has.
        optimum: The best value possible. Without one, the best result in any run is the best known value, which can
            show a run wrong but never right.
        baseline: The label that the others are held against; by default, the group of random search.
        cancel: The work ends once `cancel()` is true.
        jobs: With 1, the runs are judged in this process alone.
        reading: The keywords of `load`. Runs with several objectives need `objective`.

    Returns:
        Who is better, by how much and how surely, with a note on each run that was cut or left out.

    Raises:
        InputError: A file cannot be read or leaves something open, or the runs cannot be set side by side.
        Cancelled: `cancel()` became true.
    """
    if not isinstance(groups, Mapping) or len(groups) < 2:
        raise InputError("A comparison needs two or more labelled groups, such as mine=mine-*.csv and random=rs-*.csv.")
    runs = _each(_read(groups, reading), lambda run: _one_objective(run, reading.get("objective")))
    runs, copies = _without_copies(runs)
    if baseline is not None and baseline not in runs:
        raise unknown("group", baseline, runs)
    runs, notes = _at_top_budget(_on_one_problem(runs, optimum))
    every = [run for group in runs.values() for run in group]
    length, runs, more = _at_one_length(runs, trials)
    notes += copies + more + _caveats(runs)
    timed = {label: [TimedRun(run, {}) for run in group] for label, group in runs.items()}
    problem, best = next((run.problem for run in every if run.problem), None), best_of(every)
    if best[0].optimum is None:
        notes.append(
            f"No optimum is known. The best result, {text.number(best[1].value)} in {best[0].name}, "
            "can show a run wrong but never right."
        )
    part = ProblemRuns(problem, every[0].objective, length, timed, best)
    return score([part], baseline or _random_search(runs), notes, jobs, cancel)


def _read(groups: Mapping[str, Any], reading: Mapping[str, Any]) -> Groups:
    found = {str(label): list(dict.fromkeys(_find(label, sources, reading))) for label, sources in groups.items()}
    for label, places in found.items():
        if not places:
            raise InputError(f"The group {label} has no runs.")
    files = {label: {place for place in places if isinstance(place, tuple)} for label, places in found.items()}
    for one, other in combinations(files, 2):
        if (shared := files[one] & files[other]) and files[one] != files[other]:
            raise InputError(f"{min(path for path, _ in shared)} is in both {one} and {other}. Narrow the patterns.")
    return {
        label: [place if isinstance(place, Run) else _load(*place, reading) for place in places]
        for label, places in found.items()
    }


def _find(label: str, sources: Any, reading: Mapping[str, Any]) -> Iterator[Run | tuple[Path, str | None]]:
    several = isinstance(sources, Iterable) and not isinstance(sources, str)
    for source in sources if several else [sources]:
        if isinstance(source, Run):
            yield source
        elif isinstance(source, str | PathLike):
            yield from ((path.absolute(), study) for path, study in _matches(label, fspath(source), reading))
        else:
            raise InputError(f"The group {label} must hold runs or paths, not a {type(source).__name__}.")


def _load(path: Path, study: str | None, reading: Mapping[str, Any]) -> Run:
    try:
        return formats.load(path, **({**reading, "study": study} if study else reading))
    except formats.Ambiguous as question:
        if question.setting != "study" or study or reading.get("study"):
            raise
        raise InputError(f"{question} If each of them is a seed, write {path}::* or a narrower pattern.") from None


def _matches(label: str, source: str, reading: Mapping[str, Any]) -> Iterator[tuple[Path, str | None]]:
    """The paths that `source` names, each with a study or None. A folder of several runs gives each of them."""
    pattern, _, studies = source.partition("::")
    whole = os.path.expanduser(pattern)  # noqa: PTH111 (a Path would make an empty pattern the current folder)
    found = [whole] if os.path.lexists(whole) else glob.glob(whole, recursive=True)  # noqa: PTH207
    if not found:
        raise InputError(f"No file matches {pattern!r}, the pattern of {label}. It is read from {Path.cwd()}.")
    for path in map(Path, sorted(found, key=_natural)):
        if studies:
            names = formats.choices(path, **reading).get("study", [])
            if not (chosen := [name for name in names if fnmatch.fnmatchcase(name, studies)]):
                raise unknown(f"study in {path.name} like", studies, names)
            yield from ((path, name) for name in sorted(chosen, key=_natural))
        elif path.is_dir() and not reading.get("study") and len(inside := folders.runs_in(path)) > 1:
            yield from ((path / name, None) for name in sorted(inside, key=_natural))
        else:
            yield path, None


def _natural(name: str) -> list[str]:
    """Sorts run-2 before run-10."""
    return [part.rjust(30) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _each(groups: Groups, change: Callable[[Run], Run]) -> Groups:
    return {label: [change(run) for run in group] for label, group in groups.items()}


def _one_objective(run: Run, name: str | None) -> Run:
    """A run that was given as an object has not been through `load`, so its objective is picked here."""
    if name is None and len(run.objectives) > 1:
        raise formats.Ambiguous("objective", f"{run.name} has several objectives, and one is compared.", run.objectives)
    return run.select(str(name)) if len(run.objectives) > 1 or name in run.other_objectives else run


def _without_copies(groups: Groups) -> tuple[Groups, list[str]]:
    """Ten runs of one seed are no more evidence than one."""
    kept = {label: list({trials_digest(run): run for run in group}.values()) for label, group in groups.items()}
    return kept, [
        f"{text.count(copies, 'run')} of {label} repeated another trial for trial, and did not count. Do seeds differ?"
        for label in groups
        if (copies := len(groups[label]) - len(kept[label]))
    ]


def _on_one_problem(groups: Groups, optimum: float | None) -> Groups:
    """Refuse runs whose values cannot be set side by side, and tell each what any of them knows of the problem."""
    every = [run for group in groups.values() for run in group]
    for name, way_out in (
        ("direction", "If all were optimised the same way, say which with --minimize or --maximize."),
        ("problem", "Compare one problem at a time."),
        ("optimum", "If they are of one problem, give its optimum with --optimum."),
    ):
        examples = {value: run.name for run in every if (value := getattr(run, name)) is not None}
        if len(examples) > 1 and (name != "optimum" or optimum is None):
            found = listed([f"{value} ({run})" for value, run in list(examples.items())[:3]])
            raise InputError(f"The runs differ in their {name}: {found}. {way_out}")
    named = {quantity(run.objective): run for run in every if quantity(run.objective)}
    if len(named) > 1:
        found = listed([f"{run.objective} ({run.name})" for run in list(named.values())[:3]])
        raise InputError(f"The runs differ in their objective: {found}. Pick one that all have with --objective.")
    if optimum is not None and not (is_number(optimum) and math.isfinite(optimum)):
        raise InputError(f"The optimum must be a finite number, not {optimum!r}.")
    known = next((run for run in every if run.optimum is not None), every[0])
    facts: dict[str, Any] = {name: getattr(known, name) for name in ("optimum", "tolerance", "optimum_config")}
    if optimum is not None and optimum != known.optimum:
        facts |= {"optimum": optimum, "optimum_config": None}
    return _each(groups, lambda run: dataclasses.replace(run.take(run.states != "waiting"), **facts))


def _at_top_budget(groups: Groups) -> tuple[Groups, list[str]]:
    """Results count only at the highest budget of any run: below it, a trial stands as stopped early."""

    def highest(run: Run) -> float:
        usable = run.completed & run.feasible
        return -math.inf if run.budgets is None else float(np.fmax.reduce(run.budgets[usable], initial=-np.inf))

    top = max(highest(run) for group in groups.values() for run in group)
    short = {label: sum(-math.inf < highest(run) < top for run in group) for label, group in groups.items()}
    for label, count in short.items():
        if count > len(groups[label]) / 2:
            raise InputError(
                f"Most runs of {label} never reach the budget {text.number(top)} that others do, so their results "
                "cannot be compared. Compare runs with the same highest budget."
            )

    def demoted(run: Run) -> Run:
        return dataclasses.replace(run, states=np.where(run.completed, "pruned", run.states))

    notes = [
        f"{text.count(count, 'run')} of {label} never reached the highest budget, {text.number(top)}, and ranked last."
        for label, count in short.items()
        if count
    ]
    if math.isfinite(top):
        notes.append(f"Only results at the highest budget, {text.number(top)}, count; every trial counts as one.")
    return _each(groups, lambda run: demoted(run) if -math.inf < highest(run) < top else run), notes


def _at_one_length(groups: Groups, trials: int | None) -> tuple[int, Groups, list[str]]:
    """More trials give a better best, so all runs are cut to the shortest. One that broke off early is left out."""
    notes = []
    if trials is None:
        enough = min(median(map(len, group)) for group in groups.values()) / 2
        if stubs := [run.name for group in groups.values() for run in group if len(run) < enough]:
            notes.append(f"Left out as broken off, at under half the usual length: {listed(stubs)}.")
        groups = {label: [run for run in group if len(run) >= enough] for label, group in groups.items()}
    lengths = [len(run) for group in groups.values() for run in group]
    length = max(min(lengths), 1) if trials is None else min(whole_number("trials", trials, 1), max(lengths))
    if max(lengths) > length:
        notes.append(f"Runs have up to {max(lengths):,} trials; the first {length:,} of each are compared.")
    if short := sum(each < length for each in lengths):
        notes.append(f"{text.count(short, 'run')} ended before trial {length:,}; the best until then counts.")

    def cut(run: Run) -> Run:
        return run if len(run) <= length else dataclasses.replace(run.take(slice(length)), best_metrics={})

    return length, _each(groups, cut), notes


def _caveats(groups: Groups) -> list[str]:
    """What may make the comparison mean less than it seems to."""
    every = [run for group in groups.values() for run in group]
    notes = []
    if len(objectives := list(dict.fromkeys(run.objective for run in every))) > 1:
        notes.append(f"The objectives are named {listed(objectives)}, and are taken to be the same quantity.")
    if not set.intersection(*({name for run in group for name in run.parameters} for group in groups.values())):
        notes.append("The groups have no parameter's name in common. Check that they search the same problem.")
    return notes


def _random_search(groups: Groups) -> str | None:
    recorded = [label for label, group in groups.items() if all(run.generator == BASELINE for run in group)]
    named = [label for label in groups if re.fullmatch(r"random([ _-]?search)?|baseline", label, re.IGNORECASE)]
    return next(iter(named + recorded), None)
