"""What every built-in generator promises, on every kind of space."""

import copy
import json
import math
import pickle
import subprocess
import sys

import numpy as np
import pytest

import bodiag
from bodiag import Choice, Float, InputError, Int, Problem, Space
from bodiag.generators.registry import BUILT_IN

pytestmark = pytest.mark.filterwarnings("error")

OWN = list(BUILT_IN)
GUIDED = [name for name in OWN if name != "random"]
SMALL = {"preset": "autoflow", "n_samples": 60, "min_points_in_model": 6}
SETUPS = {
    **{name: (name, {}) for name in OWN},
    "smac-autoflow": ("smac", {**SMALL, "thompson_sampling": True, "n_trees": 3}),
    "tpe-autoflow": ("tpe", {**SMALL, "thompson_sampling": True, "fill_deactivated_value": True}),
    "tpe-joint": ("tpe", {**SMALL, "multivariate": True, "bw_method": "cv", "failed_trials": "ignore"}),
    "smac-climbing": ("smac", {"local_search": True, "n_trees": 2, "trials_per_fit": 9, "failed_trials": "ignore"}),
    "pso-paper": ("pso", {"preset": "paper", "particles": 4, "patience": 1, "perturb_best": True}),
}
MIXED = Space(
    Choice("algo", ["svm", "forest", "dummy"]),
    Float("C", 1e-3, 1e3, log=True, when={"algo": "svm"}),
    Choice("kernel", ["rbf", "poly"], when={"algo": "svm"}),
    Int("degree", 2, 5, when={"kernel": "poly"}),
    Int("depth", 1, 19, step=2, when={"algo": "forest"}),
    Float("share", 0.1, 0.9, when={"algo": "forest"}),
)
SPACES = {
    "one parameter": Space(Float("x", -1, 1)),
    "categories": Space(Choice("a", [None, True, 1.5, "x"]), Choice("b", [[1], [1, 2]]), Choice("c", ["a", "b", "c"])),
    "constants": Space(Float("x", 2, 2), Choice("c", ["only"]), Int("n", 3, 3), Float("y", 0, 1)),
    "one point": Space(Choice("c", ["only"])),
    "steps": Space(Float("x", -0.3, 0.3, step=0.1), Int("n", 1, 900, log=True), Choice("g", [1, 5, 90], ordered=True)),
    "nested": MIXED,
    "two parents": Space(
        Choice("a", [0, 1]),
        Int("layers", 1, 3),
        Float("x", 0, 1, when={"a": 1, "layers": (2, 3)}),
        Int("units", 1, 64, when={"layers": 3}),
    ),
    "switches": Space(*(p for i in "abcdef" for p in (Choice(i, [0, 1]), Float(i + "x", 0, 1, when={i: 1})))),
    "wide": Space(*(Float(f"x{i}", 0, 1) for i in range(60)), *(Choice(f"c{i}", [0, 1, 2]) for i in range(20))),
    "tiny": Space(Choice("a", ["x", "y"]), Int("n", 1, 3, when={"a": "y"})),
}
BOWL = Problem(Space(Float("x", 0, 1), Float("y", 0, 1)), lambda c: (c["x"] - 0.3) ** 2 + (c["y"] - 0.8) ** 2)


def loss_of(space, config):
    return float(np.nansum((space.encode(space.to_values([config])) - 0.3) ** 2))


def assert_in_space(space, config):
    assert list(config) == [p.name for p in space.active(config)]
    assert all(value in space[name] and not isinstance(value, np.generic) for name, value in config.items())


def asks(optimiser, space, count, loss=loss_of, told=lambda config: config):
    configs = []
    for _ in range(count):
        config = optimiser.ask()
        assert_in_space(space, config)
        configs.append(dict(config))
        optimiser.tell(told(config), loss(space, configs[-1]))
    return configs


@pytest.fixture(params=SETUPS)
def build(request):
    name, options = SETUPS[request.param]
    return lambda space, seed=0: bodiag.generator(name, space, seed, **options)


@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
def test_asks_stay_in_the_space(build, space):
    asks(build(space), space, 42)


ODD_LOSSES = {
    "all failed": lambda space, c: math.nan,
    "constant": lambda space, c: 3,
    "infinite": lambda space, c: {"svm": math.inf, "forest": loss_of(space, c), "dummy": -math.inf}[c["algo"]],
    "mostly failed": lambda space, c: 0.0 if c.get("depth", 0) > 12 else math.nan,
    "huge": lambda space, c: 1e200 * (loss_of(space, c) - 0.2),
    "minute": lambda space, c: 1e-200 * loss_of(space, c),
}


@pytest.mark.parametrize("loss", ODD_LOSSES.values(), ids=ODD_LOSSES)
def test_odd_losses_do_not_stop_the_search(build, loss):
    configs = asks(build(MIXED), MIXED, 40, loss)
    assert len({json.dumps(config) for config in configs[20:]}) > 5


def test_a_copy_told_back_counts_like_the_dict_itself(build):
    def emptied(config):
        told = copy.deepcopy(config)
        config.clear()
        return told

    plain = asks(build(MIXED), MIXED, 30)
    assert asks(build(MIXED), MIXED, 30, told=lambda config: json.loads(json.dumps(config, sort_keys=True))) == plain
    assert asks(build(MIXED), MIXED, 30, told=emptied) == plain
    assert asks(build(MIXED, seed=1), MIXED, 30) != plain


@pytest.mark.parametrize("name", GUIDED)
def test_batches_told_in_any_order_and_never_in_full_still_converge(name):
    rng, optimiser, losses = np.random.default_rng(0), bodiag.generator(name, BOWL.space), []
    for _ in range(12):
        batch = [optimiser.ask() for _ in range(17)]
        assert len({json.dumps(config) for config in batch}) == 17
        losses = [BOWL.objective(config) for config in batch]
        for i in rng.permutation(17)[1:]:
            optimiser.tell(batch[i], losses[i])
    assert np.median(losses) < 0.01  # 0.26 for random search


@pytest.mark.parametrize("name", GUIDED)
def test_the_loss_s_unit_changes_nothing(name):
    def scaled(factor):
        return asks(bodiag.generator(name, MIXED), MIXED, 50, lambda space, c: factor * loss_of(space, c))

    assert scaled(2.0**-50) == scaled(1) == scaled(2.0**40)


@pytest.mark.parametrize("name", GUIDED)
def test_a_pickled_generator_goes_on_alike(name):
    optimiser = bodiag.generator(name, MIXED)
    asks(optimiser, MIXED, 25)
    waiting = optimiser.ask()
    twin = pickle.loads(pickle.dumps(optimiser))
    for each in (optimiser, twin):
        each.tell(waiting, 0.5)
    assert asks(twin, MIXED, 10) == asks(optimiser, MIXED, 10)


@pytest.mark.parametrize("name", GUIDED)
def test_a_tell_that_makes_no_sense_is_refused(name):
    optimiser = bodiag.generator(name, BOWL.space)
    with pytest.raises(InputError, match="'x' is 7"):
        optimiser.tell({"x": 7, "y": 0.5}, 1.0)
    with pytest.raises(InputError, match="must be a number"):
        optimiser.tell(optimiser.ask(), "low")
    with pytest.raises(InputError, match="the dict that ask"):
        optimiser.tell([0.5, 0.5], 1.0)


def test_a_seed_gives_the_same_run_in_another_process():
    script = f"import bodiag; print([bodiag.optimize('digits', g, 45, 3).to_frame().to_csv() for g in {OWN}])"
    other = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert other.stdout.strip() == str([bodiag.optimize("digits", g, 45, 3).to_frame().to_csv() for g in OWN])
