"""Which parameters matter, and the space to search next."""

import streamlit as st

from bodiag import text
from bodiag.diagnostics.effects import TOOLS, effects
from bodiag.errors import InputError
from bodiag.plots.effects import SLICE_CAPTION, plot_contour, plot_importance, plot_slice
from bodiag.plots.parallel import plot_parallel
from bodiag.report.effects import effects_block
from bodiag.ui import address, run_picker, show, trials
from bodiag.ui.selection import Selection

SAMPLE, SHOWN = "pruned", 6

run = run_picker.chosen_run(sample=SAMPLE).run
show.title("Parameters", f"{run.name}: which parameters matter, and where should the next search look?")
objective = run.objective
if run.other_objectives:
    objectives = [run.objective, *run.other_objectives]
    objective = address.select("Objective", "objective", objectives, width=260)
if st.session_state.get("effects", (None,))[:2] != (run, objective):
    st.session_state.effects = run, objective, effects(run.select(objective)), Selection()
found, selection = st.session_state.effects[2:]

if found.obstacle:
    run_picker.offer_sample(found.obstacle, SAMPLE)
    show.end_page()
st.html(effects_block(found, "summary"))
left, right = st.columns([2, 3], gap="medium")
with left:
    show.chart(plot_importance(found))
    show.caption(found.basis)
with right:
    show.heading("The next space")
    st.html(effects_block(found, "table"))
for tool, tab in zip(TOOLS, st.tabs(list(TOOLS.values())), strict=True):
    with tab:
        try:
            st.code(found.code(tool), height=300 if len(found.parameters) > 10 else "content")
        except InputError as error:
            show.note(str(error))

st.header("Effects", anchor=False)
varied = [p.name for p in found.parameters if p.curve]
names = address.several("Parameters to show", "show", varied, varied[:SHOWN]) if len(varied) > SHOWN else varied
show.caption(f"{SLICE_CAPTION} Drag over trials in any chart to mark them in all, and in the table.")
for start in range(0, len(names), 3):
    for column, name in zip(st.columns(min(len(names), 3), gap="medium"), names[start : start + 3], strict=False):
        with column:
            selection.chart(plot_slice(found, name, selection.rows))

left, right = st.columns(2, gap="medium")
with left:
    selection.chart(plot_parallel(found, names, selection.rows))
if len(varied) > 1:
    with right:
        place = st.container()
        with st.container(horizontal=True):
            x = address.select("Across", "x", varied)
            y = address.select("Up", "y", [name for name in varied if name != x])
        with place:
            if contour := plot_contour(found, x, y, selection.rows):
                selection.chart(contour)
            else:
                show.note(f"No trial uses both {x} and {y}. Choose another pair.")

st.header("Trials", anchor=False)
if selection.rows:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Clear the selection", on_click=selection.set, args=([],))
        show.say(f"{text.count(len(selection.rows), 'trial')} selected, at the top of the table.")
trials.table(run, selection.rows)
