"""JSON that is a table in all but name: a record a line, a list of records, or a dict of columns."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bodiag.columns import INACTIVE
from bodiag.errors import InputError
from bodiag.formats import limits
from bodiag.formats.names import is_measure
from bodiag.formats.records import collect
from bodiag.formats.tables.cells import is_numeral
from bodiag.formats.tables.literals import flat_record
from bodiag.formats.tables.table import Table, numbers_from_text
from bodiag.space import is_number

_NOT_TRIALS = (
    "It is JSON, but in no format that bodiag knows, and it holds no list of trials. Save one record a trial, with its"
    " parameters and result."
)


def claims(head: bytes) -> bool:
    """Whether a file that starts with `head` is JSON."""
    return bool(re.match(rb'\s*((```|//).*\n\s*)*(\{\s*["}]|\[\s*[\[\]{])', head))


def has_lines(path: Path) -> bool:
    """Whether the JSON file at `path` has a record on each line."""
    with path.open("rb") as file:
        return bool(re.match(rb"[^{\[]*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{", file.read(limits.MEGABYTE)))


def to_table(records: Iterable[Any], reading: Iterable[str] = ()) -> Table:
    """The table of `records`, one dict a row. `reading` holds the sentences on how they were read."""
    columns = collect(map(_row, records))
    if columns and not any(c.labels is None or any(map(_is_numeric, c.labels)) for c in columns.values()):
        raise InputError(_NOT_TRIALS)
    return Table({name: numbers_from_text(column) for name, column in columns.items()}, reading=reading)


def _is_numeric(cell: Any) -> bool:
    return is_number(cell) or (isinstance(cell, str) and is_numeral(cell))


def _row(record: Any) -> dict[str, Any]:
    if not isinstance(record, Mapping):
        raise InputError(_NOT_TRIALS)
    # A null stands for an empty cell, as it does when pandas writes a table. Inside `params` it is a value.
    return flat_record({name: INACTIVE if cell is None else cell for name, cell in record.items()})


def records_in(document: Any) -> Iterable[Any]:
    """The records of a list, of any layout that pandas writes, or of the one list of records in a dict."""
    if not isinstance(document, Mapping):
        limits.check_shape(len(document), 1)
        return list(document)
    if {"columns", "data"} <= document.keys():
        return (dict(zip(document["columns"], row, strict=True)) for row in document["data"])
    parts = list(document.values())
    sizes = {len(part) if hasattr(part, "__len__") and not isinstance(part, str) else None for part in parts}
    if len(parts) > 1 and all(isinstance(part, Mapping) for part in parts):
        if all(str(name).isdecimal() for name in parts[0]):
            limits.check_shape(len(parts[0]), len(parts))
            return ({name: part.get(row) for name, part in document.items()} for row in parts[0])
        shared = set(parts[0]).intersection(*parts[:100])
        if len(shared) > 1 and 2 * len(shared) >= min(map(len, parts[:100])):
            return parts
    if len(parts) > 1 and len(sizes) == 1 and None not in sizes:
        return (dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True))
    lists = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], Mapping)]
    if len(lists) == 1:
        return lists[0]
    # The first line of a log looks like a document. Its result is a number, and it has no lists of them.
    cells = flat_record(document)
    has_result = any(is_number(cell) and is_measure(name) for name, cell in cells.items())
    if lists or not has_result or len(cells) < 2 or any(isinstance(c, list) and len(c) > 8 for c in cells.values()):
        raise InputError(_NOT_TRIALS)
    return [document]
