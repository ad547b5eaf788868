import numpy as np
import pytest

import bodiag
from bodiag.problems import PROBLEMS
from bodiag.problems.digits import digits_split
from scripts.build_digits import grid


@pytest.fixture(scope="module")
def best_of_each():
    """Each classifier's best configuration, found by looking up the whole grid."""
    digits = bodiag.problem("digits")
    return {config["classifier"]: config for config in sorted(grid(digits.space), key=digits.objective, reverse=True)}


def test_digits_has_the_unequal_budget():
    split = digits_split()
    assert [len(labels) for _, labels in (split.train, split.svm_train, split.validation, split.test)] == [
        1077, 68, 270, 450,
    ]  # fmt: skip


def test_only_the_forest_comes_within_tolerance_of_the_optimum(best_of_each):
    digits = bodiag.problem("digits")
    errors = {name: round(270 * digits.objective(config)) for name, config in best_of_each.items()}
    assert errors == {"random_forest": 2, "logistic_regression": 5, "libsvm_svc": 28, "liblinear_svc": 40}
    assert (digits.optimum, digits.tolerance) == (2 / 270, 2 / 270)


def test_retraining_gives_the_stored_results(best_of_each):
    stored, live = bodiag.problem("digits"), bodiag.problem("digits-live")
    for config in [*best_of_each.values(), *stored.space.sample(np.random.default_rng(0), 4)]:
        assert live.objective(config) == pytest.approx(stored.objective(config), abs=1.5 / 270)
        assert live.metrics(config) == pytest.approx(stored.metrics(config), abs=2.5 / 450)


def test_a_run_reports_the_test_accuracy_of_its_best_configuration():
    run = bodiag.optimize("digits", "random", 30)
    assert run.best_metrics == bodiag.problem("digits").metrics(bodiag.diagnose(run).best.config)
    assert 0.9 < run.best_metrics["test accuracy"] < 1


def test_the_table_ignores_values_given_for_inactive_parameters():
    digits = bodiag.problem("digits")
    assert digits.objective({**digits.optimum_config, "kernel": "poly", "degree": 3}) == digits.optimum


@pytest.mark.parametrize("name", PROBLEMS)
def test_every_problem_runs_and_never_beats_its_optimum(name):
    problem = bodiag.problem(name)
    run = bodiag.optimize(problem, "random", 4 if PROBLEMS[name].trains else 200)
    assert problem.name == name
    assert len(set(run.values[run.completed])) > 1
    if problem.optimum is not None:
        assert problem.objective(problem.optimum_config) == pytest.approx(problem.optimum, abs=1e-12)
        assert np.nanmin(run.values) >= problem.optimum


def test_the_failing_bowl_fails_on_three_tenths_of_its_square():
    assert bodiag.optimize("failing-bowl", "random", 3000).failed.mean() == pytest.approx(0.3, abs=0.03)


def test_network_fitness_is_the_mean_squared_error():
    problem = bodiag.problem("weights-iris")
    zeros = dict.fromkeys(problem.space.names, 0.0)
    assert len(zeros) == 5 * 6 + 7 * 3
    assert problem.objective(zeros) == pytest.approx(1 / 3)  # all outputs 0, against one-hot targets
    thirds = zeros | dict.fromkeys(problem.space.names[-3:], 1 / 3)
    assert problem.objective(thirds) == pytest.approx(2 / 9)
