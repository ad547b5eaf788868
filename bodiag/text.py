"""Numbers, values and configurations in words, the same on every page, report and terminal line."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from bodiag.space import is_number


def number(value: float, digits: int = 4) -> str:
    """`value` to `digits` significant figures, with whole parts kept up to a billion.

    Just under 1 or 100, where scores crowd, it takes as many more as show the distance from there.

    >>> number(0.999973), number(0.12345678)
    ('0.999973', '0.1235')
    """
    for top in (1, 100):
        if 1e-10 < (gap := 1 - abs(value) / top) < 0.001 and digits > 2:
            digits = max(digits, 1 - math.floor(math.log10(gap)))
    if 10**digits <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value + 0:.{digits}g}"


def apart(values: Iterable[float | None], digits: int = 3, missing: str = "none") -> list[str]:
    """`values` to `digits` significant figures, or as many more as tell them apart. None is written as `missing`."""
    values = list(values)
    known = {each for each in values if each is not None}
    needed = len({number(each, 9) for each in known})
    digits = next((d for d in range(digits, 9) if len({number(each, d) for each in known}) >= needed), 9)
    return [missing if each is None else number(each, digits) for each in values]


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


def abridged(names: Iterable[str], most: int) -> list[str]:
    """`names` in about `most` characters each. A long one loses what it shares with the others, not what differs.

    >>> abridged(["tpe preset=autoflow n_samples=5", "tpe preset=autoflow n_samples=50"], 20)
    ['tpe … n_samples=5', 'tpe … n_samples=50']
    """
    names = list(names)
    if all(len(name) <= most for name in names):
        return names
    spaced = all(len(f"… {word}") <= most for name in names for word in name.split())
    pieces = [re.findall(r"\s*\S+\s*" if spaced else r"[^\W_]+[\W_]*|[\W_]+", name) for name in names]
    uses = Counter(piece.strip(" ,") for each in pieces for piece in set(each))

    def dispensable(place: int, piece: str) -> tuple[bool, bool, int]:
        """The commonest go first; the first piece, which says what it is, stays unless only differences are left."""
        used = uses[piece.strip(" ,")]
        return used == 1, place == 0, -used

    def cut(parts: list[str]) -> str:
        kept = list(parts)
        for i in sorted(range(len(parts)), key=lambda i: dispensable(i, parts[i]))[:-1]:
            if len(joined(kept)) > most:
                kept[i] = "\0"
        words = joined(kept)
        return words if len(words) <= most else f"{words[: most // 2]}…{words[1 - most // 2 :]}"

    def joined(parts: list[str]) -> str:
        return re.sub("\0+", "… " if spaced else "…", "".join(parts)).strip()

    short = [name if len(name) <= most else cut(parts) for name, parts in zip(names, pieces, strict=True)]
    clashes = Counter(short)
    return [name if clashes[words] > 1 else words for name, words in zip(names, short, strict=True)]


def p_value(p: float) -> str:
    """`p` as text, never rounded across the 5% level."""
    if p < 0.001:
        return "p < 0.001"
    return f"p = {p:.{4 if 0.05 < p < 0.051 else 2}g}"
