"""The three swarms, side by side over several seeds."""

import numpy as np
import streamlit as st

from bodiag import problems, text
from bodiag.experiments.demos.swarms import ITERATIONS, PARTICLES, SWARMS, run_swarms
from bodiag.plots.swarms import plot_diversity, plot_fitness, plot_inertia
from bodiag.ui import jobs, show
from bodiag.ui.launch import LAUNCH

show.title(
    "Swarms",
    f"Three particle swarms with the paper's settings: {PARTICLES} particles, {ITERATIONS} iterations, "
    "and the same first swarm for each seed.",
)
with st.container(horizontal=True, vertical_alignment="bottom"):
    names = ["weights-iris", "weights-diabetes", "weights-sine", "rastrigin", "rosenbrock", "two-wells"]
    problem = st.selectbox("Problem", names, key="problem", bind="query-params")
    seeds = st.number_input("Seeds", 1, 20, 5, key="seeds", bind="query-params")
    about = "The improved swarm restarts after this many iterations without progress."
    patience = st.number_input("Patience", 1, ITERATIONS, 5, key="patience", bind="query-params", help=about)
    perturb = st.toggle("Perturb the best at a restart", key="perturb", bind="query-params")
LAUNCH.limits.require(PARTICLES * ITERATIONS, len(SWARMS) * seeds, problem)

swarms = jobs.compute(
    "Running the swarms",
    (problem, seeds, patience, perturb),
    lambda *hooks: run_swarms(problem, range(seeds), *hooks, patience=patience, perturb_best=perturb),
    shared=True,
)
if swarms:
    measure = problems.problem(problem).measure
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
