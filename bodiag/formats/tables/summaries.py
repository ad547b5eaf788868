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
# How likely a match may be by chance: in a row with a word for a number, in one that looks odd, and in any other.
_LABELLED, _ODD, _ORDINARY = 1.0, 0.1, 2e-5
_STALE = 1e-3  # in an odd row that matches in only half of its columns

_Statistic = Callable[[Array], Any]
_COMMON: list[_Statistic] = [np.sum, np.mean, np.std, partial(np.std, ddof=1), np.min, np.max]
_RARER: list[_Statistic] = [np.median, np.var, partial(np.var, ddof=1), lambda x: np.std(x, ddof=1) / len(x) ** 0.5]
_RARER += [np.ptp, len, *(partial(np.quantile, q=q) for q in (0.25, 0.75))]
_Pairs = list[tuple[float, Array]]  # each number in a row, with its column


def without_summaries(table: Table) -> Table:
    """`table` without the rows whose numbers sum up the others. Its `reading` names them."""
    rows = _Rows(table)
    if table.rows < 3 or not rows.numbers:
        return table
    keep, count = np.full(table.rows, True), table.rows
    unusual = rows.labelled | (rows.filled < 0.6 * rows.usual)
    odd = np.flatnonzero(unusual)[:_ELSEWHERE].tolist()
    for row in sorted({*range(max(count - _FOOT, 2), count), *odd}):
        above = keep & (np.arange(count) < row)
        block = above & (np.arange(count) > np.flatnonzero(~keep).max(initial=-1))  # a subtotal's
        keep[row] = not any(rows.sums_up(row, some) for some in ([above] if keep.all() else [above, block]))
    for row in (row for row in odd if row < _HEAD):
        keep[row] &= not rows.sums_up(row, keep & ~unusual)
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
        self.filled = sum((table.filled(name) for name in table.names), np.zeros(table.rows))
        self.usual = float(np.median(self.filled))
        texts = (table.sample(name) for name in table.names[:2] if name not in numeric)
        self.has_ids = any(len(column.labels or ()) > len(column.data) / 2 for column in texts)  # each label is new
        self.gaps = {name: gaps for name in table.names if 0 < (gaps := ~table.filled(name)).sum() <= _ELSEWHERE}

    def _is_choice(self, name: str, row: int) -> bool:
        """Whether a cell holds a word that other rows have too."""
        return isinstance(cell := self.table.cell(name, row), str) and self.table.count(name, cell) > 2

    def sums_up(self, row: int, others: Mask) -> bool:
        """Whether the numbers in `row` are statistics of the `others`. The more it looks like a trial, the surer."""
        table, first, labelled = self.table, self.table.names[:2], bool(self.labelled[row])
        pairs = [(numbers[row], numbers) for numbers in self.numbers if np.isfinite(numbers[row])]
        label = next((cell for name in first if isinstance(cell := table.cell(name, row), str)), "")
        worded = bool(_WORD.fullmatch(label.strip()))
        new = bool(label) and sum(table.count(name, label) for name in first) == 1 and (worded or not self.has_ids)
        blank = [name for name, gaps in self.gaps.items() if gaps[row] and not gaps[others].any()]
        if worded and others.sum() >= 2 and (labelled or (new and blank)):
            return True
        if others.sum() < 5 or not pairs:  # too few to rule out chance, or a heading, or a remark
            return bool(not pairs and labelled and self.filled[row] == 1)
        if label and labelled and self.filled[row] <= min(2, self.usual / 2):  # "Best loss:", and a number
            anywhere = ([(pairs[0][0], numbers)] for numbers in self.numbers)
            return any(_chance(statistic, pair, others) <= 1 for pair in anywhere for statistic in _COMMON + _RARER)
        unnumbered = first[0] in blank and evidence.levels(table[first[0]].data[others]) > 0.9 * others.sum()
        unnumbered = unnumbered and not any(self._is_choice(name, row) for name in table.names[1:20])
        odd = (new and worded) or (len(blank) > 1 and (new or first[0] in blank)) or (unnumbered and len(pairs) > 1)
        if (
            not (labelled or odd)
            and len(pairs) > 1
            and row > 1
            and (np.diff(pairs[0][1][row - 2 : row + 1]) == 1).all()
        ):
            # An index runs on through added rows too. An optimiser's next trial may well be at every bound.
            return any(_chance(statistic, pairs[1:], others) <= _ORDINARY for statistic in _COMMON[:4])
        copied = np.logical_and.reduce([others, *(numbers == value for value, numbers in pairs)]).any()
        if copied and not (labelled or odd or new):
            return False
        most = _LABELLED if labelled and label else _ODD if odd or labelled else _ORDINARY
        statistics = _COMMON + _RARER if labelled or odd or new or blank else _COMMON
        if any(_chance(statistic, pairs, others) <= most for statistic in statistics):
            return True
        for statistic in _COMMON[:4] if labelled or odd or len(blank) > 1 else ():  # a cell above may have been edited
            hits = [chance for pair in pairs[:50] if (chance := _chance(statistic, [pair], others)) <= 1]
            if 2 * len(hits) >= len(pairs[:50]) and np.prod(hits) <= _STALE:
                return True
        if not label or not (labelled or new):
            return False
        mixed = np.prod([min(_chance(statistic, [pair], others) for statistic in _COMMON) for pair in pairs[:50]])
        best = any(
            value in (np.nanmin(x[others]), np.nanmax(x[others])) for value, x in pairs if np.isfinite(x[others]).any()
        )
        rare = np.prod([np.mean(numbers[others] == value) for value, numbers in pairs[:50]])
        return bool(mixed <= most or (copied and best and rare <= most))


def _chance(statistic: _Statistic, pairs: _Pairs, rows: Mask) -> float:
    """How likely a trial is to hit that statistic of these `rows` in every column; infinite if the `pairs` miss it."""
    chance = 1.0
    for value, numbers in pairs:
        if len(some := numbers[rows & np.isfinite(numbers)]) < 2:
            return np.inf
        with np.errstate(all="ignore"):
            exact = float(statistic(some))
        decimals = len(np.format_float_positional(value, precision=12, trim="-").partition(".")[2])
        rounding = 0.51 * 10.0**-decimals
        if not decimals:  # a 1 is no evidence of a mean of 0.6
            rounding = min(rounding, max(0.05 * abs(exact), 0.005))
        if not np.isfinite(exact) or (miss := abs(value - exact)) > max(rounding, 2e-4 * abs(exact)):
            return np.inf
        low, high = float(some.min()), float(some.max())
        spread = high - low
        if miss > (slack := max(rounding, 2e-4 * min(abs(exact), 5 * spread))):
            return np.inf
        far = not low - spread <= value <= high + spread
        chance *= max(float(np.mean(some == value)), min(2 * slack / spread, 1) if spread else 1) * (1e-3 if far else 1)
    return chance
