"""JSON from files, and records gathered into columns without holding them all."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from bodiag.columns import INACTIVE, Column, columns_of
from bodiag.errors import InputError
from bodiag.formats import limits
from bodiag.formats.settings import Settings

CUT_OFF = "The last line is cut off, and was left out."
_BATCH = 2_000


def read_bytes(path: Path) -> bytes:
    limits.check_bytes(path.stat().st_size, limits.MAX_FILE_BYTES)
    return path.read_bytes().removeprefix(BOM_UTF8)


def parse(text: bytes | str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        value = json.loads(text)  # slower, but it takes the NaN and Infinity that Python programs write
    json.dumps(value, ensure_ascii=False).encode()  # it also takes broken characters, which nothing could show
    return value


def read_json(path: Path) -> Any:
    try:
        return parse(read_bytes(path))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(
            f"{path.name} is not valid JSON at {where}. Mend it, or wait if it is being written."
        ) from None


def read_lines(path: Path, settings: Settings) -> Iterator[Any]:
    """The values of a JSON Lines file. Only the last line may be broken: a crash or a live writer leaves it so."""
    limits.check_bytes(path.stat().st_size, limits.MAX_LINES_BYTES)
    broken = 0
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            if broken:
                raise _broken(broken, path)
            try:
                value = parse(line)
            except json.JSONDecodeError:
                broken = number
                if line.endswith(("}\n", "]\n")):
                    raise _broken(number, path) from None
            else:
                yield value
            if not line.endswith("\n"):  # anything that a writer adds from here on belongs to this line
                break
    if broken:
        settings.say(CUT_OFF)


def _broken(number: int, path: Path) -> InputError:
    return InputError(f"Line {number:,} of {path.name} is not valid JSON. Mend or delete that line.")


def flatten(record: Mapping[Any, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    """Nested dicts as one, with dotted names."""
    limits.check_nesting(depth)
    flat = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat.update(flatten(value, f"{prefix}{name}.", depth + 1))
        else:
            flat[f"{prefix}{name}"] = value
    return flat


def cells_of(column: Column) -> list[Any]:
    """The Python value in each row, or `INACTIVE`."""
    numbers = column.data.tolist()
    if (labels := column.labels) is not None:
        return [labels[int(n)] if n == n else INACTIVE for n in numbers]
    return [INACTIVE if n != n else int(n) if column.integer else n for n in numbers]


def spread(name: str, cells: Sequence[Any], codes: Any) -> Column:
    """The column whose rows are `cells[code]`, and inactive where the code is -1."""
    column = Column.of(name, [*cells, INACTIVE])
    return Column(name, column.data[codes], column.labels, column.integer)


class Collector:
    """Takes one dict a trial and gives one column a key. It packs them in batches, to bound time and memory."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._parts: dict[str, list[tuple[int, Column]]] = {name: [] for name in names}
        self._batch: list[Mapping[str, Any]] = []
        self._rows = self._filled = 0

    def add(self, record: Mapping[str, Any]) -> None:
        self._batch.append(record)
        if len(self._batch) == _BATCH:
            self._pack()

    def columns(self) -> dict[str, Column]:
        self._pack()
        return {name: self._join(name, parts) for name, parts in self._parts.items()}

    def _pack(self) -> None:
        rows, width = self._rows + len(self._batch), len(set(self._parts).union(*self._batch))
        self._filled += sum(map(len, self._batch))
        limits.check_shape(rows, width)
        limits.check_filled(rows * width, self._filled)
        for column in columns_of(self._batch):
            self._parts.setdefault(column.name, []).append((self._rows, column))
        self._rows = rows
        self._batch = []

    def _join(self, name: str, parts: list[tuple[int, Column]]) -> Column:
        if all(part.labels is None for _, part in parts):
            data = np.full(self._rows, np.nan)
            for start, part in parts:
                data[start : start + len(part.data)] = part.data
            return Column(name, data, integer=all(part.integer for _, part in parts))
        cells: list[Any] = []
        codes = np.full(self._rows, -1)
        for start, part in parts:
            local = np.arange(len(part.data)) if part.labels is None else part.data
            codes[start : start + len(local)] = np.nan_to_num(local + len(cells), nan=-1)
            cells += cells_of(part) if part.labels is None else part.labels
        return spread(name, cells, codes)


def collect(records: Iterable[Mapping[str, Any]]) -> dict[str, Column]:
    collector = Collector()
    for record in records:
        collector.add(record)
    return collector.columns()
