"""Several results a trial: the Pareto front, its hypervolume, constraints, test scores, and any two numbers."""

import numpy as np

from bodiag.diagnostics import Diagnosis
from bodiag.plots.axes import LossAxis, markers, thin
from bodiag.plots.history import trial_axis
from bodiag.plots.theme import BAD, GOOD, MODEL, NEUTRAL, TARGET, WARN, Chart, fade, figure, label, panels
from bodiag.run import Run
from bodiag.space import Array


def results_of(run: Run) -> dict[str, Array]:
    """Every number measured in the trials of `run`, by name: the objectives, then the metrics."""
    objectives = {run.objective: run.values, **run.other_values}
    return objectives | {name: values for name, values in run.metrics.items() if name not in objectives}


def objective_charts(diagnosis: Diagnosis) -> list[Chart]:
    """The hypervolume, the feasible share and the test score, as far as the run of `diagnosis` has them."""
    return [chart for plot in (plot_hypervolume, plot_feasible, plot_holdout) if (chart := plot(diagnosis))]


def plot_results(diagnosis: Diagnosis, x: str, y: str) -> Chart:
    """The results named `x` and `y` for each completed trial of `diagnosis`, with the front or the best marked."""
    run, front = diagnosis.run, diagnosis.front
    results, marked = results_of(run), np.zeros(len(run), dtype=bool)
    marked[list(front.rows) if front else [diagnosis.best.row] if diagnosis.best else []] = True
    known = run.completed & np.isfinite(results[x] + results[y])
    shown = known & thin(marked & thin(np.zeros_like(marked)) if marked.sum() > 500 else marked)
    directions = {run.objective: run.direction, **run.other_objectives}
    chart, places = figure(x, y, 420, showlegend=True), []
    for name, update in ((x, chart.update_xaxes), (y, chart.update_yaxes)):
        values = results[name][known]
        axis = LossAxis.of(values, -1 if directions.get(name) == "maximize" else 1, keep=results[name][known & marked])
        update(**axis.layout)
        places.append(axis.pin(results[name]))
    is_front = front is not None and {x, y} == set(front.objectives)
    for name, rows, marker in (
        ("Infeasible", ~run.feasible, {"color": fade(BAD, 0.6), "symbol": "x", "size": 6}),
        ("Trial", run.feasible & ~marked, {"color": fade(NEUTRAL, 0.6), "size": 7}),
        ("On the front" if front else "Best", marked, {"color": TARGET, "size": 10}),
    ):
        if len(some := np.flatnonzero(rows & shown)):
            some = some[np.argsort(places[0][some], kind="stable")]
            exact = np.column_stack([run.numbers[some], results[x][some], results[y][some]])
            hover = "Trial %{customdata[0]}: %{customdata[1]:.5~g}, %{customdata[2]:.5~g}<extra></extra>"
            trace = markers(places[0][some], places[1][some], name=name, marker=marker, customdata=exact)
            if is_front and rows is marked:
                trace.update(mode="lines+markers", line_shape="hv" if directions[x] == "minimize" else "vh")
            chart.add_trace(trace.update(hovertemplate=hover))
    if is_front:
        caption = "No trial beats a purple one in both objectives; to gain in one, you give up some of the other."
        return Chart("front", "The Pareto front", chart, caption)
    return Chart("results", f"{y} against {x}", chart, "Each dot is a completed trial; extreme ones stand at the edge.")


def plot_hypervolume(diagnosis: Diagnosis) -> Chart | None:
    """The hypervolume of the front of `diagnosis` along the run; None with one objective."""
    if (front := diagnosis.front) is None:
        return None
    chart = figure("Trials", "Share of the final hypervolume", yaxis_tickformat=".0%", showlegend=False)
    chart.add_scatter(x=front.counts, y=front.hypervolumes, mode="lines", line={"color": MODEL, "width": 3})
    caption = f"The line levels off once the front stops moving; the second half added {front.recent_gain:.1%}."
    return Chart("hypervolume", "Is the front still growing?", chart, caption)


def plot_feasible(diagnosis: Diagnosis) -> Chart | None:
    """The share of feasible trials along the run of `diagnosis`; None if it had no constraint."""
    run = diagnosis.run
    ended = np.flatnonzero(run.completed | ~run.feasible)
    if not len(ended) or (run.feasible.all() and not any(name.startswith("constraint:") for name in run.metrics)):
        return None
    (x, title), reach = trial_axis(run), max(len(ended) // 12, 2)
    at, total = (
        np.linspace(0, len(ended) - 1, min(len(ended), 200)).astype(int),
        np.append(0, run.feasible[ended].cumsum()),
    )
    start, stop = np.maximum(at - reach, 0), np.minimum(at + reach + 1, len(ended))
    chart = figure(title, "Feasible share", yaxis={"tickformat": ".0%", "range": [0, 1.03]}, showlegend=False)
    chart.add_scatter(x=x[ended[at]], y=(total[stop] - total[start]) / (stop - start), fill="tozeroy", line_color=GOOD)
    caption = f"{total[-1]:,} of {len(ended):,} finished trials kept to the constraints; only those can be the best."
    return Chart("feasible", "Does it keep to the constraints?", chart, caption)


def plot_holdout(diagnosis: Diagnosis) -> Chart | None:
    """The objective and the test score of the best trial so far in `diagnosis`; None without a test score."""
    if (holdout := diagnosis.holdout) is None:
        return None
    run = diagnosis.run
    chart = panels([run.objective, holdout.metric], 1, 130, shared_xaxes=True, vertical_spacing=0.16)
    x = [*holdout.trials, max(int(run.numbers[-1]), *holdout.trials)]
    for row, (name, values, colour) in enumerate(
        ((run.objective, holdout.values, MODEL), (holdout.metric, holdout.scores, WARN)), 1
    ):
        line = {"shape": "hv", "color": colour}
        chart.add_scatter(
            x=x, y=[*values, values[-1]], name=label(name), line=line, mode="lines+markers", row=row, col=1
        )
        later = values[max(int(np.searchsorted(holdout.trials, x[-1] / 10)) - 1, 0) :]  # the first ones are far off
        if min(later) < max(later):
            chart.update_yaxes(**LossAxis(min(later), max(later), log=False).layout, row=row, col=1)
    chart.update_xaxes(title_text="Trial", row=2).update_layout(showlegend=False, margin_t=30)
    caption = (
        "Both lines follow the best trial so far by the objective; if only the upper one improves, it is overtuning."
    )
    return Chart("holdout", "Does the test score follow?", chart, caption)
