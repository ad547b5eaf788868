"""A comparison's charts. Each generator has one colour in all of them."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go

from bodiag import text
from bodiag.experiments.comparison.results import Comparison, ProblemResult, RunResult
from bodiag.plots.axes import LossAxis
from bodiag.plots.theme import (
    BAD,
    GOOD,
    MODEL,
    NEUTRAL,
    PALETTE,
    TARGET,
    WARN,
    Chart,
    colours,
    fade,
    figure,
    label,
    labels,
)
from bodiag.space import Array
from bodiag.stats import ALIKE_WITHIN

_GENERATOR_COLOURS = (MODEL, PALETTE[4], *PALETTE[6:], *PALETTE[:4])  # the first four are the choices'
_VERDICTS = (
    ("Correct", GOOD, "yes"),
    ("Plausible", MODEL, "plausible"),
    ("Doubtful", WARN, "doubtful"),
    ("Wrong", BAD, "no"),
    ("Not settled", NEUTRAL, "undecided"),
)


def comparison_charts(comparison: Comparison, part: ProblemResult) -> list[Chart]:
    """The four charts of `comparison` on the problem `part`."""
    return [
        plot_regret(comparison, part),
        plot_endings(comparison, part),
        plot_verdicts(comparison, part),
        plot_improvement(comparison, part),
    ]


def _key(name: str, comparison: Comparison, part: ProblemResult) -> str:
    return f"{name}-{[each.problem for each in comparison.problems].index(part.problem)}"


def _short(comparison: Comparison, most: int) -> dict[str, str]:
    return dict(zip(comparison.ranking, labels(comparison.ranking, most), strict=True))


def _floats(values: Sequence[Any]) -> Array:
    return np.array(values, dtype=float)


def rows_layout(chart: go.Figure, names: Sequence[str]) -> None:
    """Give `names` to the rows 0, 1, 2, ... of `chart`, from the top down."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": labels(names, 34)}
    chart.update_yaxes(**ticks, range=[len(names) - 0.5, -0.5], showgrid=False, fixedrange=True)


def swarm_offsets(places: Array) -> Array:
    """Heights within a row that keep dots apart where their `places`, from 0 to 1, nearly coincide."""
    bins = np.round(np.nan_to_num(places) * 50)
    offsets = np.zeros(len(places))
    for each in np.unique(bins):
        count = int((together := bins == each).sum())
        offsets[together] = (np.arange(count) - (count - 1) / 2) * min(0.13, 0.76 / count)
    return offsets


def plot_regret(comparison: Comparison, part: ProblemResult) -> Chart:
    """For `comparison` on `part`, the median regret of the best so far, with a band over the middle half of seeds."""
    others = [name for name in comparison.labels if name != comparison.baseline]
    colour = dict(zip(others, cycle(_GENERATOR_COLOURS)))
    axis = _regret_axis(part)
    chart = figure("Trials", f"Regret: distance from the {part.reference}", height=360, hovermode="x unified")
    for result in map(part.generator, comparison.ranking):
        curve, tint, name = result.curve, colour.get(result.label, NEUTRAL), _short(comparison, 48)[result.label]
        floor = axis.at(-0.1) if axis.log else -np.inf
        low, median, high = (np.maximum(_floats(line), floor) for line in (curve.low, curve.median, curve.high))
        common = {"x": curve.trials, "mode": "lines", "legendgroup": result.label, "line_shape": "hv"}
        band = common | {"line_width": 0, "showlegend": False, "hoverinfo": "skip"}
        chart.add_scatter(y=low, **band)
        high = np.where(np.isnan(high) & ~np.isnan(low), axis.at(1.12), high)
        chart.add_scatter(y=high, fill="tonexty", fillcolor=fade(tint, 0.16), **band)
        hover = {"customdata": _floats(curve.median), "hovertemplate": "%{customdata:.3~g}"}
        chart.add_scatter(y=median, name=name, line={"color": tint, "width": 2.5}, **hover, **common)
    chart.update_yaxes(**axis.layout)
    caption = "Lines are medians over seeds, and bands hold the middle half. Lower and sooner is better."
    return Chart(_key("regret", comparison, part), "Regret of the best so far", chart, caption)


def _regret_axis(part: ProblemResult) -> LossAxis:
    """Fitted to the trials after the first tenth, whose large regrets would flatten the rest."""
    curves = [result.curve for result in part.generators]
    late = [_floats([c.low, c.median, c.high])[:, np.array(c.trials) > part.trials / 10].ravel() for c in curves]
    values = np.concatenate(late)
    values = values[np.isfinite(values)]
    positive = values[values > 0]
    if len(positive) and positive.max() > 50 * positive.min():
        return LossAxis(float(positive.min()), float(positive.max()), log=True)
    return LossAxis(float(values.min(initial=0)), float(values.max(initial=0)) or 1.0, log=False)


def plot_endings(comparison: Comparison, part: ProblemResult) -> Chart:
    """For `comparison` on `part`, a dot for each seed at its best value, coloured by the choice that it ended on."""
    rows = [part.generator(name).seeds for name in comparison.ranking]
    seeds = [seed for row in rows for seed in row]
    sign = 1.0 if part.direction == "minimize" else -1.0
    values = _floats([seed.best for seed in seeds])
    axis = LossAxis.of(values, sign, part.optimum)
    x = np.where(np.isnan(values), axis.at(0.5 + 0.57 * sign), axis.pin(values))
    places = np.log(x) if axis.log else x
    by_row = np.split((places - places.min()) / (np.ptp(places) or 1), np.cumsum([len(row) for row in rows])[:-1])
    y = np.concatenate([i + swarm_offsets(row) for i, row in enumerate(by_row)])
    beyond = "triangle-right" if sign > 0 else "triangle-left"
    symbols = np.select([np.isnan(values), axis.pinned(values)], ["x", beyond], "circle")
    ended = np.array([seed.ended or "" for seed in seeds])
    colour = colours([*part.branches, *filter(None, ended)])
    chart = figure(f"Best {part.objective}", height=max(360, 80 + 60 * len(rows)), showlegend=bool(part.branch))
    for name in np.unique(ended):
        shown = np.flatnonzero(ended == name)
        marker = {"color": colour.get(name, NEUTRAL if part.branch else MODEL), "symbol": symbols[shown], "size": 9}
        hover = {"text": [_described(seeds[i]) for i in shown], "hovertemplate": "%{text}<extra></extra>"}
        chart.add_scatter(
            x=x[shown], y=y[shown], mode="markers", name=label(name or "none"), marker=marker, opacity=0.85, **hover
        )
    known = part.best_known if part.optimum is None else part.optimum
    if known is not None and (known > 0 or not axis.log):
        chart.add_vline(known, line={"dash": "dash", "color": TARGET, "width": 1.5}, layer="below")
    chart.update_xaxes(**axis.layout)
    rows_layout(chart, comparison.ranking)
    clauses = {
        f", coloured by the {part.branch} that it settled on, or else did best with": bool(part.branch),
        f"; the dashed line is the {part.reference}": bool(chart.layout.shapes),
        "; triangles lie beyond the axis": beyond in symbols,
        "; crosses have no result": "x" in symbols,
    }
    caption = "Each dot is a seed" + "".join(words for words, applies in clauses.items() if applies) + "."
    return Chart(_key("endings", comparison, part), "Where each seed ended", chart, caption)


def _described(seed: RunResult) -> str:
    best = "no result" if seed.best is None else text.number(seed.best)
    return f"{label(seed.short_name, 100)}: <b>{best}</b><br>converges: {seed.converges}; correct: {seed.correct}"


def plot_verdicts(comparison: Comparison, part: ProblemResult) -> Chart:
    """For `comparison` on `part`, each generator's seeds by their answer to "does it converge correctly?"."""
    results = [part.generator(name) for name in comparison.ranking]
    chart = figure("Seeds", height=_height(len(results)), barmode="stack", showlegend=True, legend_traceorder="normal")
    for name, colour, answer in _VERDICTS:
        counts = [result.correct[answer] for result in results]
        if any(counts):
            chart.add_bar(
                x=counts, y=list(range(len(counts))), orientation="h", name=name, marker_color=colour, width=0.6,
                text=[count or "" for count in counts], textposition="inside", insidetextanchor="middle", textangle=0,
                hovertemplate="%{x}", textfont_color="white",
            )  # fmt: skip
    rows_layout(chart, comparison.ranking)
    caption = "Each run is judged as on the Diagnose page. " + (
        "With no known optimum, a run can be shown wrong but is at best plausible."
        if part.optimum is None
        else "Correct means that it settled within tolerance of the optimum."
    )
    return Chart(_key("verdicts", comparison, part), "Do the seeds converge correctly?", chart, caption)


def _height(rows: int) -> int:
    return max(240, 100 + 42 * rows)


def plot_improvement(comparison: Comparison, part: ProblemResult) -> Chart:
    """For `comparison` on `part`, the probability of improvement of each pair, with its interval."""
    pairs = sorted(part.pairs, key=lambda pair: -pair.probability)
    if len(pairs) > 10:  # too many to read: those of the leader and of the baseline say most
        pairs = [pair for pair in pairs if {pair.first, pair.second} & {comparison.ranking[0], comparison.baseline}]
    chart = figure("Share of pairings that the first wins", height=_height(len(pairs)), showlegend=True)
    for verdict, colour in (("better", GOOD), ("alike", MODEL), ("identical", MODEL), ("inconclusive", NEUTRAL)):
        if rows := [i for i, pair in enumerate(pairs) if pair.verdict == verdict]:
            middle, low, high = np.array([pairs[i].seen_from(pairs[i].first) for i in rows]).T
            chart.add_scatter(
                x=middle, y=rows, mode="markers", name=verdict.capitalize(), marker={"color": colour, "size": 11},
                error_x={"array": high - middle, "arrayminus": middle - low, "thickness": 2.5, "width": 0},
                hovertemplate="%{x:.0%}",
            )  # fmt: skip
    chart.add_vrect(0.5 - ALIKE_WITHIN, 0.5 + ALIKE_WITHIN, fillcolor=fade(NEUTRAL, 0.12), line_width=0, layer="below")
    chart.add_vline(0.5, line={"color": NEUTRAL, "width": 1}, layer="below")
    chart.update_xaxes(range=[0, 1.02], tickformat=".0%")
    rows_layout(chart, [""] * len(pairs))
    short = _short(comparison, 26)
    chart.update_yaxes(ticktext=[f"{short[pair.first]} <i>over</i> {short[pair.second]}" for pair in pairs])
    caption = (
        "How often a run of the first ends better than a run of the second, with its 95% interval. 50% is a draw, and "
        "alike needs the 90% interval inside the shading. Colours allow for the number of comparisons."
    )
    return Chart(_key("improvement", comparison, part), "Probability of improvement", chart, caption)
