"""What columns show about order: counts, dates, sorting and grids."""

import warnings
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from bodiag.columns import Column
from bodiag.formats.table import Table
from bodiag.space import Array

Rows = NDArray[np.intp]


def whole_numbers(column: Column) -> Array | None:
    """A column's values, if every row has a whole number."""
    return column.data if column.labels is None and column.integer and not np.isnan(column.data).any() else None


def is_index(column: Column) -> bool:
    """Whether every row has a whole number of its own."""
    return whole_numbers(column) is not None and len(np.unique(column.data)) == len(column.data)


def counts_up(column: Column, exactly: bool = False) -> bool:
    """Whether a column numbers its rows, in any order: from 0 or 1 if `exactly`, and else with a few missing."""
    if not is_index(column):
        return False
    numbers = column.data
    if exactly:
        return bool(numbers.min() in (0, 1) and np.ptp(numbers) == len(numbers) - 1)
    return bool(len(numbers) > 0.7 * np.ptp(numbers))


def is_sorted(values: Array) -> bool:
    """Whether values only rise or only fall, and too often for chance."""
    steps = np.diff(values[np.isfinite(values)])
    rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
    return min(rises, falls) == 0 and max(rises, falls) >= 4


def times_of(table: Table, name: str) -> Array | None:
    """A column of dates as seconds, or None if their order is in doubt, as that of 01/02 and 02/01 may be."""
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    if table.is_numeric(name):
        return table[name].data if table[name].labels is None else None
    texts = table.series(name).dropna().astype(str).str.strip()
    if texts.empty or len(texts.iloc[0]) > 60:
        return None
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(texts.iloc[0], dayfirst=first) for first in (False, True)]
    layouts = ["ISO8601", *dict.fromkeys(g for g in guesses if g and not g.startswith(("%Y-", "%Y/%d", "%Y.%d")))]
    readings: list[Array] = []
    for layout in layouts:
        dates = pd.to_datetime(texts, format=layout, utc=True, errors="coerce")
        if dates.notna().all():
            seconds = (dates - dates.min()).dt.total_seconds()
            readings.append(np.array(seconds.reindex(range(table.rows)), dtype=float))
    if len({np.argsort(times, kind="stable").tobytes() for times in readings}) > 1:
        readings = [times for times in readings if is_sorted(times)]
    return readings[0] if readings else None


def by_time(times: Array, newest_first: bool) -> Rows:
    """Rows from first to last. Rows with one time keep the sense in which the table runs."""
    falling = newest_first or (is_sorted(times) and times[0] > times[-1])
    rows = np.arange(len(times))[:: -1 if falling else 1]
    return rows[np.argsort(times[rows], kind="stable")]


def looks_typed(columns: Iterable[Column]) -> bool:
    """Whether every number is short, as those that people type are and those that optimisers draw are not."""
    values = (np.unique(c.data[np.isfinite(c.data)]) for c in columns if c.labels is None and not c.integer)
    return not any(sum(abs(float(f"{v:.4g}") - v) > 1e-7 * abs(v) for v in some[:50].tolist()) > 4 for some in values)
