"""bodiag's generators inside an Optuna study."""

import math
import pickle
from collections import Counter

import optuna
import pytest

import bodiag
from bodiag import InputError
from bodiag.diagnostics.tools import explore_more
from bodiag.generators.registry import BUILT_IN
from bodiag.integrations.optuna import Sampler

optuna.logging.set_verbosity(optuna.logging.ERROR)


def branching(trial):
    if trial.suggest_categorical("algo", ["svm", "forest", None]) != "svm":
        return 1 + trial.suggest_int("depth", 1, 19, step=2) / 100 + trial.suggest_float("share", 0, 1, step=0.25)
    loss = (math.log10(trial.suggest_float("C", 1e-3, 1e3, log=True)) - 1) ** 2 / 10
    if trial.suggest_categorical("kernel", ["rbf", "poly"]) == "poly":
        loss += trial.suggest_int("degree", 2, 5) / 10
    return loss


def bowl(trial):
    return (trial.suggest_float("x", 0, 1) - 0.3) ** 2 + (trial.suggest_float("y", 0, 1) - 0.7) ** 2


def grid(trial):
    return abs(trial.suggest_int("i", 0, 7) - 3) + abs(trial.suggest_int("j", 0, 7) - 5)


def studied(objective, trials, name="gp", seed=0, direction="minimize", **keywords):
    study = optuna.create_study(sampler=Sampler(name, seed=seed), direction=direction)
    study.optimize(objective, trials, **keywords)
    return study


def params(study):
    return [str(trial.params) for trial in study.trials]


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_seed_decides_the_study(name):
    first, again, other = (params(studied(branching, 25, name, seed)) for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize("name", ["gp", "tpe", "smac"])
def test_it_learns_conditions_and_maximises(name):
    assert studied(lambda trial: -branching(trial), 80, name, direction="maximize").best_value > -1e-3


def test_it_keeps_away_from_failed_and_pruned_trials():
    def objective(trial):
        if trial.suggest_float("x", 0, 1) > 0.7:
            raise ArithmeticError  # before y is suggested
        loss = bowl(trial)
        if trial.params["y"] < 0.3:
            trial.report(-1, 0)  # an early value that looks better than any result
            raise optuna.TrialPruned
        return loss

    study = studied(objective, 40, catch=ArithmeticError)
    assert study.best_value < 1e-3
    assert Counter(trial.state.name for trial in study.trials[15:])["COMPLETE"] >= 18


def test_it_learns_from_enqueued_trials_and_survives_one_out_of_range():
    study = optuna.create_study(sampler=Sampler("tpe", probes=False))
    for fixed in ({"x": 0.9, "y": 0.1}, {"x": 7.0, "y": 0.5}, {"x": 0.3}, {"x": 0.3, "y": 0.7}):
        study.enqueue_trial(fixed)
    with pytest.warns(UserWarning, match="out of range"):
        study.optimize(bowl, 40)
    assert all(0 <= trial.params["x"] <= 1 for trial in study.trials[2:])
    assert sorted(trial.value for trial in study.trials[20:])[5] < 0.01


@pytest.mark.parametrize(("name", "objective"), [*((name, bowl) for name in BUILT_IN), ("gp", grid), ("tpe", grid)])
def test_a_resumed_study_repeats_no_point(name, objective):
    study = studied(objective, 4, name)
    for sampler in (Sampler(name), Sampler(name), None):
        study.sampler = sampler or pickle.loads(pickle.dumps(study.sampler))
        study.optimize(objective, 8)
    assert len(set(params(study))) == 28


def test_workers_with_one_seed_do_not_try_the_same_point():
    storage = optuna.storages.InMemoryStorage()
    workers = [
        optuna.create_study(storage=storage, study_name="s", sampler=Sampler(), load_if_exists=True) for _ in range(3)
    ]
    workers[0].optimize(grid, 1)
    for _ in range(10):
        running = [(study, trial := study.ask(), grid(trial)) for study in workers]
        for study, trial, value in running:
            study.tell(trial, value)
    assert len(set(params(workers[0]))) == 31
    assert studied(bowl, 40, n_jobs=4).best_value < 0.01


def test_a_range_may_depend_on_another_parameter():
    def objective(trial):
        low = trial.suggest_float("low", 0, 1)
        return (low - 0.4) ** 2 + (trial.suggest_float("high", low, 1) - 0.8) ** 2

    assert studied(objective, 40).best_value < 1e-3


def test_what_it_cannot_serve_is_refused_at_once():
    with pytest.raises(InputError, match="one objective"):
        optuna.create_study(directions=["minimize"] * 2, sampler=Sampler()).optimize(lambda t: (bowl(t), 0), 1)
    with pytest.raises(InputError, match="Did you mean 'tpe'"):
        Sampler("tpee")
    with pytest.raises(InputError, match="n_samples"):
        Sampler("gp", n_sample=3)


def test_the_line_in_a_fix_can_be_pasted():
    study = optuna.create_study()
    study.optimize(bowl, 3)
    exec(explore_more(bodiag.load(study)).partition("sampler: ")[2], {"study": study})
    assert isinstance(study.sampler, Sampler)
