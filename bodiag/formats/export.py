"""CSV for spreadsheets: text stays text, and a run's export opens again as the same run."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from bodiag.columns import INACTIVE, Column
from bodiag.formats import native, tagged
from bodiag.formats.names import key
from bodiag.formats.source import Described, checked_run
from bodiag.formats.tables import columns
from bodiag.formats.tables.cells import FORMULA_STARTS, parse_cells
from bodiag.formats.tables.dialects import matching
from bodiag.formats.tables.table import Table, unique_names
from bodiag.run import FRAME_COLUMNS, Run, frame_of
from bodiag.space import is_number, label_key
from bodiag.trials import FIELDS, Named

if TYPE_CHECKING:
    import pandas as pd

_ABOUT = "bodiag:about"  # a last column, with the run's header in one cell


def _as_text(cell: Any) -> Any:
    if cell is None or isinstance(cell, bool) or is_number(cell):
        return cell
    written = str(cell).encode(errors="replace").decode()
    return f"'{written}" if written.lstrip(" ").startswith(FORMULA_STARTS) else written


def to_csv(frame: pd.DataFrame) -> bytes:
    """`frame` as UTF-8 CSV in which no cell or header runs as a formula. Negative numbers stay numbers."""
    import pandas as pd

    safe = [
        cells
        if cells.dtype.kind in "biufmM"
        else pd.Series(map(_as_text, cells), cells.index, object).mask(cells.isna())
        for _, cells in frame.items()
    ]
    header = [_as_text(name) for name in frame.columns]
    frame = pd.concat(safe, axis=1) if safe else frame
    return frame.to_csv(index=False, header=header, lineterminator="\r\n").encode("utf-8-sig")


def export_csv(run: Run) -> bytes:
    """`run` as CSV with every field. The facts about it are in one extra cell, so that `load` restores it whole."""
    import pandas as pd

    frame = frame_of(run, dict(_further_columns(run)))
    first = len(FRAME_COLUMNS)
    for position, column in enumerate(run.columns, first):
        if column.labels is not None:  # an empty cell means inactive, so None is written out
            cells = ["None" if cell is None else None if cell is INACTIVE else cell for cell in column.values()]
            frame.isetitem(position, pd.Series(cells, dtype=object).to_numpy())
    labels = {column.name: column.labels for column in run.columns if column.labels is not None}
    floats = [column.name for column in run.columns if column.labels is None and not column.integer]
    header = native.header_of(run) | {"labels": labels, "floats": floats, "best_metrics": run.best_metrics}
    header["columns"] = list(frame.columns[first:])
    about = pd.Series([tagged.dumps(header).decode()], dtype=object)
    frame.insert(len(frame.columns), _ABOUT, about, allow_duplicates=True)
    return to_csv(frame)


def _further_columns(run: Run) -> Iterator[tuple[str, Any]]:
    """A column for each field that a frame lacks and some trial has, or `key:name` for each of its names."""
    for field, (name, storage) in FIELDS.items():
        stored = getattr(run, name)
        if isinstance(storage, Named):
            yield from ((f"{field}:{part}", numbers) for part, numbers in stored.items())
        elif field not in ("value", *FRAME_COLUMNS) and (cells := storage.cells(stored, len(run))).count(None) < len(
            run
        ):
            if isinstance(stored, np.ndarray):
                yield field, stored.astype(int) if stored.dtype == bool else stored  # spreadsheets translate True
            else:
                yield field, [tagged.dumps(cell).decode() if isinstance(cell, list) else cell for cell in cells]


def is_export(table: Table) -> bool:
    """Whether `export_csv` wrote `table`."""
    return any(table[name].labels for name in matching(_ABOUT, table.names))


def read(table: Table) -> Described:
    """The run in an exported `table`, whose rows may have been sorted and whose columns moved or deleted."""
    header = tagged.loads((table[matching(_ABOUT, table.names)[0]].labels or ("",))[0])
    about, count = native.from_header(header), len(header["parameters"])
    written = ["trial", "value" if about["direction"] == "maximize" else "loss", "state", "phase", *header["columns"]]
    present = {key(name): name for name in table.names} | {name: name for name in table.names}
    sources = (present.get(name) or present.get(key(name)) for name in unique_names(written))
    texts = {source: table.series(source) for source in table.names}  # before cleaning makes a gap of "NA"
    found = [table[source] if source else None for source in sources]
    number, result, state, phase, *rest = found
    if result is None:
        raise KeyError(written[1])
    fields: dict[str, Any] = {"values": (values := columns.numbers(result)), "states": columns.states(state, values)}
    fields |= {"numbers": number and columns.trial_numbers(number), "phases": phase and columns.phases(phase)}
    for name, column in zip(header["columns"][count:], rest[count:], strict=True):
        field, _, part = name.partition(":")
        attribute, storage = FIELDS[field]
        if column and isinstance(storage, Named):
            fields.setdefault(attribute, {})[part] = columns.numbers(column)
        elif column:
            cells = [None if cell is INACTIVE else cell for cell in column.values()]
            fields[attribute] = [cell and tagged.loads(cell) for cell in cells] if field == "curve" else cells
    parameters = {
        n: _restored(n, c, texts[c.name].tolist(), header)
        for n, c in zip(header["parameters"], rest, strict=False)
        if c
    }
    run = checked_run(parameters, **fields, **about)
    return Described("a run exported by bodiag", run.take(np.argsort(run.numbers, kind="stable")), table.reading)


def _restored(name: str, column: Column, texts: list[Any], header: dict[str, Any]) -> Column:
    """A column with the values that were written, such as the text "1" or a tuple, in place of their spellings."""
    if name not in header["labels"]:
        return dataclasses.replace(column, name=name, integer=column.integer and name not in header["floats"])
    labels = header["labels"][name]
    spelled = parse_cells([str(label) for label in labels], ".")
    originals = dict(zip(map(label_key, spelled), labels, strict=True))
    cells = [cell if cell is INACTIVE else originals.get(label_key(cell), cell) for cell in column.values()]
    words = {label for label in labels if isinstance(label, str)}
    return Column.of(
        name, [t if cell is INACTIVE and t in words else cell for t, cell in zip(texts, cells, strict=True)]
    )
