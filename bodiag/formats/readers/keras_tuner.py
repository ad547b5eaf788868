"""Keras Tuner's project folder: oracle.json, and a trial.json in a folder for each trial."""

import math
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from bodiag import text
from bodiag.errors import InputError
from bodiag.formats import limits, spaces
from bodiag.formats.records import collect, numbers_in, read_json
from bodiag.formats.source import Described, checked_run
from bodiag.formats.tables.columns import state_of
from bodiag.run import DIRECTIONS, Direction, Order
from bodiag.space import Choice, Float, Int, Parameter


def claims(head: bytes) -> bool:
    """Whether a file that starts with `head` is in this format."""
    return bool(re.match(rb'\s*\{\s*"ongoing_trials"', head))


def claims_folder(names: Collection[str]) -> bool:
    """Whether a folder with files of these `names` is in this format."""
    return "oracle.json" in names or any(name.endswith("/trial.json") for name in names)


def read(path: Path) -> Described:
    """The run in the project's folder at `path`, or around the file there."""
    folder = path if path.is_dir() else path.parent
    files = sorted(folder.glob("*/trial.json"))
    if not files:
        raise InputError("Keras Tuner keeps each trial in a folder beside oracle.json. Open the whole project folder.")
    limits.check_shape(len(files), 1)
    oracle = read_json(folder / "oracle.json") if (folder / "oracle.json").is_file() else {}
    entries: dict[str, dict[str, Any]] = {}  # parameter -> its different declarations
    trials, reading = [], []
    for file in files:
        try:
            trial = read_json(file)
        except InputError:  # it is being written, or the tuner was killed
            continue
        for entry in trial["hyperparameters"].pop("space"):
            entries.setdefault(entry["config"]["name"], {})[repr(entry)] = entry
        trials.append(trial)
    if len(trials) < len(files):
        reading.append(f"Left out, as cut off: {text.count(len(files) - len(trials), 'trial.json file')}.")
    order = _put_in_order(trials, oracle, reading)
    configs = [trial["hyperparameters"]["values"] for trial in trials]
    objective, direction = _objective(trials)
    reports = [{name: _by_step(metric) for name, metric in t["metrics"]["metrics"].items()} for t in trials]
    curves = [report.pop(objective, {}) for report in reports]
    run = checked_run(
        collect({name: v for name, v in config.items() if not name.startswith("tuner/")} for config in configs),
        spaces.declared(_parameter, (found.popitem()[1] for found in entries.values() if len(found) == 1)),
        generator="keras_tuner",
        order=order,
        objective=objective,
        direction=direction or "minimize",
        values=[trial["score"] for trial in trials],
        states=[state_of(trial["status"]) or "failed" for trial in trials],
        metrics=numbers_in(
            {name: steps.get(trial.get("best_step")) for name, steps in report.items()}
            for trial, report in zip(trials, reports, strict=True)
        ),
        curves=curves if max(map(len, curves), default=0) > 1 else None,  # most tuners save only the best epoch
        budgets=[config.get("tuner/epochs") for config in configs],
        errors=[str(trial.get("message") or "").strip().rpartition("\n")[2] for trial in trials],
    )
    return Described("a Keras Tuner project", run, reading, directed=bool(direction))


def _by_step(metric: Mapping[str, Any]) -> dict[Any, float]:
    """A metric at each step, averaged over a trial's executions."""
    return {seen["step"]: fmean(seen["value"]) for seen in metric["observations"] if seen["value"]}


def _put_in_order(trials: list[Any], oracle: Mapping[str, Any], reading: list[str]) -> Order:
    """Sort the trials. Early releases named them at random, and recorded no order."""
    started = {name: place for place, name in enumerate(oracle.get("start_order", ()))}
    known = True
    if all(trial["trial_id"].isdecimal() for trial in trials):
        trials.sort(key=lambda trial: int(trial["trial_id"]))
    elif known := bool(started):
        trials.sort(key=lambda trial: started.get(trial["trial_id"], math.inf))
    if any("tuner/bracket" in trial["hyperparameters"]["values"] for trial in trials):
        reading.append("Hyperband draws its configurations at random, and gives the better ones more epochs.")
        return "random"
    if not known:
        reading.append("The trials have random names, and nothing records their order.")
    return "search" if known else "unknown"


def _objective(trials: list[Any]) -> tuple[str, Direction | None]:
    """The project does not name its objective: it is the metric that equals every trial's score."""
    matches = [
        {(name, metric["direction"]) for name, metric in trial["metrics"]["metrics"].items() if _gives(metric, score)}
        for trial in trials
        if trial["status"] == "COMPLETED" and (score := trial["score"]) is not None and math.isfinite(score)
    ]
    common = set.intersection(*matches) if matches else set()
    names, directions = {name for name, _ in common}, {direction for _, direction in common}
    return names.pop() if len(names) == 1 else "score", DIRECTIONS[directions.pop()] if len(directions) == 1 else None


def _gives(metric: Mapping[str, Any], score: float) -> bool:
    return any(math.isclose(mean, score, rel_tol=1e-6) for mean in _by_step(metric).values())


def _parameter(entry: Mapping[str, Any]) -> Parameter | None:
    kind, config = entry["class_name"], entry["config"]
    name = config["name"]
    when = {parent["config"]["name"]: parent["config"]["values"] for parent in config.get("conditions", ())}
    if kind in ("Int", "Float"):
        log = config.get("sampling") == "log"
        step = config.get("step") if config.get("sampling") in (None, "linear") else None  # otherwise it is a factor
        if kind == "Int":
            return Int(name, config["min_value"], config["max_value"], log=log, step=step or 1, when=when)
        return Float(name, config["min_value"], config["max_value"], log=log, step=step, when=when)
    choices = {"Choice": config.get("values"), "Boolean": [False, True], "Fixed": [config.get("value")]}.get(kind)
    return Choice(name, choices, ordered=bool(config.get("ordered")), when=when) if choices else None
