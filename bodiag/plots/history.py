"""The loss of every trial, in the order tried."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from bodiag import text
from bodiag.diagnostics import Diagnosis
from bodiag.diagnostics.stats import quantile
from bodiag.plots.axes import LossAxis, markers, thin
from bodiag.plots.groups import TrialGroup, groups
from bodiag.plots.theme import MODEL, NEUTRAL, TARGET, WARMUP, WARN, Chart, fade, figure, label, panels
from bodiag.run import Run
from bodiag.space import Array, Mask


def loss_axis(*diagnoses: Diagnosis) -> LossAxis:
    """One axis that suits the runs of all these `diagnoses`."""
    values = np.concatenate([d.run.values[d.run.completed] for d in diagnoses])
    return LossAxis.of(values, diagnoses[0].run.sign, diagnoses[0].optimum)


def trial_axis(run: Run) -> tuple[NDArray[Any], str]:
    """The x of each trial of `run` (its own number if those rise, else its position), and the axis title."""
    rising = bool((np.diff(run.numbers) > 0).all())
    return run.numbers if rising else np.arange(len(run)), "Row" if run.order == "unknown" else "Trial"


def phases(diagnosis: Diagnosis) -> list[TrialGroup]:
    """The trials of `diagnosis` by phase: warm-up red, guided blue; all grey where their order tells nothing."""
    run, warmup = diagnosis.run, diagnosis.encoded.warmup
    if run.order != "search":
        return [TrialGroup("Trial", NEUTRAL, np.ones(len(run), dtype=bool))]
    first, later = {
        "recorded": ("Warm-up", "Model-guided"),
        "default": ("Warm-up (the tool's default)", "Later"),
        "assumed": (f"First {warmup.sum()}", "Later"),
    }[diagnosis.encoded.warmup_source]
    own = ~run.enqueued
    return [
        TrialGroup(first, WARMUP, warmup & own),
        TrialGroup(later, MODEL, ~warmup & own),
        TrialGroup("Enqueued", WARN, ~own),
    ]


def plot_history(diagnosis: Diagnosis, axis: LossAxis | None = None, by: str | None = None) -> Chart:
    """Every trial's result, with the best so far, the optimum and the failures.

    Args:
        diagnosis: The run to draw, judged.
        axis: The y axis, to share one with other charts.
        by: A parameter to colour the trials by, in place of their phase.
    """
    history = _HistoryTraces(diagnosis, axis or loss_axis(diagnosis))
    chart = figure(history.x_title, diagnosis.run.objective, height=380, showlegend=True)
    chart.add_traces(history.traces(by))
    chart.update_yaxes(**history.axis.layout)
    colour = "" if by is None else f", coloured by {by}"
    better = "lower" if diagnosis.run.sign > 0 else "higher"
    caption = f"Each dot is a trial{colour}, and {better} is better; a run that learns has its later dots near the best"
    return Chart("history", _title(diagnosis.run), chart, caption + history.remarks())


def plot_forecast(diagnosis: Diagnosis) -> Chart | None:
    """The better trials of `diagnosis` and the best so far, which goes on as a fan; None without a forecast."""
    forecast, best, run = diagnosis.forecast, diagnosis.best, diagnosis.run
    if forecast is None or best is None or run.other_objectives:
        return None
    shares = np.log2(np.linspace(1, 2, 12))  # gains come ever more slowly
    fan = np.clip(best.value, -1e300, 1e300) - run.sign * np.outer(
        shares, [forecast.low, forecast.median, forecast.high]
    )
    losses = run.losses[diagnosis.encoded.comparable].clip(-1e300, 1e300)
    cut = max(quantile(losses), losses.min() + forecast.high)
    ends = run.sign * np.array([cut, *losses[losses <= cut]])
    axis = LossAxis(float(min(ends.min(), fan.min())), float(max(ends.max(), fan.max())), log=False)
    history = _HistoryTraces(diagnosis, axis)
    chart = figure(history.x_title, run.objective, height=380, showlegend=True, yaxis=axis.layout)
    dots = history.trials([TrialGroup("Trial", MODEL, run.completed)], history.shown & run.completed & ~history.pinned)
    chart.add_traces([*dots, *history.best(), *history.fan(fan)])
    caption = (
        f"The better trials, close up. If the search goes on for {forecast.trials:,} more, its best ends within the "
        "fan about four times in five."
    )
    return Chart("forecast", "The best so far, and what may come", chart, caption)


def plot_history_by(diagnosis: Diagnosis, name: str) -> Chart:
    """The trials of `diagnosis` in one panel for each value of the parameter `name`, on shared axes."""
    history, split = _HistoryTraces(diagnosis, loss_axis(diagnosis)), groups(diagnosis, name)
    columns = len(split) if len(split) <= 4 else 3
    titles = [f"{group.name} ({group.rows.sum():,})" for group in split]
    chart = panels(titles, columns, shared_xaxes="all", shared_yaxes="all", horizontal_spacing=0.02)
    for i, group in enumerate(split):
        traces = [*history.trials(phases(diagnosis), history.shown & group.rows), *history.optimum()]
        chart.add_traces(traces, rows=i // columns + 1, cols=i % columns + 1)
    _one_legend(chart)
    chart.update_yaxes(**history.axis.layout).update_yaxes(title_text=label(diagnosis.run.objective), col=1)
    chart.update_xaxes(title_text=history.x_title, row=-(-len(split) // columns))
    caption = (
        "The same trials in a panel each, with their count; the later ones belong in the panel with the best result."
    )
    return Chart("history-by", f"{_title(diagnosis.run)}, split by {name}", chart, caption)


def plot_histories(diagnoses: Mapping[str, Diagnosis], title: str) -> Chart:
    """The runs of `diagnoses` side by side under one `title`, coloured by their top-level choice if any."""
    axis = loss_axis(*diagnoses.values())
    chart = panels(
        list(diagnoses), len(diagnoses), 270, shared_xaxes="all", shared_yaxes="all", horizontal_spacing=0.02
    )
    for column, diagnosis in enumerate(diagnoses.values(), 1):
        history = _HistoryTraces(diagnosis, axis)
        chart.add_traces(history.traces(diagnosis.encoded.branch), rows=1, cols=column)
    _one_legend(chart)
    chart.update_xaxes(title_text=history.x_title).update_yaxes(**axis.layout)
    chart.update_yaxes(title_text=label(diagnosis.run.objective), col=1)
    return Chart("histories", title, chart, "Each dot is a trial; a sound run keeps its later dots near the best.")


def _title(run: Run) -> str:
    return "Loss by trial" if run.sign > 0 else "Score by trial"


def _one_legend(chart: go.Figure) -> None:
    seen = set()
    for trace in chart.data:
        trace.update(showlegend=trace.name not in seen, legendgroup=trace.name)
        seen.add(trace.name)


class _HistoryTraces:
    """The traces of one run on one axis."""

    def __init__(self, diagnosis: Diagnosis, axis: LossAxis) -> None:
        self.diagnosis, self.run, self.axis = diagnosis, diagnosis.run, axis
        self.x, self.x_title = trial_axis(self.run)
        self.comparable = diagnosis.encoded.comparable
        losses = np.where(self.comparable, self.run.losses, np.inf)
        self.records = losses < np.minimum.accumulate(np.append(np.inf, losses))[:-1]
        keep = self.run.failed | _spread(self.records)
        if diagnosis.best:
            keep[diagnosis.best.row] = True
        self.shown = thin(keep)
        self.pinned = axis.pinned(self.run.values) & self.run.completed

    def traces(self, by: str | None) -> list[Any]:
        kinds = phases(self.diagnosis) if by is None else groups(self.diagnosis, by)
        return [*self.trials(kinds, self.shown), *self.best(), *self.optimum()]

    def trials(self, kinds: list[TrialGroup], rows: Mask) -> list[Any]:
        run = self.run
        traces = [self._dots(kind, kind.rows & rows & run.completed) for kind in kinds]
        for name, symbol, which in (("Failed", "x", run.failed), ("Pruned", "line-ns-open", run.states == "pruned")):
            x = self.x[rows & which]
            edge = np.full(len(x), self.axis.at(0.5 + 0.57 * run.sign))
            marker = {"symbol": symbol, "color": NEUTRAL, "size": 7}
            traces.append(markers(x, edge, name=name, marker=marker, hovertemplate="Trial %{x}"))
        return [trace for trace in traces if len(trace.x)]

    def _dots(self, kind: TrialGroup, rows: Mask) -> Any:
        run, dense = self.run, len(self.run) > 600
        marker: dict[str, Any] = {"color": kind.colour, "size": 4 if dense else 8, "opacity": 0.8}
        if self.pinned[rows].any() or not self.comparable[rows].all():
            shape = np.where(self.pinned[rows], 5 if run.sign > 0 else 6, 0)  # Plotly's triangles, else circles
            marker["symbol"] = shape + np.where(self.comparable[rows], 0, 100)  # adding 100 makes one hollow
        configs = None if dense else ["<br>".join(_lines(run.config(row))) for row in np.flatnonzero(rows).tolist()]
        return markers(
            self.x[rows],
            self.axis.pin(run.values[rows]),
            name=label(kind.name),
            marker=marker,
            customdata=run.values[rows],
            text=configs,
            hovertemplate=f"Trial %{{x}}: <b>%{{customdata:.5~g}}</b>{'' if dense else '<br>%{text}'}<extra></extra>",
        )

    def best(self) -> list[Any]:
        best = self.diagnosis.best
        if best is None:
            return []
        star = {"symbol": "star", "size": 15, "color": TARGET, "line": {"color": "white", "width": 1}}
        traces = [markers([self.x[best.row]], [best.value], name="Best", marker=star, hovertemplate="%{y:.5~g}")]
        if self.run.order != "unknown":
            rows = np.flatnonzero(self.records & self.shown)
            x, y = np.append(self.x[rows], self.x[-1]), self.axis.pin(self.run.values[np.append(rows, rows[-1])])
            line = {"shape": "hv", "color": NEUTRAL, "width": 1.5}
            traces.insert(0, go.Scatter(x=x, y=y, mode="lines", line=line, name="Best so far", hoverinfo="skip"))
        return traces

    def fan(self, values: Array) -> list[Any]:
        x, (low, median, high) = self.x[-1] + np.linspace(0, len(self.run), len(values)), values.T
        band = {"fill": "toself", "fillcolor": fade(TARGET), "line_width": 0, "mode": "lines", "hoverinfo": "skip"}
        line = {"dash": "dot", "color": TARGET, "width": 2}
        return [
            go.Scatter(x=np.append(x, x[::-1]), y=np.append(low, high[::-1]), name="Forecast", **band),
            go.Scatter(x=x, y=median, mode="lines", line=line, name="Median", showlegend=False, hoverinfo="y"),
        ]

    def optimum(self) -> list[Any]:
        optimum = self.diagnosis.optimum
        if optimum is None or not len(self.x) or (self.axis.log and optimum <= 0):
            return []
        line = {"dash": "dash", "color": TARGET, "width": 1.5}
        name = f"Optimum ({text.number(optimum)})"
        return [go.Scatter(x=self.x[[0, -1]], y=[optimum] * 2, mode="lines", line=line, name=name, hoverinfo="skip")]

    def remarks(self) -> str:
        """The end of the caption: whatever needs saying about this run's marks."""
        optimum = self.diagnosis.optimum
        remarks = {
            "triangles lie beyond the axis": self.pinned.any(),
            "hollow dots had a smaller budget": (self.run.completed & self.run.feasible & ~self.comparable).any(),
            "hollow dots broke a constraint": (self.run.completed & ~self.run.feasible).any(),
            "the optimum lies below this log axis": optimum is not None and self.axis.log and optimum <= 0,
            f"{self.shown.sum():,} of {len(self.run):,} trials are drawn, the best and all failed ones among them": (
                not self.shown.all()
            ),
        }
        said = "; ".join(remark for remark, applies in remarks.items() if applies)
        return f" ({said})." if said else "."


def _spread(rows: Mask, most: int = 300) -> Mask:
    """At most `most` of these rows, the first and the last among them."""
    indexes = np.flatnonzero(rows)
    kept = np.zeros_like(rows)
    kept[indexes[np.linspace(0, len(indexes) - 1, min(most, len(indexes))).astype(int)]] = True
    return kept


def _lines(config: dict[str, Any], most: int = 8) -> list[str]:
    lines = [f"{label(name)} = {label(value)}" for name, value in list(config.items())[:most]]
    return [*lines, "…"] if len(config) > most else lines
