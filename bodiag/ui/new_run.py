"""The dialog that starts a run. It reopens as it was left."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from bodiag.errors import InputError
from bodiag.formats import Ambiguous, load
from bodiag.generators import GENERATORS
from bodiag.problems import PROBLEMS, Problem, table
from bodiag.ui import forms, show, uploads, visitor
from bodiag.ui.launch import LAUNCH
from bodiag.ui.sources import RunSpec

OWN_TABLE = "your table of results"


@st.dialog("Start a new run", width="large", on_dismiss=forms.close_dialog)
def dialog(start: Callable[[RunSpec], None]) -> None:
    """Ask for a problem, a generator and its options, and hand them to `start` when Start is clicked."""
    first = {"problem": "digits", "generator": next(iter(LAUNCH.classes), "smac"), "trials": 100, "seed": 0}
    draft = visitor.current().drafts.setdefault("new run", first)
    left, right = st.columns(2)
    with left:
        name = st.selectbox("Problem", **forms.drafted(draft, "problem", [*PROBLEMS, OWN_TABLE]))
        show.caption(PROBLEMS[name].summary if name in PROBLEMS else "A column per parameter, and one for the loss")
        trials = forms.whole_number("Trials", draft, 1, 50, lambda count: LAUNCH.limits.require(count, problem=name))
    with right:
        generator = st.selectbox("Generator", **forms.drafted(draft, "generator", LAUNCH.generators))
        show.caption(GENERATORS[generator][1] if generator in GENERATORS else "Your own optimiser")
        seed = forms.whole_number("Seed", draft, 0, 1)
    with st.container():
        problem = _table(draft) if name == OWN_TABLE else name
    action = st.container(horizontal=True, vertical_alignment="center")
    options = forms.drafted_options(draft, generator)
    # It is never disabled: the click that leaves a corrected field must count.
    if action.button("Start", type="primary"):
        if problem is None or trials is None or seed is None or options is None:
            with action:
                show.caption("Not started: a field is empty or needs correcting.")
            return
        start(RunSpec(problem, generator, trials, seed, options))
        forms.close_dialog()
        st.rerun()


def _table(draft: dict[str, Any]) -> Problem | None:
    uploads.box("Table of results", "table", lambda files: draft.update(files=files, answers={}), several=False)
    if not (files := draft.get("files")):
        return None
    answers, name = draft["answers"], min(files)
    with st.container(horizontal=True, vertical_alignment="center"):
        show.caption(" · ".join([name, *(f"{setting}: {answer}" for setting, answer in answers.items())]))
        if answers:
            st.button("Forget my answers", on_click=answers.clear)
    try:
        return table.from_run(load(files, **answers), name)
    except Ambiguous as question:
        if (answer := forms.ask(question, f"table-{name}-{answers}")) is not None:
            answers[question.setting] = answer
            st.rerun()
    except InputError as error:
        show.note(str(error), "bad")
    return None
