"""Every generator against every other."""

import dataclasses
from collections.abc import Mapping, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from bodiag.experiments.comparison.results import Pair, between
from bodiag.experiments.statistics import ALPHA, RankTest, holm, rank_test


class Entry(NamedTuple):
    """One generator on one problem, seed by seed."""

    losses: Sequence[float]  # the final best; infinite for a run with no result
    digests: Sequence[bytes]  # of its trials


#: The problems that are tested together, each with its entries by label.
Pool = Sequence[Mapping[str, Entry]]


def judge_pairs(pools: Sequence[Pool]) -> list[tuple[Pair, ...]]:
    """Each pool's pairs, corrected for the number of pairs in all the pools."""
    duels = list(combinations(pools[0][0], 2))
    cases = [(pool, one, other) for pool in pools for one, other in duels]
    tests = [rank_test(*([entries[label].losses for entries in pool] for label in duel)) for pool, *duel in cases]
    pairs = (
        _pair(*case, test, p_value, len(cases))
        for case, test, p_value in zip(cases, tests, holm([test.p_value for test in tests]), strict=True)
    )
    return [tuple(islice(pairs, len(duels))) for _ in pools]


def _pair(pool: Pool, first: str, second: str, test: RankTest, p_value: float, comparisons: int) -> Pair:
    if test.probability < 0.5:
        first, second, test = second, first, dataclasses.replace(test, probability=1 - test.probability)
    figures = first, second, round(test.probability, 12), test.interval(), p_value
    if p_value <= ALPHA:
        return Pair(*figures, "better", None)
    if all(entries[first].digests == entries[second].digests for entries in pool):
        return Pair(*figures, "identical", None)
    if test.alike:
        return Pair(*figures, "alike", None)
    return Pair(*figures, "inconclusive", test.seeds_needed(ALPHA / comparisons))


def rank(labels: Sequence[str], pairs: tuple[Pair, ...]) -> tuple[tuple[str, ...], str | None]:
    """The labels by wins and then by probability of improvement; and the one that beats all the others, if any."""

    def merit(label: str) -> tuple[int, float]:
        own = [between(pairs, label, other) for other in labels if other != label]
        wins = sum(pair.first == label and pair.verdict == "better" for pair in own)
        return wins, round(sum(pair.seen_from(label)[0] for pair in own), 9)

    ranking = tuple(sorted(labels, key=merit, reverse=True))
    return ranking, ranking[0] if merit(ranking[0])[0] == len(labels) - 1 else None
