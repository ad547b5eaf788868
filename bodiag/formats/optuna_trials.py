"""What Optuna's databases, journals and live studies share: distributions, states and objectives."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from bodiag.columns import Column
from bodiag.formats import limits, spaces
from bodiag.formats.history import History, set_aside
from bodiag.formats.records import collect, parse, spread
from bodiag.formats.settings import DIRECTIONS, Settings, listed
from bodiag.run import Run
from bodiag.space import Choice, Float, Int, Parameter, label_key

STATES = {"RUNNING": "running", "COMPLETE": "complete", "PRUNED": "pruned", "FAIL": "failed", "WAITING": "waiting"}
METRIC_NAMES = "study:metric_names"  # a study's system attribute
#: A distribution's class name and its attributes.
Distribution = tuple[str, Mapping[str, Any]]


class Parameters:
    """Stored values, gathered by parameter and distribution. A choice is stored as its index."""

    def __init__(self) -> None:
        self._groups: defaultdict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))

    def add(self, rows: Iterable[tuple[int, str, float | None, str]]) -> None:
        """Rows of a trial's id, a name, the stored value and the distribution as JSON."""
        groups = self._groups
        for trial, name, value, distribution in rows:
            if value is not None:
                groups[name, distribution].extend((trial, value))

    def decode(self, trial_ids: Any) -> tuple[dict[str, Column], dict[str, list[Distribution]]]:
        """The columns of these trials, and the distributions that each parameter had in them."""
        by_id = np.argsort(trial_ids)
        ids = np.asarray(trial_ids, dtype=float)[by_id]
        parts = defaultdict(list)
        for (name, text), pairs in self._groups.items():
            trials, values = np.frombuffer(pairs).reshape(-1, 2).T
            places = np.minimum(np.searchsorted(ids, trials), len(ids) - 1)
            if (ours := ids[places] == trials).any():
                parts[name].append((by_id[places[ours]], values[ours], _distribution(text)))
        limits.check_shape(len(ids), len(parts))
        limits.check_filled(len(ids) * len(parts), sum(len(part[0]) for found in parts.values() for part in found))
        columns = {name: _column(name, len(ids), found) for name, found in parts.items()}
        return columns, {name: [part[2] for part in found] for name, found in parts.items()}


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
    return spread(name, cells, codes)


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


def breaks(attributes: Mapping[str, Any]) -> bool:
    """Whether a trial's system attributes hold a constraint above zero: in one list or, from Optuna 5, one by one."""
    single = (value for name, value in attributes.items() if name.startswith("constraints:"))
    return any(value > 0 for value in (*(attributes.get("constraints") or ()), *single))


def to_run(
    settings: Settings,
    *,
    study: str,
    directions: Sequence[str],
    metric_names: Sequence[str] | None,
    columns: Mapping[str, Column],
    distributions: Mapping[str, list[Distribution]],
    values: Any,
    states: Sequence[str],
    infeasible: Any,
    numbers: Any = None,
) -> Run:
    """`values` has a row a trial and a column an objective. `directions` and `states` use Optuna's names."""
    numbered = ["value"] if len(directions) == 1 else [f"values_{i}" for i in range(len(directions))]
    names = metric_names if metric_names and len(set(metric_names)) == len(numbered) else numbered
    ranges = {name: {repr(sorted(a.items())) for _, a in found} for name, found in distributions.items()}
    history = History(
        columns,
        dict(zip(map(str, names), np.asarray(values, dtype=float).T, strict=True)),
        [DIRECTIONS.get(direction.lower()) for direction in directions],
        set_aside([STATES[state] for state in states], infeasible, settings),
        numbers,
        declared=spaces.declared(_parameter, distributions.items()),
        about={} if study.startswith("no-name-") else {"name": study},
    )
    run = history.settle(settings)
    if changed := [name for name in run.parameters if len(ranges[name]) > 1]:
        settings.say(f"The range of {listed(changed, 8)} changed between trials; the widest bounds are used.")
    return run


def padded(values: Sequence[float | None] | None, count: int) -> Sequence[float | None]:
    return values if values and len(values) == count else [math.nan] * count


def is_study(source: Any) -> bool:
    return hasattr(source, "get_trials") and hasattr(source, "directions")


def read_study(study: Any, settings: Settings) -> Run:
    """A live `optuna.Study`."""
    settings.identify("a live Optuna study", "optuna")
    trials = study.get_trials(deepcopy=False)
    settings.pick_study({study.study_name: len(trials)})
    distributions: defaultdict[str, dict[Any, Distribution]] = defaultdict(dict)
    for trial in trials:
        for name, distribution in trial.distributions.items():
            distributions[name][repr(distribution)] = (type(distribution).__name__, vars(distribution))
    return to_run(
        settings,
        study=study.study_name,
        directions=[direction.name for direction in study.directions],
        metric_names=getattr(study, "metric_names", None),
        columns=collect(trial.params for trial in trials),
        distributions={name: list(found.values()) for name, found in distributions.items()},
        values=[padded(trial.values, len(study.directions)) for trial in trials],
        states=[trial.state.name for trial in trials],
        infeasible=[breaks(trial.system_attrs) for trial in trials],
        numbers=[trial.number for trial in trials],
    )
