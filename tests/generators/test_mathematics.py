"""The formulas, against SciPy, scikit-learn and worked examples."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KernelDensity

import bodiag
from bodiag import Choice, Float, Space
from bodiag.generators.acquisitions import ACQUISITIONS, per_second
from bodiag.generators.transforms import TRANSFORMS
from bodiag.models.forest import Forest
from bodiag.models.kernels import ParameterGroup, cross_validated, diagonal_kernel
from bodiag.models.parzen import good_weights

pytestmark = pytest.mark.filterwarnings("error")


def acquisition(name, mean, spread, target):
    return ACQUISITIONS[name](np.array([mean], dtype=float), np.array([spread], dtype=float), target)[0]


@pytest.mark.parametrize(("mean", "spread", "target"), [(0, 1, 0), (1, 0.3, 0.2), (-2, 0.5, -1), (3, 2, -1)])
def test_acquisitions_are_the_expectations_that_they_claim(mean, spread, target):
    belief = stats.norm(mean, spread)
    improvement = belief.expect(lambda y: target - y, ub=target)
    expected = {
        "EI": improvement,
        "RoBO-LogEI": np.log(improvement),
        "LogEI": belief.expect(lambda y: np.exp(target) - np.exp(y), ub=target),
        "PI": belief.cdf(target),
        "LCB": -belief.ppf(0.025),
    }
    assert {name: acquisition(name, mean, spread, target) for name in expected} == pytest.approx(expected, rel=1e-4)


def test_a_certain_prediction_promises_nothing():
    assert [acquisition(name, -1, 0, 0) for name in ("EI", "PI", "LogEI", "RoBO-LogEI")] == [0, 0, 0, -np.inf]


@pytest.mark.parametrize("depth", [50, 1e5])
def test_robo_s_log_ei_holds_where_ei_underflows(depth):
    tail = integrate.quad(lambda t: t * np.exp(-t - (t / depth) ** 2 / 2), 0, np.inf)[0] / depth**2
    assert acquisition("EI", depth, 1, 0) == 0
    assert acquisition("RoBO-LogEI", depth, 1, 0) - stats.norm.logpdf(depth) == pytest.approx(np.log(tail), abs=1e-4)


def test_smac_s_log_ei_still_ranks_losses_that_are_no_logarithms():
    assert np.inf > acquisition("LogEI", 5000, 90, 4990) > acquisition("LogEI", 5100, 90, 4990) > 0


def test_per_second_is_the_mean_reciprocal_of_a_log_normal_time():
    assert per_second(0.7, 0.4) == pytest.approx(stats.lognorm(0.4, scale=np.exp(0.7)).expect(lambda t: 1 / t))


def test_transforms_on_a_worked_example():
    losses = np.array([3.0, 1.0, 11.0])  # the 5th percentile is 1.2, so L = 0.8
    assert_allclose(TRANSFORMS[None](losses), losses)
    assert_allclose(TRANSFORMS["scaled"](losses), [0.22, 0.02, 1.02])
    assert_allclose(TRANSFORMS["log_scaled"](losses), np.log([2.2 / 10.2, 0.2 / 10.2, 1]), atol=1e-7)


@pytest.mark.parametrize("transform", TRANSFORMS.values())
def test_transforms_stay_finite(transform):
    worst, best, middle, *odd = transform(np.array([9, 1, 4, np.nan, np.inf, -np.inf]))
    assert best < middle < worst and odd == [worst, worst, best]
    for losses in ([2.0], [2.0, 2.0], [np.nan], [-1e308, 1e308]):
        assert np.isfinite(transform(np.array(losses))).all()


@pytest.mark.parametrize("kind", ["ET", "RF"])
def test_the_forest_adds_the_variance_within_leaves_to_that_between_trees(kind):
    rows = np.repeat([[np.nan], [0.5]], 400, axis=0)  # an inactive parameter is a level of its own
    targets = 1e-12 * np.concatenate([np.tile([1.0, 3.0], 200), np.full(400, 9.0)])
    mean, spread = Forest(rows, targets, np.random.RandomState(0), kind, 30, 0).predict(rows[[0, -1]])
    assert_allclose(mean, [2e-12, 9e-12], rtol=0.02)
    assert_allclose(spread, [1e-12, 0], rtol=0.02)
    floored = Forest(rows, targets, np.random.RandomState(0), kind, 30, 8).predict(rows[:1])[1]
    assert_allclose(floored, 4)


def test_weights_favour_low_losses():
    losses = np.array([1.0, 2.0, 5.0])
    raw = {
        None: np.ones(3),
        "normalize": np.array([1.5, 1.25, 0.5]),
        "std-exp": np.exp(stats.zscore(-losses)),
        "rank": np.array([1, 1 / 2, 1 / 3]),
        "rank-squared": np.array([1, 1 / 4, 1 / 9]),
    }
    for scaler, weights in raw.items():
        assert_allclose(good_weights(losses, scaler), weights / weights.sum())
        assert_allclose(good_weights(np.full(4, 7.0), scaler), 0.25)


def fitted(space, configs, losses, **options):
    """TPE's model of the given trials."""
    tpe = bodiag.generator("tpe", space, min_points_in_model=1, **options)
    for config, loss in zip(configs, losses, strict=True):
        tpe.tell(config, loss)
    tpe.ask()
    return tpe.explain().model


@pytest.mark.parametrize(("method", "factor"), [("scott", 6**-0.2), ("silverman", 4.5**-0.2)])
def test_densities_match_scipy(method, factor):
    x, grid = np.random.default_rng(0).random(40), np.linspace(0, 1, 9)
    model = fitted(Space(Float("x", 0, 1)), [{"x": v} for v in x], range(40), preset="autoflow", bw_method=method)
    assert model.good_trials("x").tolist() == list(range(6))
    assert model.bandwidths["x"] == pytest.approx(x[:6].std() * factor)
    for density, part in zip(model.marginals("x", grid), (x[:6], x[6:]), strict=True):
        # SciPy's deviation divides by n − 1.
        scale = stats.gaussian_kde(part, method).factor * part.std() / part.std(ddof=1)
        assert_allclose(density, stats.gaussian_kde(part, scale)(grid))


def test_cross_validation_matches_scikit_learn_and_is_never_narrow():
    x = np.random.default_rng(1).normal(0.5, 0.05, 12)
    grid = {"bandwidth": x.std() ** np.linspace(-1, 1, 100)}
    search = GridSearchCV(KernelDensity(), grid, cv=PredefinedSplit(np.arange(12) % 3)).fit(x[:, None])
    assert cross_validated(x) == pytest.approx(search.best_params_["bandwidth"])
    assert cross_validated(x) >= x.std()


def test_categories_by_frequency_and_by_kernel():
    space, configs = Space(Choice("c", ["a", "b", "c"])), [{"c": c} for c in "aab" + "abc" * 6]
    units = np.array([1, 3, 5]) / 6
    bare = fitted(space, configs, range(21), preset="autoflow", categories="frequencies")
    assert_allclose(bare.marginals("c", units)[0] / 3, [2 / 3, 1 / 3, 0], atol=1e-12)
    smooth = fitted(space, configs, range(21), preset="autoflow", bw_method=0.3)  # keeps 0.7, gives 0.15 to each other
    assert_allclose(smooth.marginals("c", units)[0] / 3, [1.55 / 3, 1 / 3, 0.15])


def test_the_joint_densities_integrate_to_one_and_follow_a_valley():
    space = Space(Float("x", 0, 1), Float("y", 0, 1))
    rng = np.random.default_rng(0)
    points = 0.5 + rng.normal(0, 0.08, (60, 1)) + rng.normal(0, 0.01, (60, 2))
    model = fitted(space, space.to_configs(points), range(60))
    grid = np.stack(np.meshgrid(*[np.arange(0.005, 1, 0.01)] * 2), axis=-1).reshape(-1, 2)
    assert_allclose(np.exp(model.log_densities(grid)).mean(axis=1), 1, atol=0.01)
    assert np.corrcoef(model.sample(rng, 500).T)[0, 1] > 0.3
    along, across = model.log_densities(np.array([[0.65, 0.65], [0.65, 0.35]]))[0]
    assert along > across + 1


def test_the_closer_look_is_a_kernel_of_half_the_bandwidth():
    group = ParameterGroup(Space(Float("x", 0, 1), Float("y", 0, 1)), [0, 1], optional=False)
    rng = np.random.default_rng(0)
    points, centres, weights = rng.random((9, 2)), rng.random((20, 2)), rng.random((4, 20))
    wide, narrow = (diagonal_kernel(group, np.array([0.2, 0.4]) / k) for k in (1, 2))
    expected = [*wide.log_mixtures(points, centres, weights[:2], 0.01)]
    expected += [*narrow.log_mixtures(points, centres, weights[2:], 0.01)]
    assert np.ptp(wide.two_scale_logs(points, centres, weights, np.full((4, 1), 0.01)) - expected) < 1e-9


def test_a_gap_among_the_good_trials_gains_less_as_the_run_ends():
    x = [*np.linspace(0.3, 0.32, 7), 0.4, *np.linspace(0.7, 1, 32)]

    def lead_of_the_gap(trials):
        model = fitted(Space(Float("x", 0, 1)), [{"x": v} for v in x], [0] * 8 + [1] * 32, trials=trials)
        return np.subtract(*model.score(np.array([[0.37], [0.31]])))

    assert lead_of_the_gap(trials=200) > lead_of_the_gap(trials=41)
