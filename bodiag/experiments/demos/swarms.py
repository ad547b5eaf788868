"""The three swarms on one problem over several seeds, iteration by iteration."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bodiag import text
from bodiag.diagnostics import diversity
from bodiag.engine import optimize
from bodiag.experiments.comparison.pairs import Sample, judge_pairs, rank
from bodiag.experiments.comparison.results import between
from bodiag.generators import options_of
from bodiag.space import Array

SWARMS = {"pso": "Improved PSO", "pso-plain": "Plain PSO", "qpso": "QPSO"}
PARTICLES, ITERATIONS = 30, 60  # the paper's


@dataclass(frozen=True, eq=False)
class SwarmCurves:
    """One swarm's runs. Arrays have a row per seed and a column per iteration.

    Attributes:
        name: What to call the swarm.
        fitness: The best loss so far.
        diversity: The spread of the particles, where random points have 1.
        inertia: NaN for a swarm that has none.
        restarts: 1 in the iteration after a restart.
    """

    name: str
    fitness: Array
    diversity: Array
    inertia: Array
    restarts: Array


def run_swarms(
    problem: str, seeds: range, progress: Callable[[int, int], object], cancel: Callable[[], bool], **options: Any
) -> list[SwarmCurves]:
    """Run each of `SWARMS` with the paper's settings.

    Args:
        problem: A built-in's name.
        seeds: A run's seed for each row.
        progress: Called as `progress(done, total)`, in runs.
        cancel: Once `cancel()` is true, the result is empty.
        options: Each swarm gets those that it takes.
    """
    swarms: list[SwarmCurves] = []
    for kind, name in SWARMS.items():
        taken = {option.name: options[option.name] for option in options_of(kind) if option.name in options}
        curves = []
        for seed in seeds:
            if cancel():
                return []
            run = optimize(problem, kind, PARTICLES * ITERATIONS, seed, preset="paper", **taken)
            inertia = run.notes.get("inertia", np.full(len(run), np.nan))
            fitness = np.fmin.accumulate(run.losses)[PARTICLES - 1 :: PARTICLES]
            curves.append([fitness, diversity(run)[1], inertia[::PARTICLES], run.notes["restart"][::PARTICLES]])
            progress(len(swarms) * len(seeds) + len(curves), len(SWARMS) * len(seeds))
        swarms.append(SwarmCurves(name, *np.array(curves).swapaxes(0, 1)))
    return swarms


def best_swarm(swarms: list[SwarmCurves]) -> tuple[str, bool]:
    """Which of `swarms` ends best and how surely, by the test that comparisons use; and whether it beats all others."""
    samples = {s.name: Sample(s.fitness[:, -1].tolist(), [row.tobytes() for row in s.fitness]) for s in swarms}
    [pairs] = judge_pairs([[samples]])
    (leader, *others), winner = rank(list(samples), pairs)
    seeds = text.count(len(swarms[0].fitness), "seed")
    sentences = [f"{leader} is best over {seeds}." if winner else f"{leader} leads, but {seeds} cannot show it best."]
    for other in others:
        pair = between(pairs, leader, other)
        share, low, high = pair.seen_from(leader)
        needed = f"; about {pair.seeds_needed} seeds would settle it" if pair.seeds_needed else ""
        sentences.append(
            f"It ends better than {other} in {share:.0%} of pairings (95% interval {low:.0%} to {high:.0%}; "
            f"{text.p_value(pair.p_value)}, corrected{needed})."
        )
    return "\n".join(sentences), winner is not None
