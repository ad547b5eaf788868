"""The table of trials, with its downloads."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from bodiag.formats import dumps, export_csv
from bodiag.run import Run
from bodiag.text import distinct
from bodiag.ui import show

MAX_ROWS = 2000


def table(run: Run, marked: Sequence[int] = ()) -> None:
    """Show the trials of `run`: of a long one the best and the latest, while the downloads hold them all.

    The rows in `marked` come first, with a tick.
    """
    rows = np.arange(len(run))
    if len(run) > MAX_ROWS:
        best = np.argsort(run.losses, kind="stable")[: MAX_ROWS // 2]
        rows = np.union1d(best, rows[-MAX_ROWS // 2 :])
        show.caption(
            f"The best {MAX_ROWS // 2:,} and the latest {MAX_ROWS // 2:,}. The downloads hold all {len(run):,}."
        )
    frame = run.take(np.array([*marked, *np.setdiff1d(rows, marked)], dtype=int)).to_frame(details=True)
    if run.objective not in frame:
        frame = frame.rename(columns={"loss": run.objective})
    numbers = {str(name): st.column_config.NumberColumn(format="%.5g") for name in frame.select_dtypes(float)}
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "string"))
    if marked:
        frame.insert(0, distinct([*frame, "selected"])[-1], np.where(np.arange(len(frame)) < len(marked), "✔", ""))
    st.dataframe(frame, hide_index=True, column_config=numbers, placeholder="")
    with st.container(horizontal=True):
        show.download("Trials as CSV", lambda: export_csv(run), "trials.csv")
        show.download("Run as JSON Lines", lambda: dumps(run), "run.jsonl")
