"""Every generator against every other."""

import dataclasses
from collections.abc import Mapping, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from bodiag.experiments.comparison.results import Pair, between
from bodiag.stats import ALPHA, RankTest, holm, rank_test


class Sample(NamedTuple):
    """One generator on one problem, seed by seed.

    Attributes:
        losses: Each run's final best; infinite for a run with no result.
        digests: Of each run's trials.
    """

    losses: Sequence[float]
    digests: Sequence[bytes]


def judge_pairs(families: Sequence[Sequence[Mapping[str, Sample]]]) -> list[tuple[Pair, ...]]:
    """Test every pair of generators.

    Args:
        families: Each is the problems that are tested together, and a problem is its samples by label.

    Returns:
        Each family's pairs, corrected for the number of pairs in all the families.
    """
    names = list(combinations(families[0][0], 2))
    cases = [(family, one, other) for family in families for one, other in names]
    tests = [rank_test(*([samples[label].losses for samples in family] for label in both)) for family, *both in cases]
    pairs = (
        _pair(*case, test, p_value, len(cases))
        for case, test, p_value in zip(cases, tests, holm([test.p_value for test in tests]), strict=True)
    )
    return [tuple(islice(pairs, len(names))) for _ in families]


def _pair(
    family: Sequence[Mapping[str, Sample]], first: str, second: str, test: RankTest, p_value: float, comparisons: int
) -> Pair:
    if test.probability < 0.5:
        first, second, test = second, first, dataclasses.replace(test, probability=1 - test.probability)
    figures = first, second, round(test.probability, 12), test.interval(), p_value
    if p_value <= ALPHA:
        return Pair(*figures, "better", None)
    if all(samples[first].digests == samples[second].digests for samples in family):
        return Pair(*figures, "identical", None)
    if test.alike:
        return Pair(*figures, "alike", None)
    return Pair(*figures, "inconclusive", test.seeds_needed(ALPHA / comparisons))


def rank(labels: Sequence[str], pairs: tuple[Pair, ...]) -> tuple[tuple[str, ...], str | None]:
    """`labels` by wins in `pairs` and then by probability of improvement; and the one that beats all others, if any."""

    def merit(label: str) -> tuple[int, float]:
        own = [between(pairs, label, other) for other in labels if other != label]
        wins = sum(pair.first == label and pair.verdict == "better" for pair in own)
        return wins, round(sum(pair.seen_from(label)[0] for pair in own), 9)

    ranking = tuple(sorted(labels, key=merit, reverse=True))
    return ranking, ranking[0] if merit(ranking[0])[0] == len(labels) - 1 else None
