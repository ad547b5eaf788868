import dataclasses

import numpy as np
import pytest

import bodiag
from bodiag import InputError, Problem, verify
from bodiag.diagnostics import suggestions
from bodiag.plots.evidence import evidence_charts
from tests.diagnostics.searches import SQUARE, bare, bowl, closing_in, run_of, stays_easy, two_branches


def test_it_exposes_a_trapped_run_with_the_configuration():
    problem = two_branches(0.0)
    verified = verify(stays_easy(problem, warmup=10), problem)
    found = verified.verification
    assert (verified.correct.answer, verified.findings[0].code, found.config["algo"]) == ("no", "better-found", "deep")
    assert found.value == problem.objective(found.config) < verified.best.value
    assert verified.to_dict()["verification"]["found"] is True
    assert evidence_charts(verified)[-1].key == "extra-trials"


def test_it_lifts_the_doubt_from_a_sound_run():
    problem = two_branches(0.22)
    run = stays_easy(problem, warmup=6)
    assert bodiag.diagnose(run).correct.answer == "doubtful"
    assert verify(run, problem).correct.answer == "plausible"


def test_it_finds_a_second_basin_without_branches():
    def two_wells(config):
        return min(bowl(config), 6 * ((config["x"] - 0.85) ** 2 + (config["y"] - 0.15) ** 2) - 0.1)

    run = run_of([config for config in closing_in() if two_wells(config) >= 0], two_wells)
    assert verify(run, Problem(SQUARE, two_wells)).verification.config["x"] > 0.7


def test_noise_does_not_get_a_sound_run_blamed():
    rng = np.random.default_rng(0)
    noisy = Problem(SQUARE, lambda config: bowl(config) + 0.03 * rng.standard_normal())
    runs = [run_of(closing_in(seed=seed), noisy.objective) for seed in range(10)]
    assert not any(verify(run, noisy).verification.found for run in runs)


def test_it_keeps_to_its_budget_and_can_be_cancelled():
    problem, calls, steps = two_branches(0.0), [], []
    counted = dataclasses.replace(problem, objective=lambda config: calls.append(config) or problem.objective(config))
    run = stays_easy(problem)
    assert (
        verify(run, counted, trials=12, progress=lambda *step: steps.append(step)).verification.trials
        == len(calls)
        == 12
    )
    assert steps[-1] == (12, 12)
    assert verify(run, problem, cancel=lambda: True).verification.trials == 0


def test_it_refuses_another_problem():
    with pytest.raises(InputError, match="not made on"):
        verify(run_of(closing_in()), "digits")


def test_suggestions_for_a_plain_table_are_new_valid_and_elsewhere():
    run = bodiag.optimize("digits", "tpe", seed=0)
    configs = suggestions(bare(run), 12)
    tried = [run.config(row) for row in range(len(run))]
    assert len({repr(config) for config in configs}) == 12
    assert configs == suggestions(bare(run), 12)
    assert not any(config in tried or config["classifier"] == "random_forest" for config in configs)
    assert all(set(config) == {p.name for p in run.space.active(config)} for config in configs)
