"""JSON that is a table in all but name: a record a line, a list of records, or a dict of columns."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bodiag.columns import INACTIVE
from bodiag.errors import InputError
from bodiag.formats import bayes_opt, limits, tabular
from bodiag.formats.literals import flat_record
from bodiag.formats.records import Collector, read_json, read_lines
from bodiag.formats.settings import Settings
from bodiag.formats.table import Table, numbers_from_text
from bodiag.run import Run

_NOT_TRIALS = "It is JSON, but it holds no list of trials. Save one record a trial, with its parameters and result."


def claims(head: bytes) -> bool:
    return bool(re.match(rb'\s*((```|//).*\n\s*)*(\{\s*["}]|\[\s*[\[\]{])', head))


def read(path: Path, settings: Settings) -> Run:
    with path.open("rb") as file:
        head = file.read(limits.MEGABYTE)
    if re.match(rb"[^{\[]*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{", head):
        return read_records(read_lines(path, settings), settings)
    document = read_json(path)
    if bayes_opt.is_state(document):
        return bayes_opt.read_state(document, settings)
    return read_records(records_in(document), settings)


def read_records(records: Iterable[Any], settings: Settings) -> Run:
    collector, count = Collector(), 0
    for record in records:
        if not isinstance(record, Mapping):
            raise InputError(_NOT_TRIALS)
        # A null stands for an empty cell, as it does when pandas writes a table. Inside `params` it is a value.
        collector.add(flat_record({name: INACTIVE if cell is None else cell for name, cell in record.items()}))
        count += 1
    columns = {name: numbers_from_text(column) for name, column in collector.columns().items()}
    return tabular.read(Table(columns, count), settings)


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
        return parts
    if len(parts) > 1 and len(sizes) == 1 and None not in sizes:
        return (dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True))
    lists = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], Mapping)]
    if len(lists) > 1 or (not lists and len(parts) < 2):
        raise InputError(_NOT_TRIALS)
    return lists[0] if lists else [document]
