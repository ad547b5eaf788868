"""The one loop: budget, failures, progress, cancellation and saving."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from os import PathLike
from time import perf_counter
from typing import Any

import numpy as np

from bodiag import generators, problems
from bodiag.errors import InputError, whole_number
from bodiag.generators.registry import Generator, GeneratorLike, accepts, refuse_reserved
from bodiag.problems import Problem
from bodiag.run import Run
from bodiag.space import Config
from bodiag.trials import MAX_TRIALS, Trial


def evaluate(problem: Problem, config: Config) -> tuple[float, str | None]:
    """The loss of one config, or NaN and the reason why it has none."""
    try:
        loss = float(problem.objective(dict(config)))  # a copy: objectives often pop what they use
    except Exception as error:
        return math.nan, f"{type(error).__name__}: {error}"
    return (loss, None) if math.isfinite(loss) else (math.nan, f"The objective returned {loss}.")


def search(problem: Problem, optimiser: Generator, count: int) -> Iterator[Trial]:
    """Ask, evaluate and tell `count` times, yielding each trial as it ends."""
    wants_cost = accepts(optimiser.tell, "cost")
    tell: Callable[..., None] = optimiser.tell
    for _ in range(count):
        asked = optimiser.ask()
        if not isinstance(asked, (dict, Mapping)):
            raise InputError(f"ask() must return a dict with a value for each active parameter, not {asked!r}.")
        config = dict(asked)  # the optimiser may reuse its dict
        phase, notes = getattr(optimiser, "phase", None), getattr(optimiser, "notes", None)
        started = perf_counter()
        loss, error = evaluate(problem, config)
        if wants_cost:
            tell(asked, loss, cost=problem.cost(config) if problem.cost and not error else perf_counter() - started)
        else:
            tell(asked, loss)
        # A user's class may have attributes of these names that mean something else.
        yield Trial(config, loss, phase if phase in ("warmup", "model") else None, error, _numbers(notes))


def _numbers(notes: object) -> Mapping[str, Any] | None:
    return notes if isinstance(notes, generators.Notes) else None


def optimize(
    problem: Problem | str | PathLike[str],
    generator: GeneratorLike = "tpe",
    trials: int = 100,
    seed: int = 0,
    *,
    out: str | PathLike[str] | None = None,
    force: bool = False,
    progress: Callable[[int, int], object] | None = None,
    cancel: Callable[[], bool] | None = None,
    **options: Any,
) -> Run:
    """Run a generator on a problem. The same seed gives the same run.

    `options` go to the generator. With `out`, each trial is saved as it ends; an existing file is replaced only with
    `force`. `progress(done, trials)` is called after each trial, and the run ends early once `cancel()` is true.

    >>> len(optimize("digits", "random", trials=10))
    10
    """
    refuse_reserved(options, optimize)
    problem = problems.problem(problem)
    trials, seed = whole_number("trials", trials, 1, MAX_TRIALS), whole_number("seed", seed, 0)
    name = generators.generator_name(generator)
    try:
        optimiser = generators.generator(generator, problem.space, seed, trials, **options)
    except NotImplementedError as error:
        raise InputError(f"{name} does not support this problem's space: {error or 'no reason given'}.") from error
    about: dict[str, Any] = {
        "name": f"{name} on {problem.name}, seed {seed}",
        "problem": problem.name,
        "objective": problem.measure,
        "generator": name,
        "options": options,
        "seed": seed,
        "planned": trials,
        "space": problem.space,
        "optimum": problem.optimum,
        "tolerance": problem.tolerance,
        "optimum_config": problem.optimum_config,
    }
    done: list[Trial] = []
    with ExitStack() as stack:
        writer = None
        if out is not None:
            from bodiag.formats.native import Writer

            writer = stack.enter_context(Writer(out, Run.of([], **about), force=force))
        for trial in search(problem, optimiser, trials):
            done.append(trial)
            if writer:
                writer.add(trial)
            if progress:
                progress(len(done), trials)
            if cancel and cancel():
                break
        run = Run.of(done, **about)
        if problem.metrics and run.completed.any():
            best = done[int(np.nanargmin(run.losses))].config
            run = dataclasses.replace(run, best_metrics=dict(problem.metrics(dict(best))))
            if writer:
                writer.finish(run.best_metrics)
    return run
