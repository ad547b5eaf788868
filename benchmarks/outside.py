"""The guided generators beside Optuna's on outside problems: `python -m benchmarks.outside --yahpo FOLDER`."""

import argparse
import json
import sys
import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import bodiag
from benchmarks.engine_peers import optuna_gp, optuna_tpe
from benchmarks.outside_problems import Case, bbob, surrogates, trained
from benchmarks.real_tasks import SCENARIOS
from benchmarks.row import HEADER, Row
from bodiag.space import Array

GP, TPE = "Optuna GPSampler", "Optuna TPE"
PEERS = {GP: optuna_gp, TPE: optuna_tpe}
FLOOR = 0.001  # of regret; below it, all results are alike
#: Generator, peer, trials, the greatest ratio over all problems, and the greatest on any suite.
TARGETS = (
    ("gp", GP, 100, 0.6, 1.25),
    ("gp", GP, 30, 0.8, np.inf),
    *((name, TPE, trials, most, np.inf) for name in ("tpe", "smac") for trials, most in ((30, 0.75), (100, 0.4))),
)


class Result(NamedTuple):
    """One searcher on one problem: the best loss of each seed by the run's length, and the CPU for 100 trials."""

    bests: dict[int, list[float]]
    seconds: float


def _ours(name: str, case: Case, seeds: int) -> Result:
    def bests(trials: int) -> list[float]:
        return [np.nanmin(bodiag.optimize(case.problem, name, trials, seed).losses) for seed in range(seeds)]

    short, started = bests(30), time.process_time()
    return Result({30: short, 100: bests(100)}, (time.process_time() - started) / seeds)


def _peer(name: str, case: Case, seeds: int, cache: Path) -> Result:
    """Optuna is not told a run's length, so a run of 30 trials is the start of one of 100."""
    runs = []
    for seed in range(seeds):
        path = cache / f"{name} {case.name} {seed}.json".replace("/", "-")
        if not path.exists():
            PEERS[name](case.problem, 11, seed)  # imports are not timed
            started = time.process_time()
            losses = [loss for _, loss in PEERS[name](case.problem, 100, seed)]
            path.write_text(json.dumps([losses, time.process_time() - started]))
        runs.append(json.loads(path.read_text()))
    bests = {trials: [np.nanmin(losses[:trials]) for losses, _ in runs] for trials in (30, 100)}
    return Result(bests, float(np.mean([seconds for _, seconds in runs])))


def _regrets(case: Case, results: dict[str, Result], name: str, peer: str, trials: int) -> tuple[float, float]:
    """Our regret and the peer's, each with the floor added."""
    best = min(case.best, *(min(bests) for result in results.values() for bests in result.bests.values()))
    ours, theirs = (np.mean(results[each].bests[trials]) for each in (name, peer))
    return (ours - best) / (case.typical - best) + FLOOR, (theirs - best) / (case.typical - best) + FLOOR


def _mean(values: Array) -> Array:
    return np.exp(np.log(values).mean(axis=0))


def rows(suites: dict[str, Iterable[Case]], seeds: dict[str, int], cache: Path) -> list[Row]:
    """The table, from each searcher's `seeds` on each problem of `suites`. The folder `cache` keeps the peers' runs."""
    cases, names, results = [], [], []
    for suite, problems in suites.items():
        for case in problems:
            print(case.name, file=sys.stderr)
            ours = {name: _ours(name, case, seeds[name]) for name in ("gp", "tpe", "smac")}
            results.append(ours | {name: _peer(name, case, seeds[name], cache) for name in PEERS})
            cases.append(case)
            names.append(suite)
    masks, table = {suite: np.array(names) == suite for suite in suites}, []
    picks = np.random.default_rng(0).integers(len(cases), size=(len(cases), 2000))
    for name, peer, trials, most, most_anywhere in TARGETS:
        ours, theirs = np.array([_regrets(*pair, name, peer, trials) for pair in zip(cases, results, strict=True)]).T
        ratios = ours / theirs
        parts = {suite: _mean(ratios[mask]) for suite, mask in masks.items()}
        low, high = np.percentile(_mean(ratios[picks]), [2.5, 97.5])
        result = f"{_mean(ratios):.2f} ({low:.2f} to {high:.2f}); " + ", ".join(
            f"{s} {r:.2f}" for s, r in parts.items()
        )
        target = f"at most {most}" + (f", and {most_anywhere} on any suite" if most_anywhere < np.inf else "")
        met = _mean(ratios) <= most and max(parts.values()) <= most_anywhere
        what = f"`{name}`, regret in runs of {trials} trials"
        table.append(Row(what, f"{_mean(ours):.2g}", f"{peer} {_mean(theirs):.2g}", result, target, bool(met)))
    ours, theirs = np.array([[result[name].seconds for name in ("gp", GP)] for result in results]).T
    cheap = {suite: mask for suite, mask in masks.items() if suite != "trained"}  # there, training takes the time
    timed, speedups = np.any(list(cheap.values()), axis=0), theirs / ours
    parts = ", ".join(f"{suite} {np.median(speedups[mask]):.0f}×" for suite, mask in cheap.items())
    figures = f"{1000 * np.median(ours[timed]):.0f} ms", f"{GP} {np.median(theirs[timed]):.0f} s"
    speedup = float(np.median(speedups[timed]))
    table.append(Row("`gp`, CPU for 100 trials", *figures, f"{speedup:.0f}×; {parts}", "50× faster", speedup >= 50))
    return [*table, growth([case for case, cheap in zip(cases, timed, strict=True) if cheap][::7])]


def growth(cases: list[Case]) -> Row:
    """The cost of the last fifth of the trials, in runs of 1,000 and of 100."""

    def cost(case: Case, trials: int) -> float:
        clock: list[float] = []
        bodiag.optimize(case.problem, "gp", trials, progress=lambda done, total: clock.append(time.process_time()))
        return 1000 * (clock[-1] - clock[-1 - trials // 5]) / (trials // 5)

    long, short = np.array([[cost(case, 1000), cost(case, 100)] for case in cases]).T
    ratios = long / short
    figures = f"{np.median(long):.2g} ms", f"its own at 100, {np.median(short):.2g} ms"
    result = f"{np.median(ratios):.1f}× ({ratios.min():.1f} to {ratios.max():.1f})"
    return Row("`gp`, a trial's cost at 1,000 trials", *figures, result, "at most 3×", bool(np.median(ratios) <= 3))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.outside", description=__doc__)
    parser.add_argument("--yahpo", type=Path, help="the folder of YAHPO Gym's models; without it they are left out")
    parser.add_argument("--seeds", type=int, default=10, help="of tpe, smac and Optuna's TPE; each takes a minute")
    parser.add_argument("--gp-seeds", type=int, default=1, help="of gp and GPSampler; each takes about 15 minutes")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' runs for the next time")
    given = parser.parse_args()
    suites = {scenario: islice(surrogates(given.yahpo, scenario), 8) for scenario in SCENARIOS if given.yahpo}
    seeds = dict.fromkeys(("tpe", "smac", TPE), given.seeds) | dict.fromkeys(("gp", GP), given.gp_seeds)
    with TemporaryDirectory() as spare:
        (cache := given.cache or Path(spare)).mkdir(parents=True, exist_ok=True)
        table = rows(suites | {"BBOB": bbob(), "trained": trained()}, seeds, cache)
    print(HEADER, *table, sep="\n")
    sys.exit(not all(row.met for row in table))


if __name__ == "__main__":
    main()
