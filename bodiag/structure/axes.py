"""Each parameter's bounds and scale: as declared where the source says, else inferred from the values tried."""

import math
from dataclasses import dataclass

import numpy as np

from bodiag.columns import Column
from bodiag.space import Array, Choice, Parameter

MAX_LEVELS = 12  # a number with no more values than this, each tried repeatedly, is an ordered list
FIRST = 20  # trials that show how a range is sampled before any model takes over


@dataclass(frozen=True, eq=False)
class Axis:
    """How one parameter maps to [0, 1]. `low` and `high` are NaN for a category."""

    name: str
    categorical: bool
    declared: bool
    varies: bool
    log: bool = False
    low: float = math.nan
    high: float = math.nan
    levels: Array | None = None  # of an ordered list, which are spaced evenly whatever their values

    def to_unit(self, values: Array) -> Array:
        """Numbers on [0, 1]."""
        if self.levels is not None:
            return np.interp(values, self.levels, np.linspace(0, 1, len(self.levels))) + 0 * values
        ends = np.array([self.low, self.high])
        values, (low, high) = (np.log(values), np.log(ends)) if self.log else (values / 2, ends / 2)
        return np.asarray((values - low) / (high - low or 1))


def read_axis(column: Column, declared: Parameter | None) -> tuple[Axis, Array]:
    """A column's axis, and its values on it. Bounds widen to hold values outside the declared ones."""
    if column.labels is not None or (isinstance(declared, Choice) and not declared.ordered):
        return _categories(column, declared is not None)
    data = column.data
    seen = data[np.isfinite(data)]
    if not len(seen):
        return Axis(column.name, False, declared is not None, False), np.full(len(data), np.nan)
    low, high = float(seen.min()), float(seen.max())
    varies = low < high or len(seen) < len(data)
    if declared is None or isinstance(declared, Choice):
        levels = _levels(seen, declared is not None)
        log = _looks_logarithmic(seen[:200] if levels is None else levels, low, high)
        axis = Axis(column.name, False, declared is not None, varies, log, low, high, levels)
    else:
        low, high = min(low, declared.low), max(high, declared.high)
        axis = Axis(column.name, False, True, varies, declared.log and low > 0, low, high)
    return axis, axis.to_unit(np.clip(data, low, high))


def _categories(column: Column, declared: bool) -> tuple[Axis, Array]:
    data = column.data
    if column.labels is None:
        data = np.where(np.isnan(data), np.nan, np.unique(data, return_inverse=True)[1])
    marked = np.nan_to_num(data, nan=-1)
    varies = bool(len(data) and marked.min() < marked.max())
    return Axis(column.name, True, declared, varies), data / max(marked.max(initial=0), 1)


def _levels(seen: Array, listed: bool) -> Array | None:
    if not listed and len(set(seen[:200].tolist())) > MAX_LEVELS:  # spares most long columns a sort
        return None
    levels = np.unique(seen)
    return levels if listed or len(levels) <= min(MAX_LEVELS, len(seen) / 3) else None


def _looks_logarithmic(values: Array, low: float, high: float) -> bool:
    """Whether the first values are likelier as log-uniform draws than as uniform ones.

    They must be far likelier unless the later ones agree: a scale picked for a few stray first values would make them
    look isolated, and so pass random search for convergence.
    """
    if low <= 0 or high < 10 * low:
        return False
    if high >= 1_000 * low:  # draws from so wide a range never repeat its end; an optimiser that likes the end does
        values = np.delete(values, np.flatnonzero(values == high)[1:])
    advantage = math.log(high - low) - math.log(math.log(high) - math.log(low)) - np.log(values)
    first = advantage[: min(FIRST, max(12, len(values) // 5))]
    return bool(first.sum() > (1 if advantage.sum() > 0 else 8))
