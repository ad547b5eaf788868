"""A parameter's values over all trials, as one array."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from operator import countOf, itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bodiag.space import Array, is_number, label_key


class Inactive:
    """Marks a parameter that had no value in a trial, as opposed to the value None."""


INACTIVE = Inactive()


@dataclass(frozen=True, eq=False)
class Column:
    """One parameter over all trials.

    Attributes:
        name: The parameter's name.
        data: A number for each trial: its value, or an index into `labels`. NaN means inactive.
        labels: The values, unless all of them are numbers.
        integer: Whether the numbers are whole.
    """

    name: str
    data: Array
    labels: tuple[Any, ...] | None = None
    integer: bool = False

    @classmethod
    def of(cls, name: str, cells: Sequence[Any]) -> Column:
        """From Python values, with `INACTIVE` for the gaps: numeric if all are numbers, else labelled."""
        samples = dict(zip(map(type, cells), cells, strict=True))
        gaps = samples.pop(Inactive, None) is not None
        if all(map(is_number, samples.values())):
            integer = all(isinstance(sample, int | np.integer) for sample in samples.values())
            numbers = [np.nan if cell is INACTIVE else cell for cell in cells] if gaps else cells
            if not integer or not any(abs(number) > 2**53 for number in numbers):
                return cls(name, np.array(numbers, dtype=float), integer=integer)
        codes: dict[Hashable, int] = {}
        data = [np.nan if cell is INACTIVE else codes.setdefault(label_key(cell), len(codes)) for cell in cells]
        labels = {code: cell for code, cell in zip(data, cells, strict=True) if cell is not INACTIVE}
        return cls(name, np.array(data, dtype=float), tuple(labels.values()))

    @classmethod
    def coded(cls, name: str, cells: Sequence[Any], codes: NDArray[Any]) -> Column:
        """The column whose rows are `cells[code]`, and inactive where the code is -1."""
        column = cls.of(name, [*cells, INACTIVE])
        return replace(column, data=column.data[codes])

    def labelled(self) -> Column:
        """The same values, as choices without an order."""
        column = Column.of(self.name, [*self.values(), ""])
        return Column(self.name, column.data[:-1], (column.labels or ())[:-1])

    def take(self, rows: NDArray[Any]) -> Column:
        """The same, with only these rows (indexes or a mask)."""
        return replace(self, data=self.data[rows])

    def lookup(self, per_label: Sequence[Any], gap: Any) -> NDArray[Any]:
        """For each row, the item of `per_label` that stands for its label, or `gap` where it is inactive."""
        return np.array([*per_label, gap])[np.nan_to_num(self.data, nan=-1).astype(int)]

    def values(self) -> list[Any]:
        """The Python value in each row, or `INACTIVE`."""
        numbers = self.data.tolist()
        if (labels := self.labels) is not None:
            return [labels[int(n)] if n == n else INACTIVE for n in numbers]
        return [INACTIVE if n != n else int(n) if self.integer else n for n in numbers]

    def value(self, row: int | np.integer) -> Any:
        """The Python value in one row, or `INACTIVE`."""
        number = float(self.data[row])
        if number != number:
            return INACTIVE
        if self.labels is not None:
            return self.labels[int(number)]
        return int(number) if self.integer else number

    def cells(self) -> NDArray[Any]:
        """Values for a table: NaN or None where inactive."""
        gaps = np.isnan(self.data)
        if self.labels is None:
            return self.data.astype(np.int64) if self.integer and not gaps.any() else self.data
        labels = np.fromiter((*self.labels, None), dtype=object)
        return labels[np.where(gaps, -1, self.data).astype(int)]


def columns_of(configs: Sequence[Mapping[str, Any]], names: Sequence[str] = ()) -> tuple[Column, ...]:
    """Configs to columns: `names` first, then any others in order of appearance."""
    order = list(names)
    if configs and order and all(list(config) == order for config in configs):  # a swarm's many weights, at once
        cells = list(chain.from_iterable(config.values() for config in configs))
        if countOf(map(type, cells), float) == len(cells):
            return tuple(map(Column, order, np.fromiter(cells, float).reshape(len(configs), -1).T.copy()))
    layouts = dict.fromkeys(map(tuple, configs))
    every = list(dict.fromkeys([*names, *(name for layout in layouts for name in layout)]))
    if len(every) > 1 and layouts and all(len(layout) == len(every) for layout in layouts):
        table = zip(*map(itemgetter(*every), configs), strict=True)
        return tuple(Column.of(name, cells) for name, cells in zip(every, table, strict=True))
    return tuple(Column.of(name, [config.get(name, INACTIVE) for config in configs]) for name in every)
