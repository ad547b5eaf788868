"""The dialog that starts a run."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from bodiag.errors import InputError
from bodiag.formats import load
from bodiag.generators import GENERATORS, options_of
from bodiag.problems import PROBLEMS, Problem, table
from bodiag.ui import forms, show
from bodiag.ui.launch import LAUNCH
from bodiag.ui.sources import RunSpec

OWN_TABLE = "your table of results"


@st.dialog("Start a new run", width="large")
def dialog(start: Callable[[RunSpec], None]) -> None:
    """Ask for a problem, a generator and its options, and hand them to `start` when Start is clicked."""
    basics, action, extras = st.container(), st.container(), st.container()
    try:
        with basics:
            spec = _spec(extras)
    except InputError as error:
        with action:
            show.note(str(error), "bad")
        spec = None
    if action.button("Start", type="primary", disabled=spec is None) and spec:
        start(spec)
        st.rerun()


def _spec(extras: DeltaGenerator) -> RunSpec | None:
    left, right = st.columns(2)
    with left:
        name = st.selectbox("Problem", [*PROBLEMS, OWN_TABLE], key="new-problem", persist_state="session")
        show.caption(PROBLEMS[name].summary if name in PROBLEMS else "A column per parameter, and one for the loss")
        trials = st.number_input("Trials", 1, LAUNCH.limits.trials, 100, 50, key="new-trials", persist_state="session")
    with right:
        names = list(LAUNCH.generators)
        first = 0 if LAUNCH.classes else names.index("smac")
        generator = st.selectbox("Generator", names, first, key="new-generator", persist_state="session")
        show.caption(GENERATORS[generator][1] if generator in GENERATORS else "Your own optimiser")
        seed = st.number_input("Seed", 0, 2**31, key="new-seed", persist_state="session")
    problem = _uploaded_table() if name == OWN_TABLE else name
    options = {}
    if options_of(kind := LAUNCH.generators[generator]):
        with extras.expander("Options"):
            options = forms.option_widgets(kind, f"new-{generator}")
    return None if problem is None else RunSpec(problem, generator, trials, seed, options)


def _uploaded_table() -> Problem | None:
    file = st.file_uploader("Table of results", key="new-table")
    return None if file is None else table.from_run(load(forms.read_upload([file])), file.name)
