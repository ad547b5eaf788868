"""SMAC3's output folder, versions 0.x to 2.x: runhistory.json, with the space and scenario if they are there."""

import re
from collections.abc import Collection
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bodiag.formats import limits
from bodiag.formats.readers import configspace
from bodiag.formats.records import collect, numbers_in, read_bytes, read_json
from bodiag.formats.source import Described, checked_run, objective_fields

_STATUSES = dict(enumerate(["RUNNING", "SUCCESS", "CRASHED", "TIMEOUT", "MEMORYOUT"]))  # version 2 stores the number
_KEYS = itemgetter("config_id", "instance", "seed", "budget", "cost", "time", "status")
_STATES = {"RUNNING": "running", "SUCCESS": "complete", "DONOTADVANCE": "complete", "CAPPED": "pruned"}
_WARMUP = re.compile(r".*initial.design.*|sobol|lhd|latin.*|default|factorial.*", re.IGNORECASE)
_PICKED = re.compile("default|custom", re.IGNORECASE)  # "Custom" is a configuration told from outside
_GUIDED = re.compile("local search|sorted|evolution", re.IGNORECASE)


class _Row(NamedTuple):
    config: str
    instance: Any
    seed: Any
    budget: Any
    cost: Any
    seconds: Any
    status: str
    start: Any
    end: Any
    info: Any


def claims(head: bytes) -> bool:
    """Whether a file that starts with `head` is in this format."""
    return bool(re.match(rb'\s*\{\s*("stats"\s*:\s*\{\s*"submitted"|"data"\s*:\s*\[\s*\[\s*\[|"config_origins")', head))


def claims_folder(names: Collection[str]) -> bool:
    """Whether a folder with files of these `names` is in this format."""
    return "runhistory.json" in names


def read(path: Path) -> Described:
    """The run in the folder at `path`, or in the runhistory.json there."""
    file = path / "runhistory.json" if path.is_dir() else path
    document = read_json(file)
    limits.check_shape(len(document["data"]), 1)
    rows = [_row(row) for row in document.pop("data")]
    states = np.array([_STATES.get(row.status, "failed") for row in rows], dtype=str)
    count = max((len(row.cost) for row in rows if isinstance(row.cost, list)), default=1)
    limits.check_shape(len(rows), count)
    costs = np.array([row.cost if isinstance(row.cost, list) else [row.cost] * count for row in rows], dtype=float)
    costs[states != "complete"] = np.nan  # placeholders and penalties, not results
    results = dict(zip(_objective_names(file.parent, count), costs.reshape(-1, count).T, strict=True))
    declared, defaults = configspace.read(file.parent)
    origins = _origins(rows, document, defaults)
    picked = {origin for origin in set(origins.values()) if _PICKED.search(origin)}
    seconds = np.array([None if row.status == "RUNNING" else row.seconds for row in rows], dtype=float)
    run = checked_run(
        collect(document["configs"][row.config] for row in rows),
        declared,
        generator="smac3",
        **objective_fields(results, ["minimize"] * count),
        states=states,
        phases=_phases(rows, origins),
        metrics={"seconds": seconds} | numbers_in(row.info for row in rows),
        enqueued=[origins[row.config] in picked for row in rows],
        budgets=[row.budget or None for row in rows],
        seeds=_seeds(rows),
        starts=[row.start or None for row in rows],
        ends=[row.end or None for row in rows],
        errors={i: _error(rows[i]) for i in np.flatnonzero(states == "failed").tolist()},
    )
    return Described("SMAC3's run history", run)


def _row(row: Any) -> _Row:
    if isinstance(row, dict):  # from 2.3
        row = [*_KEYS(row), row.get("starttime"), row.get("endtime"), row.get("additional_info")]
    elif len(row) == 2:  # before 2.0; the first releases had neither a budget nor times
        row = [*[*row[0], None][:4], *[*row[1][:-1], None, None][:5], row[1][-1]]
    config, instance, seed, budget, cost, seconds, *_, status, start, end, info = row
    status = status["__enum__"].rpartition(".")[2] if isinstance(status, dict) else _STATUSES[status]
    return _Row(str(config), instance, seed, budget, cost, seconds, status, start, end, info)


def _objective_names(folder: Path, count: int) -> list[str]:
    names: Any = []
    if (folder / "scenario.json").is_file():
        names = read_json(folder / "scenario.json").get("objectives") or []
    elif (folder / "scenario.txt").is_file():
        line = re.search(rb"^multi_objectives = (.*)", read_bytes(folder / "scenario.txt"), re.MULTILINE)
        names = [name.strip("[]' \r") for name in line[1].decode().split(",")] if line else []
    names = [names] if isinstance(names, str) else [str(name) for name in names]
    if len(set(names)) == len(names) == count:
        return names
    return ["cost"] if count == 1 else [f"cost_{i}" for i in range(count)]


def _origins(rows: list[_Row], document: dict[str, Any], defaults: dict[str, Any]) -> dict[str, str]:
    """What proposed each configuration, in the order tried.

    SMAC overwrites the origin of a configuration from which its local search starts. The default configuration, which
    ends the initial design, is then known by its values.
    """
    stored = document.get("config_origins", {})
    origins = {config: stored.get(config) or "" for config in dict.fromkeys(row.config for row in rows)}
    initial = {origin for origin in set(origins.values()) if _WARMUP.fullmatch(origin)}
    last = max((i for i, origin in enumerate(origins.values()) if origin in initial), default=-1)
    for config in list(origins)[: last + 2]:
        if defaults and _GUIDED.search(origins[config]) and document["configs"][config].items() <= defaults.items():
            origins[config] = "Default"
    return origins


def _phases(rows: list[_Row], origins: dict[str, str]) -> list[str]:
    """Warm-up lasts to the end of the initial design. Random picks after it are neither warm-up nor guided."""
    initial = {origin for origin in set(origins.values()) if _WARMUP.fullmatch(origin)}
    guided = {origin for origin in set(origins.values()) if _GUIDED.search(origin)}
    last = max((i for i, origin in enumerate(origins.values()) if origin in initial), default=-1)
    phases = {
        config: "warmup" if i <= last else "model" if origin in guided else ""
        for i, (config, origin) in enumerate(origins.items())
    }
    return [phases[row.config] for row in rows]


def _seeds(rows: list[_Row]) -> list[Any] | None:
    """Each trial's seed or, with instances, a number for each pair of instance and seed."""
    pairs = {pair: i for i, pair in enumerate(dict.fromkeys((row.instance, row.seed) for row in rows))}
    if len(pairs) < 2:
        return None
    if any(instance is not None for instance, _ in pairs):
        return [pairs[row.instance, row.seed] for row in rows]
    return [row.seed for row in rows]


def _error(row: _Row) -> str:
    reason = row.info.get("error") if isinstance(row.info, dict) else None
    return str(reason or f"SMAC marked it {row.status}.")
