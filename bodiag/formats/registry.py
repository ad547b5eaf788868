"""The formats of files and folders. To add one, write its module and add a line to `FORMATS`."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from bodiag.errors import InputError
from bodiag.formats import (
    delimited,
    hpbandster,
    json_tables,
    keras_tuner,
    native,
    optuna_db,
    optuna_journal,
    ray_tune,
    smac3,
    tabular,
)
from bodiag.formats.records import read_bytes
from bodiag.formats.settings import Settings
from bodiag.run import Run


class Format(NamedTuple):
    """`claims` sees the start of a file; `claims_folder` sees names, such as "oracle.json" and "trial_0/trial.json"."""

    read: Callable[[Path, Settings], Run]
    claims: Callable[[bytes], bool] = lambda head: False
    claims_folder: Callable[[Collection[str]], bool] = lambda names: False


_PICKLE = "It is a pickle, which can run code when opened. Unpickle it yourself and pass the object to bodiag.load."
_REFUSED = {
    **{bytes([0x80, protocol]): _PICKLE for protocol in range(2, 6)},
    b"\xd0\xcf\x11\xe0": 'It is an Excel workbook. Save the sheet as "CSV UTF-8".',
    b"PAR1": "It is a Parquet file. Save it as CSV, or pass its DataFrame to bodiag.load.",
    b"\x1f\x8b": "It is compressed with gzip. Unpack it first.",
}


def _read_text(path: Path, settings: Settings) -> Run:
    data = read_bytes(path)
    for start, message in _REFUSED.items():
        if data.startswith(start):
            raise InputError(message)
    table = delimited.parse_table(data, settings)
    del data
    return tabular.read(table, settings)


#: The first that claims a source reads it.
FORMATS = (
    Format(native.read, native.claims),
    Format(optuna_db.read, optuna_db.claims),
    Format(optuna_journal.read, optuna_journal.claims),
    Format(smac3.read, smac3.claims, smac3.claims_folder),
    Format(hpbandster.read, hpbandster.claims, hpbandster.claims_folder),
    Format(keras_tuner.read, keras_tuner.claims, keras_tuner.claims_folder),
    Format(ray_tune.read, claims_folder=ray_tune.claims_folder),
    Format(json_tables.read, json_tables.claims),
    Format(_read_text, lambda head: True),
)
