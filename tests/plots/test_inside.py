import dataclasses

import numpy as np
import pytest

import bodiag
from bodiag.experiments.demos.replay import profile, replay
from bodiag.experiments.demos.swarms import run_swarms
from bodiag.plots.inside import plot_model, plot_particles


@pytest.mark.parametrize(
    ("generator", "options"),
    [
        ("gp", {}),
        ("smac", {}),
        ("smac", {"preset": "autoflow", "acq_func": "EIps"}),
        ("tpe", {"thompson_sampling": True}),
    ],
)
def test_a_replay_explains_each_recorded_trial_by_its_chosen_candidate(generator, options, tmp_path):
    bodiag.optimize("digits", generator, 50, seed=4, out=tmp_path / "run.jsonl", **options)
    again = replay(bodiag.load(tmp_path / "run.jsonl"))
    assert len(again.steps) == 50
    np.testing.assert_allclose([step.candidates[step.chosen] for step in again.steps], again.unit)


def test_the_drawn_acquisition_is_the_score_that_chose_the_trial():
    again = replay(bodiag.optimize("digits", "smac", 21, preset="autoflow"))
    step, along = again.steps[20], profile(again.space, again.steps[20], "classifier")
    bars = plot_model(again, 20, "classifier").figure.data[-1]
    assert along.values[np.argmax(bars.y)] == again.run.config(20)["classifier"]
    assert max(bars.y) == pytest.approx(step.scores[step.chosen])


def test_the_drawn_densities_are_densities_and_favour_the_optimum():
    again = replay(
        bodiag.optimize(bodiag.Problem(bodiag.problem("sphere").space, lambda c: abs(c["x1"] - 2)), "tpe", 80)
    )
    trial = max(t for t, step in enumerate(again.steps) if step.model)
    good, bad, ratio = plot_model(again, trial, "x1").figure.data
    np.testing.assert_allclose(ratio.y, good.y / bad.y)
    assert good.x[np.argmax(good.y)] == pytest.approx(2, abs=0.5)


def test_a_replay_stops_where_the_record_differs():
    run = bodiag.optimize("sphere", "tpe", 60, min_points_in_model=10)
    assert 10 <= len(replay(dataclasses.replace(run, values=-run.values)).steps) < 15


def test_a_forest_ranks_the_following_trials_of_a_smooth_bowl_better_than_chance():
    assert np.nanmean(replay(bodiag.optimize("sphere", "smac", 60, preset="autoflow")).skill) > 0.15


def test_the_drawn_particles_are_that_iterations_trials():
    again = replay(bodiag.optimize("two-wells", "pso", 30, particles=10))
    particles = next(
        t for t in plot_particles(again, 10, bodiag.problem("two-wells")).figure.data if t.name == "Particles"
    )
    np.testing.assert_allclose(np.column_stack([particles.x, particles.y]), again.unit[10:20])


def test_flights_follow_the_papers_swarms_by_iteration():
    improved, plain, quantum = run_swarms("weights-sine", range(1), lambda *counts: None, lambda: False, patience=2)
    run = bodiag.optimize("weights-sine", "pso", 1800, preset="paper", patience=2)
    assert list(improved.fitness[0]) == [run.values[: 30 * i].min() for i in range(1, 61)]
    assert improved.fitness[0, 0] == plain.fitness[0, 0] == quantum.fitness[0, 0]
    assert improved.restarts.any() and not plain.restarts.any()
    assert np.isnan(quantum.inertia).all()
