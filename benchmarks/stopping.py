"""Hold the advice to stop against what came next, beside a fixed budget and a patience rule of the same mean length."""

import argparse
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import bodiag
from benchmarks.real_studies import Study, make_task
from benchmarks.real_tasks import MORE_LEARNERS
from benchmarks.real_verdicts import add_corpus_options, corpus, more_searches
from bodiag import Run
from bodiag.space import Array

GUIDED = ("tpe", "tpe-independent", "cma-es")
LOOKS = np.arange(10, 201, 10)
DOUBLED = (LOOKS >= 50) & (LOOKS <= 100)  # the looks after which as many trials again are known


def rerun_losses(study: Study, yahpo: Path | None) -> Array:
    """For each trial that was the best at some look, its mean loss over the same 20 fresh seeds; NaN for the others."""
    task, run = make_task(study.family, study.seed, yahpo), study.run
    losses = np.full(len(run), np.nan)
    for row in {int(np.nanargmin(run.losses[:count])) for count in LOOKS}:
        losses[row] = np.mean([task.loss(run.config(row), seed) for seed in range(20)])
    return losses


def measure(searches: Iterable[tuple[Run, float, Array]]) -> None:
    """Each search is a run of 200 trials, the loss of a typical random trial, and its best trials' true losses."""
    regrets, stops, idle = [], [], []
    for run, typical, truth in searches:
        rows = np.array([np.nanargmin(run.losses[:count]) for count in LOOKS])
        if (gap := typical - np.nanmin(truth)) > 0:
            stops.append([bodiag.diagnose(run.take(slice(n))).advice.action == "stop" for n in LOOKS.tolist()])
            regrets.append((truth[rows] - truth[rows[-1]]) / gap)
            idle.append(LOOKS - 1 - rows)
    print_rules(np.array(regrets), np.array(stops), np.array(idle))
    print_stops(np.array(regrets), np.array(stops))


def _first(stops: Array) -> Array:
    """For each search, the first look that stops it; the last one does anyway."""
    return (stops | (LOOKS[-1] == LOOKS)).argmax(axis=1)


def print_rules(regrets: Array, stops: Array, idle: Array) -> None:
    rows, ours = np.arange(len(stops)), _first(stops)
    length = LOOKS[ours].mean()
    patience = min((_first(idle >= trials) for trials in range(1, 200)), key=lambda e: abs(LOOKS[e].mean() - length))
    print(f"\n| Rule, on {len(ours)} searches | Mean trials | Mean regret against all 200 |\n|---|---|---|")
    print(f"| bodiag | {length:.0f} | {regrets[rows, ours].mean():.4f} |")
    print(f"| Fixed budget | {length:.0f} | {np.interp(length, LOOKS, regrets.mean(axis=0)):.4f} |")
    print(f"| Patience | {LOOKS[patience].mean():.0f} | {regrets[rows, patience].mean():.4f} |\n")


def print_stops(regrets: Array, stops: Array) -> None:
    gains, said = regrets[:, DOUBLED] - regrets[:, LOOKS.searchsorted(2 * LOOKS[DOUBLED])], stops[:, DOUBLED]
    print(f"Looks at 50 to 100 trials that say stop: {said.mean():.0%}")
    print(f"Gain from doubling after those, over that after others: {gains[said].mean() / gains[~said].mean():.2f}")
    print(f"Stops after which doubling gained over 5% of the gap: {(gains[said] > 0.05).mean():.0%}")
    print(f"Stops taken back, for each search: {(stops[:, :-1] & ~stops[:, 1:]).sum(axis=1).mean():.2f}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.stopping", description=__doc__)
    add_corpus_options(parser)
    parser.add_argument("--families", nargs="*", default=list(MORE_LEARNERS), help="by default, the held-out learners")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if studies := list(corpus(options.families, options, GUIDED)):
        measure((study.run, study.typical, rerun_losses(study, options.yahpo)) for study in studies)
    if guided := [pair for pair in more_searches(options.searches) if pair[1]["searcher"] != "random"]:
        measure((run, about["typical"], np.array(about.get("noise_free", run.losses))) for run, about in guided)


if __name__ == "__main__":
    main()
