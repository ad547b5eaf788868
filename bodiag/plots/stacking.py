"""Lay a grid of panels out in one column, for a narrow window."""

from typing import Any

import plotly.graph_objects as go

_PANEL, _GAP, _LEGEND = 170, 100, 135  # pixels


def stacked(chart: go.Figure) -> go.Figure:
    """A copy of `chart` with its panels one under another; or `chart` itself if no two stand side by side."""
    grid = [(x, chart.layout[f"yaxis{x.anchor[1:]}"]) for x in chart.select_xaxes() if x.domain and x.anchor]
    if len({x.domain for x, _ in grid}) < 2:
        return chart
    chart = go.Figure(chart)
    titles = {(round(a.x, 6), round(a.y, 6)): a for a in chart.layout.annotations if a.xref == a.yref == "paper"}
    cells = [(chart.layout[x.plotly_name], chart.layout[y.plotly_name]) for x, y in grid]
    titled = {x.plotly_name: titles.get((round(sum(x.domain) / 2, 6), round(y.domain[1], 6))) for x, y in cells}
    used = {f"xaxis{(trace.xaxis or 'x')[1:]}" for trace in chart.data}
    for x, y in cells:  # in a grid, only the outer panels name their axes
        x.title.text = x.title.text or _title([other for other, _ in cells if other.domain == x.domain])
        y.title.text = y.title.text or _title([other for _, other in cells if other.domain == y.domain])
        x.visible = y.visible = bool(x.plotly_name in used or titled[x.plotly_name])
    cells = [(x, y) for x, y in cells if x.visible]
    if not all(titled[x.plotly_name] for x, _ in cells):  # one without a title belongs to the one above it
        cells.sort(key=lambda cell: cell[0].domain)
    total = len(cells) * (_PANEL + _GAP) - _GAP
    for i, (x, y) in enumerate(cells):
        top = 1 - i * (_PANEL + _GAP) / total
        x.update(domain=(0, 1), showticklabels=True)
        y.update(domain=(max(top - _PANEL / total, 0), top), showticklabels=True)
        if title := titled[x.plotly_name]:
            title.update(x=0.5, y=top)
    above = 30 if chart.layout.showlegend is False else _LEGEND
    return chart.update_layout(height=total + above + 60, margin_t=above)


def _title(axes: list[Any]) -> str | None:
    return next((axis.title.text for axis in axes if axis.title.text), None)
