"""Numbers, values and configurations in words, the same on every page, report and terminal line."""

from collections.abc import Iterable, Mapping
from typing import Any

from bodiag.space import is_number


def number(value: float, digits: int = 4) -> str:
    """`value` to `digits` significant figures, with whole parts kept up to a billion."""
    if 10**digits <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value + 0:.{digits}g}"


def value(cell: Any) -> str:
    """A parameter's value `cell`: a float rounded as by `number`, and anything else in full."""
    return number(cell) if is_number(cell) and not isinstance(cell, int) else str(cell)


def config(values: Mapping[str, Any], most: int = 8) -> str:
    """The `values` of a configuration as `name = value` pairs, cut after `most`."""
    pairs = [f"{name} = {value(cell)}" for name, cell in list(values.items())[:most]]
    return ", ".join(pairs) + (f" and {len(values) - most} more" if len(values) > most else "")


def count(amount: int, noun: str, plural: str | None = None) -> str:
    """An `amount` with its `noun`, as in "1 trial" and "1,200 trials". `plural` is for a noun that takes no s."""
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int = 6, word: str = "and") -> str:
    """The `names` as "a, b and c", or the first `most` and how many more there are. `word` joins the last."""
    names = list(names)
    shown = names if len(names) <= most else [*names[:most], f"{len(names) - most:,} more"]
    return f" {word} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with "(2)", "(3)", ... after those that repeat."""
    taken: dict[str, None] = {}
    for name in names:
        label, copy = name, 1
        while label in taken:
            copy += 1
            label = f"{name} ({copy})"
        taken[label] = None
    return list(taken)


def p_value(p: float) -> str:
    """`p` as text, never rounded across the 5% level."""
    if p < 0.001:
        return "p < 0.001"
    return f"p = {p:.{4 if 0.05 < p < 0.051 else 2}g}"
