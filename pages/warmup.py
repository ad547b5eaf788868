"""Warm-up against model-guided trials."""

import streamlit as st

from bodiag import summary
from bodiag.plots.groups import parameters_by_shift, split_parameter
from bodiag.plots.history import plot_history, plot_history_by
from bodiag.plots.parameters import plot_parameters
from bodiag.ui import address, run_picker, show

diagnosis = run_picker.chosen_run()
show.title("Warm-up and after", diagnosis.run.name)
show.cards([summary.warmup_card(diagnosis)])
show.chart(plot_history(diagnosis))

if name := split_parameter(diagnosis):
    show.chart(plot_history_by(diagnosis, name))
    ranked = parameters_by_shift(diagnosis)
    chart = st.container()
    names = address.several(
        "Parameters to draw (those that moved most come first)", "show", ranked, ranked[:6], max_selections=24
    )
    with chart:
        show.chart(plot_parameters(diagnosis, names or ranked[:1]))
