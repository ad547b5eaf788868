"""An Optuna study: the live object, and what its database and its journal share with it."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from bodiag.columns import Column
from bodiag.formats import limits, spaces
from bodiag.formats.records import collect, parse
from bodiag.formats.source import Described, Found, checked_run, objective_fields
from bodiag.run import DIRECTIONS
from bodiag.space import Choice, Float, Int, Parameter, is_number, label_key
from bodiag.text import listed
from bodiag.trials import Curves

STATES = {"RUNNING": "running", "COMPLETE": "complete", "PRUNED": "pruned", "FAIL": "failed", "WAITING": "waiting"}
METRIC_NAMES = "study:metric_names"  # a study's system attribute
#: A distribution's class name and its attributes.
Distribution = tuple[str, Mapping[str, Any]]


class Storage:
    """What Optuna stores beside its trials' states and values, gathered by trial id in any order."""

    def __init__(self) -> None:
        # Flat arrays of (id, value) pairs, and of (id, step, value) for the points. A choice is stored as its index.
        self._parameters: defaultdict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))
        self._metrics: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))
        self._points = array("d")
        self._errors: dict[int, str] = {}
        self._marked: dict[str, set[int]] = {"fixed_params": set(), "grid_id": set(), "infeasible": set()}

    def add_parameters(self, rows: Iterable[tuple[int, str, float | None, str]]) -> None:
        """Add rows of a trial's id, a name, the stored value and the distribution as JSON."""
        groups = self._parameters
        for trial, name, value, distribution in rows:
            if value is not None:
                groups[name, distribution].extend((trial, value))

    def add_points(self, rows: Iterable[tuple[int, float, float]]) -> None:
        """Add intermediate values: rows of a trial's id, a step and a value."""
        self._points.extend(chain.from_iterable(rows))

    def add_user_attributes(self, rows: Iterable[tuple[int, str, Any]]) -> None:
        """Add rows of a trial's id, a key and a value. The numbers among them are metrics."""
        for trial, name, value in rows:
            if is_number(value):
                self._metrics[str(name)].extend((trial, value))

    def add_system_attributes(self, rows: Iterable[tuple[int, str, Any]]) -> None:
        """Add rows of a trial's id, a key and a value. Constraints are one list or, from Optuna 5, a key each."""
        for trial, key, value in rows:
            if key in ("fixed_params", "grid_id"):
                self._marked[key].add(trial)
            elif key == "fail_reason":
                self._errors[trial] = str(value)
            elif (parts := key.partition(":"))[0] == "constraints":
                for name, amount in [(parts[2], value)] if parts[1] else enumerate(value or ()):
                    self._metrics[f"constraint:{name}"].extend((trial, amount))
                    if not amount <= 0:
                        self._marked["infeasible"].add(trial)

    def parameters(self, ids: Sequence[int]) -> tuple[dict[str, Column], dict[str, list[Distribution]]]:
        """The columns of the trials with these ids, and the distributions that each parameter had in them."""
        parts = defaultdict(list)
        for (name, text), (rows, values) in _by_row(self._parameters, ids).items():
            parts[name].append((rows, values, _distribution(text)))
        limits.check_shape(len(ids), len(parts))
        limits.check_filled(len(ids) * len(parts), sum(len(part[0]) for found in parts.values() for part in found))
        columns = {name: _column(name, len(ids), found) for name, found in parts.items()}
        return columns, {name: [part[2] for part in found] for name, found in parts.items()}

    def fields(self, ids: Sequence[int], states: Sequence[str]) -> dict[str, Any]:
        """The other fields of the `Run` of the trials with these ids, whose `states` have Optuna's names."""
        finished = ~np.isin(states, ("RUNNING", "WAITING"))
        found = _by_row(self._metrics, ids)
        if len(ids) * len(found) > limits.MAX_SPARSE_CELLS:  # attributes named after their trial would fill the memory
            found = {name: entries for name, entries in found.items() if 200 * len(entries[0]) >= len(ids)}
        limits.check_shape(len(ids), len(found))
        metrics = {name: np.full(len(ids), np.nan) for name in sorted(found)}
        for name, (rows, values) in found.items():
            metrics[name][rows] = values
        enqueued, on_grid, infeasible = (np.isin(ids, list(marked)) for marked in self._marked.values())
        points = _by_row({"": self._points}, ids, width=3)
        return {
            "states": [STATES[state] for state in states],
            "metrics": metrics,
            "feasible": ~infeasible,
            "enqueued": enqueued,
            "curves": Curves.of(*points[""]) if points else Curves(),
            "errors": {row: self._errors[trial] for row, trial in enumerate(ids) if trial in self._errors},
            "order": "grid" if on_grid.any() and (on_grid | enqueued)[finished].all() else "search",
        }


def _by_row(groups: Mapping[Any, Any], ids: Sequence[int], width: int = 2) -> dict[Any, tuple[Any, ...]]:
    """Each group's entries for the trials in `ids`, as columns, with rows in place of the ids."""
    by_id = np.argsort(ids)
    rising = np.asarray(ids, dtype=float)[by_id]
    found = {}
    for name, flat in groups.items():
        trials, *rest = np.frombuffer(flat).reshape(-1, width).T
        places = np.minimum(np.searchsorted(rising, trials), len(ids) - 1)
        if (ours := rising[places] == trials).any():
            found[name] = (by_id[places[ours]], *(column[ours] for column in rest))
    return found


def _distribution(text: str) -> Distribution:
    found = parse(text)
    if "attributes" in found:
        return found["name"], found["attributes"]
    return found["type"].capitalize(), found  # the short form: {"type": "float", "low": ...}


def _column(name: str, count: int, parts: list[tuple[Any, Any, Distribution]]) -> Column:
    if not any("choices" in attributes for _, _, (_, attributes) in parts):
        data = np.full(count, np.nan)
        for rows, values, _ in parts:
            data[rows] = values
        return Column(name, data, integer=all(kind.startswith("Int") for _, _, (kind, _) in parts))
    cells: list[Any] = []
    codes = np.full(count, -1)
    for rows, values, (_, attributes) in parts:
        used, which = np.unique(values, return_inverse=True)
        codes[rows] = which + len(cells)
        cells += [attributes["choices"][int(v)] for v in used] if "choices" in attributes else used.tolist()
    return Column.coded(name, cells, codes)


def _parameter(entry: tuple[str, list[Distribution]]) -> Parameter | None:
    """One parameter that covers all the distributions of a name."""
    name, distributions = entry
    every = [attributes for _, attributes in distributions]
    if any("choices" in attributes for attributes in every):
        choices = {label_key(choice): choice for attributes in every for choice in attributes.get("choices", ())}
        return Choice(name, list(choices.values()))
    low, high = min(a["low"] for a in every), max(a["high"] for a in every)
    log = all(attributes.get("log") or "Log" in kind for kind, attributes in distributions)
    steps = {(a["low"], a.get("step", a.get("q"))) for a in every}
    step = steps.pop()[1] if len(steps) == 1 else None
    if all(kind.startswith("Int") for kind, _ in distributions):
        return Int(name, low, high, log=log, step=step or 1)
    return Float(name, low, high, log=log, step=step)


def described(
    title: str,
    study: str,
    directions: Sequence[str],
    metric_names: Sequence[str] | None,
    parameters: tuple[Mapping[str, Column], Mapping[str, list[Distribution]]],
    values: Sequence[Any],
    **fields: Any,
) -> Described:
    """What any form of a study holds.

    Args:
        title: The form, to follow "Read as".
        study: The study's name.
        directions: Optuna's name for each objective's direction.
        metric_names: The objectives' names, if it has any.
        parameters: The columns, and the distributions that each had.
        values: For each trial, a list with its value in each objective, or None.
        **fields: Other fields of `Run`.
    """
    (columns, distributions), count = parameters, len(directions)
    limits.check_shape(len(values), count)
    numbered = ["value"] if count == 1 else [f"values_{i}" for i in range(count)]
    names = map(str, metric_names if metric_names and len(set(metric_names)) == count else numbered)
    results = np.array([row if row and len(row) == count else [None] * count for row in values], dtype=float)
    goals = [DIRECTIONS.get(direction.lower()) for direction in directions]
    fields |= objective_fields(dict(zip(names, results.T, strict=True)), [goal or "minimize" for goal in goals])
    fields |= {} if study.startswith("no-name-") else {"name": study}
    run = checked_run(columns, spaces.declared(_parameter, distributions.items()), generator="optuna", **fields)
    changed = [name for name, found in distributions.items() if len({repr(sorted(a.items())) for _, a in found}) > 1]
    note = f"The range of {listed(changed, 8)} changed between trials; the widest bounds are used."
    return Described(title, run, [note] if changed else [], directed=all(goals))


def read(study: Any) -> Found:
    """What a live `optuna.Study` holds."""
    return {study.study_name: partial(_read, study, trials)} if (trials := study.get_trials(deepcopy=False)) else {}


def _read(study: Any, trials: list[Any]) -> Described:
    distributions: defaultdict[str, dict[Any, Distribution]] = defaultdict(dict)
    for trial in trials:
        for name, distribution in trial.distributions.items():
            distributions[name][repr(distribution)] = (type(distribution).__name__, vars(distribution))
    numbers, storage = [trial.number for trial in trials], Storage()
    storage.add_points((t.number, *point) for t in trials for point in t.intermediate_values.items())
    storage.add_user_attributes((t.number, *item) for t in trials for item in t.user_attrs.items())
    storage.add_system_attributes((t.number, *item) for t in trials for item in t.system_attrs.items())
    # These describe the object as it is now. A study that was loaded again has defaults that made none of its trials.
    options = {"sampler": type(study.sampler).__name__, "pruner": type(study.pruner).__name__}
    if (startup := getattr(study.sampler, "_n_startup_trials", None)) is not None:
        options["n_startup_trials"] = startup
    return described(
        "a live Optuna study",
        study.study_name,
        [direction.name for direction in study.directions],
        getattr(study, "metric_names", None),
        (collect(t.params for t in trials), {name: list(found.values()) for name, found in distributions.items()}),
        [trial.values for trial in trials],
        numbers=numbers,
        starts=[t.datetime_start and t.datetime_start.timestamp() for t in trials],
        ends=[t.datetime_complete and t.datetime_complete.timestamp() for t in trials],
        options=options,
        **storage.fields(numbers, [trial.state.name for trial in trials]),
    )
