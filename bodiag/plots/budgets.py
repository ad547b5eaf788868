"""Learning curves, how well their early values foretell the end, and when each trial ran."""

import heapq

import numpy as np

from bodiag import text
from bodiag.diagnostics import Diagnosis
from bodiag.plots.axes import LossAxis, thin
from bodiag.plots.theme import BAD, MODEL, NEUTRAL, TARGET, WARN, Chart, fade, figure
from bodiag.space import Array


def budget_charts(diagnosis: Diagnosis) -> list[Chart]:
    """Those charts of this module that the run of `diagnosis` has the data for."""
    return [chart for plot in (plot_curves, plot_foresight, plot_timeline) if (chart := plot(diagnosis))]


def plot_curves(diagnosis: Diagnosis) -> Chart | None:
    """The learning curves in `diagnosis`, with the stopped ones ending in a dot; None without curves."""
    run, encoded, table = diagnosis.run, diagnosis.encoded, diagnosis.encoded.curves
    if table is None:
        return None
    values, numbers = run.sign * table.losses, run.numbers[encoded.sample]
    axis = LossAxis.of(values.ravel(), run.sign)
    hopeful = np.isin(numbers, diagnosis.pruning.might_have_won if diagnosis.pruning else ())
    best = table.finals == np.fmin.reduce(table.finals, initial=np.inf)
    chart = figure("Step" if len(run.curves) else "Budget", run.objective, 420, yaxis=axis.layout, showlegend=True)
    for name, rows, colour, width in (
        ("Stopped early", table.stopped & ~hopeful, fade(NEUTRAL, 0.5), 1),
        ("Ran to the end", ~table.stopped & ~best & (table.last >= 0), fade(MODEL, 0.45), 1),
        ("Stopped, but might have won", hopeful, WARN, 2),
        ("Best", best, TARGET, 3),
    ):
        if rows.any():
            ends = (np.arange(len(table.steps) + 1) == table.last[rows, None]) & table.stopped[rows, None]
            kept = _with_gaps(np.isfinite(values[rows]) * 1.0) != 0  # a missed step does not break a line
            chart.add_scatter(
                x=_with_gaps(np.tile(table.steps, (rows.sum(), 1)))[kept],
                y=_with_gaps(axis.pin(values[rows]))[kept],
                customdata=np.repeat(numbers[rows], len(table.steps) + 1)[kept],
                name=name,
                mode="lines+markers",
                line={"color": colour, "width": width},
                marker={"size": 6 * ends.ravel()[kept], "line_width": 0},
                hovertemplate="Trial %{customdata}, step %{x}: %{y:.5~g}<extra></extra>",
            )
    some = f" {len(numbers):,} of the trials are drawn." * (len(numbers) < len(encoded.proposals))
    caption = f"Each line is a trial, and a dot marks where one was stopped; lines that cross make pruning risky.{some}"
    return Chart("curves", "Learning curves", chart, caption)


def _with_gaps(rows: Array) -> Array:
    """Rows end to end with NaN between them, so that one trace draws them all."""
    return np.column_stack([rows, np.full(len(rows), np.nan)]).ravel()


def plot_foresight(diagnosis: Diagnosis) -> Chart | None:
    """How well each step's values rank the final ones in `diagnosis`, above how many trials were stopped there."""
    audit, table = diagnosis.pruning, diagnosis.encoded.curves
    if audit is None or table is None:
        return None
    chart = figure("Step", showlegend=True, yaxis_range=[-1.05, 1.05])
    stops = np.bincount(table.last[table.stopped], minlength=len(table.steps)) / audit.stopped
    chart.add_bar(x=audit.steps, y=stops, name="Share of the stops", marker_color=fade(NEUTRAL, 0.6))
    chart.add_scatter(x=audit.steps, y=audit.correlations, name="Rank correlation with the end", line_color=MODEL)
    caption = (
        "Stopping is safe where the blue line is high. It rests on the trials that finished, which understates it."
    )
    return Chart("foresight", "Do early values foretell the end?", chart, caption)


def plot_timeline(diagnosis: Diagnosis) -> Chart | None:
    """When each trial of `diagnosis` ran, on as few workers as could have run them; None without times."""
    run = diagnosis.run
    if run.starts is None or run.ends is None or not (timed := run.ends >= run.starts).any():
        return None
    rows = np.flatnonzero(timed & thin(run.failed))
    rows = rows[np.argsort(run.starts[rows], kind="stable")]
    busy: list[tuple[float, int]] = []
    workers = np.zeros(len(rows))
    for i, (start, end) in enumerate(zip(run.starts[rows].tolist(), run.ends[rows].tolist(), strict=True)):
        worker = heapq.heappop(busy)[1] if busy and busy[0][0] <= start else len(busy)
        heapq.heappush(busy, (end, worker))
        workers[i] = worker + 1
    origin, span = run.starts[rows].min(), run.ends[rows].max() - run.starts[rows].min()
    unit, seconds = ("Hours", 3600) if span > 18_000 else ("Minutes", 60) if span > 300 else ("Seconds", 1)
    chart = figure(f"{unit} since the first trial", "Worker", showlegend=True, barmode="overlay")
    states = (
        ("Completed", run.completed, MODEL),
        ("Pruned", run.states == "pruned", NEUTRAL),
        ("Failed", run.failed, BAD),
    )
    for name, which, colour in states:
        if (own := which[rows]).any():
            chart.add_bar(
                base=(run.starts[rows[own]] - origin) / seconds,
                x=(run.ends - run.starts)[rows[own]] / seconds,
                y=workers[own],
                customdata=run.numbers[rows[own]],
                orientation="h",
                width=0.7,
                name=name,
                marker_color=colour,
                hovertemplate="Trial %{customdata}<extra></extra>",
            )
    chart.update_yaxes(dtick=len(busy) // 10 + 1, autorange="reversed", showgrid=False)
    used = (run.ends - run.starts)[timed].sum() / (span * len(busy) or 1)
    caption = f"Each bar is a trial. They fit on {text.count(len(busy), 'worker')}"
    caption += f", busy {used:.0%} of the time." if len(rows) == timed.sum() else f"; {len(rows):,} of them are drawn."
    return Chart("timeline", "When the trials ran", chart, caption)
