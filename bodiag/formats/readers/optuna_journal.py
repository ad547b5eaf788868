"""Optuna's journal file: a log of operations, replayed by Optuna's rules."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from bodiag.formats import limits
from bodiag.formats.readers import optuna_study
from bodiag.formats.records import read_lines
from bodiag.formats.source import Described, Found

_CREATE_STUDY, _DELETE_STUDY, _STUDY_ATTRIBUTE, _CREATE_TRIAL = 0, 1, 3, 4
_PARAMETER, _STATE, _INTERMEDIATE_VALUE, _USER_ATTRIBUTE, _SYSTEM_ATTRIBUTE = range(5, 10)
_STATES = dict(enumerate(optuna_study.STATES))
_DIRECTIONS = {0: "NOT_SET", 1: "MINIMIZE", 2: "MAXIMIZE"}


@dataclass
class _Study:
    name: str
    directions: list[str]
    metric_names: list[str] | None = None
    trials: list[int] = field(default_factory=list)


class _Replay:
    """Studies and trials get their ids in the order created."""

    def __init__(self) -> None:
        self.studies: dict[int, _Study] = {}
        self.states: list[str] = []
        self.values: list[Any] = []
        self.starts: list[float | None] = []
        self.ends: list[float | None] = []
        self.storage = optuna_study.Storage()
        self._names: set[str] = set()
        self._created = 0

    def apply(self, log: dict[str, Any]) -> None:
        code = log["op_code"]
        if "trial_id" in log:
            trial = log["trial_id"]
            if 0 <= trial < len(self.states) and self.states[trial] in ("RUNNING", "WAITING"):
                self._update(code, trial, log)
        elif code == _CREATE_STUDY and log["study_name"] not in self._names:
            self.studies[self._created] = _Study(log["study_name"], [_DIRECTIONS[d] for d in log["directions"]])
            self._names.add(log["study_name"])
            self._created += 1
        elif study := self.studies.get(log.get("study_id", -1)):
            if code == _CREATE_TRIAL:
                self._create_trial(study, log)
            elif code == _STUDY_ATTRIBUTE:
                study.metric_names = log["system_attr"].get(optuna_study.METRIC_NAMES, study.metric_names)
            elif code == _DELETE_STUDY:
                self._names.remove(self.studies.pop(log["study_id"]).name)

    def _update(self, code: int, trial: int, log: dict[str, Any]) -> None:
        if code == _PARAMETER:
            self.storage.add_parameters([(trial, log["param_name"], log["param_value_internal"], log["distribution"])])
        elif code == _STATE:
            if self.states[trial] == "WAITING":
                self.starts[trial] = _time(log, "datetime_start") or self.starts[trial]
            self.states[trial], self.ends[trial] = _STATES[log["state"]], _time(log, "datetime_complete")
            self.values[trial] = log.get("values") or self.values[trial]
        elif code == _INTERMEDIATE_VALUE:
            self.storage.add_points([(trial, log["step"], log["intermediate_value"])])
        elif code == _USER_ATTRIBUTE:
            self.storage.add_user_attributes((trial, key, value) for key, value in log["user_attr"].items())
        elif code == _SYSTEM_ATTRIBUTE:
            self.storage.add_system_attributes((trial, key, value) for key, value in log["system_attr"].items())

    def _create_trial(self, study: _Study, log: dict[str, Any]) -> None:
        """The entry may carry a whole trial."""
        trial = len(self.states)
        limits.check_shape(trial + 1, 1)
        study.trials.append(trial)
        self.states.append(_STATES[log.get("state", 0)])
        self.values.append(log.get("values") or [log.get("value")])
        self.starts.append(_time(log, "datetime_start"))
        self.ends.append(_time(log, "datetime_complete"))
        if "params" in log:
            storage, kinds = self.storage, log["distributions"]
            storage.add_parameters((trial, name, value, kinds[name]) for name, value in log["params"].items())
            storage.add_points((trial, int(step), value) for step, value in log["intermediate_values"].items())
            storage.add_user_attributes((trial, key, value) for key, value in log["user_attrs"].items())
            storage.add_system_attributes((trial, key, value) for key, value in log["system_attrs"].items())


def claims(head: bytes) -> bool:
    """Whether a file that starts with `head` is in this format."""
    return bool(re.match(rb'\s*\{.*"op_code"\s*:', head))


def read(path: Path) -> Found:
    """The studies in the journal at `path`."""
    replay, reading = _Replay(), list[str]()
    for log in read_lines(path, reading, counted=False):
        replay.apply(log)
    return {str(s.name): partial(_read, replay, s, reading) for s in replay.studies.values() if s.trials}


def _read(replay: _Replay, study: _Study, reading: list[str]) -> Described:
    per_trial: tuple[list[Any], ...] = (replay.states, replay.values, replay.starts, replay.ends)
    states, values, starts, ends = ([cells[trial] for trial in study.trials] for cells in per_trial)
    fields = replay.storage.fields(study.trials, states) | {"starts": starts, "ends": ends}
    parameters = replay.storage.parameters(study.trials)
    found = optuna_study.described(
        "an Optuna journal", str(study.name), study.directions, study.metric_names, parameters, values, **fields
    )
    found.reading += reading
    return found


def _time(log: dict[str, Any], key: str) -> float | None:
    return datetime.fromisoformat(log[key]).timestamp() if log.get(key) else None
