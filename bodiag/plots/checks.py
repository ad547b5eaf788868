"""The evidence behind a check: the numbers that it decided on, and a typical run."""

import textwrap
from typing import Any

import numpy as np
import plotly.graph_objects as go

from bodiag.checks import CheckResult, Evidence
from bodiag.plots.theme import BAD, GOOD, MODEL, NEUTRAL, TARGET, WARN, Chart, fade, figure, label
from bodiag.run import Run
from bodiag.space import Choice

_COLOURS = {"pass": GOOD, "warn": WARN, "fail": BAD, "skipped": NEUTRAL}
_HEIGHT = 320


def check_charts(result: CheckResult) -> list[Chart]:
    """The evidence of `result` and its typical run, as far as it has them."""
    charts = [_plot_evidence(result.evidence, _COLOURS[result.status])] if result.evidence else []
    if run := result.run:
        flat = result.parameter is None and len(run.columns) == 2
        charts.append(_plot_plane(run) if flat else _plot_parameter(run, result.parameter or run.parameters[0]))
    return charts


def _plot_evidence(evidence: Evidence, colour: str) -> Chart:
    chart = figure(evidence.measure, height=_HEIGHT, showlegend=False)
    groups = {name: values for name, values in evidence.groups.items() if len(values)}
    for row, values in enumerate(groups.values()):
        if evidence.counts:
            chart.add_bar(x=values, y=[row], orientation="h", width=0.6, marker_color=fade(colour, 0.7), text=values)
            chart.update_traces(textposition="outside", cliponaxis=False, hoverinfo="skip")
        else:
            spread = 0.05 * (np.arange(len(values)) - (len(values) - 1) / 2)
            marker = {"color": fade(colour, 0.7), "size": 11}
            hover = "%{x:.3~g}<extra></extra>"
            chart.add_scatter(x=values, y=row + spread, mode="markers", marker=marker, hovertemplate=hover)
    names = ["<br>".join(map(label, textwrap.wrap(name, 22))) for name in groups]
    chart.update_yaxes(tickvals=list(range(len(groups))), ticktext=names, range=[len(groups) - 0.4, -0.6])
    numbers = np.array([*(value for values in groups.values() for value in values), evidence.reference or 0])
    if evidence.log:
        low, high = np.log10(numbers.min()) - 0.3, np.log10(max(numbers.max(), 10)) + 0.3
        chart.update_xaxes(
            type="log", range=[low, high], dtick=1 + int(high - low) // 6, tickformat=",~r", ticksuffix="×"
        )
    elif evidence.counts:
        chart.update_xaxes(range=[0, 1.15 * numbers.max()])
    else:
        chart.update_xaxes(range=[min(numbers.min(), 0) - 0.05, max(numbers.max(), 1) + 0.05], tickformat=".0%")
    caption = "Each bar is a count of trials" if evidence.counts else "Each dot is one run, or one pair of runs"
    if evidence.reference is not None:
        chart.add_vline(evidence.reference, line={"color": NEUTRAL, "dash": "dash"})
        caption += f"; the dashed line marks {evidence.reference_label}"
    if evidence.log:
        caption += ". A gain of 10× means that random search needs ten times the trials to do as well"
    return Chart("check-evidence", "What the check measured", chart, caption + ".")


def _plot_plane(run: Run) -> Chart:
    x, y = run.columns
    chart = figure(x.name, y.name, height=_HEIGHT, showlegend=True)
    done, failed = run.completed, run.failed
    shades = [[0, fade(MODEL, 0.25)], [1, fade(MODEL, 0.9)]]
    marker = {"color": run.numbers[done], "colorscale": shades, "cmin": 0, "cmax": len(run), "size": 8}
    chart.add_trace(_dots("Trial", x.data[done], y.data[done], marker, run.numbers[done]))
    if failed.any():
        cross = {"color": fade(BAD, 0.7), "symbol": "x", "size": 7}
        chart.add_trace(_dots("Failed", x.data[failed], y.data[failed], cross, run.numbers[failed]))
    if best := run.optimum_config:
        ring = {"color": TARGET, "symbol": "circle-open", "size": 20, "line": {"width": 2.5}}
        chart.add_scatter(
            x=[best[x.name]], y=[best[y.name]], mode="markers", name="Optimum", marker=ring, cliponaxis=False
        )
    chart.update_xaxes(**_axis(run, x.name)).update_yaxes(**_axis(run, y.name))
    caption = "Each dot is a trial, fainter for earlier ones; a sound run gathers inside the ring."
    return Chart("check-run", "A typical run", chart, caption)


def _plot_parameter(run: Run, name: str) -> Chart:
    chart = figure("Trial", name, height=_HEIGHT, showlegend=True)
    values = run.column(name).cells()
    chart.add_trace(_dots("Trial", run.numbers, values, {"color": fade(MODEL, 0.7), "size": 7}, run.numbers))
    if name in (best := run.optimum_config or {}):
        line = {"color": TARGET, "dash": "dash"}
        chart.add_scatter(x=[0, len(run) - 1], y=[best[name]] * 2, mode="lines", name="Optimum", line=line)
    chart.update_yaxes(**_axis(run, name))
    caption = f"Each dot is a trial's value of {name}; a sound run gathers at the dashed line."
    return Chart("check-run", "A typical run", chart, caption)


def _dots(name: str, x: Any, y: Any, marker: dict[str, Any], numbers: Any) -> go.Scatter:
    hover = "Trial %{customdata}: %{x}, %{y}<extra></extra>"
    return go.Scatter(x=x, y=y, mode="markers", name=name, marker=marker, customdata=numbers, hovertemplate=hover)


def _axis(run: Run, name: str) -> dict[str, Any]:
    """The parameter's whole range, so that what was never tried shows as a gap."""
    assert run.space is not None
    p = run.space[name]
    if isinstance(p, Choice):
        return {"type": "category", "categoryarray": list(p.choices), "range": [-0.5, len(p.choices) - 0.5]}
    low, high = np.log10([p.low, p.high]) if p.log else (p.low, p.high)
    margin = 0.05 * (high - low)
    ticks = {"tick0": p.low, "dtick": p.step} if p.levels <= 8 else {}
    return {"type": "log" if p.log else "linear", "range": [low - margin, high + margin], **ticks}
