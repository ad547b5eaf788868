"""ConfigSpace's JSON, which SMAC3 writes beside a run and HpBandSter's users often do."""

import dataclasses
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from bodiag.errors import InputError
from bodiag.formats import spaces
from bodiag.formats.records import read_json
from bodiag.space import Choice, Float, Int, Parameter

_MOST_VALUES = 1_000  # of a parent, in a condition such as "greater than"


def read(folder: Path) -> tuple[list[Parameter], dict[str, Any]]:
    """The parameters in the configspace.json of `folder`, and their default values. Both are empty without one."""
    if not (path := folder / "configspace.json").is_file():
        return [], {}
    document = read_json(path)
    defaults = {
        e["name"]: e.get("default_value", e.get("default", e.get("value"))) for e in document["hyperparameters"]
    }
    parameters = {p.name: p for p in spaces.declared(_parameter, document["hyperparameters"])}
    for condition in document.get("conditions", ()):
        if (child := condition["child"]) in parameters:
            with suppress(InputError):
                parameters[child] = dataclasses.replace(parameters[child], when=_when(condition, parameters))
    return list(parameters.values()), defaults


def _parameter(entry: Mapping[str, Any]) -> Parameter | None:
    name, kind = entry["name"], entry["type"]
    if kind == "categorical":
        return Choice(name, entry["choices"])
    if kind == "ordinal":
        return Choice(name, entry["sequence"], ordered=True)
    if kind in ("constant", "unparametrized"):
        return Choice(name, [entry["value"]])
    if entry.get("lower") is None:  # a normal distribution without bounds
        return None
    return (Int if kind.endswith("int") else Float)(name, entry["lower"], entry["upper"], log=bool(entry.get("log")))


def _when(condition: Mapping[str, Any], parameters: Mapping[str, Parameter]) -> dict[str, list[Any]]:
    """Parent -> values. An "or" of different parents has no such form, so it gives no condition."""
    kind = condition["type"]
    if kind not in ("AND", "OR"):
        parent = parameters.get(condition["parent"])
        values = _values(condition, _levels(parent)) if parent else []
        return {condition["parent"]: values} if values else {}
    parts = [_when(part, parameters) for part in condition["conditions"]]
    if kind == "OR":
        parents = {tuple(part) for part in parts}
        if len(parents) != 1 or len(parts[0]) != 1:
            return {}
        return {parent: [value for part in parts for value in part[parent]] for parent in parts[0]}
    when: dict[str, list[Any]] = {}
    for part in parts:
        when |= {parent: [v for v in values if v in when.get(parent, values)] for parent, values in part.items()}
    return when


def _levels(parent: Parameter) -> list[Any]:
    if isinstance(parent, Choice):
        return list(parent.choices)
    return list(range(parent.low, parent.high + 1)) if isinstance(parent, Int) and parent.levels <= _MOST_VALUES else []


def _values(condition: Mapping[str, Any], levels: list[Any]) -> list[Any]:
    kind, value = condition["type"], condition.get("value")
    if kind in ("EQ", "IN"):
        return list(condition.get("values", [value]))
    if value not in levels:
        return []
    place = levels.index(value)
    return {"NEQ": levels[:place] + levels[place + 1 :], "LT": levels[:place], "GT": levels[place + 1 :]}.get(kind, [])
