"""Optuna's SQLite storage, of any schema. The columns that are present tell the schemas apart."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import numpy as np

from bodiag.formats import limits
from bodiag.formats.readers import optuna_study, sqlite
from bodiag.formats.readers.sqlite import columns_of, select
from bodiag.formats.records import parse
from bodiag.formats.source import Described, Found
from bodiag.space import Array

_FLOAT32_MAX = float(np.finfo(np.float32).max)  # stood for infinity in some releases before 3.0
_SYSTEM_KEYS = "(key IN ('fixed_params', 'grid_id', 'fail_reason') OR key GLOB 'constraints*')"


def is_storage(db: Connection) -> bool:
    """Whether the database `db` is Optuna's."""
    return all(columns_of(db, table) for table in ("studies", "trials", "trial_params"))


def read(path: Path, db: Connection) -> Found:
    """The studies in the database at `path`, to which `db` is a connection."""
    ids = {str(name): int(study) for study, name in select(db, "studies", "study_id, study_name")}
    sizes = Counter(study for (study,) in select(db, "trials", "study_id"))
    return {name: partial(_read, path, name, study, sizes[study]) for name, study in ids.items() if sizes[study]}


def _read(path: Path, name: str, study: int, size: int) -> Described:
    limits.check_shape(size, 1)
    ours = f"study_id = {study}"
    with sqlite.opened(path) as db:
        # Trials come first: by the time that a live writer marks one finished, it has stored all the rest.
        number = "coalesce(number, trial_id)" if "number" in columns_of(db, "trials") else "trial_id"
        trials = select(db, "trials", f"{number}, trial_id, state, datetime_start, datetime_complete", ours)
        numbers, ids, states, starts, ends = zip(*sorted(trials), strict=True)
        directions, values = _objectives(db, ours, {trial: row for row, trial in enumerate(ids)})
        storage = _storage(db, f"trial_id BETWEEN {int(min(ids))} AND {int(max(ids))}")
        named = select(db, "study_system_attributes", "value_json", f"{ours} AND key = '{optuna_study.METRIC_NAMES}'")
        metric_names = next((parse(text) for (text,) in named), None)
    fields = storage.fields(ids, states) | {"starts": _times(starts), "ends": _times(ends)}
    fields["numbers"] = None if number == "trial_id" else numbers
    parameters = storage.parameters(ids)
    return optuna_study.described("an Optuna database", name, directions, metric_names, parameters, values, **fields)


def _times(texts: Sequence[str | None]) -> Array:
    """No zone is stored. Optuna 5 means UTC, and earlier releases the writer's own time."""
    return np.asarray((np.array(texts, dtype="datetime64[us]") - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _storage(db: Connection, within: str) -> optuna_study.Storage:
    storage = optuna_study.Storage()
    storage.add_parameters(select(db, "trial_params", "trial_id, param_name, param_value, distribution_json", within))
    old = "step" in columns_of(db, "trial_values")  # before Optuna 2.4
    table, column = ("trial_values", "value") if old else ("trial_intermediate_values", "intermediate_value")
    points = select(db, table, f"trial_id, step, {_number(db, table, column)}", within)
    storage.add_points((trial, step, np.nan if value is None else value) for trial, step, value in points)
    for table, wanted, add in (
        ("trial_user_attributes", "value_json GLOB '[-0-9IN]*'", storage.add_user_attributes),
        ("trial_system_attributes", _SYSTEM_KEYS, storage.add_system_attributes),
    ):
        found = select(db, table, "trial_id, key, value_json", f"{within} AND {wanted}")
        add((trial, key, parse(text)) for trial, key, text in found)
    return storage


def _number(db: Connection, table: str, column: str) -> str:
    """SQL for a column of floats. From Optuna 3, a second column marks the infinities."""
    if f"{column}_type" not in columns_of(db, table):
        return column
    return f"CASE {column}_type WHEN 'INF_POS' THEN 9e999 WHEN 'INF_NEG' THEN -9e999 ELSE {column} END"


def _objectives(db: Connection, ours: str, rows: dict[int, int]) -> tuple[list[str], Any]:
    """The study's directions, and its values as a list for each trial."""
    if "direction" in columns_of(db, "studies"):  # before Optuna 2.4, when trial_values held intermediate values
        directions = [direction for (direction,) in select(db, "studies", "direction", ours)]
        found = select(db, "trials", "trial_id, 0, value")
    else:
        directions = [
            direction for _, direction in sorted(select(db, "study_directions", "objective, direction", ours))
        ]
        found = select(db, "trial_values", f"trial_id, objective, {_number(db, 'trial_values', 'value')}")
    directions = directions or ["NOT_SET"]
    limits.check_shape(len(rows), len(directions))
    values = np.full((len(rows), len(directions)), np.nan)
    for trial, objective, value in found:
        if trial in rows:
            values[rows[trial], objective] = value
    extreme = np.abs(values) == _FLOAT32_MAX
    values[extreme] *= np.inf
    return directions, values.tolist()
