"""What each loss transform does to the losses, and to SMAC's forest and acquisition."""

from collections.abc import Mapping

from bodiag.diagnostics import Diagnosis
from bodiag.experiments.demos.replay import Replay, profile
from bodiag.generators.transforms import TRANSFORMS
from bodiag.plots.axes import markers, thin
from bodiag.plots.groups import groups
from bodiag.plots.history import trial_axis
from bodiag.plots.inside import ParameterAxis, forest_traces
from bodiag.plots.theme import Chart, label, panels

NAMES: dict[str | None, str] = {None: "Untransformed", "scaled": "Scaled", "log_scaled": "Log-scaled"}


def transform_name(transform: str | None) -> str:
    """What a page calls `transform`."""
    return NAMES.get(transform, str(transform))


def plot_transformed(diagnosis: Diagnosis) -> Chart:
    """The losses of `diagnosis` under each transform. The axes are linear, which is how a surrogate sees them."""
    run, usable = diagnosis.run, diagnosis.encoded.comparable
    x, x_title = trial_axis(run)
    chart = panels([transform_name(transform) for transform in TRANSFORMS], len(TRANSFORMS), height=260)
    losses = run.losses[usable]
    shown = thin(losses == losses.min(initial=float("inf")), most=1000)
    for column, transform in enumerate(TRANSFORMS.values(), 1):
        heights = transform(losses) if len(losses) else losses
        for group in groups(diagnosis, diagnosis.encoded.branch):
            rows = group.rows[usable] & shown
            marker = {"color": group.colour, "size": 7 if len(run) < 600 else 4, "opacity": 0.8}
            dots = markers(x[usable][rows], heights[rows], marker=marker, name=label(group.name))
            chart.add_trace(dots.update(legendgroup=dots.name, showlegend=column == 1), row=1, col=column)
    measure = run.objective if run.sign > 0 else f"negated {run.objective}"
    chart.update_xaxes(title_text=x_title).update_yaxes(title_text=label(measure), col=1)
    caption = (
        "These are the numbers that a surrogate is fitted on: scaling keeps their shape, while the log squeezes the "
        "bad losses and spreads out the good ones."
    )
    return Chart("transformed", "The same losses under each transform", chart, caption)


def plot_beliefs(replays: Mapping[str | None, Replay], trial: int, name: str) -> Chart:
    """The forest and the acquisition at `trial` along the parameter `name`, a column for each of `replays`."""
    chart = panels([*map(transform_name, replays), *[""] * len(replays)], len(replays), height=200, shared_xaxes=True,
                   vertical_spacing=0.06)  # fmt: skip
    for column, replay in enumerate(replays.values(), 1):
        step = replay.steps[trial]
        if step.model is None:
            continue
        along = profile(replay.space, step, name)
        x_axis = ParameterAxis(replay.space, along)
        belief, acquisition = forest_traces(x_axis, step.model, along)
        chart.add_traces([*belief, acquisition], rows=[1] * len(belief) + [2], cols=column)
        chart.update_xaxes(col=column, **x_axis.layout).update_xaxes(title_text=label(name), col=column, row=2)
    chart.update_yaxes(title_text="Mean and spread", row=1, col=1).update_yaxes(title_text="Acquisition", row=2, col=1)
    caption = (
        "Above, what the forest predicts, with the value to beat dashed; below, the score that picks the next trial. "
        "A wide spread can outweigh a poor mean."
    )
    return Chart("beliefs", f"The surrogate and the acquisition at trial {trial}", chart, caption)
