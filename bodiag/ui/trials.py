"""The table of trials, with its downloads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import streamlit as st

from bodiag.formats import dumps, export_csv
from bodiag.run import Run
from bodiag.space import Array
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
    shown = run.take(np.array([*marked, *np.setdiff1d(rows, marked)], dtype=int))
    frame = shown.to_frame(details=True)
    if run.objective not in frame:
        frame = frame.rename(columns={"loss": run.objective})
    for name in run.parameters:  # an empty cell means that a parameter is inactive, so None is written out
        column = shown.column(name)
        if column.labels and None in column.labels:
            heading = next(each for each in (f"param_{name}", name) if each in frame)
            is_none = column.data == column.labels.index(None)
            frame[heading] = frame[heading].astype(object).mask(is_none, "None")
    numbers = {str(name): _number_column(frame[name].to_numpy()) for name in frame.select_dtypes(float)}
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "string"))
    if marked:
        frame.insert(0, distinct([*frame, "selected"])[-1], np.where(np.arange(len(frame)) < len(marked), "✔", ""))
    st.dataframe(frame, hide_index=True, column_config=numbers, placeholder="")
    with st.container(horizontal=True):
        show.download("Trials as CSV", lambda: export_csv(run), "trials.csv")
        show.download("Run as JSON Lines", lambda: dumps(run), "run.jsonl")


def _number_column(values: Array) -> Any:
    """Streamlit sizes a column by its first rows and cuts longer numbers on the left, where their magnitude is."""
    finite = values[np.isfinite(values)]
    near_top = np.any((abs(finite) > 0.999) & (abs(finite) < 1)) or np.any((abs(finite) > 99.9) & (abs(finite) < 100))
    digits = 8 if near_top else 5
    return st.column_config.NumberColumn(format=f"%.{digits}g", width=70 + 8 * digits)
