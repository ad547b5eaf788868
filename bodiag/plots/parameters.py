"""Where the samples fall in each parameter, early against late."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from bodiag import text
from bodiag.diagnostics import Diagnosis
from bodiag.plots.groups import few_values, groups
from bodiag.plots.theme import MODEL, WARMUP, Chart, panels, wrapped
from bodiag.space import Array

BINS = 10


def plot_parameters(diagnosis: Diagnosis, names: Sequence[str]) -> Chart:
    """A histogram of the early and of the late trials of `diagnosis`, for each parameter in `names`."""
    run, encoded = diagnosis.run, diagnosis.encoded
    columns = min(len(names), 3)
    titles = [name + (" (log scale)" if encoded.log[run.parameters.index(name)] else "") for name in names]
    chart = panels(titles, columns, height=190)
    for i, name in enumerate(names):
        cell = {"row": i // columns + 1, "col": i % columns + 1}
        bins, count, ticks = _bins(diagnosis, name)
        for part, colour, rows in (("Early", WARMUP, encoded.early), ("Late", MODEL, encoded.late)):
            heights = np.histogram(bins[rows], bins=count, range=(0, count))[0]
            bar = go.Bar(y=heights, name=f"{part} trials", marker_color=colour, hovertemplate="%{y}")
            chart.add_trace(bar.update(legendgroup=part, showlegend=i == 0), **cell)
        chart.update_xaxes(**ticks, **cell)
    chart.update_yaxes(rangemode="nonnegative", nticks=3).update_yaxes(title_text="Trials", col=1)
    caption = (
        f"Red counts the first {len(encoded.early):,} trials and blue the last {len(encoded.late):,}, where the "
        "parameter was active; blue bars that pile up show where the run has settled."
    )
    return Chart("parameters", "Where the samples fall", chart.update_layout(bargap=0.15), caption)


def _bins(diagnosis: Diagnosis, name: str) -> tuple[Array, int, dict[str, Any]]:
    """Each trial's bin (NaN where inactive), the number of bins, and the ticks that label them."""
    column = diagnosis.run.column(name)
    active = ~np.isnan(column.data)
    if few_values(column):
        values = [group for group in groups(diagnosis, name) if (group.rows & active).any()]
        bins = np.full(len(active), np.nan)
        for i, group in enumerate(values):
            bins[group.rows] = i
        count = max(len(values), 1)
        names = [wrapped(group.name, max(36 // count, 6)) for group in values]
        return bins, count, {"tickvals": list(range(count)), "ticktext": names, "tickangle": 0 if count <= 6 else -30}
    unit = diagnosis.encoded.unit[:, diagnosis.run.parameters.index(name)]
    rows = sorted({int(np.nanargmin(np.abs(unit - place))) for place in (0, 0.5, 1)})
    ticks = {"tickvals": unit[rows] * BINS - 0.5, "ticktext": [text.number(column.data[row], 3) for row in rows]}
    return np.clip(np.floor(unit * BINS), 0, BINS - 1), BINS, ticks | {"range": [-0.7, BINS - 0.3]}
