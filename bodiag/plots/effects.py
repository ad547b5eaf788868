"""Each parameter's importance, its effect curve over the trials, and the contour of two."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from bodiag.diagnostics.effects import Effects
from bodiag.plots.axes import LossAxis, markers
from bodiag.plots.scales import places, ticks
from bodiag.plots.theme import BAD, GOOD, MODEL, NEUTRAL, TARGET, WARN, Chart, fade, figure, label, labels, panels
from bodiag.space import Array, Choice

MOST_BARS = 20
SLICE_CAPTION = (
    "Dots are trials. The line is what to expect with the other parameters as in the best trials, with a 90% band. "
    "Green marks the good range. Pruned trials (rings), "
    "failed or infeasible ones (crosses) and outliers sit at the edge."
)
_MATTERS = {"yes": ("Matters", MODEL), "unclear": ("Unclear", WARN), "no": ("Does not", NEUTRAL)}


def plot_importance(effects: Effects) -> Chart:
    """A bar for each of the most important parameters in `effects`, coloured by whether it matters."""
    shown = effects.parameters[:MOST_BARS]
    chart = figure(height=90 + 26 * len(shown), showlegend=True, barmode="overlay")
    for answer, (name, colour) in _MATTERS.items():
        if bars := {i: p.importance for i, p in enumerate(shown) if p.matters == answer}:
            words = {"texttemplate": "%{x:.0%}", "textposition": "outside", "cliponaxis": False, "hoverinfo": "skip"}
            chart.add_bar(x=[*bars.values()], y=[*bars], orientation="h", name=name, marker_color=colour, **words)
    names = labels((p.name for p in shown), 24)
    chart.update_yaxes(tickvals=list(range(len(shown))), ticktext=names, autorange="reversed", showgrid=False)
    chart.update_xaxes(tickformat=".0%", range=[0, 1.18 * (shown[0].importance or 1)])
    caption = f"Each parameter's share of the change in {effects.run.objective} across the whole space."
    return Chart("importance", "Importance", chart, caption)


def plot_slice(effects: Effects, name: str, marked: Collection[int] = ()) -> Chart:
    """The trials and the effect curve of the parameter `name` in `effects`, with the rows in `marked` ringed."""
    chart = figure(y=effects.run.objective, height=250, showlegend=False)
    _draw_slice(chart, effects, name, marked, {})
    return Chart(f"slice-{name}", name, chart, effects[name].reason if effects.surface else "")


def plot_slices(effects: Effects, names: Sequence[str]) -> Chart:
    """A panel as in `plot_slice` for each of the parameters of `effects` in `names`."""
    columns = 2 if len(names) == 4 else min(len(names), 3)
    titles = [name if effects.obstacle else f"{name} ({effects[name].importance:.0%})" for name in names]
    chart = panels(titles, columns, height=220, shared_yaxes=True).update_layout(showlegend=False, margin_t=30)
    for i, name in enumerate(names):
        _draw_slice(chart, effects, name, (), {"row": i // columns + 1, "col": i % columns + 1})
    chart.update_yaxes(title_text=label(effects.run.objective), col=1)
    return Chart("slices", "Effects", chart, SLICE_CAPTION)


def plot_contour(effects: Effects, x: str, y: str, marked: Collection[int] = ()) -> Chart | None:
    """The objective over the parameters `x` and `y` of `effects`, and the trials, with the rows in `marked` ringed.

    It is None if no trial has both.
    """
    surface = effects.surface
    assert surface
    sample, run, space = surface.sample, effects.run, surface.sample.space
    if (found := surface.contour(space.index[x], space.index[y])) is None:
        return None
    across, up, losses = found
    values = objective_axis(effects).pin(run.sign * losses)
    chart = figure(x, y, 420, showlegend=False)
    style: dict[str, Any] = {
        "colorscale": [[0, fade(MODEL, 0.85)], [0.3, fade(MODEL, 0.4)], [1, fade(MODEL, 0.03)]],
        "colorbar": {"thickness": 12, "title": {"text": label(run.objective), "side": "right"}, "outlinewidth": 0},
        "hovertemplate": "%{z:.6~g}<extra></extra>",
    }
    if run.sign < 0:
        style["colorscale"] = [[1 - place, colour] for place, colour in reversed(style["colorscale"])]
    smooth = not any(isinstance(space[name], Choice) for name in (x, y)) and min(len(across), len(up)) > 2
    style |= {"contours_coloring": "heatmap", "line_color": fade(NEUTRAL, 0.6), "ncontours": 10} if smooth else {}
    grid = {"x": places(space[x], across), "y": places(space[y], up), "z": values}
    chart.add_trace((go.Contour if smooth else go.Heatmap)(**grid, **style))
    right, high = (places(space[name], sample.values[:, space.index[name]], jitter=name == x) for name in (x, y))
    chart.add_traces(_trials(effects, right, high, marked))
    chart.update_xaxes(**ticks(space[x]), showgrid=False).update_yaxes(**ticks(space[y]), showgrid=False)
    caption = (
        "A stronger blue is better, with the other parameters as in the best trials. Far from the dots it is a guess."
    )
    return Chart("contour", "Two parameters together", chart, caption)


def objective_axis(effects: Effects) -> LossAxis:
    """The axis of the objective that the charts of `effects` share."""
    assert effects.sample
    return LossAxis.of(effects.run.sign * effects.sample.losses, effects.run.sign)


def objective_places(effects: Effects) -> Array:
    """Where each modelled trial of `effects` lies on `objective_axis`. Those without a result lie past its bad end."""
    assert effects.sample
    axis, sign = objective_axis(effects), effects.run.sign
    return np.nan_to_num(axis.pin(sign * effects.sample.losses), nan=axis.at(0.5 + 0.57 * sign))


def trial_hover(effects: Effects) -> Array:
    """A hover text for each modelled trial of `effects`."""
    assert effects.sample
    run = effects.run.take(effects.sample.rows)
    states = np.where(run.feasible, np.where(run.failed, "failed", run.states), "infeasible")
    results = np.where(np.isnan(run.losses), states, [label(value) for value in run.values.tolist()])
    return np.array([f"Trial {number}: {result}" for number, result in zip(run.numbers, results, strict=True)])


def _trials(effects: Effects, x: Array, y: Array, marked: Collection[int]) -> list[Any]:
    """Each marker's `customdata` is its trial's row, which a selection reports."""
    sample = effects.sample
    assert sample
    done, hover = ~np.isnan(sample.losses), trial_hover(effects)
    kinds: list[tuple[Any, dict[str, Any]]] = [
        (done, {"color": fade(NEUTRAL, 0.7), "size": 6}),
        (~done & ~sample.lost, {"color": fade(NEUTRAL, 0.7), "size": 6, "symbol": "circle-open"}),
        (sample.lost, {"color": fade(BAD, 0.6), "size": 6, "symbol": "x"}),
        (
            done & (np.arange(len(done)) == np.argsort(sample.losses, kind="stable")[:1]),
            {"color": TARGET, "size": 13, "symbol": "star"},
        ),
        (np.isin(sample.rows, list(marked)), {"color": WARN, "size": 11, "symbol": "circle-open", "line_width": 2}),
    ]
    plain = {"hoverinfo": "text", "unselected_marker_opacity": 1}
    return [
        markers(x[rows], y[rows], marker=marker, customdata=sample.rows[rows].tolist(), text=hover[rows], **plain)
        for kind, marker in kinds
        if (rows := kind & ~np.isnan(x + y)).any()
    ]


def _draw_slice(chart: go.Figure, effects: Effects, name: str, marked: Collection[int], cell: dict[str, int]) -> None:
    sample = effects.sample
    assert sample
    p, effect, axis = sample.space[name], effects[name], objective_axis(effects)
    x = places(p, sample.values[:, sample.space.index[name]], jitter=True)
    traces = _trials(effects, x, objective_places(effects), marked)
    if curve := effect.curve:
        at = places(p, np.array([p.to_number(value) for value in curve.values], dtype=float))
        middle, low, high = (axis.pin(np.array(line)) for line in (curve.expected, curve.low, curve.high))
        if isinstance(p, Choice):
            bars = {"array": high - middle, "arrayminus": middle - low, "color": MODEL}
            dash = {"symbol": "line-ew-open", "size": 26, "color": MODEL, "line_width": 3}
            traces.append(markers(at, middle, marker=dash, error_y=bars, hoverinfo="skip"))
        else:
            line = {"mode": "lines", "hoverinfo": "skip"}
            band = {"fill": "toself", "fillcolor": fade(MODEL), "line_width": 0}
            traces.insert(0, go.Scatter(x=[*at, *at[::-1]], y=[*low, *high[::-1]], **band, **line))
            traces.append(go.Scatter(x=at, y=middle, line={"color": MODEL, "width": 2.5}, **line))
    if good := effect.good:
        if isinstance(good, Choice):
            spans = [p.to_number(choice) + np.array([-0.45, 0.45]) for choice in good.choices]
        else:
            spans = [places(p, np.array([good.low, good.high], dtype=float)) + np.array([-0.005, 0.005])]
        ends, edge = [end for span in spans for end in (*span, None)], axis.at(0.5 - 0.59 * effects.run.sign)
        stripe = {"mode": "lines", "line": {"color": GOOD, "width": 6}, "hoverinfo": "skip"}
        traces.append(go.Scatter(x=ends, y=[edge] * len(ends), **stripe))
    for trace in traces:
        chart.add_trace(trace, **cell)
    chart.update_xaxes(**ticks(p), **cell).update_yaxes(**axis.layout, **cell)
