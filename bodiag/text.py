"""Numbers, values and configurations in words, the same on every page, report and terminal line."""

from collections.abc import Iterable, Mapping
from typing import Any

from bodiag.space import is_number


def number(value: float, digits: int = 4) -> str:
    """A number to `digits` significant figures, with whole parts kept up to a billion."""
    if 10**digits <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value + 0:.{digits}g}"


def value(cell: Any) -> str:
    """A parameter's value."""
    return number(cell) if is_number(cell) and not isinstance(cell, int) else str(cell)


def config(values: Mapping[str, Any], most: int = 8) -> str:
    """`name = value` pairs, cut after `most`."""
    pairs = [f"{name} = {value(cell)}" for name, cell in list(values.items())[:most]]
    return ", ".join(pairs) + (f" and {len(values) - most} more" if len(values) > most else "")


def count(amount: int, noun: str, plural: str | None = None) -> str:
    """ "1 trial", "1,200 trials"."""
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int = 6) -> str:
    """ "a, b and c", or the first `most` and how many more there are."""
    names = list(names)
    shown = names if len(names) <= most else [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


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
