import dataclasses
import itertools
import math

import numpy as np
import pytest
from scipy.stats import qmc

import bodiag
from bodiag import InputError, Run, diagnose
from bodiag.diagnostics.stats import clustering, trend
from bodiag.trials import Trial
from tests.diagnostics.searches import answers, bare, bowl, closing_in, run_of, stays_easy, two_branches, uniform


def test_a_sound_run_is_correct_only_against_a_known_optimum():
    run = run_of(closing_in())
    assert answers(run) == ("yes", "plausible")
    assert answers(run, best_known=0.0) == ("yes", "plausible")
    assert answers(run, 0.0) == ("yes", "yes")
    assert answers(run, -0.2) == answers(run, best_known=-0.2) == ("yes", "no")


def test_an_optimum_that_the_run_beats_by_far_is_questioned():
    correct = diagnose(run_of(closing_in()), optimum=0.5).correct
    assert correct.answer == "plausible"
    assert "Check that value" in correct.reason


def test_random_search_rarely_converges():
    said = {count: [answers(run_of(uniform(count, seed)))[0] for seed in range(150)] for count in (30, 60, 120)}
    assert sum(each.count("yes") for each in said.values()) <= 9
    assert said[30].count("no") == 0
    assert said[60].count("no") >= 125
    assert said[120].count("no") >= 138


def test_both_statistics_are_standard_scores_under_shuffling():
    rng = np.random.default_rng(0)
    points = rng.exponential(size=40)
    closeness = np.exp(-np.abs(points[:, None] - points))
    orders = [rng.permutation(40) for _ in range(2000)]
    scores = np.array([(trend(points[order]), clustering(closeness[np.ix_(order, order)])) for order in orders])
    assert scores.mean(axis=0) == pytest.approx([0, 0], abs=0.08)
    assert np.cov(scores.T) == pytest.approx(np.eye(2), abs=0.12)


@pytest.mark.parametrize("engine", [qmc.Sobol, qmc.Halton, qmc.LatinHypercube])
@pytest.mark.parametrize("count", [128, 2048])
def test_quasi_random_designs_do_not_converge(engine, count):
    assert answers(run_of({"x": x, "y": y} for x, y in engine(2, seed=0).random(count))) == ("no", "undecided")


@pytest.mark.parametrize("nesting", ["xyz", "zxy", "yzx"])
@pytest.mark.parametrize("kept", [None, 50])
def test_a_grid_is_called_a_grid(nesting, kept):
    levels = {"x": [1, 0.5, 0.35, 0.31, 0.3], "y": [0, 0.5, 0.59, 0.6], "z": ["b", "a", "d", "c"]}
    cells = [dict(zip(nesting, cell, strict=True)) for cell in itertools.product(*map(levels.get, nesting))]
    diagnosis = diagnose(run_of(cells[:kept]))
    assert diagnosis.converges.answer == "no"
    assert "grid" in diagnosis.converges.reason


@pytest.mark.parametrize(
    ("order", "answer"), [("grid", "no"), ("random", "no"), ("manual", "undecided"), ("unknown", "undecided")]
)
def test_an_order_that_is_no_search_gets_no_story(order, answer):
    diagnosis = diagnose(run_of(closing_in(), order=order))
    assert (diagnosis.converges.answer, diagnosis.correct.answer, diagnosis.settled) == (answer, "undecided", None)


def test_runs_that_settle_in_a_visibly_wrong_place():
    def fails_to_the_right(config):
        return math.nan if config["x"] > 0.7 else bowl(config)

    assert answers(run_of(closing_in(), direction="maximize")) == ("yes", "no")
    assert answers(run_of(closing_in((0.6, 0.3)))) == ("yes", "no")
    assert answers(run_of(closing_in((0.9, 0.5)), fails_to_the_right)) == ("yes", "no")


def test_a_thinly_tried_branch_raises_doubt_and_a_well_tried_one_does_not():
    doubted = diagnose(stays_easy(two_branches(0.0), warmup=10))
    assert (doubted.correct.answer, doubted.settled.label, doubted.settled.branch) == (
        "doubtful",
        "algo = easy",
        "easy",
    )
    assert "algo = deep" in doubted.correct.reason
    assert answers(stays_easy(two_branches(3.0), warmup=40)) == ("yes", "plausible")


def test_noise_where_it_settled_is_no_fault():
    rng = np.random.default_rng(0)
    runs = [run_of(closing_in(seed=seed), lambda c: bowl(c) + 0.02 * rng.standard_normal()) for seed in range(20)]
    assert sum(answers(run) == ("yes", "plausible") for run in runs) >= 18


@pytest.mark.parametrize("seed", range(3))
def test_digits(seed):
    assert answers(bodiag.optimize("digits", "tpe", seed=seed)) == ("yes", "yes")
    assert answers(bodiag.optimize("digits", "random", seed=seed)) == ("no", "undecided")
    trapped = diagnose(
        bodiag.optimize("digits", "smac", 70, seed, preset="autoflow", loss_transformer=None, n_samples=500)
    )
    assert (trapped.correct.answer, trapped.advice.action) == ("no", "restart")
    assert trapped.settled.branch != "random_forest"
    assert "log_scaled" in trapped.findings[0].fix


def test_using_up_the_good_cells_of_a_grid_is_no_fault():
    cells = [{"x": x / 14, "y": y / 14} for x in range(15) for y in range(15)]
    said = []
    for rng in map(np.random.default_rng, range(10)):
        mixed = [cells[i] for i in rng.permutation(len(cells))]
        said.append(answers(run_of(mixed[:15] + sorted(mixed[15:], key=lambda c: bowl(c) + 0.1 * rng.random())[:135])))
    assert said.count(("yes", "plausible")) >= 8
    assert ("yes", "no") not in said
    assert answers(bodiag.optimize("digits", "tpe", 400, 1)) == ("yes", "yes")


def test_a_wrong_branch_within_tolerance_is_still_wrong():
    known = {"optimum": 0.19, "tolerance": 0.05, "optimum_config": {"algo": "deep", "u": 0.7, "v": 0.7, "w": 0.7}}
    assert answers(dataclasses.replace(stays_easy(two_branches(0.19)), **known)) == ("yes", "no")


def test_promotions_to_higher_budgets_are_not_convergence():
    rounds = [uniform(81)]
    for _ in range(3):
        rounds.append(sorted(rounds[-1], key=bowl)[: len(rounds[-1]) // 3])
    trials = [Trial(config, bowl(config) + level) for level, configs in enumerate(rounds) for config in configs]
    budgets = np.repeat([1.0, 3, 9, 27], list(map(len, rounds)))
    diagnosis = diagnose(Run.of(trials, budgets=budgets))
    assert diagnosis.converges.answer == "no"
    assert diagnosis.best.value == 3 + bowl(rounds[-1][0])
    assert diagnosis.encoded.comparable.sum() == 3


def test_best_is_the_best_mean_over_seeds():
    trials = [Trial({"x": x}, value) for x, value in [(1, 0.0), (1, 10.0), (2, 3.0), (2, 5.0)]]
    best = diagnose(Run.of(trials, seeds=np.array([0.0, 1, 0, 1]))).best
    assert (best.config, best.value) == ({"x": 2}, 4.0)


def test_what_a_plain_table_leaves_unsaid_is_inferred_and_shown():
    diagnosis = diagnose(bare(bodiag.optimize("digits", "tpe", seed=0)))
    encoded, said = diagnosis.encoded, " ".join(diagnosis.inferred)
    assert (encoded.branch, encoded.branches) == ("classifier", True)
    assert encoded.log[diagnosis.run.parameters.index("logistic_C")]
    assert encoded.warmup[0] and not encoded.warmup[60:].any()
    assert all(words in said for words in ("Bounds", "log scale", "classifier decides", "warm-up"))


def test_advice():
    def advice(count):
        return diagnose(run_of(closing_in(count=count, rate=0.9))).advice

    assert advice(200).action == "stop"
    assert advice(200).since < 60
    assert advice(10).action == "go on"
    assert diagnose(run_of(closing_in((0.8, 0.2)))).advice.action == "restart"


@pytest.mark.parametrize("call", [lambda: diagnose("run.csv"), lambda: diagnose(Run.of([]), math.nan)])
def test_bad_input(call):
    with pytest.raises(InputError):
        call()


def test_spreading_over_a_good_face_converges_but_a_drifting_loss_does_not():
    rng = np.random.default_rng(0)
    names = [f"x{j}" for j in range(5)]
    inside, corners = 0.2 + 0.6 * rng.random((30, 5)), rng.integers(2, size=(24, 5)).astype(float)
    corners[:, 0] = 0
    configs = [dict(zip(names, row, strict=True)) for row in np.vstack([inside, corners]).tolist()]
    gathering, homing = diagnose(run_of(configs, lambda c: c["x0"])).converges.tests
    assert (gathering.rejected, homing.rejected) == (False, True)

    clock = itertools.count()
    assert answers(run_of(uniform(), lambda c: bowl(c) - next(clock)))[0] == "no"
