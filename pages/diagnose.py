"""The two verdicts, the evidence for them, and the trials."""

import streamlit as st

from bodiag import summary
from bodiag.plots.evidence import evidence_charts
from bodiag.report.diagnosis import overview_charts
from bodiag.ui import actions, run_picker, show, trials

diagnosis = run_picker.chosen_run()
show.title(diagnosis.run.name, summary.overview(diagnosis))
verdict = st.container()
diagnosis = actions.draw(diagnosis)
with verdict:
    show.diagnosis_part("verdict", diagnosis)

show.charts(overview_charts(diagnosis))
st.header("Evidence", anchor=False)
show.charts(evidence_charts(diagnosis))
show.diagnosis_part("tests", diagnosis)
show.diagnosis_part("reading", diagnosis)

st.header("Trials", anchor=False)
trials.table(diagnosis.run)
