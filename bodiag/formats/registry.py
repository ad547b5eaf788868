"""Which reader takes which source. To add one, write its module and add a line to `FORMATS` or `read_object`."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bodiag.errors import InputError
from bodiag.formats import export, native
from bodiag.formats.readers import (
    bayes_opt,
    hpbandster,
    hyperopt,
    keras_tuner,
    optuna_db,
    optuna_journal,
    optuna_study,
    ray_tune,
    scikit_learn,
    smac3,
)
from bodiag.formats.records import read_bytes, read_json, read_lines
from bodiag.formats.source import Described, Found
from bodiag.formats.tables import delimited, json_records, trials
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
    b"\xd0\xcf\x11\xe0": 'It is an Excel workbook. Save the sheet as "CSV UTF-8".',
    b"PAR1": "It is a Parquet file. Save it as CSV, or pass its DataFrame to bodiag.load.",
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
    return _read_table(json_records.to_table(json_records.records_in(document)))


def _read_text(path: Path) -> Found:
    data = read_bytes(path)
    for start, message in _REFUSED.items():
        if data.startswith(start):
            raise InputError(message)
    table = delimited.parse_table(data)
    del data
    return _read_table(table)


#: The first that claims a source reads it.
FORMATS = (
    Format(native.read, native.claims),
    Format(optuna_db.read, optuna_db.claims),
    Format(optuna_journal.read, optuna_journal.claims),
    Format(smac3.read, smac3.claims, smac3.claims_folder),
    Format(hpbandster.read, hpbandster.claims, hpbandster.claims_folder),
    Format(keras_tuner.read, keras_tuner.claims, keras_tuner.claims_folder),
    Format(ray_tune.read, claims_folder=ray_tune.claims_folder),
    Format(_read_json, json_records.claims),
    Format(_read_text, lambda head: True),
)


def read_object(source: Any) -> Found:
    """What a live Python object holds. Each is known by its attributes, so that none of their tools is imported."""
    if isinstance(source, Run):
        return Described("a Run", source)
    if hasattr(source, "columns") and hasattr(source, "iloc"):
        direction = DIRECTIONS.get(source.attrs.get("direction"))  # from `Run.to_frame`
        return _read_table(Table.of_frame(_with_index(source)), directions=dict.fromkeys(("loss", "value"), direction))
    if hasattr(source, "get_trials") and hasattr(source, "directions"):
        return optuna_study.read(source)
    if hasattr(source, "trials") and hasattr(source, "losses"):
        return hyperopt.read(source)
    if scikit_learn.is_search(source):
        return scikit_learn.read(source)
    if isinstance(source, Mapping | list | tuple):
        return _read_table(json_records.to_table(json_records.records_in(source)))
    raise InputError(
        "Pass a path, a DataFrame, a list of dicts, an Optuna study, hyperopt's Trials or a fitted scikit-learn search."
    )


def _with_index(frame: Any) -> Any:
    """An index is a column if it has a name, or remembers the order of rows that were sorted."""
    if frame.index.nlevels > 1 or frame.index.name is not None:
        return frame.reset_index(allow_duplicates=True)
    shuffled = frame.index.dtype.kind in "iu" and not frame.index.is_monotonic_increasing
    return frame.reset_index(names=[""], allow_duplicates=True) if shuffled else frame
