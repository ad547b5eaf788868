"""What the Gaussian-process generator finds, and the mathematics behind it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bodiag
from bodiag import Choice, Float, Problem, Space
from bodiag.models.gaussian_process import GaussianProcess
from bodiag.models.posterior import Posterior

CUBE = Space(*(Float(name, 0, 1) for name in "xyz"))


def bowl(c):
    return (c["x"] - 0.3) ** 2 + (c["y"] - 0.6) ** 2


def driven(objective, trials):
    gp = bodiag.generator("gp", CUBE, probes=False)
    for _ in range(trials):
        config = gp.ask()
        gp.tell(config, objective(config))
    return gp


@pytest.fixture
def fitted():
    space = Space(Choice("c", list("abc")), Float("x", 0, 1), Float("y", 0, 1, when={"c": "a"}))
    rng = np.random.default_rng(0)
    points, others = space.snap(rng.random((40, 3))), space.snap(rng.random((9, 3)))
    process = GaussianProcess.fit(points, np.sin(4 * points[:, 1]) + points[:, 0], space.categorical, noise=0.05)
    posterior = Posterior(process, space.levels, points)
    posterior.observe(process.values)
    return process, posterior, others


def test_the_quick_posterior_agrees_with_the_process(fitted):
    process, posterior, others = fitted
    assert_allclose(posterior.predict(others), process.predict(others), atol=0.01)


def test_the_slopes_are_those_of_the_predictions(fitted):
    _, posterior, others = fitted
    nudge = np.array([0, 1e-5, 0])
    differences = (np.array(posterior.predict(others + nudge)) - posterior.predict(others - nudge)) / 2e-5
    assert_allclose(posterior.slopes(others)[2][:, :, 1], differences, atol=1e-4)


def test_it_solves_a_bowl_in_thirty_trials_and_learns_what_does_not_matter():
    assert all(bodiag.optimize(Problem(CUBE, bowl), "gp", 30, seed).losses.min() < 1e-3 for seed in range(4))
    x, y, z = driven(bowl, 30).explain().model.lengths
    assert z > 3 * max(x, y)


def test_it_reaches_an_optimum_in_a_corner_exactly():
    assert bodiag.optimize(Problem(CUBE, lambda c: sum(c.values())), "gp", 20).losses.min() == 0


def test_it_tells_noise_from_signal():
    rng = np.random.default_rng(0)
    noisy, clean = (driven(lambda c, sd=sd: bowl(c) + rng.normal(0, sd), 50).explain().model for sd in (0.05, 0))
    assert noisy.noise > 5 * clean.noise


def test_pending_trials_are_spread_out():
    gp = driven(bowl, 10)
    points = CUBE.to_values([gp.ask() for _ in range(5)])
    assert np.sort(np.linalg.norm(points[:, None] - points, axis=2))[:, 1].min() > 0.02
