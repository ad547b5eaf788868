"""What a column's values show, whatever its name. Each test takes values in the order tried, with NaN in the gaps."""

from collections.abc import Iterable, Sequence

import numpy as np

from bodiag.columns import Column
from bodiag.space import Array, Mask
from bodiag.structure.grids import config_numbers
from bodiag.trials import Rows

FEWEST = 8  # rows; fewer fall into a pattern by chance
_SAMPLE = 300  # rows, for the tests that compare columns


def sample(rows: Rows) -> Rows:
    """The first of these `rows`, where an optimiser has not yet tied its parameters together, and some of the rest."""
    half = _SAMPLE // 2
    return rows if len(rows) <= _SAMPLE else rows[np.r_[:half, np.linspace(half, len(rows) - 1, half).astype(int)]]


def levels(values: Array) -> int:
    """How many different values there are."""
    return len(np.unique(values[~np.isnan(values)]))


def groups_of(columns: Sequence[Array | Rows]) -> Rows:
    """For each row, which combination of values in these `columns` it has, numbered in order of appearance."""
    _, firsts, groups = np.unique(
        config_numbers(column.astype(float) for column in columns), return_index=True, return_inverse=True
    )
    return np.argsort(np.argsort(firsts))[groups]


def places_in(groups: Rows) -> Rows:
    """For each row, how many earlier rows its entry in `groups` has."""
    order = np.argsort(groups, kind="stable")
    places = np.empty_like(groups)
    places[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return places


def is_fixed_in(groups: Rows, values: Array) -> bool:
    """Whether the rows of each of the `groups` agree in their `values`, gaps aside."""
    rows = np.flatnonzero(~np.isnan(values))
    one = np.zeros(groups.max() + 1)
    one[groups[rows]] = values[rows]
    return bool((one[groups[rows]] == values[rows]).all())


def looks_typed(some: Iterable[Column]) -> bool:
    """Whether every number in `some` columns is short, as typed ones are and those that optimisers draw are not."""
    values = (np.unique(c.data[np.isfinite(c.data)]) for c in some if c.labels is None and not c.integer)
    return not any(sum(abs(float(f"{v:.4g}") - v) > 1e-7 * abs(v) for v in seen[:50].tolist()) > 4 for seen in values)


def looks_set(column: Column) -> bool:
    """Whether `column` keeps to a few round numbers, as a setting from a list does."""
    filled = column.data[np.isfinite(column.data)][:2000]
    seen = np.unique(filled).tolist()
    few = 1 < len(seen) <= min(len(filled) / 3, 16)
    return few and all(value == float(f"{value:.2g}") or np.log2(abs(value)).is_integer() for value in seen)


def starts_evenly(values: Array) -> bool:
    """Whether the first ten `values` could be even draws from the range of all, on a linear or a log scale."""
    filled = values[np.isfinite(values)]
    if len(filled) < 10 or filled.min() == filled.max():
        return False
    scales = [filled, *([np.log(filled)] if filled.min() > 0 else [])]
    places = (np.sort((scale[:10] - scale.min()) / np.ptp(scale)) for scale in scales)
    return any(np.abs(place - np.linspace(0.05, 0.95, 10)).max() < 0.55 for place in places)  # Kolmogorov's, at 0.1%


def sorted_rows(values: Array) -> int:
    """For how many rows from the top `values` only rise or only fall; 0 if they change too seldom to tell."""
    if len(values) > _SAMPLE and {1, -1} <= set(np.sign(np.diff(values[:_SAMPLE][np.isfinite(values[:_SAMPLE])]))):
        return sorted_rows(values[:_SAMPLE])
    rows = np.flatnonzero(np.isfinite(values))
    steps = np.sign(np.diff(values[rows]))
    moves = np.flatnonzero(steps)
    turns = np.flatnonzero(steps[moves] != steps[moves[:1]])
    if not len(turns):
        return len(values) if len(moves) >= 4 else 0
    return int(rows[moves[turns[0]]]) + 1 if turns[0] >= FEWEST else 0


def runs_on(values: Array) -> int:
    """1 if `values` rise with the row as a clock does, -1 if they fall so, and otherwise 0."""
    filled = values[np.isfinite(values)]
    if len(filled) < max(FEWEST, 0.8 * len(values)) or levels(filled[:1000]) <= len(filled[:1000]) / 2:
        return 0
    steps = np.diff(filled)
    rises, falls = np.count_nonzero(steps > 0) / len(steps), np.count_nonzero(steps < 0) / len(steps)
    for sign, onward, back in ((1, rises, falls), (-1, falls, rises)):
        if (onward > 0.5 and not back) or (len(filled) >= 20 and onward > 0.9):  # a clock may be restarted
            return sign
    early, late = filled[: len(filled) // 5], filled[-len(filled) // 5 :]
    if early.max() > late.min() and early.min() < late.max():
        return 0
    some = filled[sample(np.arange(len(filled)))]
    trend = agreement(some, np.arange(len(some), dtype=float))  # parallel workers finish a little out of turn
    return int(np.sign(trend)) if len(some) >= 20 and abs(trend) > 0.985 else 0


def counts_rounds(values: Array) -> bool:
    """Whether `values` number blocks of rows, of about one size: 0, 0, 0, 1, 1, 1, 2..."""
    if len(values) < FEWEST or min(values[0], values[-1]) not in (0, 1) or not np.isfinite(values).all():
        return False
    steps = np.diff(values)
    if not (np.isin(steps, (0, 1)).all() or np.isin(steps, (0, -1)).all()):
        return False
    sizes = np.unique(values, return_counts=True)[1]
    return bool(len(sizes) > 2 and np.median(sizes) > 1 and np.mean(abs(sizes / np.median(sizes) - 1) <= 0.5) > 0.6)


def counts_some(values: Array) -> bool:
    """Whether `values` number the rows, but not all of them."""
    rows = np.flatnonzero(~np.isnan(values))
    return FEWEST <= len(rows) < len(values) and bool((np.diff(values[rows]) == 1).all())


def vary_in_blocks(columns: Sequence[Array]) -> Mask:
    """Which `columns` go on changing while several others hold four or more settings, each for as many rows."""
    changes = np.diff(np.nan_to_num(np.column_stack(columns)), axis=0) != 0
    fast = changes.mean(axis=0) >= 1 / 3
    slow = changes[:, changes.any(axis=0) & ~fast]
    sizes = np.diff(np.flatnonzero(slow.any(axis=1)), prepend=-1, append=len(slow))
    return np.asarray(fast & (slow.shape[1] > 1 and len(sizes) >= 4 and 2 < sizes.min() == sizes.max()))


def takes_turns(values: Array) -> bool:
    """Whether `values` count round and round, as the number of a worker does: 0, 1, 2, 0, 1, 2..."""
    count = levels(values[:100])
    return 2 < count <= len(values) / 5 and bool((values - values[0] == np.arange(len(values)) % count).all())


class Records:
    """What follows from the `results` so far: their best, the gap to it, a flag for a record, and their mean."""

    def __init__(self, results: Array) -> None:
        records, self._known = np.array([np.fmin.accumulate(results), np.fmax.accumulate(results)]), ~np.isnan(results)
        with np.errstate(all="ignore"):
            mean = np.nancumsum(results) / np.cumsum(self._known)
            courses = np.vstack([records, np.roll(records, 1, axis=1), results - records, records - results, mean])
        self._courses, self._slack = courses[:, self._known], 1e-4 * np.abs(results[self._known])
        self._enough = max(0.95 * np.isfinite(results).sum(), FEWEST - 1)
        self._flags = [new for new in records[:, 1:] != records[:, :-1] if 3 <= new.sum() < len(new) / 2]

    def kept_in(self, values: Array) -> bool:
        """Whether `values` are one of those."""
        some = values[self._known]
        with np.errstate(all="ignore"):
            close = np.abs(self._courses - some) <= 2e-3 * np.abs(some) + self._slack
        if close.sum(axis=1).max() > self._enough and levels(values) > 1:
            return True
        marks = np.where(np.isnan(values[1:]), -1, values[1:])
        return any(((marks == marks[new.argmax()]) == new).all() and levels(marks) == 2 for new in self._flags)


def _ranks(values: Array) -> Array:
    """From -1/2 to 1/2, with 0 in the gaps."""
    filled, ranks = ~np.isnan(values), np.zeros(len(values))
    _, which, counts = np.unique(values[filled], return_inverse=True, return_counts=True)
    ranks[filled] = (counts.cumsum() - counts / 2)[which] / max(len(which), 1) - 0.5
    return ranks


def agreement(one: Array, other: Array) -> float:
    """The rank correlation of `one` column with the `other`, where both have values; 0 if those are too few."""
    both = np.isfinite(one) & np.isfinite(other)
    a, b = _ranks(one[both]), _ranks(other[both])
    scale = np.sqrt((a @ a) * (b @ b))
    return float(a @ b / scale) if both.sum() >= FEWEST and scale > 1e-9 else 0.0


def beyond_chance(correlation: float, rows: int) -> float:
    """The size of a `correlation` over so many `rows`, less two standard errors on Fisher's scale."""
    return float(np.tanh(np.arctanh(min(abs(correlation), 1 - 1e-9)) - 2 / np.sqrt(max(rows - 3, 1))))


def _features(columns: Sequence[Column]) -> Array:
    """Ranks for numbers, and a flag for each of the first few choices."""
    parts = [
        _ranks(c.data)[:, None] if c.labels is None else (c.data[:, None] == np.unique(c.data)[:8]) / 2 for c in columns
    ]
    table = np.hstack(parts)
    return table - table.mean(axis=0)


def fit(column: Column, others: Sequence[Column]) -> float:
    """How well a sum of the ranks of `others` gives the rank of `column` in a row left out, as a correlation."""
    filled = ~np.isnan(column.data)
    if not others or filled.sum() < FEWEST:
        return 0.0
    x, y = _features([other.take(filled) for other in others]), _ranks(column.data[filled])
    weights = np.linalg.solve(x.T @ x + 0.01 * np.eye(x.shape[1]), x.T).T
    leverage = np.minimum((weights * x).sum(axis=1) + 1 / len(y), 0.99)
    misses = (y - x @ (y @ weights)) / (1 - leverage)
    return float(np.sqrt(max(1 - misses @ misses / max(y @ y, 1e-9), 0)))


def likeness(column: Column, others: Sequence[Column]) -> float:
    """How alike `column` is in rows that are neighbours in the `others`, as a correlation. It need not be monotone."""
    filled = ~np.isnan(column.data)
    if not others or filled.sum() < FEWEST:
        return 0.0
    x, y = _features([other.take(filled) for other in others]), _ranks(column.data[filled])
    distances = (x**2).sum(axis=1) - 2 * x @ x.T
    np.fill_diagonal(distances, np.inf)
    return agreement(y, y[np.argsort(distances, axis=1)[:, :3]].mean(axis=1))
