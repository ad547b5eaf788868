"""CSV for spreadsheets: text stays text, and a run's export opens again as the same run."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from bodiag.columns import INACTIVE, Column
from bodiag.formats import native, tagged
from bodiag.formats.cells import FORMULA_STARTS, parse_cells
from bodiag.formats.dialects import PLAIN, matching
from bodiag.formats.history import History
from bodiag.formats.names import key
from bodiag.formats.records import cells_of, parse, spread
from bodiag.formats.roles import Roles, objective_values
from bodiag.formats.settings import Settings, as_direction
from bodiag.formats.table import Table, unique_names
from bodiag.run import FRAME_COLUMNS, Run
from bodiag.space import is_number, label_key

if TYPE_CHECKING:
    import pandas as pd

_ABOUT = "bodiag:about"  # a last column, with the run's header in one cell


def _as_text(cell: Any) -> Any:
    if cell is None or isinstance(cell, bool) or is_number(cell):
        return cell
    written = str(cell).encode(errors="replace").decode()
    return f"'{written}" if written.lstrip(" ").startswith(FORMULA_STARTS) else written


def to_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8 CSV in which no cell or header runs as a formula. Negative numbers stay numbers."""
    import pandas as pd

    columns = [
        cells
        if cells.dtype.kind in "biufmM"
        else pd.Series(map(_as_text, cells), cells.index, object).mask(cells.isna())
        for _, cells in frame.items()
    ]
    # Under the name `loss`, a result that was maximised would be read back upside down.
    renamed = {"loss": "value"} if frame.attrs.get("direction") == "maximize" else {}
    safe = pd.concat(columns, axis=1) if columns else frame
    header = [_as_text(renamed.get(name, name)) for name in frame.columns]
    return safe.to_csv(index=False, header=header, lineterminator="\r\n").encode("utf-8-sig")


def export_csv(run: Run) -> bytes:
    """A run's trials, with its direction, space, order and optimum in one extra cell, so that `load` restores them."""
    import pandas as pd

    frame = run.to_frame(details=True)
    frame.attrs["direction"] = run.direction
    first = len(FRAME_COLUMNS)
    for position, column in enumerate(run.columns, first):
        if column.labels is not None:  # an empty cell means inactive, so None is written out
            cells = ["None" if cell is None else None if cell is INACTIVE else cell for cell in cells_of(column)]
            frame.isetitem(position, pd.Series(cells, dtype=object).to_numpy())
    labels = {column.name: column.labels for column in run.columns if column.labels is not None}
    floats = [column.name for column in run.columns if column.labels is None and not column.integer]
    header = native.header_of(run) | {"labels": labels, "floats": floats, "best_metrics": run.best_metrics}
    header["columns"] = list(frame.columns[first:])
    about = pd.Series([orjson.dumps(tagged.encode(header)).decode()], dtype=object)
    frame.insert(len(frame.columns), _ABOUT, about, allow_duplicates=True)
    return to_csv(frame)


def is_export(table: Table) -> bool:
    return any(table[name].labels for name in matching(_ABOUT, table.names))


def read(table: Table, settings: Settings) -> Run:
    header = tagged.decode(parse((table[matching(_ABOUT, table.names)[0]].labels or ("",))[0]))
    declared, about = native.from_header(header)
    settings.identify("a run exported by bodiag", None)
    loss = "value" if header["direction"] == "maximize" else "loss"
    sources = unique_names(["trial", loss, "state", "phase", *header["columns"]])[len(FRAME_COLUMNS) :]
    present = {key(name): name for name in table.names} | {name: name for name in table.names}
    found = (present.get(source) or present.get(key(source)) for source in sources)
    named = {name: source for name, source in zip(header["parameters"], found, strict=False) if source}
    columns = {name: _restored(name, table[source], header) for name, source in named.items()}
    roles = Roles(table, dataclasses.replace(PLAIN, parameters=""))
    for source in named.values():
        roles.free.pop(source, None)
    values = objective_values(table[present[loss]])
    states = roles.states(values)
    about |= {"errors": roles.errors(states), "best_metrics": {k: float(v) for k, v in header["best_metrics"].items()}}
    numbers = number.data if (number := roles.number()) else None
    budgets, seeds = roles.numbers("budget"), roles.numbers("seed")
    objectives, directions = {str(header["objective"]): values}, [as_direction(header["direction"])]
    history = History(columns, objectives, directions, states, numbers, roles.phases(), budgets, seeds, declared, about)
    run = history.settle(settings)
    return run.take(np.argsort(run.numbers, kind="stable"))


def _restored(name: str, column: Column, header: dict[str, Any]) -> Column:
    """A column with the values that were written, such as the text "1" or a tuple, in place of their spellings."""
    if name not in header["labels"]:
        return dataclasses.replace(column, name=name, integer=column.integer and name not in header["floats"])
    labels = header["labels"][name]
    spelled = parse_cells([str(label) for label in labels], ".")
    originals = dict(zip(map(label_key, spelled), labels, strict=True))
    cells = [cell if cell is INACTIVE else originals.get(label_key(cell), cell) for cell in cells_of(column)]
    return spread(name, cells, np.arange(len(cells)))
