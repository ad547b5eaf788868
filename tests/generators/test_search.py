"""What SMAC and TPE find, and what they say about it."""

import math
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bodiag
from bodiag import Choice, Float, Int, Problem, Space
from bodiag.engine import search
from bodiag.generators.transforms import log_scaled

both = pytest.mark.parametrize("name", ["smac", "tpe"])
SQUARE = Space(Float("x", 0, 1), Float("y", 0, 1))


def bowl(c):
    return (c["x"] - 0.3) ** 2 + (c["y"] - 0.6) ** 2


def explained(problem, name, trials, **options):
    optimiser = bodiag.generator(name, problem.space, **options)
    return [(trial, optimiser.explain()) for trial in search(problem, optimiser, trials)]


def settles_on(run):
    return Counter(run.config(row)["classifier"] for row in range(70, 100)).most_common(1)[0][0]


@both
def test_the_defaults_find_the_forest_on_digits(name):
    for seed in range(6):
        run = bodiag.optimize("digits", name, 100, seed)
        assert settles_on(run) == "random_forest"
        assert np.nanmin(run.losses) <= run.optimum + run.tolerance + 1e-12


def test_autoflow_s_smac_settles_on_a_wrong_classifier_until_the_loss_is_log_scaled():
    for seed in range(3):
        unscaled = bodiag.optimize("digits", "smac", 100, seed, preset="autoflow", loss_transformer=None)
        assert settles_on(unscaled) == "libsvm_svc"
        assert settles_on(bodiag.optimize("digits", "smac", 100, seed, preset="autoflow")) == "random_forest"


@both
def test_the_best_branch_is_found_although_it_is_the_worst_on_average(name):
    space = Space(
        Choice("b", ["easy", "hard", "awful"]),
        Float("e", 0, 1, when={"b": "easy"}),
        *(Float(x, 0, 1, when={"b": "hard"}) for x in "xyz"),
        Float("a", 0, 1, when={"b": "awful"}),
    )
    losses = {
        "easy": lambda c: 0.1 + 0.1 * c["e"],
        "hard": lambda c: 6 * (bowl(c) + (c["z"] - 0.8) ** 2),
        "awful": lambda c: 1e6 * (1 + c["a"]),
    }
    runs = [bodiag.optimize(Problem(space, lambda c: losses[c["b"]](c)), name, 100, seed) for seed in range(8)]
    assert sum(run.losses.min() < 0.1 for run in runs) >= 7
    assert np.mean([run.losses > 1e5 for run in runs]) < 0.15


@both
def test_a_small_space_is_tried_in_full_before_anything_is_repeated(name):
    space = Space(Choice("a", ["x", "y"]), Int("n", 1, 7), Int("m", 1, 7, when={"a": "y"}))
    run = bodiag.optimize(Problem(space, lambda c: c["n"] + c.get("m", 3)), name, 70)
    assert len({str(run.config(row)) for row in range(56)}) == 56
    assert np.median(run.losses[56:]) < np.median(run.losses[:56])


@both
def test_a_failing_region_repels_unless_failures_are_ignored(name):
    problem = Problem(SQUARE, lambda c: math.nan if c["x"] > 0.6 else -c["x"] + (c["y"] - 0.5) ** 2)

    def late_failures(**options):
        return np.mean([bodiag.optimize(problem, name, 70, seed, **options).failed[40:] for seed in range(4)])

    assert late_failures() < 0.35
    assert late_failures(failed_trials="ignore") > 0.5


@both
def test_the_warm_up_is_as_long_as_asked(name):
    run = bodiag.optimize("digits", name, 20, min_points_in_model=13)
    assert run.phases.tolist() == ["warmup"] * 13 + ["model"] * 7


@both
def test_trials_of_an_earlier_run_are_learnt_from(name):
    optimiser = bodiag.generator(name, SQUARE)
    for config in SQUARE.sample(np.random.default_rng(0), 80):
        optimiser.tell(config, bowl(config))
    assert np.median([bowl(optimiser.ask()) for _ in range(9)]) < 0.02


@pytest.mark.parametrize(("name", "options"), [("smac", {}), ("tpe", {}), ("tpe", {"fill_deactivated_value": True})])
def test_an_explanation_is_the_real_choice_and_disturbs_nothing(name, options):
    problem, options = bodiag.problem("digits"), {**options, "thompson_sampling": True}
    steps = explained(problem, name, 100, **options)
    assert [trial.value for trial, _ in steps] == bodiag.optimize(problem, name, 100, **options).values.tolist()
    tried = []
    for trial, why in steps:
        configs = problem.space.to_configs(problem.space.decode(np.nan_to_num(why.candidates)))
        assert configs[why.chosen] == trial.config
        assert why.branch.items() <= trial.config.items()
        assert all(score <= why.scores[why.chosen] or c in tried for c, score in zip(configs, why.scores, strict=True))
        if why.model:
            assert_allclose(why.model.score(why.candidates), why.scores, atol=1e-9)
        if draws := {p.optimistic_loss: p.branch for p in reversed(why.prospects) if p.optimistic_loss is not None}:
            assert draws[min(draws)] == why.branch
        tried.append(trial.config)
    assert 3 < sum(why.thompson for _, why in steps) < 70


def test_the_forest_s_target_is_the_raw_or_the_transformed_best():
    problem = Problem(SQUARE, lambda c: math.nan if c["x"] > 0.8 else bowl(c))
    steps = explained(problem, "smac", 21, preset="autoflow", xi=0.01)
    losses, model = np.array([trial.value for trial, _ in steps[:20]]), steps[-1][1].model
    assert np.isnan(losses).any()
    assert_allclose(model.losses, np.nan_to_num(losses, nan=np.nanmax(losses) + 0.1)[model.trials])
    assert_allclose(model.transformed, log_scaled(model.losses))
    assert model.target == np.nanmin(losses) - 0.01
    model = explained(problem, "smac", 21, preset="autoflow", incumbent="transformed")[-1][1].model
    assert model.target == model.transformed.min()


def test_ei_per_second_prefers_cheap_trials():
    problem = Problem(SQUARE, lambda c: abs(c["x"] - 0.3), cost=lambda c: 1000 ** c["y"])
    runs = [bodiag.optimize(problem, "smac", 50, preset="autoflow", n_samples=300, acq_func=a) for a in ("EIps", "EI")]
    thrifty, plain = (run.column("y").data[20:].mean() for run in runs)
    assert thrifty < 0.25 < plain


def test_local_search_climbs_above_the_random_candidates():
    steps = explained(Problem(SQUARE, bowl), "smac", 30, preset="autoflow", n_samples=3, local_search=True)
    assert sum(why.scores[3:].max() > why.scores[:3].max() for _, why in steps[20:]) >= 8


def test_the_good_set_is_a_share_of_the_active_trials_or_of_all():
    for count, size in (("all", lambda active: 12), ("active", lambda active: int(0.15 * active))):
        options = {"preset": "autoflow", "min_points_in_model": 80, "n_samples": 9, "good_count": count}
        *earlier, (_, why) = explained(bodiag.problem("digits"), "tpe", 81, **options)
        assert len(why.model.good_trials("gamma")) == size(sum("gamma" in trial.config for trial, _ in earlier))


def test_filling_offsets_all_of_a_branch_s_candidates_alike():
    options = {"preset": "autoflow", "n_samples": 300}
    bare, filled = (explained(bodiag.problem("digits"), "tpe", 41, fill_deactivated_value=f, **options) for f in (0, 1))
    offsets, classifiers = filled[-1][1].scores - bare[-1][1].scores, bare[-1][1].candidates[:, 0]
    forest, linear = offsets[classifiers == classifiers.max()], offsets[classifiers == classifiers.min()]
    assert np.ptp(forest) < 1e-9 < abs(forest[0] - linear[0])


def test_the_gate_opens_wider_when_its_trials_succeed():
    def fired(gate_helps):
        tpe, count = bodiag.generator("tpe", SQUARE, thompson_sampling=True), 0
        for trial in range(400):
            config = tpe.ask()
            count += (gated := tpe.explain().thompson)
            tpe.tell(config, -trial if gated == gate_helps else trial)
        return count

    assert fired(gate_helps=True) > 2 * fired(gate_helps=False) > 20


@both
def test_a_long_run_keeps_improving_on_a_model_of_bounded_size(name):
    steps = explained(Problem(SQUARE, bowl), name, 600)
    assert min(trial.value for trial, _ in steps) < 1e-9
    model = steps[-1][1].model
    assert len(model.trials if name == "smac" else model.pairs[0].trials) <= 200


def test_a_long_run_restarts_to_find_a_narrower_basin_and_then_stays_in_it():
    problem = Problem(SQUARE, lambda c: min(0.1 + bowl(c), 5 * ((c["x"] - 0.85) ** 2 + (c["y"] - 0.15) ** 2)))

    def found(**options):
        runs = (bodiag.optimize(problem, "tpe", 900, seed, **options) for seed in range(20))
        return sum(np.median(run.losses[600:]) < 1e-3 for run in runs)

    assert found(restarts=False) <= 14 and found() >= 19


@pytest.mark.parametrize("name", ["smac", "tpe", "gp"])
def test_every_category_gets_a_few_trials_under_noise(name):
    space = Space(Choice("kind", list("abcdef")), *SQUARE)
    for seed in range(4):
        rng = np.random.default_rng(seed)
        problem = Problem(space, lambda c, rng=rng: bowl(c) + 0.05 * "abcdef".index(c["kind"]) + rng.normal(0, 0.05))
        counts = Counter(bodiag.optimize(problem, name, 100, seed).to_frame()["kind"])
        assert len(counts) == 6 and min(counts.values()) >= 3


@both
def test_probes_find_the_narrow_well_that_a_settled_search_would_miss(name):
    def misses(**options):
        return sum(bodiag.optimize("two-wells", name, 100, seed, **options).losses.min() > 0.1 for seed in range(30))

    assert 2 * misses() < misses(probes=False)


def test_a_weak_parameter_does_not_freeze_while_the_strong_ones_are_tuned():
    space = Space(*SQUARE, *(Float(name, 0, 1) for name in "uvw"))
    problem = Problem(space, lambda c: math.sqrt(bowl(c)) + 0.05 * (c["u"] + 1 - c["v"] + c["w"]))
    bests = [bodiag.optimize(problem, "tpe", 100, seed).losses.min() for seed in range(20)]
    assert np.mean(bests) < 0.015
