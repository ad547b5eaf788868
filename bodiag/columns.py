"""A parameter's values over all trials, as one array."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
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
    """One parameter over all trials. `data` holds the numbers, or indexes into `labels`; NaN means inactive."""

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
