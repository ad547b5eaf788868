import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from bodiag.models.gaussian_process import GaussianProcess

NUMBERS = np.zeros(3, dtype=bool)


def sample(seed, noise=0.1):
    rng = np.random.default_rng(seed)
    points = rng.random((80, 3))
    return points, np.sin(6 * points[:, 0]) + points[:, 1] + noise * rng.standard_normal(80)


def test_its_posterior_is_that_of_scikit_learn():
    points, values = sample(0)
    ours, new = GaussianProcess.fit(points, values, NUMBERS), sample(1)[0]
    kernel = ConstantKernel(ours.signal**2) * Matern(ours.lengths, nu=2.5) + ConstantKernel(4.0)
    theirs = GaussianProcessRegressor(kernel, alpha=ours.variances, optimizer=None).fit(points, values)
    assert np.array(ours.predict(new)) == pytest.approx(np.array(theirs.predict(new, return_std=True)), abs=1e-5)
    without = GaussianProcessRegressor(kernel, alpha=ours.variances[1:], optimizer=None).fit(points[1:], values[1:])
    assert ours.leave_one_out()[0][0] == pytest.approx(without.predict(points[:1])[0], abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_noise_and_the_idle_parameter_despite_outliers(seed):
    points, values = sample(seed)
    values[:3] += 3
    fitted = GaussianProcess.fit(points, values, NUMBERS)
    assert fitted.noise == pytest.approx(0.1, rel=0.4)
    assert fitted.lengths[0] < fitted.lengths[1] < fitted.lengths[2]


def test_categories_have_no_order_and_an_inactive_parameter_has_no_say():
    rng = np.random.default_rng(0)
    kinds, x = rng.integers(3, size=60), rng.random(60)
    values = np.where(kinds == 1, 2 * x, kinds - 1.0)
    means = []
    for codes in (np.array([0, 0.5, 1]), np.array([0.5, 1, 0])):
        points = np.column_stack([codes[kinds], np.where(kinds == 1, x, np.nan)])
        fitted = GaussianProcess.fit(points, values, np.array([True, False]))
        means.append(fitted.mean(np.column_stack([codes, [np.nan, 0.9, np.nan]])))
    assert means[0] == pytest.approx(means[1], abs=1e-4)  # without noise, rounding alone reaches 1e-6
    assert means[0] == pytest.approx([-1, 1.8, 1], abs=0.05)
