"""hyperopt's live `Trials`. Its logs are tables: see `tables.dialects`."""

from collections.abc import Mapping
from typing import Any

from bodiag.formats.source import Found
from bodiag.formats.tables import json_records, trials
from bodiag.space import is_number

_STATES = {0: "waiting", 1: "running", 3: "failed", 4: "failed"}  # 2 is done, and then the result tells


def read(source: Any) -> Found:
    """What `source`, a `hyperopt.Trials`, holds."""
    return trials.read(json_records.to_table(map(_record, source.trials)))


def _record(trial: Mapping[str, Any]) -> dict[str, Any]:
    result = trial["result"]
    return {
        **{name: trial.get(name) for name in ("tid", "book_time", "refresh_time")},
        "loss": result.get("loss"),
        "status": _STATES.get(trial["state"]) or result.get("status"),
        "vals": trial["misc"]["vals"],
        "result": {name: value for name, value in result.items() if name != "loss" and is_number(value)},
    }
