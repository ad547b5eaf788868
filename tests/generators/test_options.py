"""Every option changes the run, with or without a preset, and a wrong one is refused in plain words."""

import itertools
import math
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import bodiag
from bodiag import Choice, Float, InputError, Int, Problem, Space
from bodiag.generators import options_of, settings_of

SPACE = Space(
    Choice("algo", ["a", "b"]),
    Float("x", 0, 1, when={"algo": "a"}),
    Float("y", 0, 1, when={"algo": "a"}),
    Choice("kind", [0, 1, 2], when={"algo": "a"}),
    Float("z", 0, 1, when={"algo": "b"}),
    Int("n", 0, 30, when={"algo": "b"}),
)


def objective(c):
    if c["algo"] == "b":
        return math.nan if c["z"] > 0.55 else 0.02 + (c["z"] - 0.5) ** 2 + c["n"] / 200
    return math.nan if c["x"] < 0.3 else (c["x"] - 0.35) ** 2 + (c["y"] - 0.7) ** 2 + c["kind"] / 50


PROBLEM = Problem(SPACE, objective, cost=lambda c: 100 ** c.get("x", c.get("z")))
NUMBERS = {
    "min_points_in_model": 7,
    "n_samples": 40,
    "trials_per_fit": 5,
    "max_points_in_model": 8,
    "n_trees": 5,
    "min_variance": 1,
    "xi": 2,
    "good_share": 0.05,
    "bw_method": 0.3,
    "length_scale": 0.05,
    "noise": 1,
    "particles": 9,
    "rho": 0.3,
    "c1": 0.3,
    "c2": 0.3,
    "v_max": 0.01,
    "w": 0.1,
    "w_max": 0.1,
    "w_min": 0.0,
    "patience": 1,
    "epsilon": 1,
    "iterations": 3,
    "beta_max": 0.2,
    "beta_min": 0.2,
}
BASES = {
    "smac": [{"n_trees": 4}, {"preset": "autoflow", "n_samples": 200, "min_points_in_model": 15, "n_trees": 4}],
    "gp": [{}],
    "tpe": [{}, {"preset": "autoflow", "n_samples": 200, "min_points_in_model": 15}],
    **{name: [{}, {"preset": "paper", "particles": 3}] for name in ("pso", "pso-plain", "qpso")},
}


def changes():
    for name, bases in BASES.items():
        for base, option in itertools.product(
            bases, [o for o in options_of(name) if o.name not in ("preset", "probes")]
        ):
            start = base | {"experience": "centre"} if option.name == "rho" else base  # from which it is measured
            # None stands for a number that suits the run, and RoBO's LogEI ranks like EI by design.
            values = [c for c in option.choices if c != "RoBO-LogEI" and not (c is None and option.number)]
            for value in values + ([NUMBERS[option.name]] if option.number else []):
                if value != settings_of(name, **start)[option.name]:
                    label = f"{name}-{base.get('preset')}-{option.name}={value}"
                    yield pytest.param(name, start, {option.name: value}, id=label)


@cache
def trace(name, trials, seed, **options):
    return bodiag.optimize(PROBLEM, name, trials, seed, **options).to_frame().to_csv()


@pytest.mark.parametrize(("name", "start", "change"), list(changes()))
def test_an_option_changes_the_run(name, start, change):
    trials = 400 if "restarts" in change else 60 if name in ("smac", "gp") else 100
    assert any(trace(name, trials, seed, **start) != trace(name, trials, seed, **start | change) for seed in range(3))


@pytest.mark.parametrize(
    ("name", "option", "typed", "meant"),
    [
        ("smac", "loss_transformer", "none", None),
        ("smac", "loss_transformer", "Log-Scaled", "log_scaled"),
        ("smac", "acq_func", "logei", "LogEI"),
        ("smac", "xi", "1e-2", 0.01),
        ("tpe", "kde_sample_weight_scaler", "STD_EXP", "std-exp"),
        ("tpe", "fill_deactivated_value", "true", True),
        ("tpe", "fill_deactivated_value", 1, True),
        ("tpe", "bw_method", 1, 1.0),
        ("tpe", "n_samples", np.int64(500), 500),
        ("tpe", "n_samples", 5e3, 5000),
    ],
)
def test_a_value_is_read_as_it_was_meant(name, option, typed, meant):
    value = settings_of(name, **{option: typed})[option]
    assert (value, type(value)) == (meant, type(meant))


def test_single_options_override_a_preset():
    settings = settings_of("smac", loss_transformer=None, preset="AutoFlow")
    assert (settings["loss_transformer"], settings["incumbent"], settings["n_samples"]) == (None, "raw", 5000)


@pytest.mark.parametrize("name", BASES)
def test_defaults_and_presets_are_values_that_the_options_take(name):
    presets = [{"preset": preset} for o in options_of(name) if o.name == "preset" for preset in o.choices]
    for options in ({}, *presets):
        settings = settings_of(name, **options)
        assert settings_of(name, **settings) == settings


def test_the_manual_lists_every_option():
    manual = (Path(__file__).parents[2] / "docs" / "generators.md").read_text(encoding="utf-8")
    assert [o.name for name in BASES for o in options_of(name) if f"`{o.name}`" not in manual] == []


class Mine:
    def __init__(self, space, seed, greed=1):
        self.greed = greed

    def ask(self): ...

    def tell(self, config, loss): ...


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        ("tpe", {"n_sample": 5}, "Did you mean 'n_samples'"),
        ("tpe", {"acq_func": "EI"}, "no option 'acq_func'"),
        ("smac", {"loss_transformer": "log_scale"}, "Did you mean 'log_scaled'"),
        ("smac", {"preset": "paper"}, "autoflow"),
        ("smac", {"xi": math.nan}, "a number of at least 0"),
        ("tpe", {"n_samples": 0}, "from 1 to"),
        ("tpe", {"n_samples": 2.5}, "whole number"),
        ("tpe", {"n_samples": True}, "whole number"),
        ("tpe", {"bw_method": "wide"}, "silverman, cv or a number"),
        ("pso", {"experience": [0.5]}, "6 numbers from 0 to 1"),
        ("pso", {"experience": {"algo": "b", "z": 0.5}}, "'n' is missing"),
        ("random", {"n_samples": 5}, "no random option 'n_samples'"),
        ("random", {"seed": -1}, "seed must be"),
        ("pso", {"trials": 0}, "trials must be"),
        (Mine, {"gred": 2}, "Did you mean 'greed'"),
        (lambda space: None, {}, "cannot be built"),
        (lambda space, seed: object(), {}, "has no ask"),
    ],
)
def test_bad_settings_name_the_cause(kind, arguments, message):
    with pytest.raises(InputError, match=message):
        bodiag.generator(kind, SPACE, **arguments)


def test_a_user_s_class_gets_its_own_options_and_no_others():
    assert bodiag.generator(Mine, SPACE, trials=50, greed=3).greed == 3
