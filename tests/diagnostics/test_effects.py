"""Which parameters matter, where to search next, and the code for that."""

import dataclasses
import json
import math
import sys
from types import SimpleNamespace

import numpy as np
import optuna
import pytest
from sklearn.model_selection import ParameterSampler

import bodiag
from bodiag import Choice, Float, InputError, Int, Problem, Run, Space
from bodiag.diagnostics.effects import Effects
from bodiag.report.effects import effects_charts
from bodiag.trials import Trial

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
PLANE = Space(Float("x", 0, 10), Float("idle", 0, 10))
BRANCHES = Space(
    Choice("algo", ["good", "bad"]),
    Float("rate", 1e-4, 1, log=True, when={"algo": "good"}),
    Int("depth", 1, 9, when={"algo": "bad"}),
)
NASTY = "a'\"\nimport os # <b>"
MIXED = Space(
    Choice("class", [NASTY, None, True]),
    Float(NASTY, 1e-3, 10, log=True, when={"class": [NASTY, None]}),
    Choice("kind", ["p", "q"], when={"class": True}),
    Int("odd", 1, 41, step=2, when={"kind": "q"}),
    Int("units", 2, 64, log=True),
    Int("layers", 1, 3),
    Float("share", 0.1, 0.9),
    Float("stepped", 0.05, 2.05, step=0.1),
    Float("fixed", 0.5, 0.5),
)


def bowl(config):
    return (config["x"] - 3) ** 2


def search(space=PLANE, loss=bowl, trials=60, generator="random", seed=0):
    return bodiag.optimize(Problem(space, loss), generator, trials, seed=seed)


def answers(effects):
    return {p.name: (p.matters, p.action) for p in effects.parameters}


def test_the_curve_and_the_good_range_follow_the_truth():
    effects = bodiag.effects(bodiag.diagnose(search()))
    assert answers(effects) == {"x": ("yes", "narrow"), "idle": ("no", "fix")}
    x = effects["x"]
    assert x.importance > 0.98
    assert 0 < x.good.low < 3 < x.good.high < 6
    assert x.curve.expected == pytest.approx((np.array(x.curve.values) - 3) ** 2, abs=3)
    assert (effects.space["x"], effects.space["idle"].levels) == (x.good, 1)
    assert "narrow" in repr(effects)
    assert json.loads(json.dumps(effects.to_dict()))["parameters"][0]["matters"] == "yes"


@pytest.mark.parametrize("seed", range(3))
def test_a_parameter_does_not_matter_because_the_optimiser_settled_in_it(seed):
    rng = np.random.default_rng(seed)
    effects = bodiag.effects(
        search(loss=lambda c: bowl(c) + rng.normal(0, 0.3), trials=100, generator="tpe", seed=seed)
    )
    assert effects["x"].matters == "yes"
    assert effects["idle"].matters != "yes"
    assert effects["idle"].importance < 0.05


def test_the_scale_and_sign_of_the_objective_and_the_names_change_nothing():
    run = search()
    columns = tuple(dataclasses.replace(c, name=c.name[::-1] + "_") for c in run.columns)
    space = Space(*(dataclasses.replace(p, name=p.name[::-1] + "_") for p in PLANE))
    other = dataclasses.replace(run, values=7 - 1e6 * run.values, direction="maximize", columns=columns, space=space)
    for a, b in zip(bodiag.effects(run).parameters, bodiag.effects(other).parameters, strict=True):
        assert (a.matters, a.next.low, a.next.high) == (b.matters, b.next.low, b.next.high)
        assert a.importance == pytest.approx(b.importance, abs=1e-4)
        assert b.curve.low == pytest.approx(7 - 1e6 * np.array(a.curve.high), rel=1e-3, abs=100)


@pytest.mark.parametrize("bad", [math.nan, 1e300])
def test_a_region_of_failures_or_penalties_is_left_out_and_hides_nothing(bad):
    effects = bodiag.effects(search(loss=lambda c: bad if c["idle"] > 6 else bowl(c), trials=100))
    assert answers(effects) == {"x": ("yes", "narrow"), "idle": ("yes", "narrow")}
    assert effects.space["idle"].high < 7.5


def test_failures_at_random_hide_nothing():
    rng = np.random.default_rng(0)
    effects = bodiag.effects(search(loss=lambda c: math.nan if rng.random() < 0.15 else bowl(c), trials=100))
    assert (effects["x"].matters, effects["idle"].matters != "yes") == ("yes", True)
    assert 3 in effects.space["x"]


def test_infeasible_trials_do_not_draw_the_next_space():
    run = search(trials=100)
    effects = bodiag.effects(dataclasses.replace(run, feasible=run.column("x").data > 5))
    assert effects.space["x"].low > 3.5
    assert "infeasible" in effects.basis


def test_pruned_trials_count_by_their_curves():
    def trial(config):
        loss = bowl(config)
        if loss > 0.3:
            return Trial(config, math.nan, details={"state": "pruned", "curve": {1: loss + 1}})
        return Trial(config, loss, details={"state": "complete", "curve": {1: loss + 1, 2: loss}})

    run = Run.of([trial(config) for config in PLANE.sample(np.random.default_rng(0), 60)], space=PLANE)
    assert run.completed.sum() < 15
    assert answers(bodiag.effects(run))["x"] == ("yes", "narrow")


def test_with_several_objectives_it_is_about_one_and_says_so():
    run = search()
    run = dataclasses.replace(
        run, other_objectives={"cost": "minimize"}, other_values={"cost": run.column("idle").data}
    )
    assert "about loss alone" in bodiag.effects(run).basis
    assert bodiag.effects(run.select("cost")).parameters[0].name == "idle"


def test_a_bad_branch_goes_with_its_parameters_but_only_after_a_fair_trial():
    def loss(config):
        return 9 + config["depth"] / 9 if config["algo"] == "bad" else (math.log10(config["rate"]) + 2) ** 2

    run = search(BRANCHES, loss, 80)
    effects = bodiag.effects(run)
    assert (effects.space.names, effects.space["algo"].choices) == (("algo", "rate"), ("good",))
    assert effects["depth"].action == "drop"
    bad = ~np.isnan(run.column("depth").data)
    assert "bad" in bodiag.effects(run.take(np.flatnonzero(~bad | (bad.cumsum() <= 6)))).space["algo"]


def test_a_shared_range_that_rests_on_one_branch_says_so():
    space = Space(Choice("model", ["a", "b"]), Float("rate", 0, 1), Float("depth", 0, 1, when={"model": "b"}))
    rng = np.random.default_rng(0)
    configs = [{"model": "a", "rate": rate} for rate in rng.random(50).tolist()]
    configs += [{"model": "b", "rate": 0.9, "depth": 0.5}, {"model": "b", "rate": 0.8, "depth": 0.1}]
    trials = [Trial(config, (config["rate"] - 0.3) ** 2) for config in configs]
    found = bodiag.effects(bodiag.Run.of(trials, space=space))
    assert found.notes == ("The best trials all have model = a, so the next range of rate may not suit another model.",)


def test_a_choice_that_coincides_with_a_rare_branch_is_not_taken_for_a_parent():
    configs = [{"mode": "abb"[min(i, 2)], "algo": "zxy"[i and 1 + i % 2]} for i in range(30)]
    configs = [c | {"depth": i / 7} if i else c for i, c in enumerate(configs)]
    configs = [c | {"drop": i / 9} if c["algo"] == "y" else c for i, c in enumerate(configs)]
    space = bodiag.effects(Run.of([Trial(config, 1.0) for config in configs])).space
    assert list(space["depth"].when) == ["algo"]


@pytest.mark.parametrize(
    ("p", "sign", "bounds"),
    [
        (Float("p", 1e-4, 1e-2, log=True), -1, lambda p: p.high > 0.02),
        (Float("p", 0.5, 0.98), -1, lambda p: 0.98 < p.high < 1),
        (Float("p", 0.5, 1), -1, lambda p: p.high == 1),
        (Float("p", 0, 5), 1, lambda p: p.low == 0),
        (Float("p", 0.1, 5), 1, lambda p: 0 < p.low < 0.1),
        (Int("p", 3, 40), 1, lambda p: p.low == 1),
        (Int("p", 1, 40), 1, lambda p: p.low == 1),
        (Choice("p", [8, 16, 32, 64], ordered=True), -1, lambda p: p.choices[-1] == 128),
    ],
)
def test_a_range_is_widened_where_results_improve_but_not_past_a_natural_bound(p, sign, bounds):
    assert bounds(bodiag.effects(search(Space(p, Float("y", 0, 1)), lambda c: sign * c["p"])).space["p"])


@pytest.mark.parametrize(
    ("loss", "trials", "words"),
    [
        (bowl, 5, "too early"),
        (lambda c: 1.0, 40, "the same loss"),
        (lambda c: math.nan, 40, "No trial completed"),
        (lambda c: math.sin(1e6 * c["x"]), 80, "too poorly"),
    ],
)
def test_a_run_that_cannot_tell_gets_a_sentence_and_keeps_its_space(loss, trials, words):
    effects = bodiag.effects(search(loss=loss, trials=trials))
    assert words in effects.summary
    assert words in effects._repr_html_()
    assert effects.space == PLANE
    assert {(p["importance"], p["matters"]) for p in effects.to_dict()["parameters"]} == {(None, "unclear")}
    assert effects_charts(effects) == []
    assert effects.plot().layout.title.text


def test_names_stay_text_in_html_and_charts():
    effects = bodiag.effects(search(Space(Float(NASTY, 0, 1)), lambda c: c[NASTY]))
    assert "# &lt;b&gt;" in effects._repr_html_()
    assert "# &lt;b&gt;" in effects.plot().layout.annotations[0].text


def defined(tool, name):
    exec(Effects(run=Run.of([]), space=MIXED).code(tool), scope := {})
    return scope[name]


def optuna_configs():
    study, suggest = optuna.create_study(sampler=optuna.samplers.RandomSampler(0)), defined("optuna", "suggest")
    return [suggest(study.ask()) for _ in range(100)]


def sklearn_configs():
    return list(ParameterSampler(defined("scikit-learn", "param_distributions"), 100, random_state=0))


@pytest.mark.parametrize("draw", [optuna_configs, sklearn_configs])
def test_the_code_draws_from_the_space(draw):
    configs = draw()
    for config in configs:
        assert config.keys() == {p.name for p in MIXED.active(config)}
        assert all(value in MIXED[name] for name, value in config.items())
    assert {name for config in configs for name in config} == set(MIXED.names)
    assert {config["layers"] for config in configs} == {1, 2, 3}
    assert np.median([config[NASTY] for config in configs if NASTY in config]) < 1


def test_the_code_for_ray_and_wandb_uses_their_conventions(monkeypatch):
    kinds = ("choice", "uniform", "loguniform", "randint", "lograndint")
    tune = SimpleNamespace(**{kind: lambda *given, kind=kind: (kind, *given) for kind in kinds})
    monkeypatch.setitem(sys.modules, "ray", SimpleNamespace(tune=tune))
    ray, wandb = defined("ray", "param_space"), defined("W&B", "sweep")["parameters"]
    assert tuple(ray) == tuple(wandb) == MIXED.names
    assert (ray["units"], ray[NASTY]) == (("lograndint", 2, 65), ("loguniform", 1e-3, 10))
    assert wandb["units"] == {"distribution": "q_log_uniform_values", "min": 2, "max": 64, "q": 1}
    assert wandb["odd"] == {"values": list(range(1, 42, 2))}
    with pytest.raises(InputError, match="Did you mean 'optuna'"):
        defined("optna", "suggest")
