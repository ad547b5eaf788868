"""A comparison in words that can be quoted."""

from collections.abc import Sequence

from bodiag import text
from bodiag.experiments.entrants import BASELINE
from bodiag.experiments.results import Pair, Scoreboard, Standing, between


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def p_value(p: float) -> str:
    """Never rounded across the 5% level."""
    if p < 0.001:
        return "p < 0.001"
    return f"p = {p:.{4 if 0.05 < p < 0.051 else 2}g}"


def _name(label: str) -> str:
    return "random search" if label == BASELINE else label


def headline(
    ranking: Sequence[str], pairs: tuple[Pair, ...], boards: Sequence[Scoreboard], baseline: str | None
) -> str:
    """Who is better, by how much and how surely; and what is still open."""

    def beats(one: str, other: str) -> bool:
        pair = between(pairs, one, other)
        return pair.verdict == "better" and pair.first == one

    leader, *others = ranking
    beaten = [other for other in others if beats(leader, other)]
    rivals = [other for other in others if other not in beaten]
    setting = _setting(boards)
    if not beaten:
        one = rivals[0] if leader == baseline else leader
        return _undecided(one, baseline or rivals[0], pairs, boards, setting)
    winners = [leader, *(rival for rival in rivals if all(beats(rival, other) for other in beaten))]
    who = "it" if len(winners) == 1 else _name(leader)
    whom = f" than {_name(beaten[0])}" if len(beaten) > 1 else ""
    won = (
        f"{listed([*map(_name, winners)])} beat{'s' * (len(winners) == 1)} {listed([*map(_name, beaten)])}{setting}: "
        f"{who} ends better{whom} {_evidence(leader, beaten[0], pairs, boards)}."
    )
    if not rivals:
        return won
    pair = between(pairs, leader, rivals[0])
    one, other = (leader, baseline) if baseline in rivals else (pair.first, pair.second)
    return f"{won} {_undecided(one, str(other), pairs, boards, '', brief=True)}"


def _setting(boards: Sequence[Scoreboard]) -> str:
    names = [board.problem for board in boards if board.problem]
    where = f" on {listed(names) if len(names) < 4 else f'{len(names)} problems'}" if names else ""
    sizes = sorted({len(standing.seeds) for standing in boards[0].generators})
    seeds = text.count(sizes[0], "seed") if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]} seeds"
    return f"{where} ({seeds} of {text.count(boards[0].trials, 'trial')})"


def _undecided(
    one: str, other: str, pairs: tuple[Pair, ...], boards: Sequence[Scoreboard], setting: str, brief: bool = False
) -> str:
    pair = between(pairs, one, other)
    both = f"{_name(one)} and {_name(other)}"
    evidence = _evidence(one, other, pairs, boards, brief)
    if pair.verdict == "identical":
        return f"{both} give identical runs{setting}."
    if pair.verdict == "alike":
        return f"{both} end alike{setting}: {_name(one)} ends better {evidence}."
    return (
        f"Inconclusive{setting}: {_name(one)} is not shown to beat {_name(other)}. It ends better {evidence}; "
        f"about {pair.seeds_needed} seeds each would settle it."
    )


def _evidence(one: str, other: str, pairs: tuple[Pair, ...], boards: Sequence[Scoreboard], brief: bool = False) -> str:
    pair = between(pairs, one, other)
    probability, low, high = pair.seen_from(one)
    corrected = "" if len(pairs) == 1 else ", corrected" if brief else f", corrected for {len(pairs)} comparisons"
    sure = (
        f"in {probability:.0%} of pairings (95% interval {low:.0%} to {high:.0%}; {p_value(pair.p_value)}{corrected})"
    )
    if brief:
        return sure
    if len(boards) > 1:
        ahead = sum(between(board.pairs, one, other).seen_from(one)[0] > 0.5 for board in boards)
        return f"{sure}, and is ahead on {ahead} of {len(boards)} problems"
    first, second = _apart(boards[0].standing(one).best, boards[0].standing(other).best)
    return f"{sure}, with a median best {boards[0].objective} of {first} against {second}"


def _apart(first: float | None, second: float | None) -> list[str]:
    """Two numbers, with enough digits to tell them apart."""
    for digits in range(3, 9):
        shown = ["none" if value is None else text.number(value, digits) for value in (first, second)]
        if shown[0] != shown[1] or first == second:
            break
    return shown


def summary(standing: Standing, board: Scoreboard, baseline: str | None) -> str:
    """One generator on one problem: does it converge, does it converge correctly, and does it beat the baseline?"""
    seeds, correct = len(standing.seeds), standing.correct
    clauses = [f"converges in {standing.converged} of {text.count(seeds, 'seed')}"]
    if correct["yes"]:
        clauses.append(f"settles correctly in {correct['yes']} of {seeds}")
    if standing.wrong_branch:
        where = ", ".join(f"{ended} {count}" for ended, count in standing.wrong_endings)
        clauses.append(
            f"settles on the wrong {board.branch} in {standing.wrong_branch} of {seeds} seeds "
            f"({where}; the {board.reference} has {board.best_branch})"
        )
    if elsewhere := correct["no"] - standing.wrong_branch:
        more = "more" if standing.wrong_branch else f"of {seeds}"
        clauses.append(f"settles in a wrong place in {elsewhere} {more}")
    if empty := sum(seed.best is None for seed in standing.seeds):
        clauses.append(f"has no result in {empty} of {seeds}")
    if baseline not in (None, standing.label):
        clauses.append(_against(between(board.pairs, standing.label, str(baseline)), str(baseline)))
    if len(clauses) > 2:
        clauses[-2] += ","
    return f"{_name(standing.label)} {listed(clauses)}."


def _against(pair: Pair, baseline: str) -> str:
    if pair.verdict == "better":
        return f"{'loses to' if pair.first == baseline else 'beats'} {_name(baseline)}"
    return f"{'is not shown to beat' if pair.verdict == 'inconclusive' else 'does no better than'} {_name(baseline)}"
