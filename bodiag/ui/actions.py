"""The row under the verdict: verify the run with extra trials, or download the report."""

import warnings
from functools import partial

import streamlit as st

from bodiag import text
from bodiag.diagnostics import Diagnosis, suggestions, verify
from bodiag.diagnostics.suggesting import NOTHING_LEFT
from bodiag.formats import to_csv
from bodiag.problems import Problem
from bodiag.report.diagnosis import diagnosis_report
from bodiag.ui import jobs, run_picker, show
from bodiag.ui.sources import Verifying

EXTRA_TRIALS = 30


def draw(diagnosis: Diagnosis) -> Diagnosis:
    """Draw the row for `diagnosis`, and return the diagnosis as it stands after any verifying."""
    problem, row = run_picker.problem_of(diagnosis.run), st.container(horizontal=True)
    if problem is not None and diagnosis.best is not None and not diagnosis.run.several_objectives:
        verifying = run_picker.chosen_source().verifying
        row.button(
            f"Verify with {EXTRA_TRIALS} extra trials",
            icon=":material/travel_explore:",
            help="History alone cannot prove a run right. This tries the places where the run looked least.",
            disabled=verifying.asked is diagnosis,
            on_click=partial(_ask, verifying, diagnosis),
        )
        if verifying.asked is diagnosis:
            diagnosis = _verified(verifying, diagnosis, problem)
    elif problem is None and diagnosis.best is not None:
        show.caption(
            "There is no Verify button, because a file holds results but not the code that made them. Run the "
            "configurations worth trying yourself, or call bodiag.verify(run, your_function) in Python."
        )
    with row:
        if problem is None and diagnosis.best is not None:
            show.download("Configurations worth trying next", lambda: _worth_trying(diagnosis), "try-next.csv")
        show.download("Report", lambda: diagnosis_report([diagnosis]), "report.html")
    return diagnosis


def _ask(verifying: Verifying, diagnosis: Diagnosis) -> None:
    verifying.asked, verifying.result = diagnosis, None


def _verified(verifying: Verifying, before: Diagnosis, problem: str | Problem) -> Diagnosis:
    after = verifying.result = verifying.result or jobs.compute(
        "Verifying",
        before,
        lambda progress, cancel: verify(before, problem, EXTRA_TRIALS, progress=progress, cancel=cancel),
    )
    if after is None or (extra := after.verification) is None:
        return before
    found = "a materially better configuration" if extra.found else "nothing materially better"
    words = f"The extra trials found {found} elsewhere. The verdict above takes them into account."
    if extra.config is not None and extra.value is not None:
        words += f"\nTheir best has {after.run.objective} {text.number(extra.value)}, at:"
    show.note(words)
    if extra.config is not None:
        st.code(repr(dict(extra.config)), language="python", wrap_lines=True)
    return after


def _worth_trying(diagnosis: Diagnosis) -> bytes:
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):
        configs = suggestions(diagnosis, EXTRA_TRIALS)
    if not configs:
        return to_csv(pd.DataFrame(columns=[NOTHING_LEFT]))
    # An empty cell means that a parameter is inactive, so None is written out.
    configs = [{name: "None" if value is None else value for name, value in config.items()} for config in configs]
    return to_csv(pd.DataFrame(configs, columns=diagnosis.run.parameters, dtype=object))
