"""Generators, or groups of saved runs, side by side over many seeds."""

import json

import streamlit as st

from bodiag import summary
from bodiag.experiments.comparison import tables
from bodiag.plots.compare import comparison_charts
from bodiag.plots.history import plot_histories
from bodiag.report.comparison import comparison_report
from bodiag.text import abridged, distinct
from bodiag.ui import address, comparing, run_picker, show

show.title("Compare", "One run proves little. Here each optimiser runs on many seeds, beside random search.")
comparison = comparing.chosen_comparison() or show.end_page()

show.note(comparison.headline, "good" if comparison.decided else "warn")
for note in comparison.notes:
    show.caption(note)
parts = {part.problem: part for part in comparison.problems}
part = comparison.problems[0]
if len(parts) > 1:
    part = parts[address.select("Show the details for", "show", parts, width=320)]
show.table(*tables.generators_table(comparison, part))
charts = comparison_charts(comparison, part)
show.charts(charts[:2])
show.note("\n".join(part.generator(label).summary for label in comparison.ranking), "plain")
show.charts(charts[2:])
show.heading("Every pair" + (", over all the problems" if len(parts) > 1 else ""))
show.table(*tables.pairs_table(comparison.pairs))
with st.container(horizontal=True):
    show.download("Report (HTML)", lambda: comparison_report(comparison), "comparison.html")
    show.download("Every run (CSV)", lambda: tables.to_csv(comparison), "comparison.csv")
    show.download("Everything (JSON)", lambda: json.dumps(comparison.to_dict()), "comparison.json")

st.header("Two runs side by side", anchor=False)
runs = tables.runs_by_name(comparison, part)
firsts = [i for i, (_, index) in enumerate(runs.values()) if index == 0]
names, short = [], dict(zip(runs, abridged(runs, 60), strict=True))
for side, column, first in zip(("left", "right"), st.columns(2), (firsts[0], firsts[-1]), strict=True):
    with column:
        names.append(address.select(f"Run on the {side}", side, runs, list(runs)[first], format_func=short.get))
diagnoses = [comparison.diagnosis(*runs[name], part.problem) for name in names]
show.chart(plot_histories(dict(zip(distinct(names), diagnoses, strict=True)), "Every trial, on shared axes"))
for i, (column, diagnosis) in enumerate(zip(st.columns(2), diagnoses, strict=True)):
    with column:
        show.cards(summary.answers(diagnosis)[:2])
        if st.button("Open its diagnosis", key=f"open-{i}", icon=":material/arrow_forward:"):
            run_picker.open_run(diagnosis.run, diagnosis.best_known)
