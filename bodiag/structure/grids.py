"""Recognising a grid search."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from bodiag.space import Array
from bodiag.trials import Rows


def _repeats(columns: Iterable[Array]) -> Rows:
    """How often each different row occurs."""
    table = np.ascontiguousarray(np.nan_to_num(np.column_stack(list(columns)), nan=np.inf))
    return np.unique(table.view(f"V{table.shape[1] * table.itemsize}"), return_counts=True)[1]


def distinct_rows(columns: Iterable[Array]) -> int:
    return len(_repeats(columns))


def is_grid(columns: Sequence[Array]) -> bool:
    """Whether the rows hold every combination of their values equally often. Each branch may be its own grid."""
    if len(columns) < 2 or len(columns[0]) < 4 or len(np.unique(columns[0][:2000])) > 1000:
        return False
    table = np.column_stack(columns)
    gaps = np.packbits(np.isnan(table), axis=1)
    kinds, kind = np.unique(np.ascontiguousarray(gaps).view(f"V{gaps.shape[1]}").ravel(), return_inverse=True)
    if _is_product(table):
        return _varying(table) > 1
    parts = [table[kind == k] for k in range(len(kinds))] if 1 < len(kinds) <= 20 else []
    return all(map(_is_product, parts)) and any(_varying(part) > 1 for part in parts)


def _varying(table: Array) -> int:
    return sum(len(np.unique(column)) > 1 for column in table.T)


def _is_product(table: Array) -> bool:
    combinations = math.prod(len(np.unique(column)) for column in table.T)
    if len(table) % combinations:
        return False
    counts = _repeats(table.T)
    return len(counts) == combinations and bool(counts.min() == counts.max())
