from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from bodiag.stats import binomial_p_value, holm, mean_interval, quantiles, rank_test


@pytest.mark.parametrize(("m", "n"), [(1, 1), (3, 9), (10, 10), (20, 14)])
def test_without_ties_it_is_scipys_exact_mann_whitney(m, n):
    rng = np.random.default_rng(m)
    a, b = rng.normal(size=m), rng.normal(0.7, size=n)
    reference, test = stats.mannwhitneyu(b, a, method="exact"), rank_test(a, b)
    assert test.p_value == pytest.approx(reference.pvalue)
    assert test.probability == pytest.approx(reference.statistic / (m * n))


def test_with_ties_it_is_the_exact_permutation_test():
    a, b = [2, 2, 2, 3, 3, 4, np.inf], [3, 3, 4, 4, 4, np.inf, np.inf]
    ranks = stats.rankdata(a + b)
    reference = stats.permutation_test((ranks[:7], ranks[7:]), lambda x, y: x.sum() - y.sum(), n_resamples=np.inf)
    assert rank_test(a, b).p_value == pytest.approx(reference.pvalue)


@pytest.mark.parametrize("losses", [range(12), [2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 9, np.inf]])
def test_at_most_5_percent_of_all_splits_of_one_generators_runs_name_a_winner(losses):
    splits = [np.isin(range(12), chosen) for chosen in combinations(range(12), 6)]
    winners = [rank_test(np.array(losses)[split], np.array(losses)[~split]).p_value <= 0.05 for split in splits]
    assert 0.02 < np.mean(winners) <= 0.05


def test_large_samples_use_the_normal_approximation():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=700).round(1), rng.normal(0.1, size=600).round(1)
    assert rank_test(a, b).p_value == pytest.approx(stats.mannwhitneyu(a, b).pvalue, rel=0.01)


def test_a_problem_counted_twice_adds_no_evidence():
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=12), rng.normal(0.5, size=12)
    assert rank_test([a, 100 * a], [b, 100 * b]) == rank_test(a, b)


def test_the_interval_has_width_when_every_pairing_is_won_or_tied():
    low, high = rank_test(np.arange(10), np.arange(10) + 20).interval()
    assert 0.7 < low < 0.85 and high == 1
    assert not rank_test([1] * 4, [1] * 4).alike
    assert rank_test([1] * 20, [1] * 20).alike


@pytest.mark.parametrize("shift", [0, 0.8, 2])
@pytest.mark.parametrize("tied", [False, True])
def test_the_interval_covers_the_true_probability(shift, tied):
    rng = np.random.default_rng(2)

    def draw(mean, *size):
        values = rng.normal(mean, size=size)
        return np.maximum(values.round(), 0) if tied else values

    truth = np.mean(np.sign(draw(shift, 200_000) - draw(0, 200_000)) + 1) / 2
    intervals = np.array([rank_test(draw(0, 12), draw(shift, 12)).interval() for _ in range(300)])
    assert np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) >= 0.92


def test_the_seeds_said_to_be_needed_usually_settle_it():
    rng = np.random.default_rng(3)
    grid = stats.norm.ppf((np.arange(10) + 0.5) / 10)
    first = rank_test(grid, grid + 0.7)
    assert first.p_value > 0.05
    seeds = first.seeds_needed()
    settled = [rank_test(rng.normal(size=seeds), rng.normal(0.7, size=seeds)).p_value <= 0.05 for _ in range(150)]
    assert 0.7 <= np.mean(settled) <= 0.97


def test_small_pieces_against_worked_values():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert binomial_p_value(15, 20) == pytest.approx(stats.binomtest(15, 20, alternative="greater").pvalue)
    values = np.array([1.0, 4, 2, 8])
    assert mean_interval(values, 0.9) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval(0.9)))
    assert quantiles(np.array([np.inf, 1, 3, np.inf, 2]), [0.125, 0.5, 0.6, 1]).tolist() == [1.5, 3, np.inf, np.inf]


@pytest.mark.parametrize(("m", "n"), [(1, 1), (5, 7), (9, 4), (6, 30), (700, 600)])
def test_the_one_sided_test_is_scipys(m, n):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=m), rng.normal(2 / m**0.5, size=n)
    for one, other in ((a, b), (b, a)):
        assert rank_test(one, other).p_lower == pytest.approx(
            stats.mannwhitneyu(one, other, alternative="less", method="exact" if m < 50 else "asymptotic").pvalue
        )
