"""Swarms over their iterations."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from bodiag.experiments.demos.swarms import SwarmCurves
from bodiag.plots.axes import LossAxis
from bodiag.plots.theme import PALETTE, Chart, fade, figure
from bodiag.space import Array

_COLOURS = (PALETTE[0], PALETTE[2], PALETTE[1])
_DASHES = ("solid", "dash", "dot")  # until its first restart, the improved swarm moves exactly like the plain one


def _curves(chart: go.Figure, swarms: Sequence[SwarmCurves], field: str, shape: str = "linear") -> go.Figure:
    """A thin line per seed under each swarm's median."""
    for swarm, colour, dash in zip(swarms, _COLOURS, _DASHES, strict=True):
        curves: Array = getattr(swarm, field)
        if np.isnan(curves).all():
            continue
        x = np.arange(1, curves.shape[1] + 1)
        common = {"mode": "lines", "legendgroup": swarm.name, "name": swarm.name}
        gapped = np.column_stack([curves, np.full(len(curves), np.nan)]).ravel()
        thin = {"color": fade(colour, 0.35), "width": 1, "shape": shape}
        chart.add_scatter(
            x=np.tile([*x, x[-1]], len(curves)), y=gapped, line=thin, showlegend=False, hoverinfo="skip", **common
        )
        thick = {"color": colour, "width": 3, "dash": dash, "shape": shape}
        chart.add_scatter(x=x, y=np.median(curves, axis=0), line=thick, hovertemplate="%{y:.4~g}", **common)
    return chart.update_layout(hovermode="x unified")


def plot_fitness(swarms: Sequence[SwarmCurves], measure: str) -> Chart:
    """The best loss so far of `swarms`, with their restarts. `measure` is what the loss is called."""
    chart = _curves(figure("Iteration", f"Best {measure} so far", height=400), swarms, "fitness")
    for swarm, colour in zip(swarms, _COLOURS, strict=True):
        seeds, iterations = np.nonzero(swarm.restarts)
        if len(seeds):
            marker = {"symbol": "diamond", "color": colour, "size": 8}
            y = swarm.fitness[seeds, iterations]
            chart.add_scatter(x=iterations + 1, y=y, mode="markers", marker=marker, name="Restart", hoverinfo="skip")
    chart.update_yaxes(**LossAxis.of(np.concatenate([swarm.fitness.ravel() for swarm in swarms])).layout)
    caption = "Thick lines are medians and thin ones single seeds; lower is better, and a diamond marks a restart."
    return Chart("fitness", "Fitness", chart, caption)


def plot_inertia(swarms: Sequence[SwarmCurves]) -> Chart:
    """The inertia of those `swarms` that have one."""
    chart = _curves(figure("Iteration", "Inertia"), swarms, "inertia", shape="hv").update_yaxes(range=[0, 1])
    caption = (
        "The share of its speed that a particle keeps; the improved swarm lowers it at a restart, and QPSO has none."
    )
    return Chart("inertia", "Inertia", chart, caption)


def plot_diversity(swarms: Sequence[SwarmCurves]) -> Chart:
    """The spread of the particles of `swarms`."""
    chart = _curves(figure("Iteration", "Spread of the particles"), swarms, "diversity")
    caption = "1 is as spread out as random points and 0 is a single point; a swarm near 0 has stopped exploring."
    return Chart("diversity", "Diversity", chart.update_yaxes(rangemode="tozero"), caption)
