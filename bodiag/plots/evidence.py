"""A chart for each test behind the verdicts: its statistic against its threshold, above the trials that it rests on."""

from collections.abc import Callable

import numpy as np
import plotly.graph_objects as go

from bodiag import text
from bodiag.diagnostics import Criterion, Diagnosis
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.branch_coverage import other_branches, untried
from bodiag.diagnostics.convergence import gathered, neighbourhoods
from bodiag.diagnostics.pruning import pruned_against_kept
from bodiag.diagnostics.stats import ranks
from bodiag.plots import theme
from bodiag.plots.axes import LossAxis, thin
from bodiag.plots.theme import BAD, GOOD, MODEL, NEUTRAL, TARGET, WARN, Chart
from bodiag.space import Array, Mask

Drawn = tuple[str, go.Figure, str]  # title, figure, caption


def evidence_charts(diagnosis: Diagnosis) -> list[Chart]:
    """One chart for each test of the two verdicts, in their order. A chart's key is its test's `chart`."""
    charts = []
    for test in (*diagnosis.converges.tests, *diagnosis.correct.tests):
        assert diagnosis.analysis  # a run without results has no tests
        title, figure, caption = _DRAW[test.chart](diagnosis.analysis, diagnosis)
        _add_gauge(figure, test)
        charts.append(Chart(test.chart, title, figure, caption))
    return charts


def _add_gauge(figure: go.Figure, test: Criterion) -> None:
    """A bar for the statistic and a tick for the threshold, in a strip above the figure."""
    good = test.rejected == test.good_if_above
    colour = GOOD if good else WARN if test.chart == "coverage" else BAD
    end = max(1.1 * test.statistic, 2 * test.threshold) or 1.0
    box = {"type": "rect", "xref": "paper", "yref": "paper", "line_width": 0}
    figure.add_shape(x0=0, x1=1, y0=0.87, y1=0.91, fillcolor=theme.fade(NEUTRAL), **box)
    figure.add_shape(x0=0, x1=max(test.statistic / end, 0.01), y0=0.87, y1=0.91, fillcolor=colour, **box)
    tick = test.threshold / end
    figure.add_shape(x0=tick, x1=tick + 0.006, y0=0.85, y1=0.93, fillcolor=NEUTRAL, **box)
    value, threshold = text.number(test.statistic, 3), text.number(test.threshold, 3)
    words = f"<b>{test.name} {value}</b> (threshold {threshold}): a {'good' if good else 'bad'} sign"
    corner = {"xref": "paper", "yref": "paper", "x": 0, "y": 0.93, "xanchor": "left", "yanchor": "bottom"}
    figure.add_annotation(text=words, showarrow=False, **corner)
    figure.update_layout(yaxis_domain=[0, 0.74], legend={"yref": "paper", "y": 0.75, "yanchor": "bottom"})


def _add_points(figure: go.Figure, x: Array, y: Array, parts: list[tuple[str, str, Mask]]) -> None:
    for name, colour, rows in parts:
        if rows.any():
            marker = {"color": theme.fade(colour, 0.7), "size": 6}
            figure.add_scatter(x=x[rows], y=y[rows], mode="markers", name=name, marker=marker, showlegend=True)


def _add_average(figure: go.Figure, x: Array, y: Array, name: str) -> None:
    window = np.ones(max(5, len(y) // 8))
    smooth = np.convolve(y, window, "same") / np.convolve(np.ones(len(y)), window, "same")
    figure.add_scatter(x=x, y=smooth, mode="lines", name=name, line={"color": MODEL, "width": 3})


def _add_level(figure: go.Figure, y: float, name: str, colour: str, x: Array, left: bool = False) -> None:
    """A dashed line, named at one end."""
    figure.add_scatter(
        x=[x.min(), x.max()],
        y=[y, y],
        mode="lines+markers+text",
        text=[name, ""] if left else ["", name],
        textposition="bottom right" if left else "bottom left",
        marker={"size": 8, "opacity": 0},  # sets the text off from the line
        textfont_color=colour,
        line={"color": colour, "dash": "dash", "width": 2},
        name=name,
        showlegend=False,
    )


def _over_time(analysis: Analysis, scores: Array, name: str, levels: list[str]) -> go.Figure:
    """A rank for each sampled trial, which stays level in random search."""
    trials = analysis.run.numbers[analysis.encoded.sample].astype(float)
    figure = theme.figure("Trial", name, yaxis={"tickvals": [0, 0.5, 1], "ticktext": levels})
    _add_points(figure, trials, scores, [("Trial", NEUTRAL, np.ones(len(trials), dtype=bool))])
    _add_average(figure, trials, scores, "Running average")
    _add_level(figure, 0.5, "random search", NEUTRAL, trials)
    return figure


def _gathering(analysis: Analysis, diagnosis: Diagnosis) -> Drawn:
    figure = _over_time(analysis, ranks(gathered(analysis.encoded)), "Crowding", ["alone", "average", "crowded"])
    caption = "A trial is high when many others lie close to it; the blue line climbs in a run that converges."
    return "Do the trials gather?", figure, caption


def _homing(analysis: Analysis, diagnosis: Diagnosis) -> Drawn:
    scores = ranks(neighbourhoods(analysis.run, analysis.encoded))
    figure = _over_time(analysis, scores, "Its neighbours' results", ["worst", "average", "best"])
    caption = "A trial is high when the trials around it did well; the blue line climbs in a run that learns."
    return "Do they move to better places?", figure, caption


def _direction(analysis: Analysis, diagnosis: Diagnosis) -> Drawn:
    scores = 1 - np.nan_to_num(analysis.encoded.loss_ranks, nan=0.5)
    figure = _over_time(analysis, scores, "Its result", ["worst", "average", "best"])
    caption = "A trial is high when it did well; the blue line sinks in a run that searches in the wrong direction."
    return "Do the results get worse?", figure, caption


def _pruning(analysis: Analysis, diagnosis: Diagnosis) -> Drawn:
    assert analysis.encoded.curves
    figure = theme.figure("Share of those that went on which it was beating", "Stopped trials", xaxis_tickformat=".0%")
    counts, edges = np.histogram(pruned_against_kept(analysis.encoded.curves), 10, (0, 1))
    figure.add_bar(x=edges[:-1] + 0.05, y=counts, marker_color=NEUTRAL, showlegend=False, hoverinfo="y")
    caption = "In a sound run the bars lie to the left: a trial is stopped when it is behind."
    return "Does it stop the right trials?", figure, caption


def _failures(analysis: Analysis, diagnosis: Diagnosis) -> Drawn:
    rows = analysis.encoded.sample
    trials, failed = analysis.run.numbers[rows].astype(float), analysis.run.failed[rows]
    figure = theme.figure("Trial", "Share that fails", yaxis_tickformat=".0%")
    _add_points(figure, trials, failed.astype(float), [("Failed", BAD, failed), ("Did not fail", NEUTRAL, ~failed)])
    _add_average(figure, trials, failed.astype(float), "Running share")
    return (
        "Does it avoid failures?",
        figure,
        "The blue line is the share of trials that fail; in a sound run it falls or stays low.",
    )


def _payoff(analysis: Analysis, diagnosis: Diagnosis) -> Drawn:
    encoded = analysis.encoded
    place = np.argsort(np.argsort(analysis.remoteness, kind="stable")) / len(encoded.sample)
    figure = theme.figure("Distance from where it gathers", f"Rank of {analysis.run.objective}")
    figure.update_xaxes(tickvals=[0, 1], ticktext=["nearest", "farthest"]).update_yaxes(
        tickvals=[0, 1], ticktext=["best", "worst"]
    )
    _add_points(
        figure,
        place,
        encoded.loss_ranks,
        [("Where it gathers", MODEL, analysis.core), ("Elsewhere", NEUTRAL, ~analysis.core)],
    )
    caption = "In a sound run the blue trials sit at the bottom left: it gathers where its results are best."
    return "Does it gather where results are good?", figure, caption


def _values(analysis: Analysis, levels: list[tuple[str, float, str]]) -> go.Figure:
    """Each trial's value, inside or outside the settled region, with lines at the losses being compared."""
    run = analysis.run
    rows = np.flatnonzero(
        analysis.encoded.comparable & thin((analysis.losses == analysis.lowest) | (analysis.losses == analysis.reached))
    )
    trials, inside = run.numbers[rows].astype(float), analysis.inside[rows]
    values = run.sign * analysis.losses[rows]
    marks = run.sign * np.array([loss for _, loss, _ in levels])
    axis = LossAxis.of(np.append(values, marks), run.sign)
    figure = theme.figure("Trial", run.objective, yaxis=axis.layout)
    _add_points(
        figure,
        trials,
        axis.pin(values),
        [("Where it settled", MODEL, inside), ("Elsewhere", NEUTRAL, ~inside)],
    )
    for (name, _, colour), mark in zip(levels, axis.pin(marks), strict=True):
        _add_level(figure, float(mark), name, colour, trials, left=colour == TARGET)
    return figure


def _better_seen(analysis: Analysis, diagnosis: Diagnosis) -> Drawn:
    figure = _values(analysis, [("best where it settled", analysis.reached, MODEL)])
    side = "below" if analysis.run.sign > 0 else "above"
    caption = f"A grey trial {side} the dashed line is better than anything that the run found where it settled."
    return "Did it see better elsewhere?", figure, caption


def _shortfall(analysis: Analysis, diagnosis: Diagnosis) -> Drawn:
    name, target = (
        ("best known value", analysis.best_known) if analysis.optimum is None else ("optimum", analysis.optimum)
    )
    assert target is not None
    figure = _values(analysis, [("best where it settled", analysis.reached, MODEL), (name, target, TARGET)])
    caption = f"The two dashed lines meet, or nearly so, if the place where it settled holds the {name}."
    return f"Did it reach the {name}?", figure, caption


def _extra_trials(analysis: Analysis, diagnosis: Diagnosis) -> Drawn:
    assert diagnosis.verification and diagnosis.verification.value is not None
    extra = analysis.run.sign * diagnosis.verification.value
    figure = _values(
        analysis, [("best where it settled", analysis.to_beat, MODEL), ("best extra trial", extra, TARGET)]
    )
    side = "below" if analysis.run.sign > 0 else "above"
    caption = f"The run is wrong if the purple line, the best extra trial, lies clearly {side} the blue one."
    return "Did extra trials find better?", figure, caption


def _coverage(analysis: Analysis, diagnosis: Diagnosis) -> Drawn:
    bars = [(label.partition(" = ")[2], "never tried", 1.0) for label in untried(analysis)]
    bars += [
        (branch.value, text.count(int(branch.rows.sum()), "trial"), chance)
        for branch, chance in other_branches(analysis)
    ]
    values, notes, chances = zip(*bars[:8], strict=True)
    figure = theme.figure("Score for hiding a better value", xaxis_range=[0, 1.15])
    figure.add_bar(
        x=chances,
        orientation="h",
        text=notes,
        textposition="outside",
        marker_color=NEUTRAL,
        showlegend=False,
        hoverinfo="x",
    )
    figure.update_yaxes(
        tickvals=list(range(len(values))), ticktext=theme.labels(map(text.value, values), 24), autorange="reversed"
    )
    caption = "A long bar is a branch with too few trials, for its number of parameters, to show how good it can be."
    return "Were the other branches tried enough?", figure, caption


_DRAW: dict[str, Callable[[Analysis, Diagnosis], Drawn]] = {
    "gathering": _gathering,
    "homing": _homing,
    "direction": _direction,
    "pruning": _pruning,
    "failures": _failures,
    "payoff": _payoff,
    "better-seen": _better_seen,
    "shortfall": _shortfall,
    "coverage": _coverage,
    "extra-trials": _extra_trials,
}
