"""The swarms' starts, moves and restarts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import bodiag
from bodiag import Float, InputError, Int, Problem, Space
from bodiag.engine import search

SWARMS = ["pso", "pso-plain", "qpso"]
SPACE = Space(*(Float(f"w{i}", -5, 5) for i in range(4)))
BOWL = Problem(SPACE, lambda c: sum((w - 1) ** 2 for w in c.values()))
FLAT = Problem(SPACE, lambda c: 1.0)


def iterations(problem, name, count, **options):
    """The swarm's state in each of its first iterations."""
    swarm = bodiag.generator(name, problem.space, **options)
    states = (swarm.explain() for _ in search(problem, swarm, count * options["particles"]))
    return [state for state in states if state.particle == 0]


@pytest.mark.parametrize("name", SWARMS)
def test_a_swarm_starts_uniformly_or_around_its_experience(name):
    [anywhere] = iterations(BOWL, name, 1, particles=300)
    assert stats.kstest(anywhere.positions.ravel(), "uniform").pvalue > 0.01
    for experience in (dict.fromkeys(SPACE.names, 2.0), [0.7] * 4):
        [near] = iterations(BOWL, name, 1, particles=300, experience=experience, rho=0.1)
        assert stats.kstest(near.positions.ravel(), stats.uniform(0.6, 0.2).cdf).pvalue > 0.01


def test_the_paper_s_swarms_share_their_start_within_one_of_zero():
    first, *others = (bodiag.optimize(BOWL, name, 60, preset="paper").to_frame() for name in SWARMS)
    assert all(first[:30].equals(other[:30]) for other in others)
    assert 0.9 < first[list(SPACE.names)][:30].abs().max(axis=None) <= 1
    assert first.phase.tolist() == ["warmup"] * 30 + ["model"] * 30


@pytest.mark.parametrize("name", SWARMS)
def test_a_swarm_sizes_itself_to_the_run_and_converges(name):
    short, long = (bodiag.optimize(BOWL, name, trials) for trials in (100, 3000))
    assert [np.count_nonzero(run.notes["iteration"] == 0) for run in (short, long)] == [8, 30]
    assert long.losses.min() < 1e-6


@pytest.mark.parametrize("name", SWARMS)
def test_the_explained_bests_are_those_of_the_trials_so_far(name):
    states = iterations(BOWL, name, 6, particles=5)
    visited = np.array([state.positions for state in states[:-1]])
    losses = ((SPACE.decode(visited.reshape(-1, 4)) - 1) ** 2).sum(axis=1).reshape(5, 5)
    assert states[0].global_best is None
    assert_allclose(states[-1].personal_losses, losses.min(axis=0))
    assert_array_equal(states[-1].personal_bests, visited[losses.argmin(axis=0), range(5)])
    assert_array_equal(states[-1].global_best, visited.reshape(-1, 4)[losses.argmin()])


def test_a_particle_keeps_a_share_of_its_velocity_and_obeys_the_limit():
    states = iterations(BOWL, "pso-plain", 4, particles=9, experience="centre", c1=0, c2=0, w=0.5)
    steps = np.diff([state.positions for state in states], axis=0)
    assert_allclose(steps[1:], 0.5 * steps[:-1])
    steps = np.diff([state.positions for state in iterations(BOWL, "pso-plain", 9, particles=9, v_max=0.02)], axis=0)
    assert np.abs(steps).max() == pytest.approx(0.02)


def test_the_pull_towards_the_global_best_is_uniform_up_to_c2():
    before, after = iterations(BOWL, "pso-plain", 2, particles=200, w=0, c2=0.8, v_max=1)
    gaps = after.global_best - before.positions
    shares = (after.positions - before.positions)[gaps != 0] / gaps[gaps != 0]
    assert stats.kstest(shares, stats.uniform(0, 0.8).cdf).pvalue > 0.01


def test_stagnation_restarts_the_swarm_and_only_then_lowers_its_inertia():
    run = bodiag.optimize(FLAT, "pso", 30 * 18, preset="paper")
    restarts, inertia = run.notes["restart"][::30], run.notes["inertia"][::30]
    assert np.flatnonzero(restarts).tolist() == [6, 11, 16]
    assert_allclose(inertia, 0.9 - 0.5 * (np.repeat([0, 6, 11, 16], [6, 5, 5, 2]) / 100) ** 2)
    assert not bodiag.optimize(FLAT, "pso-plain", 600, preset="paper").notes["restart"].any()


def test_a_restart_keeps_the_bests_and_may_perturb_the_leader():
    options = {"particles": 20, "experience": "centre", "epsilon": 1e9, "patience": 12, "perturb_best": True}
    before, after = iterations(BOWL, "pso", 14, **options)[-2:]
    assert after.restart and (after.personal_losses <= before.personal_losses).all()
    assert before.positions.mean() > 0.57 and after.positions.mean() == pytest.approx(0.5, abs=0.03)
    assert 0 < np.abs(after.positions[after.personal_losses.argmin()] - after.global_best).max() <= 0.01


def test_qpso_lands_at_a_laplace_distance_from_its_attractor():
    space = Space(*(Float(f"w{i}", 0, 1) for i in range(400)))
    options = {"particles": 5, "experience": "centre", "rho": 0.01, "iterations": 2, "beta_max": 1, "beta_min": 0.5}
    before, after = iterations(Problem(space, lambda c: c["w0"]), "qpso", 2, **options)
    leader = after.personal_losses.argmin()  # its attractor is its own best
    reach = 0.75 * np.abs(before.positions.mean(axis=0) - after.global_best)
    assert stats.kstest((after.positions[leader] - after.global_best) / reach, "laplace").pvalue > 0.01


@pytest.mark.parametrize("name", SWARMS)
def test_a_swarm_rarely_repeats_itself_on_a_grid(name):
    grid = Problem(Space(Int("x", 0, 19), Int("y", 0, 19)), lambda c: (c["x"] - 5) ** 2 + (c["y"] - 12) ** 2)
    run = bodiag.optimize(grid, name, 100)
    assert run.losses.min() == 0
    assert run.to_frame().duplicated(["x", "y"]).sum() < 10


def test_a_swarm_refuses_a_trial_that_belongs_to_no_particle():
    with pytest.raises(InputError, match="experience"):
        bodiag.generator("pso", SPACE).tell(dict.fromkeys(SPACE.names, 0.0), 1.0)
