"""What a loss transform does to the losses, to SMAC's model, and to the run."""

import streamlit as st

from bodiag.experiments.demos.transforms import TRIALS, run_transforms
from bodiag.generators import options_of
from bodiag.plots.history import plot_histories
from bodiag.plots.transforms import plot_beliefs, plot_transformed, transform_name
from bodiag.problems import PROBLEMS
from bodiag.summary import answers
from bodiag.ui import address, jobs, run_picker, show

diagnosis = run_picker.chosen_run()
show.title("Loss transforms", f"{diagnosis.run.name}: a few dreadful losses can hide the differences that matter.")
show.chart(plot_transformed(diagnosis))

st.header("Try each on SMAC", anchor=False)
show.caption("Three runs with AutoFlow's settings and one seed, so they share their warm-up.")
choices = {option.name: option.choices for option in options_of("smac")}
problems = [name for name, entry in PROBLEMS.items() if not entry.trains and not name.startswith("weights")]
with st.container(horizontal=True):
    problem = address.select("Problem", "problem", problems)
    acq_func = address.select("Acquisition", "acquisition", choices["acq_func"])
    about = "The loss that predictions must beat. Leaving it raw while the others are transformed is a fault."
    incumbent = address.select("Incumbent", "incumbent", choices["incumbent"], help=about)
    seed = address.number("Seed", "seed", 0, 9999, 0)

settings = problem, seed, acq_func, incumbent
outcomes = jobs.compute("Running SMAC", settings, lambda *hooks: run_transforms(*settings, *hooks), shared=True)
if outcomes:
    judged = {transform_name(transform): found for transform, (found, _) in outcomes.items()}
    show.chart(plot_histories(judged, "The runs that result"))
    show.cards((f"{name}: correct?", *answers(diagnosis)[1][1:]) for name, diagnosis in judged.items())

    replays = {transform: replay for transform, (_, replay) in outcomes.items()}
    first = next(iter(replays.values()))
    with st.container(horizontal=True):
        warmup = int((first.run.phases == "warmup").sum())
        trial = address.whole_number("trial", warmup, TRIALS - 1, warmup)
        st.slider("Trial", warmup, TRIALS - 1, **address.bound("trial", trial))
        free = [p.name for p in first.space if not p.when]
        name = address.select("Along", "along", free, width=280)
    show.chart(plot_beliefs(replays, trial, name))
