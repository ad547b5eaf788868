"""A parameter along a chart's axis: a range runs from 0 to 1 on its own scale, and choices stand at 0, 1, 2, ..."""

from typing import Any

import numpy as np

from bodiag import text
from bodiag.plots.theme import label
from bodiag.space import Array, Choice, Float, Int, Parameter, all_values

MOST_LABELS = 8


def places(p: Parameter, numbers: Array, jitter: bool = False) -> Array:
    """Where the `numbers` of `p` lie. With `jitter`, trials that share a choice are set a little apart."""
    if isinstance(p, Choice):
        return numbers + jitter * np.random.default_rng(0).uniform(-0.2, 0.2, len(numbers))
    numbers, low, high = (np.log(x) if p.log else np.divide(x, 2) for x in (numbers, p.low, p.high))
    return np.asarray((numbers - low) / (high - low) if high > low else 0.5 + 0 * numbers)


def ticks(p: Parameter) -> dict[str, Any]:
    """Keywords for `update_xaxes` that label the `places` of `p` with its values."""
    if isinstance(p, Choice):
        shown = list(range(len(p.choices)))[:: -(-len(p.choices) // MOST_LABELS)]
        names = [label(p.choices[i], 14) for i in shown]
        return {"tickvals": shown, "ticktext": names, "range": [-0.5, len(p.choices) - 0.5]}
    numbers = _round_numbers(p)
    names = [text.number(number, 6) for number in numbers.tolist()]
    return {"tickvals": places(p, numbers).tolist(), "ticktext": names, "range": [-0.04, 1.04]}


def _round_numbers(p: Float | Int) -> Array:
    """Up to about five round numbers within the range."""
    if p.levels <= 6:
        return np.array(all_values(p) if p.step else [p.low], dtype=float)
    if p.log and p.high >= 10 * p.low:
        decades = 10.0 ** np.arange(np.floor(np.log10(p.low)), np.log10(p.high) + 1e-9)
        numbers = np.outer(decades, [1] if p.high > 500 * p.low else [1, 3]).ravel()
    else:
        rough = p.high / 4 - p.low / 4
        step = min(step for step in np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough)) if step >= 0.8 * rough)
        numbers = step * (np.ceil(p.low / step) + np.arange(7))
    numbers = numbers[(numbers >= p.low - 1e-9 * abs(p.low)) & (numbers <= p.high + 1e-9 * abs(p.high))]
    return numbers[:: max(-(-len(numbers) // 6), 1)]
