"""Ax's JSON snapshot, of a client or of an experiment. Its table of trials is a table: see `tables.dialects`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

import numpy as np

from bodiag.columns import Column
from bodiag.errors import InputError
from bodiag.formats import spaces
from bodiag.formats.records import collect, numbers_in, parse
from bodiag.formats.source import Described, checked_run, objective_fields
from bodiag.formats.tables.columns import phases, state_of
from bodiag.run import Direction
from bodiag.space import Array, Choice, Float, Int, Parameter


def is_snapshot(document: Any) -> bool:
    """Whether a JSON `document` is such a snapshot."""
    experiment = document.get("experiment", document) if isinstance(document, dict) else None
    return isinstance(experiment, dict) and {"__type", "search_space", "trials"} <= experiment.keys()


def read(document: dict[str, Any]) -> Described:
    """The run in the snapshot `document`. Each arm of a batch is a trial."""
    experiment = document.get("experiment", document)
    rows = [
        (trial, batch, arm)
        for trial in sorted(experiment["trials"].values(), key=lambda trial: trial["index"])
        for batch in filter(None, trial.get("generator_runs") or [trial.get("generator_run")])
        for arm in batch["arms"]
    ]
    if not (goal := experiment["optimization_config"]) or not rows:
        raise InputError("It holds no objective or no trials yet.")
    results = _results(experiment["data_by_trial"])
    metrics = numbers_in(results[trial["index"], arm["name"]] for trial, _, arm in rows)
    blank, directions = np.full(len(rows), np.nan), dict(_objectives(goal["objective"], metrics))
    constraints = dict(_constraints(goal["outcome_constraints"], metrics))
    methods = [batch.get("generator_key") or batch.get("model_key") or "Manual" for _, batch, _ in rows]
    numbers = [trial["index"] for trial, _, _ in rows]
    run = checked_run(
        collect(arm["parameters"] for _, _, arm in rows),
        spaces.declared(_parameter, experiment["search_space"]["parameters"]),
        generator="ax",
        **objective_fields({name: metrics.pop(name, blank) for name in directions}, list(directions.values())),
        numbers=numbers if len(set(numbers)) == len(numbers) else None,
        names=[arm["name"] for _, _, arm in rows],
        states=[state_of(trial["status"]["name"]) or "running" for trial, _, _ in rows],
        phases=phases(Column.of("method", methods)),
        enqueued=[method == "Manual" for method in methods],
        metrics=metrics | constraints,
        feasible=~np.any([blank > 0, *(amounts > 0 for amounts in constraints.values())], axis=0),
        starts=[_time(trial["time_run_started"]) for trial, _, _ in rows],
        ends=[_time(trial["time_completed"]) for trial, _, _ in rows],
    )
    skipped = any(
        constraint.get("relative") or "metric" not in constraint for constraint in goal["outcome_constraints"]
    )
    note = "Constraints on a sum of metrics, or relative to the status quo, are not applied."
    return Described("Ax's snapshot", run, [note] * skipped)


def _results(data: Mapping[str, Any]) -> defaultdict[tuple[int, str], dict[str, Any]]:
    """The metrics of each trial's arms. Data attached later, or for a later step, replaces the earlier."""
    results: defaultdict[tuple[int, str], dict[str, Any]] = defaultdict(dict)
    for trial, attached in data.items():
        for _, entry in sorted(attached["value"], key=lambda pair: pair[0]):
            frame = parse(entry["df"]["value"])
            steps = frame.get("step", {})
            for row in sorted(frame["mean"], key=lambda row: steps.get(row) or 0):
                results[int(trial), frame["arm_name"][row]][frame["metric_name"][row]] = frame["mean"][row]
    return results


def _objectives(objective: Mapping[str, Any], metrics: Mapping[str, Array]) -> Iterator[tuple[str, Direction]]:
    """Newer releases write an expression such as "-loss, accuracy"."""
    terms = [re.fullmatch(r"\s*(-?)\s*([^*+]+?)\s*", term) for term in objective.get("expression", "").split(",")]
    if "objectives" in objective:
        yield from (pair for part in objective["objectives"] for pair in _objectives(part, metrics))
    elif "metric" in objective:
        yield objective["metric"]["name"], "minimize" if objective["minimize"] else "maximize"
    elif all(term and (term[2] in metrics or " - " not in term[2]) for term in terms):
        yield from ((term[2], "minimize" if term[1] else "maximize") for term in terms if term)
    else:
        raise InputError("Its objective is a sum of metrics. Open Ax's table of trials, with a column for that sum.")


def _constraints(constraints: list[Any], metrics: Mapping[str, Array]) -> Iterator[tuple[str, Array]]:
    """By how much each trial breaks each bound."""
    for constraint in constraints:
        if (name := constraint.get("metric", {}).get("name")) in metrics and not constraint["relative"]:
            sign, bound = (1, "<=") if constraint["op"]["name"] == "LEQ" else (-1, ">=")
            yield f"constraint:{name} {bound} {constraint['bound']:g}", sign * (metrics[name] - constraint["bound"])


def _parameter(entry: Mapping[str, Any]) -> Parameter | None:
    if entry["__type"] == "RangeParameter":
        name, low, high, log = (entry[key] for key in ("name", "lower", "upper", "log_scale"))
        whole = entry["parameter_type"]["name"] == "INT"
        return Int(name, int(low), int(high), log=log) if whole else Float(name, low, high, log=log)
    return Choice(entry["name"], entry["values"], ordered=bool(entry["is_ordered"])) if "values" in entry else None


def _time(stamp: Mapping[str, str] | None) -> float | None:
    return datetime.fromisoformat(f"{stamp['value']}Z").timestamp() if stamp else None
