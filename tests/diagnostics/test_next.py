"""What to do next: the forecast, the luck of the best, the test score, and stopping a study."""

import dataclasses
import json
import time

import numpy as np
import optuna
import pytest

import bodiag
from bodiag import InputError, Problem, diagnose
from bodiag.integrations.optuna import StopWhenConverged
from tests.diagnostics.searches import SQUARE, bare, bowl, closing_in, codes, run_of, uniform


def test_the_forecast_is_in_the_objectives_units_and_never_negative():
    run = run_of(uniform(60), lambda config: 10 + bowl(config))
    forecast = diagnose(run).forecast
    assert forecast.trials == 60
    assert 0 <= forecast.low <= forecast.median < forecast.high
    scaled = diagnose(run_of(uniform(60), lambda config: 5000 - 100 * bowl(config), direction="maximize")).forecast
    assert scaled.high == pytest.approx(100 * forecast.high, rel=1e-3)


def test_the_forecast_stops_at_a_natural_bound_and_at_the_optimum():
    accuracy = diagnose(run_of(uniform(30), lambda config: 1 - bowl(config), direction="maximize"))
    assert accuracy.best.value + accuracy.forecast.high == pytest.approx(1)
    known = diagnose(run_of(uniform(30), lambda config: 7 + bowl(config)), optimum=7)
    assert known.forecast.high <= known.best.value - 7 + 2 * known.noise.sd + 1e-12


def test_most_gains_fall_below_the_forecasts_high():
    runs = [bare(bodiag.optimize(p, "tpe", 100, seed)) for p in ("rastrigin", "rosenbrock") for seed in range(15)]
    looks = [(diagnose(run.take(slice(50))), run.losses.min()) for run in runs]
    assert sum(found.best.value - last > found.forecast.high for found, last in looks) <= 6
    assert sum(found.best.value - last > found.forecast.low for found, last in looks) >= 15


def test_a_stop_is_not_taken_back_while_nothing_is_gained():
    for seed in range(3):
        run = bare(bodiag.optimize("sphere", "tpe", 150, seed))
        actions = [diagnose(run.take(slice(count))).advice.action for count in range(20, 151, 5)]
        assert actions[0] == "go on"
        assert actions[-1] == "stop"
        assert actions == sorted(actions)


@pytest.mark.parametrize(
    "run", [run_of(uniform(5)), run_of(uniform(), lambda c: 1.0), run_of(uniform(), lambda c: np.nan)]
)
def test_a_short_constant_or_failed_run_gets_no_numbers(run):
    found = diagnose(run).to_dict()
    assert (found["noise"], found["forecast"]) == (None, None)


def test_the_expected_value_discounts_luck():
    errors = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        problem = Problem(SQUARE, lambda config, rng=rng: bowl(config) + 0.03 * rng.standard_normal())
        found = diagnose(bodiag.optimize(problem, "tpe", 80, seed))
        errors.append(np.abs(np.array([found.noise.expected, found.best.value]) - bowl(found.best.config)))
        assert found.noise.tied >= len(found.noise.ties) > 2
        assert len(found.noise.rerun) == 3
    expected, recorded = np.mean(errors, axis=0)
    assert expected < recorded / 3


def with_test_score(name, score):
    configs, rng = closing_in(), np.random.default_rng(0)
    return run_of(configs, metrics={name: np.array([score(c) + 1e-4 * rng.standard_normal() for c in configs])})


def test_overtuning_is_named_and_the_test_score_never_picks_the_best():
    run = with_test_score("test_accuracy", lambda config: 1 - abs(bowl(config) - 0.02))
    found = diagnose(run)
    assert (found.holdout.direction, found.advice.action) == ("maximize", "stop")
    assert "overtuned" in codes(run)
    assert found.best.value == run.values.min()
    assert found.holdout.peak != found.best.trial
    assert "overtuned" not in codes(with_test_score("test_loss", bowl))


def test_a_test_score_is_plainly_named_or_given():
    assert diagnose(with_test_score("test_time", bowl)).holdout is None
    run = with_test_score("later", bowl)
    assert (diagnose(run).holdout, diagnose(run, holdout="later").holdout.metric) == (None, "later")
    with pytest.raises(InputError, match="Did you mean 'later'"):
        diagnose(run, holdout="latre")


def test_a_diagnosis_prints_in_full_and_keeps_names_as_text():
    found = diagnose(run_of([{"<b>x</b>": c["x"], "y": c["y"]} for c in closing_in()], lambda c: (c["y"] - 0.6) ** 2))
    printed = " ".join(str(found).split())
    assert all(words in printed for words in (found.converges.reason, found.advice.reason, "more trials gain", "<b>x"))
    assert "&lt;b&gt;x" in found._repr_html_()
    assert "<b>x" not in found._repr_html_()
    band = next(trace for trace in found.plot().data if trace.name.startswith("Forecast"))
    assert max(band.x) == 199
    assert min(band.y) < found.best.value
    json.dumps(found.to_dict(), allow_nan=False)


def slow_bowl(trial):
    time.sleep(0.01)
    return bowl({name: trial.suggest_float(name, 0, 1) for name in "xy"})


def test_the_best_trial_is_given_by_its_own_name_too():
    run = bodiag.optimize("sphere", "random", 20)
    row = diagnose(run).best.row
    assert f"at trial {row} (exp-56)" in str(diagnose(dataclasses.replace(run, names={row: "exp-56"})))


def test_the_callback_stops_a_study_that_has_converged():
    study, callback = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0)), StopWhenConverged()
    study.optimize(slow_bowl, n_trials=1000, callbacks=[callback])
    assert 30 <= len(study.trials) < 1000
    assert diagnose(study).advice.action == callback.diagnosis.advice.action == "stop"


def test_the_callback_leaves_a_grid_to_finish():
    grid = {name: np.linspace(0, 1, 8).tolist() for name in "xy"}
    study = optuna.create_study(sampler=optuna.samplers.GridSampler(grid))
    study.optimize(slow_bowl, callbacks=[StopWhenConverged()])
    assert len(study.trials) == 64
