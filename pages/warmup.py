"""Warm-up against model-guided trials."""

import streamlit as st

from bodiag.plots.groups import by_change, splitter
from bodiag.plots.history import plot_history, plot_history_by
from bodiag.plots.parameters import plot_parameters
from bodiag.ui import shelf, show

diagnosis = shelf.chosen_run()
show.title("Warm-up and after", f"{diagnosis.run.name}: did the guided trials do better than the random start?")
show.chart(plot_history(diagnosis))

if name := splitter(diagnosis):
    show.chart(plot_history_by(diagnosis, name))
    ranked = by_change(diagnosis)
    chart = st.container()
    names = st.multiselect(
        "Parameters to draw (those that moved most come first)", ranked, ranked[:6], max_selections=24
    )
    with chart:
        show.chart(plot_parameters(diagnosis, names or ranked[:1]))
