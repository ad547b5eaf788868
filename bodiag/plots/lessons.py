"""A lesson's charts: two runs on shared axes, and every seed's value of what its claims measure."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from bodiag.experiments.lessons.measures import Measure
from bodiag.experiments.lessons.measuring import LessonResult, RunPreview
from bodiag.experiments.lessons.settings import Setting
from bodiag.plots.axes import LossAxis
from bodiag.plots.compare import rows_layout, swarm_offsets
from bodiag.plots.theme import MODEL, NEUTRAL, TARGET, WARMUP, WARN, Chart, colours, fade, figure, label


def plot_preview(preview: RunPreview, beside: Sequence[RunPreview], title: str, measure: str) -> Chart:
    """One run's losses.

    Args:
        preview: The run.
        beside: The runs with which it shares its axis and its colours.
        title: The chart's title.
        measure: What the loss is called.
    """
    axis = LossAxis.of(
        np.array([loss for each in beside for loss in each.losses], dtype=float), optimum=preview.optimum
    )
    axis = dataclasses.replace(axis, log=0 < 8 * axis.low < axis.high)  # lessons turn on differences near the best
    colour = colours(choice for each in beside for choice in each.choices)
    losses = np.array(preview.losses, dtype=float)
    x, failed = np.arange(len(losses)), np.isnan(losses)
    unit = "Trial" if preview.step == 1 else "Iteration"
    chart = figure(unit, measure, height=320, showlegend=True)
    kinds = sorted((name, colour[name], np.equal(preview.chosen, i)) for i, name in enumerate(preview.choices))
    for name, tint, rows in kinds or [(unit if preview.step == 1 else "Best of the iteration", MODEL, ~failed)]:
        marker = {"color": tint, "size": 8, "opacity": 0.85, "symbol": np.where(axis.pinned(losses[rows]), 5, 0)}
        hover = {"customdata": losses[rows], "hovertemplate": f"{unit} %{{x}}: %{{customdata:.6~g}}"}
        chart.add_scatter(x=x[rows], y=axis.pin(losses[rows]), mode="markers", name=label(name), marker=marker, **hover)
    if failed.any():
        top, cross = np.full(failed.sum(), axis.at(1.07)), {"symbol": "x", "color": WARMUP, "size": 8}
        chart.add_scatter(x=x[failed], y=top, mode="markers", name="Failed", marker=cross, hoverinfo="x+name")
    best, line = axis.pin(np.fmin.accumulate(losses)), {"shape": "hv", "color": NEUTRAL, "width": 2}
    chart.add_scatter(x=x, y=best, mode="lines", line=line, hoverinfo="skip", showlegend=False)
    marks = ["the grey line is the best so far"]
    if preview.optimum is not None and (preview.optimum > 0 or not axis.log):
        chart.add_hline(preview.optimum, line={"dash": "dash", "color": TARGET, "width": 1.5}, layer="below")
        marks.append("the dashed line is the optimum")
    if warmup := preview.warmup // preview.step:
        chart.add_vrect(-0.5, warmup - 0.5, fillcolor=fade(WARMUP, 0.08), line_width=0, layer="below")
        marks.append("the shaded part is the random warm-up")
    if axis.pinned(losses).any():
        marks.append("triangles lie above the axis")
    chart.update_yaxes(**axis.layout)
    return Chart("preview", title, chart, "; ".join(marks).capitalize() + ".")


def outcome_charts(results: LessonResult, problem: str) -> list[Chart]:
    """A chart for each numeric measure of `results` on `problem`, with a row for each setting."""
    settings = results.lesson.settings_on(problem)
    measures = [measure for measure in results.lesson.measures(settings[0]) if not measure.yes_or_no]
    return [_plot_values(results, measure, settings) for measure in measures]


def _plot_values(results: LessonResult, measure: Measure, settings: Sequence[Setting]) -> Chart:
    values = np.array([results.values(measure, setting) for setting in settings])
    low, high = np.nanmin(values), np.nanmax(values)
    log = bool(0 < 50 * low < high)
    places = np.log(values / low) / np.log(high / low) if log else (values - low) / (high - low or 1)
    name = measure.name[0].upper() + measure.name[1:]
    chart = figure(name, height=80 + 60 * len(settings), xaxis_type="log" if log else "linear", showlegend=False)
    for i, row in enumerate(values):
        chart.add_scatter(
            x=row, y=i + swarm_offsets(places[i]), mode="markers", marker={"color": MODEL, "size": 7, "opacity": 0.6},
            customdata=results.seeds, hovertemplate="Seed %{customdata}: %{x:.6~g}<extra></extra>",
        )  # fmt: skip
    means = {"symbol": "line-ns-open", "size": 24, "color": WARN, "line_width": 3}
    chart.add_scatter(
        x=values.mean(axis=1), y=list(range(len(values))), mode="markers", marker=means,
        hovertemplate="Mean: %{x:.6~g}<extra></extra>",
    )  # fmt: skip
    rows_layout(chart, [setting.label for setting in settings])
    return Chart(measure.name, f"{name}, seed by seed", chart, "Each dot is a seed, and the bar is their mean.")
