import dataclasses
import math

import numpy as np
import pytest

import bodiag
from bodiag.plots.axes import LossAxis
from bodiag.plots.choices import plot_early_late, plot_shares, value_summaries
from bodiag.plots.history import plot_history, plot_history_by
from bodiag.plots.parameters import plot_parameters
from bodiag.plots.theme import MODEL, WARMUP


def traces(chart):
    return {trace.name: trace for trace in chart.figure.data}


@pytest.fixture(scope="module")
def digits():
    return bodiag.diagnose(bodiag.optimize("digits", "tpe", min_points_in_model=20))


def test_warm_up_is_red_and_guided_trials_blue(digits):
    drawn, values = traces(plot_history(digits)), digits.run.values
    assert (list(drawn["Warm-up"].x), drawn["Warm-up"].marker.color) == (list(range(20)), WARMUP)
    assert (list(drawn["Model-guided"].customdata), drawn["Model-guided"].marker.color) == (list(values[20:]), MODEL)
    assert set(drawn["Best so far"].y) == set(np.minimum.accumulate(values))
    assert drawn["Optimum (0.007407)"].y[0] == 2 / 270


def test_panels_and_histograms_account_for_their_trials(digits):
    dots = [trace for trace in plot_history_by(digits, "classifier").figure.data if trace.mode == "markers"]
    assert sorted(x for trace in dots for x in trace.x) == list(range(100))
    early, late = plot_parameters(digits, ["classifier"]).figure.data
    assert (early.y.sum(), late.y.sum()) == (len(digits.encoded.early), len(digits.encoded.late))


def test_shares_add_up_and_value_summaries_match_the_trials(digits):
    np.testing.assert_allclose(sum(trace.y for trace in plot_shares(digits).figure.data), 1)
    assert [sum(bar.x) for bar in plot_early_late(digits, "classifier").figure.data] == pytest.approx([1, 1])
    losses = digits.run.to_frame().groupby("classifier").loss
    assert [(s.trials, s.best) for s in value_summaries(digits, "classifier")] == list(
        zip(losses.size(), losses.min(), strict=True)
    )


def test_a_choice_keeps_its_colour_when_others_are_missing(digits):
    forests = bodiag.diagnose(digits.run.take(digits.run.to_frame().classifier.to_numpy() == "random_forest"))
    alone = traces(plot_history(forests, by="classifier"))["random_forest"]
    assert alone.marker.color == traces(plot_shares(digits))["random_forest"].line.color


@pytest.mark.parametrize("sign", [1, -1])
def test_outliers_cannot_flatten_the_axis_and_the_best_is_always_on_it(sign):
    values = sign * np.array([-40, *np.linspace(-1, 1, 50), 1e9, 1e300])
    axis = LossAxis.of(values, sign)
    assert sorted(sign * np.array([axis.low, axis.high])) == [-40, 1]
    assert list(np.flatnonzero(axis.pinned(values))) == [51, 52]


def test_one_outlier_cannot_flatten_a_short_run():
    assert LossAxis.of(np.array([0.3, 0.2, 0.25, 0.22, 900.0])).high == 0.3


def test_thinning_keeps_the_best_and_every_failed_trial():
    problem = bodiag.Problem(bodiag.problem("two-wells").space, lambda c: math.nan if c["x1"] > 4.5 else c["x2"])
    run = dataclasses.replace(bodiag.optimize(problem, "random", 30_000), direction="maximize")
    drawn = traces(plot_history(bodiag.diagnose(run)))
    assert list(drawn["Failed"].x) == list(np.flatnonzero(run.failed))
    assert len(drawn["Warm-up"].x) < 2500
    assert np.nanargmax(run.values) in drawn["Warm-up"].x
    assert drawn["Best"].y[0] == np.nanmax(run.values)
