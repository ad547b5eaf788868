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
from bodiag.formats.history import History
from bodiag.formats.records import collect, read_json
from bodiag.formats.roles import state_of
from bodiag.formats.settings import DIRECTIONS, Settings
from bodiag.run import Direction, Order, Run
from bodiag.space import Choice, Float, Int, Parameter


def claims(head: bytes) -> bool:
    return bool(re.match(rb'\s*\{\s*"ongoing_trials"', head))


def claims_folder(names: Collection[str]) -> bool:
    return "oracle.json" in names or any(name.endswith("/trial.json") for name in names)


def read(path: Path, settings: Settings) -> Run:
    settings.identify("a Keras Tuner project", "keras_tuner")
    folder = path if path.is_dir() else path.parent
    files = sorted(folder.glob("*/trial.json"))
    if not files:
        raise InputError("Keras Tuner keeps each trial in a folder beside oracle.json. Open the whole project folder.")
    limits.check_shape(len(files), 1)
    oracle = read_json(folder / "oracle.json") if (folder / "oracle.json").is_file() else {}
    entries: dict[str, dict[str, Any]] = {}  # parameter -> its different declarations
    trials = []
    for file in files:
        try:
            trial = read_json(file)
        except InputError:  # it is being written, or the tuner was killed
            continue
        for entry in trial["hyperparameters"].pop("space"):
            entries.setdefault(entry["config"]["name"], {})[repr(entry)] = entry
        trials.append(trial)
    if len(trials) < len(files):
        settings.say(f"Left out, as cut off: {text.count(len(files) - len(trials), 'trial.json file')}.")
    order = _put_in_order(trials, oracle, settings)
    configs = [trial["hyperparameters"]["values"] for trial in trials]
    objective, direction = _objective(trials)
    history = History(
        collect({name: v for name, v in config.items() if not name.startswith("tuner/")} for config in configs),
        {objective: [trial["score"] for trial in trials]},
        [direction],
        [state_of(trial["status"]) or "failed" for trial in trials],
        budgets=[config.get("tuner/epochs") for config in configs],
        declared=spaces.declared(_parameter, (found.popitem()[1] for found in entries.values() if len(found) == 1)),
        about={"order": order, "errors": {i: _last_line(t) for i, t in enumerate(trials) if t.get("message")}},
    )
    return history.settle(settings)


def _last_line(trial: Mapping[str, Any]) -> str:
    return str(trial["message"]).strip().rpartition("\n")[2]


def _put_in_order(trials: list[Any], oracle: Mapping[str, Any], settings: Settings) -> Order:
    """Sort the trials. Early releases named them at random, and recorded no order."""
    started = {name: place for place, name in enumerate(oracle.get("start_order", ()))}
    known = True
    if all(trial["trial_id"].isdecimal() for trial in trials):
        trials.sort(key=lambda trial: int(trial["trial_id"]))
    elif known := bool(started):
        trials.sort(key=lambda trial: started.get(trial["trial_id"], math.inf))
    if any("tuner/bracket" in trial["hyperparameters"]["values"] for trial in trials):
        settings.say("Hyperband draws its configurations at random, and gives the better ones more epochs.")
        return "random"
    if not known:
        settings.say("The trials have random names, and nothing records their order.")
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
    means = (fmean(seen["value"]) for seen in metric["observations"] if seen["value"])
    return any(math.isclose(mean, score, rel_tol=1e-6) for mean in means)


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
