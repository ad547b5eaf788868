"""Measure the error rates of the verdicts and of `verify` on fresh labelled runs, and the speed of `diagnose`."""

import argparse
import pickle
import tempfile
import time
import warnings
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import bodiag
from benchmarks.verdicts_problems import blurred
from benchmarks.verdicts_runs import WRONG, Labelled, make_problem, make_run
from benchmarks.verdicts_searchers import GUIDED, UNGUIDED

#: Runs per searcher, where that is not the default. SMAC3 takes many seconds a run.
COUNTS = {"smac3": 3, "smac": 40, "hyperopt": 30, "optuna-tpe-independent": 30, "gp": 60, "rustuna-tpe": 200}
COUNTS |= {"random": 200, "grid": 60}
DEFAULT_COUNT = dict.fromkeys(GUIDED, 100) | dict.fromkeys(UNGUIDED, 40)


def labelled_runs(draw: str, tables: Sequence[str], cache: Path) -> list[Labelled]:
    """The runs of every searcher. Each name of a `draw` gives other problems and seeds."""
    runs = []
    for searcher, count in (DEFAULT_COUNT | COUNTS).items():
        file = cache / f"{draw}-{searcher}.pkl"
        if not file.exists():
            seeds = [zlib.crc32(f"{draw}{searcher}{i}".encode()) for i in range(count)]
            with warnings.catch_warnings(action="ignore"):
                file.write_bytes(pickle.dumps([make_run(seed, searcher, tables) for seed in seeds]))
        runs += pickle.loads(file.read_bytes())
    return runs


def print_rate(what: str, hits: Sequence[bool]) -> None:
    print(f"| {what} | {sum(hits)} of {len(hits)} | {np.mean(hits):.1%} |", flush=True)


def error_rates(runs: list[Labelled]) -> None:
    blind = [(labelled, bodiag.diagnose(labelled.run)) for labelled in runs]

    def answers(*kinds: str) -> list[tuple[str, str]]:
        return [(found.converges.answer, found.correct.answer) for run, found in blind if run.kind in kinds]

    def told(kind: str) -> list[bool]:
        return [bodiag.diagnose(r.run, r.optimum).correct.answer == "yes" for r in runs if r.kind == kind]

    passed = ("yes", "plausible")
    print_rate("Unguided, said to converge", [pair[0] == "yes" for pair in answers("unguided")])
    print_rate("Unguided, said not to converge", [pair[0] == "no" for pair in answers("unguided")])
    print_rate("Healthy, said to converge", [pair[0] == "yes" for pair in answers("healthy")])
    print_rate("Healthy, passed", [pair == passed for pair in answers("healthy")])
    print_rate("Healthy, called doubtful", [pair[1] == "doubtful" for pair in answers("healthy")])
    print_rate("Healthy, called wrong", [pair[1] == "no" for pair in answers("healthy")])
    print_rate("Misled, caught", ["no" in pair for pair in answers(*WRONG)])
    for kind in WRONG:
        print_rate(f"… {kind}", ["no" in pair for pair in answers(kind)])
    print_rate("Misled, passed", [pair == passed for pair in answers(*WRONG)])
    print_rate("Trapped, passed", [pair == passed for pair in answers("trapped")])
    print_rate("Healthy, called correct given the optimum", told("healthy"))
    print_rate("Trapped, called correct given the optimum", told("trapped"))
    findings = [found.findings for run, found in blind if run.kind == "healthy"]
    print_rate("Healthy, with no finding", [not found for found in findings])
    print_rate("Healthy, with two findings or more", [len(found) > 1 for found in findings])
    print("\nFindings on healthy runs:", dict(Counter(f.code for found in findings for f in found)), end="\n\n")


def verify_rates(runs: list[Labelled], tables: Sequence[str]) -> None:
    for kind, verb in (("trapped", "exposed"), ("healthy", "blamed")):
        hits = []
        for labelled in [run for run in runs if run.kind == kind][:: 3 if kind == "healthy" else 1]:
            problem = blurred(*make_problem(labelled.seed, tables), np.random.default_rng(1))
            hits.append(bodiag.verify(labelled.run, problem).verification.found)
        print_rate(f"{kind.capitalize()}, {verb} by `verify`", hits)


def speed() -> None:
    """A run on digits, and the same with each trial repeated to give a longer one."""
    run = bodiag.optimize("digits", "tpe", 100)
    for count in (100, 10_000, 100_000, 1_000_000):
        times = []
        for _ in range(5):
            longer = run.take(np.arange(count) * len(run) // count)
            started = time.process_time()
            bodiag.diagnose(longer)
            times.append(time.process_time() - started)
        print(f"diagnose, {count:,} trials of {len(run.columns)} parameters: {1000 * np.median(times):.1f} ms of CPU")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.verdicts", description=__doc__)
    parser.add_argument("--tables", type=Path, help="a folder of tables of results (CSV) to search as well")
    parser.add_argument("--draw", default="held-out", help="any name; another gives other problems and seeds")
    parser.add_argument("--cache", type=Path, help="a folder of your own that keeps the runs for next time")
    arguments = parser.parse_args()
    tables = sorted(map(str, arguments.tables.glob("*.csv"))) if arguments.tables else []
    with tempfile.TemporaryDirectory() as scratch:
        runs = labelled_runs(arguments.draw, tables, arguments.cache or Path(scratch))
    print(f"{len(runs):,} runs: {dict(Counter(run.kind for run in runs))}\n\n| Runs | Count | Rate |\n|---|---|---|")
    verify_rates(runs, tables)
    error_rates(runs)
    speed()


if __name__ == "__main__":
    main()
