"""A comparison in words that can be quoted."""

from collections.abc import Sequence
from statistics import fmean

from bodiag import text
from bodiag.experiments.comparison.labels import BASELINE
from bodiag.experiments.comparison.results import GeneratorResult, Pair, ProblemResult, between
from bodiag.text import listed, p_value


def _name(label: str) -> str:
    return "random search" if label == BASELINE else label


def headline(
    ranking: Sequence[str], pairs: tuple[Pair, ...], parts: Sequence[ProblemResult], baseline: str | None
) -> str:
    """Who is better, by how much and how surely; and what is still open.

    Args:
        ranking: The labels, the best first.
        pairs: Every pair, over all the problems.
        parts: Each problem's result.
        baseline: The label that the others are held against.
    """

    def beats(one: str, other: str) -> bool:
        pair = between(pairs, one, other)
        return pair.verdict == "better" and pair.first == one

    leader, *others = ranking
    beaten = [other for other in others if beats(leader, other)]
    unbeaten = [other for other in others if other not in beaten]
    setting = _setting(parts)
    if not beaten:
        one = unbeaten[0] if leader == baseline else leader
        return _undecided(one, baseline or unbeaten[0], pairs, parts, setting)
    winners = [leader, *(close for close in unbeaten if all(beats(close, other) for other in beaten))]
    who = "it" if len(winners) == 1 else _name(leader)
    whom = f" than {_name(beaten[0])}" if len(beaten) > 1 else ""
    won = (
        f"{listed([*map(_name, winners)])} beat{'s' * (len(winners) == 1)} {listed([*map(_name, beaten)])}{setting}: "
        f"{who} ends better{whom} {_evidence(leader, beaten[0], pairs, parts)}."
    )
    if not unbeaten:
        return won
    pair = between(pairs, leader, unbeaten[0])
    one, other = (leader, baseline) if baseline in unbeaten else (pair.first, pair.second)
    return f"{won} {_undecided(one, str(other), pairs, parts, '', brief=True)}"


def _setting(parts: Sequence[ProblemResult]) -> str:
    names = [part.problem for part in parts if part.problem]
    where = f" on {listed(names) if len(names) < 4 else f'{len(names)} problems'}" if names else ""
    sizes = sorted({len(result.seeds) for result in parts[0].generators})
    seeds = text.count(sizes[0], "seed") if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]} seeds"
    return f"{where} ({seeds} of {text.count(parts[0].trials, 'trial')})"


def _undecided(
    one: str, other: str, pairs: tuple[Pair, ...], parts: Sequence[ProblemResult], setting: str, brief: bool = False
) -> str:
    pair = between(pairs, one, other)
    both = f"{_name(one)} and {_name(other)}"
    evidence = _evidence(one, other, pairs, parts, brief)
    if pair.verdict == "identical":
        return f"{both} give identical runs{setting}."
    if pair.verdict == "alike":
        return f"{both} end alike{setting}: {_name(one)} ends better {evidence}."
    return (
        f"Inconclusive{setting}: {_name(one)} is not shown to beat {_name(other)}. It ends better {evidence}; "
        f"about {pair.seeds_needed} seeds each would settle it."
    )


def _evidence(
    one: str, other: str, pairs: tuple[Pair, ...], parts: Sequence[ProblemResult], brief: bool = False
) -> str:
    pair = between(pairs, one, other)
    probability, low, high = pair.seen_from(one)
    corrected = "" if len(pairs) == 1 else ", corrected" if brief else f", corrected for {len(pairs)} comparisons"
    sure = (
        f"in {probability:.0%} of pairings (95% interval {low:.0%} to {high:.0%}; {p_value(pair.p_value)}{corrected})"
    )
    if brief:
        return sure
    if len(parts) > 1:
        ahead = sum(between(part.pairs, one, other).seen_from(one)[0] > 0.5 for part in parts)
        return f"{sure}, and is ahead on {ahead} of {len(parts)} problems"
    results = [parts[0].generator(label) for label in (one, other)]
    first, second = text.apart(result.best for result in results)
    if first != second:
        return f"{sure}, with a median best {parts[0].objective} of {first} against {second}"
    bests = [[seed.best for seed in result.seeds if seed.best is not None] for result in results]
    means = text.apart(fmean(each) if each else None for each in bests)
    rest = f", and a mean of {means[0]} against {means[1]}" if means[0] != means[1] else ""
    return f"{sure}, with the same median best {parts[0].objective}, {first}{rest}"


def summary(result: GeneratorResult, part: ProblemResult, baseline: str | None) -> str:
    """A sentence on `result`, in the problem `part`: does it converge, and correctly, and does it beat `baseline`?"""
    seeds, correct = len(result.seeds), result.correct
    clauses = [f"converges in {result.converged} of {text.count(seeds, 'seed')}"]
    if correct["yes"]:
        clauses.append(f"settles correctly in {correct['yes']} of {seeds}")
    if result.wrong_branch:
        where = ", ".join(f"{ended} {count}" for ended, count in result.wrong_endings)
        clauses.append(
            f"settles on the wrong {part.branch} in {result.wrong_branch} of {seeds} seeds "
            f"({where}; the {part.reference} has {part.best_branch})"
        )
    if elsewhere := correct["no"] - result.wrong_branch:
        more = "more" if result.wrong_branch else f"of {seeds}"
        clauses.append(f"settles in a wrong place in {elsewhere} {more}")
    if empty := sum(seed.best is None for seed in result.seeds):
        clauses.append(f"has no result in {empty} of {seeds}")
    if baseline not in (None, result.label):
        clauses.append(_against(between(part.pairs, result.label, str(baseline)), str(baseline)))
    if len(clauses) > 2:
        clauses[-2] += ","
    return f"{_name(result.label)} {listed(clauses)}."


def _against(pair: Pair, baseline: str) -> str:
    if pair.verdict == "better":
        return f"{'loses to' if pair.first == baseline else 'beats'} {_name(baseline)}"
    return f"{'is not shown to beat' if pair.verdict == 'inconclusive' else 'does no better than'} {_name(baseline)}"
