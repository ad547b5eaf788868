import math
import sys
from importlib.util import find_spec

import optuna
import pytest

import bodiag
from bodiag import Choice, Float, InputError, Int, Problem, Space
from bodiag.generators.adapters import SMAC3, HyperoptTPE, OptunaCMAES, OptunaTPE, from_optuna

SPACE = Space(
    Choice("algo", ["svm", None, [1, 2]]),
    Choice("kernel", ["rbf", "poly"], when={"algo": "svm"}),
    Int("degree", 1, 9, step=2, when={"kernel": "poly"}),
    Float("C", 1e-3, 10, log=True, when={"algo": ["svm", None]}),
    Choice("size", [16, 32, 256], ordered=True),
    Float("share", 0.1, 0.7, step=0.2, when={"size": [16, 32], "algo": "svm"}),
    Int("trees", 1, 500, log=True),
    Float("fixed", 2, 2),
    Float("x", -1, 1),
)
LINE = Problem(Space(Float("x", -1, 1)), lambda config: config["x"] ** 2)
needs_smac = pytest.mark.skipif(not find_spec("smac"), reason="SMAC3 excludes the lowest scikit-learn")


@pytest.mark.parametrize(
    ("adapter", "batches"), [(OptunaTPE, 10), (HyperoptTPE, 10), pytest.param(SMAC3, 3, marks=needs_smac)]
)
def test_proposes_exactly_the_active_parameters_and_leaves_nothing_behind(
    adapter, batches, tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    optimiser = bodiag.generator(adapter, SPACE, seed=1, trials=30)
    for _ in range(batches):
        configs = [optimiser.ask() for _ in range(3)]
        for config in reversed(configs):
            assert set(config) == {p.name for p in SPACE.active(config)}
            assert all(value in SPACE[name] for name, value in config.items())
            optimiser.tell(dict(config), config["x"] ** 2)
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


def test_optuna_adapter_gives_the_run_that_optuna_gives():
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=4))
    study.optimize(lambda trial: trial.suggest_float("x", -1, 1) ** 2, n_trials=20)
    assert bodiag.optimize(LINE, OptunaTPE, trials=20, seed=4).values.tolist() == [t.value for t in study.trials]


@pytest.mark.parametrize(
    "sampler",
    [optuna.samplers.TPESampler, lambda s: optuna.samplers.TPESampler(seed=s), optuna.samplers.TPESampler()],
    ids=["class", "function", "instance"],
)
def test_any_form_of_sampler_follows_the_seed(sampler):
    first, again, other = (bodiag.optimize(LINE, from_optuna(sampler), 14, seed).values for seed in (0, 0, 1))
    assert first.tolist() == again.tolist()
    assert not set(first) & set(other)


def test_results_reach_the_trial_that_they_belong_to():
    optimiser = OptunaTPE(LINE.space, 0)
    first, second = optimiser.ask(), optimiser.ask()
    optimiser.tell(second, 2.0)
    optimiser.tell(first, math.nan)
    assert [(t.state.name, t.value) for t in optimiser.study.trials] == [("FAIL", None), ("COMPLETE", 2.0)]
    with pytest.raises(InputError, match="no result yet"):
        optimiser.tell(first, 1.0)


@needs_smac
def test_smac3_goes_on_when_a_small_space_is_used_up():
    problem = Problem(Space(Choice("a", [0, 1, 2])), lambda config: config["a"])
    assert bodiag.optimize(problem, SMAC3, trials=6).completed.all()


def test_cma_es_declines_categories():
    with pytest.raises(NotImplementedError):
        OptunaCMAES(SPACE, 0)


@pytest.mark.parametrize(
    ("adapter", "module", "extra"),
    [(OptunaTPE, "optuna", "optuna"), (SMAC3, "smac", "smac3"), (HyperoptTPE, "hyperopt", "hyperopt")],
)
def test_a_missing_library_names_its_extra(adapter, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"\[{extra}\]"):
        adapter(LINE.space, 0)


STEPS = Space(Int("n", 16, 128, step=16), Choice("kind", ["a", "b"]), Choice("size", [8, 64], ordered=True))


def tried(sampler, space=STEPS, trials=6, seed=0):
    run = bodiag.optimize(Problem(space, lambda config: 1.0), from_optuna(sampler), trials, seed)
    return [run.config(row) for row in range(len(run))]


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_samplers_see_values_and_may_reach_the_end_of_their_grid():
    fixed, samplers = {"n": 32, "kind": "b", "size": 64}, optuna.samplers
    assert tried(samplers.PartialFixedSampler(fixed, samplers.RandomSampler())) == [fixed] * 6
    grid = tried(samplers.GridSampler({"n": [16, 48], "kind": ["a", "b"], "size": [8]}))
    assert len(grid) == 6
    assert {(c["n"], c["kind"]) for c in grid[:4]} == {(16, "a"), (16, "b"), (48, "a"), (48, "b")}
    assert len({str(config) for config in tried(samplers.BruteForceSampler, trials=34)}) == 32


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_a_quasi_random_sampler_follows_the_seed_of_the_run():
    for sampler in (optuna.samplers.QMCSampler, optuna.samplers.QMCSampler(seed=1, scramble=True)):
        first, again, other = ([c["x"] for c in tried(sampler, LINE.space, seed=seed)] for seed in (0, 0, 1))
        assert first == again and not set(first) & set(other)


@needs_smac
def test_smac3_goes_on_after_failed_trials():
    losses = iter([math.nan, 3, math.nan, 2, 1, math.inf, 4, 5])
    assert len(bodiag.optimize(Problem(LINE.space, lambda config: next(losses)), "smac3", 8)) == 8
