"""How a run shared its trials among the values of one parameter."""

from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from bodiag.diagnostics import Diagnosis
from bodiag.diagnostics.best import comparable_losses
from bodiag.plots.groups import TrialGroup, groups, split_parameter
from bodiag.plots.history import trial_axis
from bodiag.plots.theme import Chart, fade, figure, label, labels


@dataclass(frozen=True)
class ValueSummary:
    """The trials that had one value of a parameter.

    Attributes:
        name: The value, or a range of values, in words.
        colour: Its colour on every chart.
        trials: How many trials had it.
        failed: How many of them failed.
        early: Its share of the early trials.
        late: Its share of the late trials.
        best: Its best result, in the run's own sign; None if none completed.
        leads: Whether no value has a better best.
    """

    name: str
    colour: str
    trials: int
    failed: int
    early: float
    late: float
    best: float | None
    leads: bool


def value_summaries(diagnosis: Diagnosis, name: str | None) -> list[ValueSummary]:
    """A summary for each value of the parameter `name` in `diagnosis`; one for all trials if `name` is None."""
    run, encoded = diagnosis.run, diagnosis.encoded
    comparable = comparable_losses(run, encoded)

    def summary(group: TrialGroup) -> ValueSummary:
        losses = comparable[group.rows & encoded.comparable]
        early, late = (group.rows[rows].sum() / max(len(rows), 1) for rows in (encoded.early, encoded.late))
        best = float(run.sign * losses.min()) if len(losses) else None
        leads = bool(len(losses) and losses.min() == np.nanmin(comparable))
        counts = int(group.rows.sum()), int(run.failed[group.rows].sum())
        return ValueSummary(group.name, group.colour, *counts, early, late, best, leads)

    return [summary(group) for group in groups(diagnosis, name)]


def plot_shares(diagnosis: Diagnosis, name: str | None = None) -> Chart:
    """Each value's share of the trials of `diagnosis` in a moving window. `name` defaults to `split_parameter`."""
    name = name or split_parameter(diagnosis)
    x, x_title = trial_axis(diagnosis.run)
    reach = max(len(x) // 16, 2)
    at = np.linspace(0, len(x) - 1, min(len(x), 200)).astype(int)
    start, stop = np.maximum(at - reach, 0), np.minimum(at + reach + 1, len(x))
    chart = figure(x_title, "Share of trials", height=380, hovermode="x unified", showlegend=True)
    for group in groups(diagnosis, name):
        total = np.append(0, group.rows.cumsum())
        chart.add_scatter(
            x=x[at],
            y=(total[stop] - total[start]) / (stop - start),
            name=label(group.name),
            mode="lines",
            stackgroup="shares",
            line_width=0,
            line_color=group.colour,
            fillcolor=fade(group.colour, 0.85),
            hovertemplate="%{y:.0%}",
        )
    chart.update_yaxes(range=[0, 1], tickformat=".0%").update_layout(legend_traceorder="normal")
    caption = (
        f"Each band is a share of {2 * reach + 1:,} trials in a row; one that widens is where the run is settling."
    )
    return Chart("shares", f"Share of each {name or 'value'} over time", chart, caption)


def plot_early_late(diagnosis: Diagnosis, name: str | None) -> Chart:
    """Each value's share of the early and of the late trials of `diagnosis`, for the parameter `name`."""
    found = value_summaries(diagnosis, name)
    chart = figure("Share of trials", height=380)
    places = np.arange(len(found))
    for part, opacity in (("Early", 0.35), ("Late", 1.0)):
        shares = [s.early if part == "Early" else s.late for s in found]
        bar = go.Bar(x=shares, y=places, orientation="h", marker_color=[fade(s.colour, opacity) for s in found])
        words = [f"{part.lower()} {share:.0%}" for share in shares]
        chart.add_trace(bar.update(name=part, text=words, textposition="outside", cliponaxis=False, hoverinfo="skip"))
    chart.update_yaxes(
        tickvals=places, ticktext=labels((s.name for s in found), 28), autorange="reversed", showgrid=False
    )
    chart.update_xaxes(range=[0, 1.2], tickvals=[0, 0.25, 0.5, 0.75, 1], tickformat=".0%")
    chart.update_layout(showlegend=False)
    encoded = diagnosis.encoded
    caption = (
        f"Pale bars are the first {len(encoded.early):,} trials and solid ones the last {len(encoded.late):,}; "
        "random search keeps the two alike."
    )
    return Chart("early-late", "Early against late", chart, caption)
