"""Optuna's SQLite storage, of any schema. The columns that are present tell the schemas apart."""

from collections import Counter
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import numpy as np

from bodiag.errors import InputError
from bodiag.formats import limits, optuna_trials, sqlite
from bodiag.formats.records import parse
from bodiag.formats.settings import Settings
from bodiag.formats.sqlite import columns_of, select
from bodiag.run import Run

_FLOAT32_MAX = float(np.finfo(np.float32).max)  # stood for infinity in some releases before 3.0
_TYPED_VALUE = "CASE value_type WHEN 'INF_POS' THEN 9e999 WHEN 'INF_NEG' THEN -9e999 ELSE value END"


def claims(head: bytes) -> bool:
    return head.startswith(sqlite.MAGIC)


def read(path: Path, settings: Settings) -> Run:
    with sqlite.opened(path) as db:
        if not all(columns_of(db, table) for table in ("studies", "trials", "trial_params")):
            raise InputError("It is a SQLite database, but not Optuna's. Export its trials as CSV.")
        settings.identify("an Optuna database", "optuna")
        ids = {str(name): int(study) for study, name in select(db, "studies", "study_id, study_name")}
        sizes = Counter(study for (study,) in select(db, "trials", "study_id"))
        name = settings.pick_study({name: sizes[study] for name, study in ids.items()})
        limits.check_shape(sizes[ids[name]], 1)
        return _read_study(db, name, f"study_id = {ids[name]}", settings)


def _read_study(db: Connection, name: str, ours: str, settings: Settings) -> Run:
    # Trials come first: by the time that a live writer marks one finished, it has stored all the rest.
    number = "coalesce(number, trial_id)" if "number" in columns_of(db, "trials") else "trial_id"
    numbers, trial_ids, states = zip(*sorted(select(db, "trials", f"{number}, trial_id, state", ours)), strict=True)
    rows = {trial: row for row, trial in enumerate(trial_ids)}
    directions, values = _objectives(db, ours, rows)
    parameters = optuna_trials.Parameters()
    within = f"trial_id BETWEEN {int(min(rows))} AND {int(max(rows))}"
    parameters.add(select(db, "trial_params", "trial_id, param_name, param_value, distribution_json", within))
    columns, distributions = parameters.decode(trial_ids)
    named = select(db, "study_system_attributes", "value_json", f"{ours} AND key = '{optuna_trials.METRIC_NAMES}'")
    constraints = select(db, "trial_system_attributes", "trial_id, key, value_json", "key GLOB 'constraints*'")
    broke = {trial for trial, key, text in constraints if optuna_trials.breaks({key: parse(text)})}
    return optuna_trials.to_run(
        settings,
        study=name,
        directions=directions,
        metric_names=next((parse(text) for (text,) in named), None),
        columns=columns,
        distributions=distributions,
        values=values,
        states=states,
        infeasible=[trial in broke for trial in trial_ids],
        numbers=None if number == "trial_id" else numbers,
    )


def _objectives(db: Connection, ours: str, rows: dict[int, int]) -> tuple[list[str], Any]:
    """The study's directions, and its values with a column for each."""
    if "direction" in columns_of(db, "studies"):  # before Optuna 2.4, when trial_values held intermediate values
        directions = [direction for (direction,) in select(db, "studies", "direction", ours)]
        found = select(db, "trials", "trial_id, 0, value")
    else:
        directions = [
            direction for _, direction in sorted(select(db, "study_directions", "objective, direction", ours))
        ]
        value = _TYPED_VALUE if "value_type" in columns_of(db, "trial_values") else "value"
        found = select(db, "trial_values", f"trial_id, objective, {value}")
    directions = directions or ["NOT_SET"]
    limits.check_shape(len(rows), len(directions))
    values = np.full((len(rows), len(directions)), np.nan)
    for trial, objective, value in found:
        if trial in rows:
            values[rows[trial], objective] = value
    extreme = np.abs(values) == _FLOAT32_MAX
    values[extreme] *= np.inf
    return directions, values
