"""The Pareto front, constraints, and any result against any other."""

import streamlit as st

from bodiag.plots.objectives import objective_charts, plot_results, results_of
from bodiag.ui import address, run_picker, show

SHOWN = 50

diagnosis = run_picker.chosen_run(sample="two-objectives")
run, front = diagnosis.run, diagnosis.front
show.title("Objectives", f"{run.name} · what does one result cost in another?")
names = list(results_of(run))
if len(names) < 2:
    run_picker.offer_sample("This run has one result a trial, so there is no trade-off to show.", "two-objectives")
else:
    with st.container(horizontal=True):
        x = address.select("Across", "x", names, width=260)
        y = address.select("Up", "y", names, names[1], width=260)
    show.chart(plot_results(diagnosis, x, y))
show.charts(objective_charts(diagnosis))
if front:
    show.heading("The trials on the front" + f": {SHOWN} of {len(front.rows):,}" * (len(front.rows) > SHOWN))
    rows = front.rows[:: -(-len(front.rows) // SHOWN)]
    results, parameters = results_of(run), run.parameters[:12]
    show.table(
        ["Trial", *front.objectives, *parameters],
        [
            [int(run.numbers[row])]
            + [results[name][row] for name in front.objectives]
            + [run.config(row).get(name, "") for name in parameters]
            for row in rows
        ],
    )
