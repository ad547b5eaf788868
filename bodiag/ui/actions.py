"""The row under the verdict: verify the run with extra trials, or download the report."""

import warnings

import streamlit as st

from bodiag.diagnostics import Diagnosis, suggestions, verify
from bodiag.diagnostics.suggesting import NOTHING_LEFT
from bodiag.formats import to_csv
from bodiag.report.diagnosis import diagnosis_report
from bodiag.ui import jobs, run_picker, show

EXTRA_TRIALS = 30


def draw(diagnosis: Diagnosis) -> Diagnosis:
    """Draw the row for `diagnosis`, and return the diagnosis as it stands after any verifying."""
    problem, row = run_picker.problem_of(diagnosis.run), st.container(horizontal=True)
    if problem is not None and diagnosis.best is not None:
        asked = st.session_state.get("verified") is diagnosis
        row.button(
            f"Verify with {EXTRA_TRIALS} extra trials",
            icon=":material/travel_explore:",
            help="History alone cannot prove a run right. This tries the places where the run looked least.",
            disabled=asked,
            on_click=lambda: st.session_state.update(verified=diagnosis),
        )
        if asked:
            before = diagnosis
            verified = jobs.compute(
                "Verifying",
                diagnosis,
                lambda progress, cancel: verify(before, problem, EXTRA_TRIALS, progress=progress, cancel=cancel),
            )
            if verified and verified.verification:
                found = (
                    "a materially better configuration" if verified.verification.found else "nothing materially better"
                )
                show.note(f"The extra trials found {found} elsewhere. The verdict above takes them into account.")
                diagnosis = verified
    with row:
        if problem is None and diagnosis.best is not None:
            show.download("Configurations worth trying next", lambda: _worth_trying(diagnosis), "try-next.csv")
        show.download("Report", lambda: diagnosis_report([diagnosis]), "report.html")
    return diagnosis


def _worth_trying(diagnosis: Diagnosis) -> bytes:
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):
        configs = suggestions(diagnosis, EXTRA_TRIALS)
    if not configs:
        return to_csv(pd.DataFrame(columns=[NOTHING_LEFT]))
    # An empty cell means that a parameter is inactive, so None is written out.
    configs = [{name: "None" if value is None else value for name, value in config.items()} for config in configs]
    return to_csv(pd.DataFrame(configs, columns=diagnosis.run.parameters, dtype=object))
