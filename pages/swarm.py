"""The three swarms, side by side over several seeds."""

import numpy as np
import streamlit as st

from bodiag import problems, text
from bodiag.experiments.demos.swarms import ITERATIONS, PARTICLES, SWARMS, best_swarm, run_swarms
from bodiag.plots.swarms import plot_diversity, plot_fitness, plot_inertia
from bodiag.ui import address, jobs, show
from bodiag.ui.launch import LAUNCH

show.title(
    "Swarms",
    f"Three particle swarms with the paper's settings: {PARTICLES} particles, {ITERATIONS} iterations, "
    "and the same first swarm for each seed.",
)
with st.container(horizontal=True, vertical_alignment="bottom"):
    names = ["weights-iris", "weights-diabetes", "weights-sine", "rastrigin", "rosenbrock", "two-wells"]
    problem = address.select("Problem", "problem", names)
    seeds = address.number("Seeds", "seeds", 1, 20, 5)
    about = "The improved swarm restarts after this many iterations without progress."
    patience = address.number("Patience", "patience", 1, ITERATIONS, 5, help=about)
    perturb = address.switch("Perturb the best at a restart", "perturb")
LAUNCH.limits.require(PARTICLES * ITERATIONS, len(SWARMS) * seeds, problem)

swarms = jobs.compute(
    "Running the swarms",
    (problem, seeds, patience, perturb),
    lambda *hooks: run_swarms(problem, range(seeds), *hooks, patience=patience, perturb_best=perturb),
    shared=True,
)
if swarms:
    measure = problems.problem(problem).measure
    sentence, decided = best_swarm(swarms)
    show.note(sentence, "good" if decided else "warn")
    show.chart(plot_fitness(swarms, measure))
    show.table(
        [
            "Swarm",
            f"Median {measure} at iteration 20",
            f"At iteration {ITERATIONS}",
            "Range over seeds",
            "Restarts a run",
        ],
        [
            [
                swarm.name,
                *np.median(swarm.fitness[:, [19, -1]], axis=0),
                f"{text.number(swarm.fitness[:, -1].min())} to {text.number(swarm.fitness[:, -1].max())}",
                swarm.restarts.sum(axis=1).mean(),
            ]
            for swarm in swarms
        ],
    )
    show.charts([plot_inertia(swarms), plot_diversity(swarms)])
