"""Rows that are no trials: totals, means, spreads and copies of the best, which people add to a table."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bodiag.formats.tables import columns, evidence
from bodiag.formats.tables.table import Table
from bodiag.space import Array, Mask

_FOOT, _HEAD, _ELSEWHERE = 12, 4, 100  # rows that are looked at
_WORD = re.compile(r"((grand |sub)?total|sum|mean|average|median|std|min|max|best)\W*|# .*", re.IGNORECASE)
_Statistic = Callable[[Array], Any]
_MOMENTS: list[_Statistic] = [np.sum, np.mean, np.std, partial(np.std, ddof=1)]
_RARER: list[_Statistic] = [np.var, partial(np.var, ddof=1), lambda x: np.std(x, ddof=1) / len(x) ** 0.5, np.ptp, len]
_QUANTILES: list[_Statistic] = [np.min, np.max, np.median, *(partial(np.quantile, q=q) for q in (0.25, 0.75))]


def without_summaries(table: Table) -> Table:
    """`table` without the rows whose numbers sum up the others. Its `reading` names them."""
    rows = _Rows(table)
    if table.rows < 3 or not rows.numbers:
        return table
    keep, count = np.full(table.rows, True), table.rows
    foot = range(max(count - _FOOT, 2), count)
    odd = np.flatnonzero(rows.labelled | rows.sparse)[:_ELSEWHERE].tolist()
    for row in sorted({*foot, *odd}):
        above = keep & (np.arange(count) < row)
        block = above & (np.arange(count) > np.flatnonzero(~keep).max(initial=-1))  # a subtotal's
        keep[row] = not any(rows.sums_up(row, some) for some in ([above] if keep.all() else [above, block]))
    for row in (row for row in odd if row < _HEAD):
        keep[row] &= not rows.sums_up(row, keep & ~rows.labelled & ~rows.sparse)
    if keep.all():
        return table
    trials, left_out = table.take(np.flatnonzero(keep)), ", ".join(f"{row + 1:,}" for row in np.flatnonzero(~keep)[:12])
    trials.reading.append(f"Rows that sum up the others were left out: {left_out}.")
    return trials


class _Rows:
    """A table's numbers, and which rows look unlike trials."""

    def __init__(self, table: Table) -> None:
        self.table = table
        numeric = [name for name in table.names if table.is_numeric(name)]
        self.numbers = [columns.numbers(table[name], strict=False) for name in numeric]
        self.labelled = np.full(table.rows, False)  # has a word where others have a number
        for name, numbers in zip(numeric, self.numbers, strict=True):
            if table[name].labels is not None:
                words = np.isnan(numbers) & ~np.isnan(table[name].data)
                self.labelled |= words & (words.sum() <= max(_FOOT, table.rows / 5))
        filled = np.zeros(table.rows)
        for name in table.names:
            filled += table.filled(name)
        self.usual = float(np.median(filled))
        self.sparse, self.filled = filled < 0.6 * self.usual, filled

    def sums_up(self, row: int, others: Mask) -> bool:
        """Whether the numbers in `row` are statistics of the `others`. A row that looks like a trial needs more."""
        table, first = self.table, self.table.names[:2]
        pairs = [(numbers[row], numbers) for numbers in self.numbers if np.isfinite(numbers[row])]
        label = next((cell for name in first if isinstance(cell := table.cell(name, row), str)), "")
        new = bool(label) and sum(table.count(name, label) for name in first) == 1
        gapped, worded = self.filled[row] < self.usual, bool(_WORD.fullmatch(label.strip()))
        odd = bool(self.labelled[row] or self.sparse[row] or (new and worded))
        if worded and others.sum() >= 2 and (self.labelled[row] or (new and gapped)):
            return True
        if others.sum() < 5 or not pairs:  # too few to rule out chance, or a heading, or a remark
            return bool(not pairs and self.labelled[row] and self.filled[row] == 1)
        if label and self.labelled[row] and self.filled[row] <= min(2, self.usual / 2):  # "Best loss:", and a number
            anywhere = ([(pairs[0][0], numbers)] for numbers in self.numbers)
            return any(_all_are(stat, pair, others) for pair in anywhere for stat in _MOMENTS + _RARER + _QUANTILES)
        if len(pairs) > 1 and row > 1 and (np.diff(pairs[0][1][row - 2 : row + 1]) == 1).all():
            pairs = pairs[1:]  # an index runs on through rows that were added
        if not (odd or new or gapped) and (len(pairs) < 2 or not _may_sum_up(*pairs[-1], others)):
            return False
        # The last corner of a grid has the highest of every setting, so only columns of many values are evidence.
        varied = sum(evidence.levels(x[others][:200]) > min(others.sum(), 200) / 3 for _, x in pairs[:20])
        if varied and any(_all_are(statistic, pairs, others) for statistic in _MOMENTS):
            return any(_digits(value) >= 3 for value, _ in pairs) or odd or (len(pairs) > 2 and bool(new or gapped))
        headless = gapped and not table.filled(first[0])[row] and table.filled(first[0])[others].all()
        if varied < (1 if odd or headless else 2 if new or gapped else 3):
            return False
        if any(_all_are(statistic, pairs, others) for statistic in _QUANTILES + _RARER[: 4 + bool(label)]):
            return True
        copied = np.logical_and.reduce([others, *(numbers == value for value, numbers in pairs)]).any()
        mixed = (any(_all_are(statistic, [pair], others) for statistic in _MOMENTS + _QUANTILES) for pair in pairs)
        return bool(label) and (bool(copied and (odd or new)) or (odd and all(mixed)))


def _may_sum_up(value: float, numbers: Array, rows: Mask) -> bool:
    """A quick test that rules out nearly every trial."""
    some = numbers[rows & np.isfinite(numbers)]
    with np.errstate(all="ignore"):
        return len(some) > 1 and any(_rounds_to(value, stat(some)) for stat in [*_MOMENTS, np.min, np.max])


def _digits(value: float) -> int:
    return len(f"{abs(value):.9e}".partition("e")[0].replace(".", "").rstrip("0"))


def _all_are(statistic: _Statistic, pairs: list[tuple[float, Array]], rows: Mask) -> bool:
    """Whether each value is that statistic of its column."""
    filled = ((value, numbers[rows & np.isfinite(numbers)]) for value, numbers in pairs)
    with np.errstate(all="ignore"):
        return all(len(some) > 1 and _rounds_to(value, statistic(some)) for value, some in filled)


def _rounds_to(value: float, exact: float) -> bool:
    decimals = len(np.format_float_positional(value, precision=12, trim="-").partition(".")[2])
    rounding = 0.51 * 10.0**-decimals
    if not decimals:  # a 1 is no evidence of a mean of 0.6
        rounding = min(rounding, max(0.05 * abs(exact), 0.005))
    return bool(np.isfinite(exact) and abs(value - exact) <= max(rounding, 2e-4 * abs(exact)))
