"""Whether to keep, narrow, widen or fix each parameter."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np

from bodiag import text
from bodiag.diagnostics.effects.importance import Matters, descendants
from bodiag.diagnostics.effects.surface import Surface
from bodiag.space import Array, Choice, Float, Int, Mask, Parameter, Space, is_number
from bodiag.structure.bounds import natural_limit

Action = Literal["keep", "narrow", "widen", "fix", "drop"]

SLACK = 0.25  # in heights: a value this close to the best one is as good
# A value must be worse than that by so many standard deviations. The more parameters matter, the less of their space
# the trials have seen, and the likelier a value is good together with others that were never tried.
DOUBT = ((2, 1.0), (5, 2.5))  # two points of that line: (parameters that matter, standard deviations)
BEST = 5  # trials whose values always stay in the good range
FAIR = 3  # trials that a choice must have had, to be left out
FAIR_PER_CHILD = 10  # more, for each parameter that it switches on: an untuned branch looks worse than it is
EDGE = 0.15  # of a range: most of those are this close to a bound that they press against
REACH = 0.25  # of a range: how far it is widened
WORTH = 0.85  # a range is narrowed only if at most this much of it is left


class Change(NamedTuple):
    """What to do with a parameter, the reason, and the parameter after that (None if it is dropped)."""

    action: Action
    reason: str
    parameter: Parameter | None


def good_part(surface: Surface, j: int, grid: Array, mean: Array, covariance: Array, mattering: int) -> Parameter:
    """Column `j`'s parameter, less the values at which its curve (see `Surface.curve`) is clearly worse.

    `mattering` is the number of parameters that matter.
    """
    space, best = surface.sample.space, int(mean.argmin())
    p, tried = space.parameters[j], surface.sample.values[:, j]
    doubt = np.sqrt(np.maximum(covariance.diagonal() + covariance[best, best] - 2 * covariance[best], 0))
    good: Mask = mean - mean[best] - np.interp(mattering, *np.transpose(DOUBT)) * doubt <= SLACK
    leaders = _leaders(surface, j)
    if isinstance(p, Choice):
        fair = FAIR + FAIR_PER_CHILD * np.array([_children(surface, j, n) for n in grid])
        bad = [n for n, needed in zip(grid[~good], fair[~good], strict=True) if (tried == n).sum() >= needed]
        bad = [n for n in bad if n not in leaders]
        kept = [i for i in range(len(p.choices)) if i not in bad]
        choices = p.choices[kept[0] : kept[-1] + 1] if p.ordered else [p.choices[i] for i in kept]
        return dataclasses.replace(p, choices=choices)
    spots = np.flatnonzero(good)
    if len(grid) < p.levels:  # the edge lies somewhere before the next point
        spots = np.clip([spots[0] - 1, spots[-1] + 1], 0, len(grid) - 1)
    numbers = np.concatenate([grid[spots], leaders])
    return _between(p, max(_tidy(p, numbers.min(), math.floor), p.low), min(_tidy(p, numbers.max(), math.ceil), p.high))


def choose_change(surface: Surface, j: int, matters: Matters, good: Parameter, grid: Array, mean: Array) -> Change:
    """The change to column `j`, given whether it `matters`, its `good` part and its curve."""
    p = surface.sample.space.parameters[j]
    if matters == "unclear":
        return Change("keep", "The trials neither show an effect nor rule one out.", p)
    if matters == "no":
        number = float(_leaders(surface, j, 1, anywhere=True)[0])
        if isinstance(p, Choice):
            fixed: Parameter = dataclasses.replace(p, choices=[p.from_number(number)])
        else:
            number = min(max(_tidy(p, number, round), p.low), p.high)
            fixed = _between(p, number, number)
        return Change("fix", "It makes no difference that shows, so it can stay as in the best trial.", fixed)

    top = _pressed_end(surface, j, mean)
    side = "upper" if top else "lower"
    if top is not None and (wider := _widened(p, good, top)):
        return Change("widen", f"Results improve up to its {side} bound. Go beyond it, if that is valid.", wider)
    limit = "" if top is None else f" The best lie at its {side} bound, which is a natural limit."
    if good.levels == 1:
        return Change("fix", f"Every other value is clearly worse.{limit}", good)
    if isinstance(p, Choice) and good != p:
        worse = [text.value(choice) for choice in p.choices if choice not in good]
        return Change("narrow", f"Results are clearly worse with {text.listed(worse, word='or')}.{limit}", good)
    if not isinstance(p, Choice) and np.mean([number in good for number in grid.tolist()]) <= WORTH:
        return Change("narrow", f"Results are clearly worse outside this range.{limit}", good)
    return Change("keep", f"It matters, but little of its range can be ruled out.{limit}", p)


def consistent(changes: Iterable[Change]) -> list[Change]:
    """The `changes`, parents first, with each condition cut to the values that its parent still has."""
    kept: dict[str, Parameter] = {}
    result = []
    for change in changes:
        p = change.parameter
        assert p
        when = {name: [v for v in values if v in kept.get(name, ())] for name, values in (p.when or {}).items()}
        if lost := [name for name, values in when.items() if not values]:
            result.append(Change("drop", f"No value of {lost[0]} that uses it is left.", None))
        else:
            kept[p.name] = dataclasses.replace(p, when=when)
            result.append(change._replace(parameter=kept[p.name]))
    return result


def rounded(p: Parameter) -> Parameter:
    """`p` with short bounds just outside its own, for a range that is known only by the values tried."""
    if isinstance(p, Choice) or p.step or p.levels == 1:
        return p
    return _between(p, _tidy(p, p.low, math.floor) or p.low, _tidy(p, p.high, math.ceil))


def _leaders(surface: Surface, j: int, count: int = BEST, anywhere: bool = False) -> Array:
    """The numbers that column `j` has in the best trials; `anywhere`, in the best of those that have one."""
    sample = surface.sample
    tried = sample.values[:, j]
    if not anywhere:  # where many trials tie for a place, none of them stands out
        tried = tried[sample.ranks <= max(count / len(tried), sample.ranks[0])][: 4 * count]
    return tried[~np.isnan(tried)][: count if anywhere else None]


def _children(surface: Surface, j: int, number: float) -> int:
    """How many parameters column `j` switches on when it is `number`."""
    values = surface.sample.values
    return int((~np.isnan(values[values[:, j] == number][:, descendants(surface.sample.space, j)])).any(axis=0).sum())


def _pressed_end(surface: Surface, j: int, mean: Array) -> bool | None:
    """Whether the curve and the best trials lean on the upper bound (True), the lower (False) or neither."""
    space = surface.sample.space
    p, places = space.parameters[j], surface.process.points[:, j]
    if space.categorical[j] or descendants(space, j) or len(mean) < 3 or 0 < mean.argmin() < len(mean) - 1:
        return None
    top, best = bool(mean.argmin()), places[~np.isnan(places)][:BEST]
    near = np.abs(best - top) <= max(EDGE, 0.75 / p.levels)
    inner = ~np.isnan(places) & (np.abs(places - top) > max(2 * EDGE, 1 / p.levels))
    plateau = (surface.sample.ranks[inner] == surface.sample.ranks[0]).any()
    return top if near.sum() > BEST / 2 and not plateau else None


def _widened(p: Parameter, good: Parameter, top: bool) -> Parameter | None:
    """The `good` part of `p`, stretched beyond one end of `p`; None if that end is a natural limit."""
    if isinstance(p, Choice):
        assert isinstance(good, Choice)
        return _one_more(p, good, top)
    assert not isinstance(good, Choice)
    end, sign = (p.high, 1) if top else (p.low, -1)
    target = end * (p.high / p.low) ** (sign * REACH) if p.log else end + sign * REACH * (p.high - p.low)
    limit = natural_limit(p.low, p.high, top, whole=isinstance(p, Int))
    if p.step:
        target = end + sign * p.step * math.ceil(abs(target - end) / p.step)
    if sign * (target - limit) >= 0:  # the limit itself may be invalid, as a momentum of 1 is, but a count of 1 is not
        target = limit if isinstance(p, Int) else (end + limit) / 2
    target = _tidy(p, target, math.floor if top else math.ceil)
    if sign * (target - end) <= 1e-12 * abs(end):
        return None
    return _between(p, good.low, target) if top else _between(p, target, good.high)


def _one_more(p: Choice, good: Choice, top: bool) -> Choice | None:
    """A list of numbers goes on by its last ratio or, if it is not all positive, its last difference."""
    if not all(map(is_number, p.choices)) or list(p.choices) != sorted(p.choices):
        return None
    end, before = p.choices[:-3:-1] if top else p.choices[:2]
    whole = all(isinstance(choice, int) for choice in p.choices)
    limit = natural_limit(p.choices[0], p.choices[-1], top, whole)
    target = end * end / before if min(end, before) > 0 else 2 * end - before
    if (target >= limit) if top else (target <= limit):
        target = limit if whole else (end + limit) / 2
    target = round(target) if whole else float(f"{target:.3g}")
    if target in p or (target < end) == top or (target == limit and not whole):
        return None
    return dataclasses.replace(good, choices=sorted([*good.choices, target]))


def _tidy(p: Float | Int, number: float, way: Any) -> float:
    """`number` on a step of `p`, or else with few digits. `way` is `round`, `math.floor` or `math.ceil`."""
    if p.step:
        return float(f"{p.low + p.step * way(round((number - p.low) / p.step, 6)):.15g}")
    size = min(abs(number), p.high - p.low) if number else p.high - p.low
    digits = 1 - math.floor(math.log10(size)) + (not p.log and p.high - p.low < 2 * size)
    return float(f"{way(round(number * 10.0**digits, 6))}e{-digits}")


def _between(p: Any, low: float, high: float) -> Parameter:
    changed: Parameter = dataclasses.replace(p, low=low, high=high)
    return changed


def space_of(changes: Iterable[Change]) -> Space:
    """The space after `changes` that are `consistent`."""
    return Space(*(change.parameter for change in changes if change.parameter))
