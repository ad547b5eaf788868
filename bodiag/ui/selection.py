"""Charts in which a visitor selects trials, and the selection that they share."""

from dataclasses import dataclass, field

import streamlit as st

from bodiag.plots.theme import CONFIG, Chart
from bodiag.ui import show

_CONFIG = CONFIG | {"modeBarButtons": [["select2d", "lasso2d", "zoom2d", "resetScale2d", "toImage"]]}


@dataclass
class Selection:
    """The trials that a visitor has selected in one run. Keep it in the session's state.

    Attributes:
        rows: Their rows in the run.
        changes: How often that has changed. New keys make the charts forget their own boxes.
    """

    rows: list[int] = field(default_factory=list)
    changes: int = 0

    def set(self, rows: list[int]) -> None:
        """Select these `rows` and no others."""
        self.rows, self.changes = rows, self.changes + 1

    def chart(self, item: Chart) -> None:
        """Show the chart `item`, whose markers have their trials' rows as `customdata`."""
        key = f"chart-{item.key}-{self.changes}"

        def select() -> None:
            points = st.session_state[key].selection.points
            self.set(sorted({point["customdata"] for point in points if "customdata" in point}))

        with st.container(gap="xsmall"):
            show.heading(item.title)
            figure = item.figure.update_layout(dragmode="select")
            st.plotly_chart(figure, key=key, config=_CONFIG, alt=item.title, on_select=select)
            show.caption(item.caption)
