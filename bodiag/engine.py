"""The one loop: budget, failures, progress, cancellation and saving."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from os import PathLike
from time import perf_counter
from typing import Any

import numpy as np

from bodiag import generators, problems, reported
from bodiag.errors import InputError, whole_number
from bodiag.generators.registry import Generator, GeneratorLike, accepts, refuse_reserved
from bodiag.problems import Problem
from bodiag.run import Run
from bodiag.space import Config
from bodiag.trials import MAX_TRIALS, Trial


def evaluate(problem: Problem, config: Config) -> tuple[float, str | None]:
    """The loss of `config` on `problem`, as a generator is told it: a number, or NaN and the reason why it has none."""
    return _evaluate(problem, config)[:2]


def _evaluate(problem: Problem, config: Config) -> tuple[float, str | None, Trial | None]:
    """Also the whole trial, if the objective returned a dict."""
    try:
        result = problem.objective(dict(config))  # a copy: objectives often pop what they use
        if not isinstance(result, dict):
            loss = float(result)
            return (loss, None, None) if math.isfinite(loss) else (math.nan, f"The objective returned {loss}.", None)
    except Exception as error:
        return math.nan, f"{type(error).__name__}: {error}", None
    # A mistyped key would spoil every trial, so it ends the run. A bad value spoils one.
    reported.check_keys(result, problem.other_objectives)
    try:
        trial = reported.trial_of(config, result)
    except InputError as error:
        return math.nan, str(error), None
    record = trial.record(0)
    if record["state"] == "pruned":
        return math.nan, "The trial was pruned.", trial
    if record["state"] == "failed" or not math.isfinite(trial.value):
        reason = trial.error or ("The trial failed." if "state" in result else f"The objective returned {trial.value}.")
        return math.nan, reason, trial._replace(value=math.nan, error=reason)
    return (trial.value, None, trial) if record.get("feasible", True) else (math.nan, "It broke a constraint.", trial)


def search(problem: Problem, optimiser: Generator, count: int) -> Iterator[Trial]:
    """Ask `optimiser`, evaluate on `problem` and tell, `count` times. Yields each trial as it ends."""
    wants_cost = accepts(optimiser.tell, "cost")
    tell: Callable[..., None] = optimiser.tell
    for _ in range(count):
        asked = optimiser.ask()
        if not isinstance(asked, (dict, Mapping)):
            raise InputError(f"ask() must return a dict with a value for each active parameter, not {asked!r}.")
        config = dict(asked)  # the optimiser may reuse its dict
        phase, notes = getattr(optimiser, "phase", None), getattr(optimiser, "notes", None)
        started = perf_counter()
        loss, error, full = _evaluate(problem, config)
        if wants_cost:
            tell(asked, loss, cost=problem.cost(config) if problem.cost and not error else perf_counter() - started)
        else:
            tell(asked, loss)
        # A user's class may have attributes of these names that mean something else.
        phase, notes = phase if phase in ("warmup", "model") else None, _numbers(notes)
        yield (
            full._replace(phase=full.phase or phase, notes=notes) if full else Trial(config, loss, phase, error, notes)
        )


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

    Args:
        problem: A `Problem`, the name of a built-in one, or the path of a table of results.
        generator: The name of a built-in generator, or a class.
        trials: How many trials to run.
        seed: The generator's seed.
        out: A file to which each trial is saved as it ends.
        force: Whether `out` may replace a file. That happens once the run is over. Until then, and after a crash or
            Ctrl-C, the old file is as it was and the new trials are beside it, in `<name>.partial.jsonl`.
        progress: Called with the trials done and the trials planned, after each one.
        cancel: The run ends early once this returns true.
        **options: The generator's options.

    Returns:
        The run.

    Raises:
        InputError: An argument is wrong, the generator does not support the space, or `out` cannot be written.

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
        "other_objectives": problem.other_objectives,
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
            from bodiag.formats.writer import Writer  # importing the readers would slow every worker's start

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
        if problem.metrics and np.isfinite(run.losses).any():
            best = done[int(np.nanargmin(run.losses))].config
            run = dataclasses.replace(run, best_metrics=dict(problem.metrics(dict(best))))
        if writer:
            writer.finish(run.best_metrics)
    return run
