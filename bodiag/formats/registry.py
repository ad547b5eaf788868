"""Which reader takes which source. To add one, write its module and add a line to `FORMATS` or `read_object`."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bodiag.errors import InputError
from bodiag.formats import export, native
from bodiag.formats.readers import (
    ax,
    bayes_opt,
    hpbandster,
    hyperopt,
    keras_tuner,
    mlflow,
    optuna_db,
    optuna_journal,
    optuna_study,
    ray_tune,
    scikit_learn,
    scikit_optimize,
    smac3,
    sqlite,
)
from bodiag.formats.records import read_bytes, read_json, read_lines
from bodiag.formats.source import Described, Found
from bodiag.formats.tables import json_records, sheets, trials
from bodiag.formats.tables.table import Table
from bodiag.run import DIRECTIONS, Run


class Format(NamedTuple):
    """A format of files or folders.

    Attributes:
        read: Reads a path.
        claims: Whether a file with this start is in the format.
        claims_folder: Whether a folder with these names is, such as "oracle.json" and "trial_0/trial.json".
    """

    read: Callable[[Path], Found]
    claims: Callable[[bytes], bool] = lambda head: False
    claims_folder: Callable[[Collection[str]], bool] = lambda names: False


_PICKLE = "It is a pickle, which can run code when opened. Unpickle it yourself and pass the object to bodiag.load."
_REFUSED = {
    **{bytes([0x80, protocol]): _PICKLE for protocol in range(2, 6)},
    b"\x1f\x8b": "It is compressed with gzip. Unpack it first.",
}


def _read_table(table: Table, **known: Any) -> Found:
    return export.read(table) if export.is_export(table) else trials.read(table, **known)


def _read_json(path: Path) -> Found:
    if json_records.has_lines(path):
        reading: list[str] = []
        return _read_table(json_records.to_table(read_lines(path, reading), reading))
    if bayes_opt.is_state(document := read_json(path)):
        return bayes_opt.read_state(document)
    return _read_document(document)


def _read_document(document: Any) -> Found:
    if ax.is_snapshot(document):
        return ax.read(document)
    if scikit_optimize.is_result(document):
        return scikit_optimize.read(document)
    return _read_table(json_records.to_table(json_records.records_in(document)))


def _read_database(path: Path) -> Found:
    with sqlite.opened(path) as db:
        ours = optuna_db.read if optuna_db.is_storage(db) else mlflow.read_store if mlflow.is_store(db) else None
        found = ours(path, db) if ours else None
    if not found and sqlite.writes_ahead(path) and not sqlite.beside(path, "-wal").exists():
        raise InputError(f"It shows no trials. If {path.name}-wal lies beside the original, they are there: give both.")
    if found is None:
        raise InputError("It is a SQLite database, but neither Optuna's nor MLflow's. Export its trials as CSV.")
    return found


def _sheets(path: Path) -> dict[str, Callable[[], Table]]:
    """The tables in a file: a workbook's by name, or else the only one."""
    with path.open("rb") as file:
        head = file.read(8)
    for start, message in _REFUSED.items():
        if head.startswith(start):
            raise InputError(message)
    if head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return sheets.sheets_in(path)
    return {"": lambda: sheets.parquet_table(path) if sheets.is_parquet(head) else sheets.text_table(read_bytes(path))}


def table_in(path: Path) -> Table:
    """The cells of the file at `path`: delimited text, Parquet, or a workbook with one sheet."""
    if len(found := _sheets(path)) != 1:
        raise InputError(f"It has {len(found)} sheets with tables. Save the one that you need by itself.")
    return found.popitem()[1]()


def _read_cells(path: Path) -> Found:
    def read(table: Callable[[], Table]) -> Found:
        return _read_table(table())

    found = _sheets(path)
    return read(found.popitem()[1]) if len(found) == 1 else {name: partial(read, one) for name, one in found.items()}


#: The first that claims a source reads it.
FORMATS = (
    Format(native.read, native.claims),
    Format(_read_database, lambda head: head.startswith(sqlite.MAGIC)),
    Format(optuna_journal.read, optuna_journal.claims),
    Format(smac3.read, smac3.claims, smac3.claims_folder),
    Format(hpbandster.read, hpbandster.claims, hpbandster.claims_folder),
    Format(keras_tuner.read, keras_tuner.claims, keras_tuner.claims_folder),
    Format(ray_tune.read, claims_folder=ray_tune.claims_folder),
    Format(mlflow.read_folder, claims_folder=mlflow.claims_folder),
    Format(_read_json, json_records.claims),
    Format(_read_cells, lambda head: True),
)


def read_object(source: Any) -> Found:
    """What a live Python object holds. Each is known by its attributes, so that none of their tools is imported."""
    if isinstance(source, Run):
        return Described("a Run", source)
    if hasattr(source, "columns") and hasattr(source, "iloc"):
        direction = DIRECTIONS.get(source.attrs.get("direction"))  # from `Run.to_frame`
        return _read_table(Table.of_indexed(source), directions=dict.fromkeys(("loss", "value"), direction))
    if hasattr(source, "get_trials") and hasattr(source, "directions"):
        return optuna_study.read(source)
    if hasattr(source, "trials") and hasattr(source, "losses"):
        return hyperopt.read(source)
    if scikit_learn.is_search(source):
        return scikit_learn.read(source)
    if isinstance(source, Mapping | list | tuple):
        return _read_document(source)
    raise InputError(
        "Pass a path, a DataFrame, a list of dicts, an Optuna study, hyperopt's Trials, a fitted scikit-learn search"
        " or scikit-optimize's result."
    )
