"""A space as Python source for other tuning tools. Names and values enter it only as literals."""

import math
from collections.abc import Callable
from typing import Any

from bodiag.errors import InputError, unknown
from bodiag.run import Run
from bodiag.space import Choice, Float, Int, Parameter, Space, all_values

#: What `Effects.code` takes -> the tool's full name.
TOOLS = {"optuna": "Optuna", "sklearn": "scikit-learn", "ray": "Ray Tune", "wandb": "W&B"}
MAX_BRANCHES = 200  # of a space for scikit-learn, which needs each one spelled out


def space_code(space: Space, tool: str, run: Run) -> str:
    """Source that declares `space` for `tool`: a key or a name in `TOOLS`. `run` gives the objective."""
    keys = {name.lower(): key for key, full in TOOLS.items() for name in (key, full)}
    if (key := keys.get(str(tool).lower())) is None:
        raise unknown("tool", tool, TOOLS)
    lines = _wandb(space, run) if key == "wandb" else {"optuna": _optuna, "sklearn": _sklearn, "ray": _ray}[key](space)
    return "\n".join(lines) + "\n"


def _literal(value: Any) -> str:
    """An object that has no literal, such as an estimator, becomes its text."""
    if isinstance(value, float):
        return repr(float(value)) if math.isfinite(value) else f"float('{value}')"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        items = ", ".join(map(_literal, value))
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    return repr(value if value is None or type(value) in (bool, int) else str(value))


def _listed(p: Parameter) -> str | None:
    """The list of the values of `p`, unless it is a range of all the real or whole numbers between two bounds."""
    if isinstance(p, Choice) or p.levels == 1 or (p.levels <= 12 and p.step != 1):
        return _literal(all_values(p))
    if isinstance(p, Int):
        return None if p.step == 1 else f"list(range({p.low}, {p.high + 1}, {p.step}))"
    return None if p.step is None else f"[round({p.low} + i * {p.step}, 14) for i in range({p.levels})]"


def _optuna(space: Space) -> list[str]:
    lines = ["def suggest(trial):  # for a new study: Optuna lets no study change its choices", "    config = {}"]
    last = ""
    for p in space:
        name, condition = _literal(p.name), " and ".join(_test(*item) for item in (p.when or {}).items())
        if condition and condition != last:
            lines.append(f"    if {condition}:")
        if isinstance(p, Choice):
            call = f"categorical({name}, {_listed(p)})"
        else:
            whole = isinstance(p, Int)
            stepped = p.step != (1 if whole else None)  # Optuna takes a step or a log scale, but not both
            scale = f", step={p.step}" if stepped else ", log=True" * p.log
            call = f"{'int' if whole else 'float'}({name}, {p.low}, {p.high}{scale})"
        lines.append(f"{'    ' * (1 + bool(condition))}config[{name}] = trial.suggest_{call}")
        last = condition
    return [*lines, "    return config"]


def _test(parent: str, values: tuple[Any, ...]) -> str:
    return f"config.get({_literal(parent)}{', ...' * (None in values)}) in {_literal(list(values))}"


def _sklearn(space: Space) -> list[str]:
    lines = ["param_distributions = [  # for RandomizedSearchCV"]
    for branch in _branches(space):
        lines += ["    {", *(f"        {_literal(p.name)}: {_distribution(p)}," for p in branch.values()), "    },"]
    whole_logs = any(isinstance(p, Int) and p.log and not _listed(p) for p in space)
    return [*["import numpy as np"] * whole_logs, "from scipy import stats", "", *lines, "]"]


def _branches(space: Space) -> list[dict[str, Parameter]]:
    """The space as several without conditions, one for each combination of the parents' values."""
    parents = {parent for p in space for parent in p.when or ()}
    configs: list[dict[str, Any]] = [{}]
    for p in (p for p in space if p.name in parents):
        configs = [
            config | more
            for config in configs
            for more in ([{p.name: value} for value in all_values(p)] if p in space.active(config) else [{}])
        ]
        if len(configs) > MAX_BRANCHES:
            raise InputError(f"This space has over {MAX_BRANCHES} branches, too many to list. Use Optuna's code.")
    return [
        {p.name: Choice(p.name, [config[p.name]]) if p.name in config else p for p in space.active(config)}
        for config in configs
    ]


def _distribution(p: Parameter) -> str:
    if (listed := _listed(p)) or isinstance(p, Choice):
        return str(listed)
    if isinstance(p, Float):
        return f"stats.loguniform({p.low}, {p.high})" if p.log else f"stats.uniform({p.low}, {p.high - p.low:.15g})"
    if p.log:
        return f"np.geomspace({p.low}, {p.high}, 200).round().astype(int).tolist()"
    return f"stats.randint({p.low}, {p.high + 1})"


def _entries(space: Space, entry: Callable[[Parameter], str], indent: int) -> list[str]:
    """A flat dict's lines. A conditional parameter is always drawn, and a comment says when it applies."""
    lines = []
    for p in space:
        tests = [f"{_literal(parent)} is in {_literal(list(values))}" for parent, values in (p.when or {}).items()]
        comment = f"  # use it only if {' and '.join(tests)}" if tests else ""
        lines.append(f"{' ' * indent}{_literal(p.name)}: {entry(p)},{comment}")
    return lines


def _ray(space: Space) -> list[str]:
    def entry(p: Parameter) -> str:
        if (listed := _listed(p)) or isinstance(p, Choice):
            return f"tune.choice({listed})"
        if isinstance(p, Int):  # Ray leaves the upper bound out
            return f"tune.{'log' * p.log}randint({p.low}, {p.high + 1})"
        return f"tune.{'log' * p.log}uniform({p.low}, {p.high})"

    return ["from ray import tune", "", "param_space = {  # for tune.Tuner", *_entries(space, entry, 4), "}"]


def _wandb(space: Space, run: Run) -> list[str]:
    def entry(p: Parameter) -> str:
        if (listed := _listed(p)) or isinstance(p, Choice):
            return f"{{'values': {listed}}}"
        kinds = ("int_uniform", "q_log_uniform_values") if isinstance(p, Int) else ("uniform", "log_uniform_values")
        whole = {"q": 1} if isinstance(p, Int) and p.log else {}
        return _literal({"distribution": kinds[p.log], "min": p.low, "max": p.high, **whole})

    metric = run.objective.removeprefix("summary.") if run.generator == "wandb" else run.objective  # as it was logged
    return [
        "sweep = {  # for wandb.sweep",
        "    'method': 'bayes',",
        f"    'metric': {_literal({'name': metric, 'goal': run.direction})},",
        "    'parameters': {",
        *_entries(space, entry, 8),
        "    },",
        "}",
    ]
