"""JSON from files, and records gathered into columns without holding them all."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from bodiag.columns import Column, columns_of
from bodiag.errors import InputError
from bodiag.formats import limits
from bodiag.space import Array, is_number

CUT_OFF = "The last line is cut off, and was left out."
BATCH = 2_000  # records that are held as Python objects at one time


def read_bytes(path: Path) -> bytes:
    """The bytes of the file at `path`, without a byte-order mark."""
    limits.check_bytes(path.stat().st_size, limits.MAX_FILE_BYTES)
    return path.read_bytes().removeprefix(BOM_UTF8)


def parse(text: bytes | str) -> Any:
    """The value of JSON `text`."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        value = json.loads(text)  # slower, but it takes the NaN and Infinity that Python programs write
    json.dumps(value, ensure_ascii=False).encode()  # it also takes broken characters, which nothing could show
    return value


def read_json(path: Path) -> Any:
    """The value of the JSON file at `path`."""
    try:
        return parse(read_bytes(path))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(
            f"{path.name} is not valid JSON at {where}. Mend it, or wait if it is being written."
        ) from None


def read_lines(
    path: Path, reading: list[str], parse: Callable[[str], Any] = parse, counted: bool = True
) -> Iterator[Any]:
    """The values of the JSON Lines file at `path`, each read by `parse`.

    Only the last line may be broken, as a crash or a live writer leaves it. `reading` then gets a sentence.
    Unless `counted` is False, a line is a trial, and too many are refused before any is parsed.
    """
    limits.check_bytes(path.stat().st_size, limits.MAX_LINES_BYTES)
    if path.stat().st_size > 8 * limits.MAX_TRIALS and counted:  # before the costly part
        with path.open("rb") as file:
            ends = sum(part.count(b"}\n") + part.count(b"}\r") for part in iter(lambda: file.read(2**24), b""))
        limits.check_shape(ends - 2, 1)  # bodiag's own has two more lines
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
        reading.append(CUT_OFF)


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


class Collector:
    """Gathers one dict a trial into one column a key, those in `names` first. It works in batches, to bound memory."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._parts: dict[str, list[tuple[int, Column]]] = {name: [] for name in names}
        self._rows = self._filled = 0

    def extend(self, records: Iterable[Mapping[str, Any]]) -> None:
        """Add the next trials' `records`."""
        records = iter(records)
        while batch := list(islice(records, BATCH)):
            rows, width = self._rows + len(batch), len(set(self._parts).union(*batch))
            self._filled += sum(map(len, batch))
            limits.check_shape(rows, width)
            limits.check_filled(rows * width, self._filled)
            for column in columns_of(batch):
                self._parts.setdefault(column.name, []).append((self._rows, column))
            self._rows = rows

    def columns(self) -> dict[str, Column]:
        """The columns so far, by name."""
        return {name: self._join(name, parts) for name, parts in self._parts.items()}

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
            cells += part.values() if part.labels is None else part.labels
        return Column.coded(name, cells, codes)


def collect(records: Iterable[Mapping[str, Any]]) -> dict[str, Column]:
    """A column for each key of the `records`, which are one dict a trial."""
    collector = Collector()
    collector.extend(records)
    return collector.columns()


def numbers_in(records: Iterable[Any]) -> dict[str, Array]:
    """The numbers in `records`, one dict a trial, by dotted name. Anything else is passed over."""
    flat = (flatten(record) if record and isinstance(record, Mapping) else {} for record in records)
    columns = collect({name: float(n) for name, n in record.items() if is_number(n)} for record in flat)
    return {name: column.data for name, column in columns.items()}
