"""A table of named columns, from any source. A column is cleaned only when it is first used."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bodiag.columns import INACTIVE, Column
from bodiag.formats import limits
from bodiag.formats.tables.cells import is_numeral, parse_cells, tidy
from bodiag.space import Array, Mask, is_number
from bodiag.trials import Rows

if TYPE_CHECKING:
    import pandas as pd


class Table:
    """Cells, as columns by name. `table[name]` gives one as a `Column`.

    Args:
        columns: Each column's values, or its cells as they came.
        decimal: The decimal mark of cells that are still text.
        reading: Sentences on how the cells were read.

    Attributes:
        rows: The number of rows.
    """

    def __init__(
        self, columns: Mapping[str, Column | pd.Series], decimal: str = ".", reading: Iterable[str] = ()
    ) -> None:
        self._columns, self._decimal, self.reading = dict(columns), decimal, list(reading)
        self._times: dict[str, list[Array]] = {}
        self._samples: dict[str, Column] = {}
        self.rows = max((len(c.data if isinstance(c, Column) else c) for c in columns.values()), default=0)
        limits.check_shape(self.rows, len(columns))

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, decimal: str = ".", reading: Iterable[str] = ()) -> Table:
        """The table of a DataFrame's columns."""
        series = (cells for _, cells in frame.items())
        return cls(dict(zip(unique_names(frame.columns), series, strict=True)), decimal, reading)

    @classmethod
    def of_indexed(cls, frame: pd.DataFrame) -> Table:
        """Likewise. The index of `frame` is a column if it has a name, or remembers the order of sorted rows."""
        if frame.index.nlevels > 1 or frame.index.name is not None:
            return cls.of_frame(frame.reset_index(allow_duplicates=True))
        shuffled = frame.index.dtype.kind in "iu" and not frame.index.is_monotonic_increasing
        return cls.of_frame(frame.reset_index(names=[""], allow_duplicates=True) if shuffled else frame)

    @property
    def names(self) -> list[str]:
        """The names of the columns, from left to right."""
        return list(self._columns)

    def __getitem__(self, name: str) -> Column:
        column = self._columns[name]
        if not isinstance(column, Column):
            column = self._columns[name] = _clean(name, column, self._decimal)
        return column

    def series(self, name: str) -> pd.Series:
        """A column's cells, uncleaned if nothing has used them yet."""
        import pandas as pd

        column = self._columns[name]
        return pd.Series(column.cells()) if isinstance(column, Column) else column.reset_index(drop=True)

    def sample(self, name: str) -> Column:
        """A few of a column's values: enough to tell its kind without cleaning it all."""
        column = self._columns[name]
        if isinstance(column, Column) or column.dtype.kind in "iuf" or len(column) <= 200:
            return self[name]
        if name not in self._samples:
            self._samples[name] = _clean(name, column.dropna().iloc[:200], self._decimal)
        return self._samples[name]

    def filled(self, name: str) -> Mask:
        """Which rows have anything in a column."""
        column = self._columns[name]
        return ~np.isnan(column.data) if isinstance(column, Column) else column.notna().to_numpy()

    def cell(self, name: str, row: int) -> Any:
        """The value of one cell, without cleaning its column."""
        column = self._columns[name]
        return (
            column.value(row)
            if isinstance(column, Column)
            else _clean(name, column.iloc[[row]], self._decimal).value(0)
        )

    def count(self, name: str, label: str) -> int:
        """How many cells of a column hold this text."""
        column = self._columns[name]
        if not isinstance(column, Column):
            return int((column == label).sum())
        return int(column.lookup([other == label for other in column.labels], False).sum()) if column.labels else 0

    def is_numeric(self, name: str) -> bool:
        """Whether most of a column's values are numbers."""
        column = self.sample(name)
        if column.labels is None:
            return not np.isnan(column.data).all()
        if not any(map(is_number, column.labels[:200])):
            return False
        weights = [1 if is_number(label) else 0 if label is None else -1 for label in column.labels]
        return bool(column.lookup(weights, 0).sum() > 0)

    def times(self, name: str) -> list[Array]:
        """A column of dates as seconds since 1970, in each way that it can be read: 01/02 has two, and text none."""
        if name not in self._times:
            self._times[name] = [] if self.is_numeric(name) else _dates(self.series(name))
        return self._times[name]

    def take(self, rows: Rows) -> Table:
        """A table of these `rows`. A column that is left with only numbers is numeric."""
        columns = {n: _taken(c, rows) if isinstance(c, Column) else c.iloc[rows] for n, c in self._columns.items()}
        return Table(columns, self._decimal, self.reading)

    def put(self, column: Column) -> None:
        """Put `column` in the place of the one with its name."""
        self._columns[column.name] = column

    def replace(self, name: str, columns: Mapping[str, Column]) -> None:
        """Put `columns` in the place of one."""
        del self._columns[name]
        self._columns.update(columns)
        limits.check_shape(self.rows, len(self._columns))


def _taken(column: Column, rows: Rows) -> Column:
    if column.labels is None:
        return _whole(column.take(rows))
    codes = np.nan_to_num(column.data[rows], nan=-1).astype(int)
    used, codes = np.unique(np.append(codes, -1), return_inverse=True)
    return _whole(Column.coded(column.name, [column.labels[code] for code in used[1:]], codes[:-1] - 1))


def unique_names(headers: Iterable[Any]) -> list[str]:
    """A name for each column. A repeat gets a suffix, and two levels of header are joined."""
    names: dict[str, None] = {}
    for position, header in enumerate(headers):
        parts = header if isinstance(header, tuple) else (header,)
        name = tidy("_".join(str(part) for part in parts if part != "")) or f"Unnamed: {position}"
        while name in names:
            name = f"{name} ({position + 1})"
        names[name] = None
    return list(names)


def _dates(cells: pd.Series) -> list[Array]:
    """A time without a zone is taken as UTC."""
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    texts = cells.dropna().astype(str).str.strip()
    if texts.empty or len(texts.iloc[0]) > 60:
        return []
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(texts.iloc[0], dayfirst=first) for first in (False, True)]
    spellings = ["ISO8601", *dict.fromkeys(g for g in guesses if g and not g.startswith(("%Y-", "%Y/%d", "%Y.%d")))]
    dates = (pd.to_datetime(texts, format=spelling, utc=True, errors="coerce") for spelling in spellings)
    seconds = ((some - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds() for some in dates if some.notna().all())
    return [np.array(some.reindex(cells.index), dtype=float) for some in seconds]


def _clean(name: str, cells: pd.Series, decimal: str) -> Column:
    import pandas as pd

    if cells.dtype.kind in "iuf":
        column = Column(name, cells.to_numpy(dtype=float, na_value=np.nan, copy=True))
        if cells.dtype.kind == "f" or not (np.abs(column.data) >= 2**53).any():
            return _whole(column)
    if pd.api.types.infer_dtype(cells) not in ("string", "empty"):
        gaps = cells.isna().tolist()
        values = [
            INACTIVE if gap else cell.tolist() if isinstance(cell, np.generic | np.ndarray) else cell
            for cell, gap in zip(cells.tolist(), gaps, strict=True)
        ]
        return _whole(numbers_from_text(Column.of(name, values)))
    codes, texts = pd.factorize(cells)
    return _whole(Column.coded(name, parse_cells(texts.tolist(), decimal), codes))


def numbers_from_text(column: Column) -> Column:
    """A column of Python values, with "0.1" read as a number if nothing but numbers is in it."""
    labels = column.labels or ()
    texts = [label for label in labels if isinstance(label, str)]
    if not any(map(is_numeral, texts[:5])) and len(texts) == len(labels):
        return column
    parsed = dict(zip(texts, parse_cells(texts, "."), strict=True))
    cells = [parsed[label] if isinstance(label, str) else label for label in labels]
    if not texts or not all(is_number(cell) or cell is INACTIVE for cell in cells):
        return column
    return Column.coded(column.name, cells, np.nan_to_num(column.data, nan=-1).astype(int))


def _whole(column: Column) -> Column:
    """A table cannot tell 64.0 from 64: gaps turn integers into floats."""
    if column.labels is not None:
        return column
    filled = column.data[~np.isnan(column.data)]
    return dataclasses.replace(column, integer=bool(((filled == np.round(filled)) & (np.abs(filled) <= 2**53)).all()))
