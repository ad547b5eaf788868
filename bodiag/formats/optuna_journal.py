"""Optuna's journal file: a log of operations, replayed by Optuna's rules."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bodiag.formats import limits, optuna_trials
from bodiag.formats.records import read_lines
from bodiag.formats.settings import Settings
from bodiag.run import Run

_CREATE_STUDY, _DELETE_STUDY, _STUDY_ATTRIBUTE, _CREATE_TRIAL, _PARAMETER, _STATE, _TRIAL_ATTRIBUTE = (
    0,
    1,
    3,
    4,
    5,
    6,
    9,
)
_STATES = dict(enumerate(optuna_trials.STATES))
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
        self.parameters = optuna_trials.Parameters()
        self.infeasible: set[int] = set()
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
                study.metric_names = log["system_attr"].get(optuna_trials.METRIC_NAMES, study.metric_names)
            elif code == _DELETE_STUDY:
                self._names.remove(self.studies.pop(log["study_id"]).name)

    def _update(self, code: int, trial: int, log: dict[str, Any]) -> None:
        if code == _PARAMETER:
            self.parameters.add([(trial, log["param_name"], log["param_value_internal"], log["distribution"])])
        elif code == _STATE:
            self.states[trial] = _STATES[log["state"]]
            self.values[trial] = log.get("values") or self.values[trial]
        elif code == _TRIAL_ATTRIBUTE and optuna_trials.breaks(log["system_attr"]):
            self.infeasible.add(trial)

    def _create_trial(self, study: _Study, log: dict[str, Any]) -> None:
        """The entry may carry a whole trial."""
        trial = len(self.states)
        limits.check_shape(trial + 1, 1)
        study.trials.append(trial)
        self.states.append(_STATES[log.get("state", 0)])
        self.values.append(log.get("values") or [log.get("value")])
        stored = log.get("params", {}).items()
        self.parameters.add((trial, name, value, log["distributions"][name]) for name, value in stored)
        if optuna_trials.breaks(log.get("system_attrs", {})):
            self.infeasible.add(trial)


def claims(head: bytes) -> bool:
    return bool(re.match(rb'\s*\{.*"op_code"\s*:', head))


def read(path: Path, settings: Settings) -> Run:
    settings.identify("an Optuna journal", "optuna")
    replay = _Replay()
    for log in read_lines(path, settings):
        replay.apply(log)
    studies = {str(study.name): study for study in replay.studies.values()}
    name = settings.pick_study({name: len(study.trials) for name, study in studies.items()})
    study = studies[name]
    limits.check_shape(len(study.trials), len(study.directions))
    columns, distributions = replay.parameters.decode(study.trials)
    return optuna_trials.to_run(
        settings,
        study=name,
        directions=study.directions,
        metric_names=study.metric_names,
        columns=columns,
        distributions=distributions,
        values=[optuna_trials.padded(replay.values[trial], len(study.directions)) for trial in study.trials],
        states=[replay.states[trial] for trial in study.trials],
        infeasible=[trial in replay.infeasible for trial in study.trials],
    )
