"""What a user's own code reports about a trial, through `Recorder.add` or an objective's dict: checked, once."""

import math
from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from typing import Any

from bodiag.errors import InputError, unknown
from bodiag.run import Direction, as_direction
from bodiag.space import Config
from bodiag.trials import Trial


def _numbers(named: Mapping[str, Any]) -> dict[str, float]:
    return {str(name): float(number) for name, number in named.items() if number is not None}


def _curve(points: Any) -> list[list[float]]:
    pairs = points.items() if hasattr(points, "items") else enumerate(points)
    return [[float(step), float(value)] for step, value in pairs]


def _time(moment: Any) -> float:
    return moment.timestamp() if isinstance(moment, datetime) else float(moment)


def _one_of(*values: Any) -> tuple[Callable[[Any], Any], str]:
    return lambda value: values[values.index(value)], " or ".join(map(repr, values))


#: Keyword -> how to convert what was given, and what it must be.
_KEYWORDS: dict[str, tuple[Callable[[Any], Any], str]] = {
    **dict.fromkeys(("value", "budget", "seed"), (float, "a number")),
    **dict.fromkeys(("other_values", "metrics"), (_numbers, "a dict from names to numbers")),
    **dict.fromkeys(("feasible", "enqueued"), _one_of(True, False)),
    **dict.fromkeys(("start", "end"), (_time, "a datetime, or seconds since 1970")),
    "folds": (lambda scores: {f"fold{k}": float(score) for k, score in enumerate(scores)}, "a list of numbers"),
    "curve": (_curve, "a list of numbers, or a dict from steps to numbers"),
    "state": _one_of("complete", "failed", "pruned"),
    "phase": _one_of("warmup", "model"),
    "error": (str, "text"),
}


def other_directions(objective: str, others: Mapping[str, str]) -> dict[str, Direction]:
    """The direction of each of the `others`, the objectives that a user declares beside `objective`."""
    if not isinstance(others, Mapping) or not all(isinstance(name, str) and name != objective for name in others):
        raise InputError(f'other_objectives must map names other than {objective!r} to "minimize" or "maximize".')
    return {name: as_direction(direction) for name, direction in others.items()}


def check_keys(result: Mapping[str, Any], other_objectives: Collection[str]) -> None:
    """Refuse a `result` with an unknown keyword, no value, or an objective that is not in `other_objectives`."""
    for keyword in result.keys() - _KEYWORDS.keys():
        raise unknown("trial field", keyword, _KEYWORDS)
    if "value" not in result and result.get("state") is None:
        raise InputError('A trial\'s result needs a "value", which is None if the trial failed.')
    for name in others if isinstance(others := result.get("other_values"), Mapping) else ():
        if name not in other_objectives:
            raise InputError(
                f'The objective {name!r} needs a direction. Pass other_objectives={{{name!r}: "minimize"}}.'
            )


def trial_of(config: Config, result: Mapping[str, Any]) -> Trial:
    """The trial of `config`, with what `result` gives under the keywords of `Recorder.add`. None gives nothing."""
    details = {}
    for keyword, given in result.items():
        convert, expected = _KEYWORDS[keyword]
        try:
            if given is not None:
                details[keyword] = convert(given)
        except (TypeError, ValueError, AttributeError, OverflowError):
            raise InputError(f"A trial's {keyword} must be {expected}, not {given!r:.200}.") from None
    if folds := details.pop("folds", None):
        details["metrics"] = details.get("metrics", {}) | folds
    value, phase, error = details.pop("value", math.nan), details.pop("phase", None), details.pop("error", None)
    return Trial(config, value, phase, error, None, details)
