import dataclasses
import math

import numpy as np
import pytest

import bodiag
from bodiag import Float, Run, Space
from bodiag.diagnostics import diversity
from bodiag.trials import Trial
from tests.diagnostics.searches import SQUARE, bowl, closing_in, codes, run_of, stays_easy, two_branches, uniform


def fails_to_the_right(config):
    return math.nan if config["x"] > 0.6 else bowl(config)


def swarm(configs):
    return run_of(configs, notes={"iteration": np.arange(len(configs)) // 10.0}, generator="pso-plain", space=SQUARE)


def spanning_decades():
    points = [{"x": max(config["x"], 1e-5), "y": config["y"]} for config in closing_in((0.001, 0.5))]
    return run_of(points, lambda c: abs(math.log10(c["x"]) + 3), space=Space(Float("x", 1e-5, 1), Float("y", 0, 1)))


CASES = {
    "all-failed": run_of(uniform(), lambda config: math.nan),
    "only-warmup": run_of(uniform(40), phases=np.full(40, "warmup"), generator="optuna"),
    "space-changed": run_of([config | {"z": config["x"]} if i > 50 else config for i, config in enumerate(uniform())]),
    "drawn-to-failures": run_of(closing_in((0.9, 0.5)), fails_to_the_right),
    "many-failures": run_of(uniform(), fails_to_the_right),
    "wrong-direction": run_of(closing_in(), direction="maximize"),
    "branch-dropped": stays_easy(two_branches(0.0), extra=[{"algo": "deep", "u": 0.7, "v": 0.7, "w": 0.7}]),
    "branch-barely-tried": stays_easy(two_branches(0.0), warmup=10),
    "ignores-losses": run_of(closing_in((0.55, 0.35))),
    "wrong-region": run_of(closing_in(), optimum=-1.0),
    "early-collapse": run_of(closing_in(rate=0.5)),
    "swarm-collapsed": swarm(closing_in(count=200, rate=0.95)),
    "swarm-stagnates": swarm([{"x": 0.3, "y": 0.6}, *uniform(199)]),
    "repeats": run_of([uniform(20)[i] for i in np.random.default_rng(0).integers(20, size=50)]),
    "huge-losses": run_of(closing_in(), lambda config: 1e6 if config["x"] > 0.7 else bowl(config)),
    "wants-log-scale": spanning_decades(),
    "best-on-bound": run_of(
        closing_in((1, 0.6)), lambda c: bowl(c | {"x": 0.3}) - c["x"], space=Space(Float("x", -1, 1))
    ),
}


@pytest.mark.parametrize("code", CASES)
def test_each_finding_has_a_run_that_trips_it(code):
    found = {finding.code: finding for finding in bodiag.diagnose(CASES[code]).findings}
    assert code in found
    assert any(character.isdigit() for character in found[code].message)


@pytest.mark.parametrize("seed", range(5))
def test_a_sound_run_has_no_findings(seed):
    assert codes(run_of(closing_in(seed=seed))) == []


@pytest.mark.parametrize(
    ("generator", "option"),
    [("optuna", "n_startup_trials"), ("hyperopt", "n_startup_jobs"), ("tpe", "min_points_in_model")],
)
def test_a_fix_names_the_option_of_the_optimiser_at_hand(generator, option):
    assert option in bodiag.diagnose(dataclasses.replace(CASES["only-warmup"], generator=generator)).findings[0].fix


def test_huge_losses_do_not_trouble_an_optimiser_that_uses_ranks():
    assert codes(dataclasses.replace(CASES["huge-losses"], generator="tpe")) == []


def test_diversity_is_measured_in_the_declared_space():
    trials = [
        Trial({"x": x, "y": 0.5}, 0.0, notes={"iteration": i}) for i, x in [(0, 0.25), (0, 0.75), (1, 0.4), (1, 0.4)]
    ]
    iterations, spread = diversity(Run.of(trials, space=SQUARE))
    assert iterations.tolist() == [0, 1]
    assert spread == pytest.approx([0.25 * 12**0.5 / 2, 0])
    assert not len(diversity(run_of(uniform()))[0])


def test_a_loss_that_never_changes_is_named_and_not_continued():
    found = bodiag.diagnose(bodiag.optimize(bodiag.Problem(bodiag.problem("sphere").space, lambda c: 0.5), "tpe", 40))
    assert (found.findings[0].code, found.advice.action) == ("constant-loss", "restart")
