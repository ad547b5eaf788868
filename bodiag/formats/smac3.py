"""SMAC3's output folder, versions 0.x to 2.x: runhistory.json, with the space and scenario if they are there."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bodiag.formats import configspace, limits
from bodiag.formats.history import History
from bodiag.formats.records import collect, read_bytes, read_json
from bodiag.formats.settings import Settings
from bodiag.run import Run

_STATUSES = dict(enumerate(["RUNNING", "SUCCESS", "CRASHED", "TIMEOUT", "MEMORYOUT"]))  # version 2 stores the number
_STATES = {"RUNNING": "running", "SUCCESS": "complete", "DONOTADVANCE": "complete", "CAPPED": "pruned"}
_WARMUP = re.compile(r".*initial.design.*|sobol|lhd|latin.*|default|factorial.*", re.IGNORECASE)
_GUIDED = re.compile("local search|sorted|evolution", re.IGNORECASE)


class _Row(NamedTuple):
    config: str
    instance: Any
    seed: Any
    budget: Any
    cost: Any
    status: str
    info: Any


def claims(head: bytes) -> bool:
    return bool(re.match(rb'\s*\{\s*("stats"\s*:\s*\{\s*"submitted"|"data"\s*:\s*\[\s*\[\s*\[|"config_origins")', head))


def claims_folder(names: Collection[str]) -> bool:
    return "runhistory.json" in names


def read(path: Path, settings: Settings) -> Run:
    settings.identify("SMAC3's run history", "smac3")
    file = path / "runhistory.json" if path.is_dir() else path
    document = read_json(file)
    limits.check_shape(len(document["data"]), 1)
    rows = [_row(row) for row in document.pop("data")]
    states = np.array([_STATES.get(row.status, "failed") for row in rows], dtype=str)
    count = max((len(row.cost) for row in rows if isinstance(row.cost, list)), default=1)
    limits.check_shape(len(rows), count)
    costs = np.array([row.cost if isinstance(row.cost, list) else [row.cost] * count for row in rows], dtype=float)
    costs[states != "complete"] = np.nan  # placeholders and penalties, not results
    history = History(
        collect(document["configs"][row.config] for row in rows),
        dict(zip(_objective_names(file.parent, count), costs.reshape(-1, count).T, strict=True)),
        ["minimize"] * count,
        states,
        phases=_phases(rows, document.get("config_origins", {})),
        budgets=[row.budget or None for row in rows],
        seeds=_seeds(rows),
        declared=configspace.read(file.parent),
        about={"errors": {i: _error(row) for i, row in enumerate(rows) if states[i] == "failed"}},
    )
    return history.settle(settings)


def _row(row: Any) -> _Row:
    if isinstance(row, dict):  # from 2.3
        fields = [row[name] for name in ("config_id", "instance", "seed", "budget", "cost", "status")]
        fields.append(row.get("additional_info"))
    elif len(row) == 2:  # before 2.0; the first releases had no budget
        fields = [*[*row[0], None][:4], row[1][0], row[1][2], row[1][-1]]
    else:
        fields = [*row[:5], row[6], row[-1]]
    config, instance, seed, budget, cost, status, info = fields
    status = status["__enum__"].rpartition(".")[2] if isinstance(status, dict) else _STATUSES[status]
    return _Row(str(config), instance, seed, budget, cost, status, info)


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


def _phases(rows: list[_Row], origins: dict[str, str | None]) -> list[str]:
    """SMAC overwrites the origin of a configuration from which its local search starts.

    So every configuration up to the last one of the initial design is warm-up. Random ones that it mixes in later are
    neither warm-up nor guided.
    """
    named = {config: origins.get(config) or "" for config in dict.fromkeys(row.config for row in rows)}
    initial = {origin for origin in set(named.values()) if _WARMUP.fullmatch(origin)}
    guided = {origin for origin in set(named.values()) if _GUIDED.search(origin)}
    last = max((i for i, origin in enumerate(named.values()) if origin in initial), default=-1)
    phases = {
        config: "warmup" if i <= last else "model" if origin in guided else ""
        for i, (config, origin) in enumerate(named.items())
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
