"""Whole commands, start-up included, and every generator option through the library."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import optuna

import bodiag
from benchmarks.reading import make_database
from benchmarks.row import Row
from benchmarks.timing import time_row, timed
from bodiag.generators import options_of
from bodiag.integrations.optuna import StopWhenConverged

#: The words after `bodiag`, and the target in seconds.
COMMANDS = {
    "--help": 0.3,
    "diagnose small.jsonl": 1.5,
    "diagnose small.csv": 1.5,
    "diagnose small.csv --html report.html": None,
    "diagnose 100000.db": None,
    "diagnose 100000.db --html report.html": None,
    "run --problem digits --generator tpe": None,
    "run --problem digits --generator smac": None,
    "run --problem sphere --generator tpe --trials 20000": None,
    "compare --problem digits --generator smac --generator tpe --generator random --seeds 20": 5,
    "check tpe": None,
    "check smac": None,
    "lessons": None,
}


def measure(tables: Path | None, quick: bool) -> list[Row]:
    rows = []
    with TemporaryDirectory() as scratch:
        run = bodiag.optimize("digits", "tpe", out=Path(scratch, "small.jsonl"))
        run.to_frame().to_csv(Path(scratch, "small.csv"), index=False)
        make_database(Path(scratch, "100000.db"), 100_000)
        for words, target in COMMANDS.items():
            command = [sys.executable, "-m", "bodiag", *words.split()]
            call = partial(subprocess.run, command, cwd=scratch, capture_output=True, check=True)
            rows.append(time_row(f"`bodiag {words}`", [timed(call) for _ in range(1 if quick else 3)], target))
    return [*rows, *map(_slowest_option, ("smac", "tpe", "pso")), *map(_stopping_overhead, (100, 1000))]


def _stopping_overhead(trials: int) -> Row:
    """The study is never stopped, and its objective takes no time, which is the worst case."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study, callback, spent = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0)), StopWhenConverged(), []
    study.stop = lambda: None
    total = timed(
        lambda: study.optimize(
            lambda trial: sum(abs(trial.suggest_float(f"x{j}", -5, 5) - 1) for j in range(6)),
            trials,
            callbacks=[lambda *arguments: spent.append(timed(partial(callback, *arguments)))],
        )
    )
    share = sum(spent) / (total - sum(spent))
    what = f"`StopWhenConverged`, over {trials:,} trials: its time, as a share of Optuna TPE's own"
    return Row(what, f"{share:.1%}", "", "", "10%", share < 0.1)


def _slowest_option(generator: str) -> Row:
    bodiag.optimize("digits", generator)
    times = {
        f"{option.name}={choice}": timed(partial(bodiag.optimize, "digits", generator, **{option.name: choice}))
        for option in options_of(generator)
        for choice in option.choices
    }
    slowest = max(times, key=times.__getitem__)
    what = f"`{generator}`, 100 trials on digits, the slowest of its {len(times)} named settings: `{slowest}`"
    return time_row(what, [times[slowest]])
