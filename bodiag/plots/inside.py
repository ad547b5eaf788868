"""Why a generator chose a trial, drawn from the model that it used."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from bodiag.diagnostics import Diagnosis
from bodiag.engine import evaluate
from bodiag.experiments.demos.replay import HORIZON, Profile, Replay, profile
from bodiag.generators.swarm import SwarmExplanation
from bodiag.plots.history import plot_history
from bodiag.plots.theme import (
    BAD,
    GOOD,
    MODEL,
    NEUTRAL,
    PALETTE,
    TARGET,
    WARMUP,
    Chart,
    colours,
    fade,
    figure,
    label,
    panels,
)
from bodiag.problems import Problem
from bodiag.space import Choice, Space


class ParameterAxis:
    """The x axis for a model's profile `along` one parameter of `space`.

    Attributes:
        x: Where the profile's values lie: choices evenly, numbers on their own scale.
        chosen: Where the chosen value lies.
        discrete: Whether to draw bars rather than a line.
        layout: Keywords for `update_xaxes`.
        colours: One colour, or one for each choice.
    """

    def __init__(self, space: Space, along: Profile) -> None:
        self._parameter = p = space[along.name]
        self.x, self.chosen = self.place(along.values), self.place([along.chosen])[0]
        self.discrete = isinstance(p, Choice) or len(self.x) <= 5
        self.layout: dict[str, Any] = {"type": "log" if getattr(p, "log", False) else "linear"}
        self.colours: str | list[str] = MODEL
        if self.discrete:
            self.layout |= {"tickvals": self.x, "ticktext": [label(value, 20) for value in along.values]}
        if isinstance(p, Choice) and not p.ordered:
            self.colours = [colours(p.choices)[str(value)] for value in along.values]

    def place(self, values: list[Any]) -> list[float]:
        """Where these `values` of the parameter lie on the axis."""
        return [self._parameter.to_number(value) for value in values]

    def trace(self, y: Any, name: str, colour: str | None = None) -> go.Bar | go.Scatter:
        """Bars or a line of heights `y`. With a `colour` of its own, it is in the legend under `name`."""
        if self.discrete:
            return go.Bar(x=self.x, y=y, name=name, marker_color=colour or self.colours, showlegend=bool(colour))
        return go.Scatter(x=self.x, y=y, name=name, mode="lines", line_color=colour or MODEL, showlegend=bool(colour))


def forest_traces(x_axis: ParameterAxis, model: Any, along: Profile) -> tuple[list[Any], Any]:
    """The traces of a surrogate `model` on `x_axis`, `along` one parameter: its mean and spread; its acquisition."""
    mean, spread = model.predict(along.rows)
    if x_axis.discrete:
        bars = {"array": spread, "color": NEUTRAL, "width": 6}
        belief = [
            go.Scatter(x=x_axis.x, y=mean, mode="markers", marker={"color": x_axis.colours, "size": 13}, error_y=bars)
        ]
    else:
        edge = {"x": [*x_axis.x, *x_axis.x[::-1]], "y": [*(mean + spread), *(mean - spread)[::-1]]}
        band = go.Scatter(**edge, fill="toself", fillcolor=fade(MODEL), mode="none", hoverinfo="skip")
        belief = [band, x_axis.trace(mean, "Mean")]
    ends = [min(x_axis.x), max(x_axis.x)]
    line = {"dash": "dash", "color": TARGET, "width": 1.5}
    belief.append(go.Scatter(x=ends, y=[model.target] * 2, mode="lines", line=line, hoverinfo="skip"))
    traces = [trace.update(name="Mean", showlegend=False) for trace in belief]
    return traces, x_axis.trace(model.score(along.rows), "Acquisition")


def plot_model(replay: Replay, trial: int, name: str) -> Chart:
    """The surrogate and its acquisition, or the two densities and their ratio, along one parameter.

    Args:
        replay: The generator's state at each trial.
        trial: The trial whose model to draw.
        name: The parameter.
    """
    step, space = replay.steps[trial], replay.space
    along = profile(space, step, name)
    x_axis, model = ParameterAxis(space, along), step.model
    if hasattr(model, "predict"):
        titles = [f"The {model.name}: mean and spread", "Acquisition: how promising a candidate is"]
        left, right = forest_traces(x_axis, model, along)
        how = "the others held at the chosen values" if along.held else "each value by its best candidate"
        caption = f"Along {name}, {how}: the likelier to fall under the dashed best, the higher the score"
        units = ["Loss, as transformed", "Score"]
    else:
        titles, units = ["Where the good and the other trials lie", "Their ratio"], ["Density", "Good ÷ other"]
        good, bad = model.marginals(name, along.rows[:, space.index[name]])
        left = [x_axis.trace(good, "Good trials (l)", MODEL), x_axis.trace(bad, "Other trials (g)", PALETTE[0])]
        right = x_axis.trace(good / bad, "Ratio", GOOD).update(showlegend=False)
        caption = f"Along {name} alone: a candidate scores high where good trials are dense and the others are not"
    chart = panels(titles, 2, height=290, horizontal_spacing=0.12)
    chart.add_traces([*left, right], rows=1, cols=[1] * len(left) + [2])
    for column, unit in enumerate(units, 1):
        chart.update_yaxes(title_text=unit, col=column)
        chart.add_vline(x_axis.chosen, line={"color": BAD, "dash": "dot", "width": 2}, col=column)
    chart.update_xaxes(title_text=label(name), **x_axis.layout)
    return Chart("model", f"The model behind trial {trial}", chart, f"{caption}; the dotted line is the value chosen.")


def plot_predicted_ranks(replay: Replay, trial: int) -> Chart:
    """How the model behind one `trial` of `replay` ranked the next trials, against their real ranks."""
    predicted, actual = replay.forecast(trial)
    chart = figure("Rank that the model gave (1 is best)", "Real rank", showlegend=False)
    ends = [1, max(len(actual), 2)]
    chart.add_scatter(x=ends, y=ends, mode="lines", line={"color": NEUTRAL, "dash": "dot"}, hoverinfo="skip")
    chart.add_scatter(
        x=predicted, y=actual, mode="markers", marker={"color": MODEL, "size": 10, "opacity": 0.7}, name=""
    )
    caption = (
        f"Each dot is one of the next {HORIZON} trials that this model covers; a perfect model puts all on the line."
    )
    return Chart("forecast", "How it ranked the trials that followed", chart, caption)


def plot_rank_correlation(replay: Replay, trial: int) -> Chart:
    """How well each model of `replay` ranked the trials that followed it, with a line at `trial`."""
    chart = figure("Trial", "Rank correlation", showlegend=False)
    chart.add_scatter(y=replay.skill, mode="markers", marker_color=MODEL, hovertemplate="%{y:.2f}<extra></extra>")
    chart.add_hline(0, line={"color": NEUTRAL, "width": 1}).add_vline(trial, line={"color": BAD, "dash": "dot"})
    chart.update_yaxes(range=[-1.05, 1.05]).update_xaxes(range=[0, len(replay.steps)])
    caption = (
        "The same for every trial's model: 1 is a perfect ranking and 0 is chance, which is usual among near ties."
    )
    return Chart("skill", "How well the models ranked, over the run", chart, caption)


def plot_current_trial(diagnosis: Diagnosis, trial: int) -> Chart:
    """The history of `diagnosis`, with a line at `trial`."""
    chart = plot_history(diagnosis, by=diagnosis.encoded.branch).figure.add_vline(
        trial, line={"color": BAD, "dash": "dot"}
    )
    return Chart("place", "Where this is in the run", chart, "Each dot is a trial, and the dotted line is this step.")


def plot_particles(replay: Replay, trial: int, landscape: Problem | None, names: Sequence[str] = ()) -> Chart:
    """A swarm in two of its parameters.

    Args:
        replay: The swarm's state at each trial.
        trial: A trial of the iteration to draw. Its particle is ringed.
        landscape: A problem with only those two parameters, to draw underneath.
        names: The parameters across and up; by default, the first two.
    """
    space = replay.space
    step: SwarmExplanation = replay.steps[trial]
    before: SwarmExplanation = replay.steps[max(trial - step.particle - 1, 0)]
    names = names or space.names[:2]
    across, up = space.index[names[0]], space.index[names[-1]]
    chart = figure(height=520)
    if landscape is not None:
        chart.add_trace(_contours(landscape))
    moves = np.stack([before.positions, step.positions, np.full_like(step.positions, np.nan)], axis=1)
    trails = moves.reshape(-1, len(space))
    chart.add_scatter(
        x=trails[:, across], y=trails[:, up], mode="lines", line={"color": fade(MODEL, 0.5)}, name="Last move"
    )
    leader = step.positions[:0] if step.global_best is None else step.global_best[None]
    for name, points, marker in (
        ("Each particle's best", step.personal_bests, {"symbol": "circle-open", "color": PALETTE[0], "size": 8}),
        ("Particles", step.positions, {"color": MODEL if step.iteration else WARMUP, "size": 11}),
        ("The swarm's best", leader, {"symbol": "star", "color": TARGET, "size": 18}),
        (f"Trial {trial}", step.positions[[step.particle]], {"symbol": "circle-open", "color": BAD, "size": 22}),
    ):
        chart.add_scatter(x=points[:, across], y=points[:, up], mode="markers", marker=marker, name=name)
    for update, j in ((chart.update_xaxes, across), (chart.update_yaxes, up)):
        update(title_text=label(space.names[j]), range=[0, 1], showgrid=False, constrain="domain", **_ticks(space, j))
    chart.update_yaxes(scaleanchor="x").update_traces(hoverinfo="skip")
    start = trial - step.particle
    values = enumerate(replay.run.values[start : start + len(step.positions)].tolist())
    notes = [f"Particle {i}, trial {start + i}: {label(value)}" for i, value in values]
    chart.update_traces(hovertext=notes, hoverinfo="text", selector={"name": "Particles"})
    ground = "stronger shading is a lower loss" if landscape else f"this shows 2 of {len(space)} parameters"
    caption = f"Each particle is pulled toward its own best point and the swarm's; {ground}."
    return Chart("flock", f"The swarm in iteration {step.iteration}", chart, caption)


def _contours(problem: Problem, size: int = 50) -> go.Contour:
    steps = np.linspace(0, 1, size)
    configs = problem.space.to_configs(
        problem.space.decode(np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2))
    )
    losses = np.array([evaluate(problem, config)[0] for config in configs]).reshape(size, size)
    shades = [[0, fade(NEUTRAL, 0.75)], [1, fade(NEUTRAL, 0)]]
    return go.Contour(x=steps, y=steps, z=losses, colorscale=shades, contours_coloring="heatmap", showscale=False,
                      line={"color": fade(NEUTRAL, 0.4)}, ncontours=12)  # fmt: skip


def _ticks(space: Space, j: int) -> dict[str, Any]:
    """Real values at even steps of a unit axis."""
    parameter = space.parameters[j]
    count = int(min(parameter.levels, 5))
    places = (np.arange(count) + 0.5) / count
    values = space.decode(np.tile(places[:, None], len(space)))[:, j].tolist()
    return {"tickvals": places, "ticktext": [label(parameter.from_number(v)) if v == v else "" for v in values]}
