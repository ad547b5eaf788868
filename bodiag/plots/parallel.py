"""Parallel coordinates: a line for each trial, through its result and its parameters."""

from collections.abc import Collection, Sequence

import numpy as np
import plotly.graph_objects as go

from bodiag import text
from bodiag.diagnostics.effects import Effects
from bodiag.plots.effects import objective_axis, objective_places, trial_hover
from bodiag.plots.scales import places, ticks
from bodiag.plots.theme import MODEL, NEUTRAL, WARN, Chart, fade, figure, wrapped
from bodiag.space import Array, Choice

UNUSED = -0.14  # where a line passes an inactive parameter, to the left of its axis
BEST = 0.15  # the share of the trials that stand out


def plot_parallel(effects: Effects, names: Sequence[str], marked: Collection[int] = ()) -> Chart:
    """The trials of `effects` across the objective and the parameters in `names`, with the rows in `marked` in orange.

    The axes lie flat, one below the other, so that their names fit a narrow window.
    """
    sample = effects.sample
    assert sample
    axes = [_objective(effects), *(_parameter(effects, name) for name in names)]
    x = np.column_stack([*(np.nan_to_num(spots, nan=UNUSED) for spots, _ in axes), np.full(len(sample.rows), np.nan)])
    y, hover, best = np.arange(x.shape[1]), trial_hover(effects), sample.ranks <= max(BEST, sample.ranks[0])
    chart = figure(height=70 + 58 * len(axes), showlegend=True)
    for name, rows, colour, width in (
        ("Other trials", ~best, fade(NEUTRAL, 0.25), 1),
        ("Best trials", best, fade(MODEL, 0.55), 1.5),
        ("Selected", np.isin(sample.rows, list(marked)), WARN, 1.5),
    ):
        if rows.any():
            trace = go.Scatter(x=x[rows].ravel(), y=np.tile(y, rows.sum()), name=name, mode="lines+markers")
            trace.update(customdata=sample.rows[rows].repeat(len(y)).tolist(), text=hover[rows].repeat(len(y)))
            chart.add_trace(trace.update(line={"color": colour, "width": width}, marker_size=4, hoverinfo="text"))
    spots, heights, words = zip(*((x, i, word) for i, axis in enumerate(axes) for x, word in axis[1]), strict=True)
    labels = {"mode": "text", "textposition": "top center", "textfont": {"size": 12, "shadow": "auto"}}
    chart.add_scatter(x=spots, y=heights, text=words, **labels, showlegend=False, hoverinfo="skip", cliponaxis=False)
    titles = [wrapped(name, 13) for name in (effects.run.objective, *names)]
    chart.update_yaxes(tickvals=y[:-1], ticktext=titles, range=[len(axes) - 0.8, -0.5], gridcolor=fade(NEUTRAL, 0.6))
    chart.update_xaxes(visible=False, range=[np.nanmin(x, initial=0) - 0.09, 1.1])
    caption = (
        "Each line is a trial. Where blue lines bunch, the best trials agree. A trial that lacks a value is “off”."
    )
    return Chart("parallel", "All parameters together", chart, caption)


def _objective(effects: Effects) -> tuple[Array, list[tuple[float, str]]]:
    axis = objective_axis(effects)
    values, low, high = (np.log(x) if axis.log else x for x in (objective_places(effects), axis.at(0), axis.at(1)))
    spots = np.asarray((values - low) / (high - low))
    return spots, [(share, text.number(axis.at(share), 3)) for share in (0, 0.5, 1)]


def _parameter(effects: Effects, name: str) -> tuple[Array, list[tuple[float, str]]]:
    """Each trial's place from 0 to 1, and the places and words of the labels."""
    sample = effects.sample
    assert sample
    p = sample.space[name]
    spots, marks = places(p, sample.values[:, sample.space.index[name]]), ticks(p)
    labels = list(zip(marks["tickvals"], marks["ticktext"], strict=True))
    if isinstance(p, Choice):
        spots, labels = (spots + 0.5) / p.levels, [((x + 0.5) / p.levels, word) for x, word in labels]
    elif len(labels) > 4:
        labels = labels[::2]
    return spots, labels + [(UNUSED, "off")] * bool(np.isnan(spots).any())
