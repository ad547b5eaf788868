"""Noisy, pruned, constrained and many-objective searches, and the ways in which people add to them."""

import dataclasses
import math

import numpy as np
import optuna
import pandas as pd
import pytest

import bodiag
from bodiag import Float, InputError, Problem, Run, Space, diagnose
from bodiag.diagnostics import suggestions
from bodiag.trials import Trial
from tests.diagnostics.searches import SQUARE, answers, bare, bowl, closing_in, codes, run_of, uniform

optuna.logging.set_verbosity(optuna.logging.ERROR)


def square(trial):
    return {name: trial.suggest_float(name, 0, 1) for name in "xy"}


def study_of(objective, count, seed=0, **settings):
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed), **settings)
    study.optimize(objective, n_trials=count)
    return study


def noisy(sd, seed=0, loss=bowl):
    rng = np.random.default_rng(seed)
    return lambda config: loss(config) + sd * rng.standard_normal()


@pytest.mark.parametrize("seed", range(4))
def test_a_sound_noisy_study_is_never_blamed_at_any_look(seed):
    loss = noisy(0.03, seed)
    run = bodiag.load(study_of(lambda trial: loss(square(trial)), 80, seed))
    looks = [diagnose(run.take(slice(count))) for count in range(20, 81, 10)]
    assert not any("no" in (d.converges.answer, d.correct.answer) or d.advice.action == "restart" for d in looks)
    assert looks[-1].converges.answer == "yes"
    assert looks[-1].tolerance >= looks[-1].noise.sd == pytest.approx(0.03, rel=0.4)


def test_a_heavy_tail_does_not_inflate_the_tolerance():
    for seed in range(5):
        found = diagnose(dataclasses.replace(bodiag.optimize("rosenbrock", "tpe", 100, seed), tolerance=None))
        assert found.tolerance < 0.015 * found.analysis.gap
        assert found.correct.answer != "yes" or found.best.value < 2
        assert (
            diagnose(dataclasses.replace(bodiag.optimize("rosenbrock", "random", 100, seed), tolerance=None)).tolerance
            < 10
        )


def test_penalties_do_not_inflate_the_tolerance_or_the_noise():
    found = diagnose(run_of(closing_in(), lambda c: 1000.0 if max(c.values()) > 0.68 else 1 + bowl(c)))
    assert found.tolerance < 0.01
    assert found.noise.sd < 0.01


def test_running_the_suggestions_does_not_turn_the_verdict():
    study = study_of(lambda trial: bowl(square(trial)), 60)
    for config in suggestions(study, 30):
        study.enqueue_trial(config)
    study.optimize(lambda trial: bowl(square(trial)), n_trials=30)
    found = diagnose(study)
    assert (found.converges.answer, found.correct.answer) == ("yes", "plausible")
    assert len(found.encoded.proposals) == 60


def test_random_search_with_repeats_does_not_converge():
    def with_repeats(seed):
        configs = uniform(60, seed)
        return run_of(configs + sorted(configs, key=bowl)[:5] * 6, noisy(0.01, seed))

    assert sum(answers(with_repeats(seed))[0] == "yes" for seed in range(40)) <= 1
    thrice = [run_of([config for config in uniform(50, s) for _ in range(3)], noisy(0.01)) for s in range(20)]
    assert [answers(run)[0] for run in thrice].count("no") >= 15
    assert not any("seed-reused" in codes(run) for run in thrice)


def test_a_random_search_is_advised_on_its_budget():
    advice = diagnose(run_of(uniform(200))).advice
    assert advice.action != "restart"
    assert "best 1.5% of its space" in advice.reason


@pytest.mark.parametrize("count", [10, 40])
def test_one_repeated_value_does_not_make_a_grid(count):
    configs = closing_in(count=count)
    configs[1]["x"] = configs[0]["x"]
    assert "grid" not in diagnose(run_of(configs)).converges.reason
    assert "grid" not in " ".join(bodiag.load(run_of(configs).to_frame()).reading)


def test_mutating_one_parameter_at_a_time_is_no_grid():
    for rng in map(np.random.default_rng, range(30)):
        steps = uniform(1)
        for name in rng.choice([*"xy"], 10).tolist():
            steps.append(steps[-1] | {name: rng.random()})
        assert "grid" not in diagnose(run_of(steps)).converges.reason


def test_using_up_the_best_branch_is_no_fault():
    run = bodiag.optimize("digits", "tpe", 3000)
    for judged in (run, bare(run)):
        found = diagnose(judged)
        assert (found.settled.branch, found.advice.action) == ("random_forest", "stop")


@pytest.mark.parametrize("tool", ["hyperopt", "smac3"])
def test_a_file_of_any_tool_can_be_read_in_the_wrong_direction(tool):
    assert codes(run_of(closing_in(), direction="maximize", generator=tool))[0] == "wrong-direction"


def test_diverged_trials_in_the_best_region_are_no_fault():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        problem = Problem(SQUARE, lambda c, rng=rng: 5.0 if bowl(c) < 0.05 and rng.random() < 0.45 else bowl(c))
        assert answers(bare(bodiag.optimize(problem, "tpe", 100, seed)))[1] != "no"


@pytest.mark.parametrize(
    ("fields", "count", "source"),
    [
        ({}, 10, "assumed"),
        ({"generator": "hyperopt"}, 20, "default"),
        ({"generator": "optuna", "options": {"n_startup_trials": 25}}, 25, "default"),
        ({"phases": np.repeat(["warmup", "model"], [7, 93])}, 7, "recorded"),
    ],
)
def test_the_warmup_is_the_recorded_one_or_the_tools_default(fields, count, source):
    encoded = diagnose(run_of(closing_in(), **fields)).encoded
    assert (encoded.warmup.sum(), encoded.warmup_source) == (count, source)


def test_pure_noise_is_named_and_never_plausible():
    found = [diagnose(bodiag.optimize(Problem(SQUARE, noisy(1, s, lambda c: 0)), "tpe", 100, s)) for s in range(10)]
    named = [d for d in found if "only-noise" in [finding.code for finding in d.findings]]
    assert len(named) >= 9
    assert {(d.correct.answer, d.advice.action) for d in named} == {("undecided", "stop")}
    assert {diagnose(d.run.take(slice(60))).advice.action for d in named} == {"go on"}  # too short to give up on


def test_a_reused_seed_is_named_for_a_resumed_study_and_for_parallel_workers():
    study = study_of(lambda trial: bowl(square(trial)), 6)
    study.sampler = optuna.samplers.TPESampler(seed=0)
    study.optimize(lambda trial: bowl(square(trial)), n_trials=30)
    finding = diagnose(study).findings[0]
    assert finding.code == "seed-reused"
    assert "trial 6, which repeats trial 0" in finding.message

    twice, starts = [config for config in uniform(30) for _ in range(2)], np.arange(60) // 2 * 1.0
    assert "seed-reused" in codes(run_of(twice, starts=starts, ends=starts + 1))
    assert "seed-reused" not in codes(run_of(twice, starts=np.arange(60.0), ends=np.arange(60.0) + 1))


def pruned_study(start, **settings):
    def objective(trial):
        final = bowl(square(trial))
        for step in range(10):
            trial.report(value := final + (start(final) - final) * (1 - step / 9) ** 2, step)
            if step < 9 and trial.should_prune():
                raise optuna.TrialPruned
        return value

    return study_of(objective, 80, pruner=optuna.pruners.MedianPruner(), **settings)


def test_a_sound_pruner_is_audited_and_not_blamed():
    study = pruned_study(lambda final: 1 + 2 * final)
    found = diagnose(study)
    audit, steps = found.pruning, sum(len(trial.intermediate_values) for trial in study.trials)
    assert (found.converges.answer, found.correct.answer, found.findings) == ("yes", "plausible", ())
    assert audit.saved == pytest.approx(1 - steps / 800)
    assert (audit.correlation, audit.might_have_won) == (pytest.approx(1), ())


def test_a_pruner_that_kills_winners_is_named_with_its_option_and_the_trials():
    study = pruned_study(lambda final: 2 - final)
    found = diagnose(study)
    assert "n_warmup_steps" in next(f for f in found.findings if f.code == "pruner-kills-winners").fix
    assert bowl(study.trials[found.pruning.might_have_won[0]].params) < found.best.value


def test_a_pruned_study_read_upside_down_is_wrong():
    found = diagnose(bodiag.load(pruned_study(lambda final: 1 + 2 * final), direction="maximize"))
    assert (found.correct.answer, found.findings[0].code) == ("no", "wrong-direction")


def test_halving_is_audited_from_its_budgets():
    rounds = [uniform(27), sorted(uniform(27), key=bowl)[:9], sorted(uniform(27), key=bowl)[:4]]
    trials = [Trial(config, bowl(config) + 1 / (level + 1)) for level, some in enumerate(rounds) for config in some]
    audit = diagnose(Run.of(trials, budgets=np.repeat([1.0, 3, 9], [27, 9, 4]))).pruning
    assert (audit.stopped, audit.correlation) == (23, pytest.approx(1))
    assert audit.saved == pytest.approx(1 - (18 * 1 + 5 * 3 + 4 * 9) / (27 * 9))


def test_the_best_is_feasible_and_an_infeasible_run_is_named():
    configs = closing_in()
    losses = np.array([bowl(config) for config in configs])
    found = diagnose(run_of(configs, feasible=losses > 0.001))
    assert found.best.value == losses[losses > 0.001].min()
    for feasible in (np.arange(100) == 3, np.zeros(100, dtype=bool)):
        found = diagnose(run_of(configs, feasible=feasible))
        assert "mostly-infeasible" in [finding.code for finding in found.findings]
        assert (found.best is None) == (not feasible.any())


@pytest.mark.parametrize("seed", range(3))
def test_a_trade_off_is_never_condemned(seed):
    def objective(trial):
        x, y = square(trial).values()
        return x + (y - 0.5) ** 2, -((1 - x) ** 2) - (y - 0.5) ** 2

    study = study_of(objective, 100, seed, directions=["minimize", "maximize"])
    run = bodiag.load(study)
    for judged in (run, *map(run.select, run.objectives)):
        found = diagnose(judged, best_known=-5 * judged.sign)
        assert found.correct.answer in ("plausible", "undecided")
        assert found.advice.action != "restart"
        assert set(found.front.trials) == {trial.number for trial in study.best_trials}
        assert (np.diff(found.front.hypervolumes) >= 0).all()


def test_the_hypervolume_is_that_of_the_front_so_far():
    points = [(1.0, 1.0), (0.0, 1.0), (1.0, 0.0)]
    trials = [Trial({"x": i}, a, details={"other_values": {"b": b}}) for i, (a, b) in enumerate(points)]
    front = diagnose(Run.of(trials, other_objectives={"b": "minimize"})).front
    assert front.trials == (1, 2)
    assert front.hypervolumes == pytest.approx([0.01 / 0.21, 0.11 / 0.21, 1])


@pytest.mark.parametrize(("lowest", "named"), [(0.0, True), (-0.1, False)])
def test_a_swarm_that_moves_one_way_is_named_without_any_marks(lowest, named):
    rng = np.random.default_rng(0)
    places, speeds, configs = rng.random((12, 2)), np.zeros((12, 2)), []
    for _ in range(15):
        configs += [{"x": x, "y": y} for x, y in places.tolist()]
        pull = np.array([*min(configs, key=bowl).values()]) - places
        speeds = np.clip(0.8 * speeds + rng.random((12, 2)) * pull + 0.02 * rng.standard_normal((12, 2)), lowest, 0.1)
        places = np.clip(places + speeds, 0, 1)
    assert ("swarm-moves-one-way" in codes(run_of(configs))) == named


def test_suggestions_obey_a_studys_conditions_and_are_new():
    def objective(trial):
        if trial.suggest_categorical("kind", ["flat", "deep"]) == "flat":
            return trial.suggest_float("x", 0, 1) ** 2
        return 0.5 + trial.suggest_int("n", 1, 4) / 10 + (trial.suggest_categorical("cap", [None, 3]) or 0)

    study = study_of(objective, 40)
    configs = suggestions(study, 20)
    assert configs
    assert all(set(config) == {"kind", "n", "cap"} for config in configs)
    assert len({repr(config) for config in configs}) == len(configs)
    assert not any(config == trial.params for config in configs for trial in study.trials)


def test_suggestions_for_a_grid_lie_between_its_values_or_say_why_not():
    levels = [0, 0.25, 0.5, 0.75, 1]
    configs = suggestions(run_of({"x": x, "y": y} for x in levels for y in levels), 5)
    assert len(configs) == 5
    assert not any(config["x"] in levels and config["y"] in levels for config in configs)
    words = run_of(({"a": a, "b": b} for a in "abc" for b in "xyz"), lambda config: ord(config["a"]))
    with pytest.warns(UserWarning, match="every configuration has been tried"):
        assert suggestions(words) == []


def test_verify_takes_a_plain_function_in_the_runs_own_sign_and_keeps_the_optimum():
    def score(config):
        return -min(bowl(config), 6 * ((config["x"] - 0.85) ** 2 + (config["y"] - 0.15) ** 2) - 0.1)

    run = run_of([config for config in closing_in() if score(config) <= 0], score, direction="maximize")
    verified = bodiag.verify(diagnose(run, optimum=0.1), score)
    assert verified.verification.value == score(verified.verification.config) > 0
    assert verified.optimum == bodiag.verify(run, score, trials=2, optimum=0.1).optimum == 0.1
    with pytest.raises(InputError, match="KeyError"):
        bodiag.verify(run, lambda config: config["typo"])


def test_noise_comes_from_repeats_and_folds_before_the_model():
    rng = np.random.default_rng(0)
    repeated = diagnose(run_of([config for config in uniform(40) for _ in range(3)], noisy(0.05))).noise
    assert (repeated.source, repeated.sd) == ("repeats", pytest.approx(0.05, rel=0.25))
    frame = pd.DataFrame(uniform(80)).add_prefix("param_")
    folds = -np.array([[bowl(config)] for config in uniform(80)]) + 0.1 * rng.standard_normal((80, 4))
    frame[[f"split{k}_test_score" for k in range(4)]], frame["mean_test_score"] = folds, folds.mean(axis=1)
    frame[[f"split{k}_train_score" for k in range(4)]] = 9 * folds
    folded = diagnose(frame).noise
    assert (folded.source, folded.sd) == ("folds", pytest.approx(0.05, rel=0.25))
    exact = diagnose(run_of(closing_in() + closing_in()[-3:]))
    assert (exact.noise.sd, exact.noise.expected) == (0, exact.best.value)


def test_a_run_is_described_by_the_parameters_that_matter():
    space = Space(Float("idle", 0, 1), Float("x", 0, 1), Float("spare", 0, 1))
    for seed in range(5):
        run = bodiag.optimize(Problem(space, lambda c: math.sqrt(abs(c["x"] - 0.3))), "pso-plain", 200, seed)
        assert diagnose(run).settled.label.count("=") == diagnose(run).settled.label.count("x =") == 1


def test_a_rare_value_of_another_choice_is_not_taken_for_a_parent():
    configs = [
        {"act": "ab"[i % 2], "model": "xy"[i // 2 % 2], "xy"[i // 2 % 2]: c["x"]} for i, c in enumerate(uniform(30))
    ]
    run = run_of([*configs, {"act": "c", "model": "z", "z": 0.5}], lambda config: 1.0)
    assert {run.parameters[parent] for parent in diagnose(run).encoded.parents.values()} == {"model"}


def test_a_few_good_trials_that_nearly_tie_do_not_turn_the_rest_into_penalties():
    values = [0.028, 0.02801, 0.02803, *np.linspace(0.1, 0.9, 37)]
    run = run_of(uniform(40), values=np.random.default_rng(0).permutation(values))
    assert diagnose(run).analysis.gap == pytest.approx(np.median(values) - 0.028, abs=0.03)
