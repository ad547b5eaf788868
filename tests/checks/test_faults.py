"""Each check names its own kind of fault, and leaves sound optimisers alone. benchmarks/checks.py has the whole zoo."""

import json

import numpy as np
import pytest

from benchmarks import checks_families as families
from benchmarks import checks_faults, checks_fresh
from benchmarks.checks import check_here
from bodiag.checks import CHECKS, MAX_TRIALS, Bowl
from bodiag.checks.design import SQUARE
from bodiag.plots.checks import check_charts

PLANTED = [
    ("LateOvershoot", families.SlowOnePlusOne),
    ("RoundsPastBound", families.OnePlusOne),
    ("KeepsEarlyChoices", families.OnePlusOne),
    ("KeepsEarlyChoices", families.Neighbours),
    ("StepFromZero", families.Swarm),
    ("DropsNested", families.Genetic),
    ("FixedSeed", families.Annealing),
    ("SharedWarmup", families.Differential),
    ("UnseededModel", families.SlowOnePlusOne),
    ("EndlessWarmup", families.Genetic),
    ("Maximises", families.NelderMead),
    ("Maximises", families.Gaussian),
    ("Freezes", families.OnePlusOne),
    ("RebuiltWarmup", families.Annealing),
    ("ExclusiveHigh", families.OnePlusOne),
    ("LateExclusiveHigh", families.SlowOnePlusOne),
    ("IgnoresLog", families.Compass),
    ("LinearModel", families.Annealing),
    ("RandomChoices", families.Neighbours),
    ("CopiesLast", families.SlowOnePlusOne),
    ("Inset", families.OnePlusOne),
    ("RoundsLoss", families.Covariance),
    ("AbsoluteLoss", families.OnePlusOne),
    ("RejectsNan", families.Compass),
    ("NanIsZero", families.OnePlusOne),
    ("CreditsOldest", families.Annealing),
    ("SameUntilTold", families.OnePlusOne),
    ("BestMeanBranch", families.Neighbours),
]


def test_every_check_has_a_fault_that_trips_it():
    assert {checks_faults.FAULTS[fault][0] for fault, _ in PLANTED} == set(CHECKS)


@pytest.mark.parametrize(("fault", "family"), PLANTED)
def test_a_fault_is_named_alone_explained_and_reproduced(fault, family, capsys):
    planted = checks_faults.plant(fault, family)
    report = check_here(planted, 0)
    [failure] = report.failures
    assert failure.name == checks_faults.FAULTS[fault][0]
    assert failure.expected and failure.cause and report.trials <= MAX_TRIALS
    json.dumps(report.to_dict(), allow_nan=False)
    try:
        exec(failure.reproduce, {planted.__name__: planted})
    except Exception as error:
        assert str(error) in failure.seen
    else:
        assert capsys.readouterr().out
        assert check_charts(failure)[-1].figure.data


class OneWaySwarm(families.Swarm):
    warmup = 10

    def propose(self):
        particle = self.particles[self.asked % self.warmup]
        before = particle["x"]
        tag = super().propose()[1]
        particle["v"] = particle["v"].clip(0, 0.2)
        particle["x"] = (before + particle["v"]).clip(0, 1)
        return particle["x"], tag


@pytest.mark.parametrize("seed", range(3))
def test_a_velocity_clamped_to_one_sign_is_not_blamed_on_the_seed(seed):
    failures = check_here(OneWaySwarm, seed).failures
    assert failures and not any("seed" in failure.cause for failure in failures)


@pytest.mark.parametrize(
    "sound",
    [families.Differential, families.NelderMead, families.GlobalState, checks_fresh.CommaStrategy, "pso", "qpso"],
)
def test_a_sound_optimiser_fails_nothing(sound):
    assert check_here(sound, 1).failures == []


@pytest.mark.parametrize("name", ["tpe", "smac", "gp"])
def test_the_defaults_pass_every_check(name):
    assert {result.name: result.status for result in check_here(name, 0).checks} == dict.fromkeys(CHECKS, "pass")


def test_a_few_steps_that_agree_by_chance_are_no_pending_fault():
    assert check_here(families.Compass, 1002).failures == []


def test_random_search_only_fails_to_converge():
    report = check_here("random", 0)
    assert [result.name for result in report.failures] == ["converges"]
    assert report["loss-scale"].status == "skipped" and "converges" in report["loss-scale"].message


def test_checks_on_spaces_that_it_declines_are_skipped():
    report = check_here(families.Compass, 0)
    assert {result.name for result in report.checks if result.status == "skipped"} == {"coverage", "wrong-branch"}


@pytest.mark.parametrize("at", [(0.5, 0.5), (0.3, 0.7), (0.04, 0.96), (0.0, 1.0)])
def test_rarity_is_the_share_of_random_trials_that_do_better(at):
    points = np.random.default_rng(0).random((20_000, 2))
    ranks = np.linalg.norm(points - at, axis=1).argsort().argsort() / len(points)
    assert Bowl(SQUARE, at).rarity(points) == pytest.approx(ranks, abs=0.015)


def test_a_blinded_search_is_caught_although_it_starts_near_the_optimum():
    generator = next(g for _, g in checks_fresh.faulty() if g.__name__.startswith("ShrinkingBox: losses are stored"))
    assert check_here(generator, 2161)["loss-scale"].status == "fail"


def test_a_search_that_is_only_slow_at_a_corner_is_warned_and_not_failed():
    assert check_here(checks_fresh.HistogramTPE, 2018)["position-bias"].status == "warn"
