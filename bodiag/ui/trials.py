"""The table of trials, with its downloads."""

import numpy as np
import streamlit as st

from bodiag.formats import dumps, export_csv
from bodiag.run import Run
from bodiag.ui import show

MAX_ROWS = 2000


def table(run: Run) -> None:
    """Show the trials of `run`: of a long one the best and the latest, while the downloads hold them all."""
    shown = run
    if len(run) > MAX_ROWS:
        best = np.argsort(run.losses, kind="stable")[: MAX_ROWS // 2]
        shown = run.take(np.union1d(best, np.arange(len(run) - MAX_ROWS // 2, len(run))))
        show.caption(
            f"The best {MAX_ROWS // 2:,} and the latest {MAX_ROWS // 2:,}. The downloads hold all {len(run):,}."
        )
    frame = shown.to_frame(details=True)
    if run.objective not in frame:
        frame = frame.rename(columns={"loss": run.objective})
    numbers = {str(name): st.column_config.NumberColumn(format="%.5g") for name in frame.select_dtypes(float)}
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "string"))
    st.dataframe(frame, hide_index=True, column_config=numbers, placeholder="")
    with st.container(horizontal=True):
        show.download("Trials as CSV", lambda: export_csv(run), "trials.csv")
        show.download("Run as JSON Lines", lambda: dumps(run), "run.jsonl")
