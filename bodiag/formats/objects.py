"""Live Python objects. Each is known by its attributes, so that none of their tools is imported."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bodiag.columns import Column
from bodiag.errors import InputError
from bodiag.formats import json_tables, optuna_trials, tabular
from bodiag.formats.records import collect
from bodiag.formats.settings import DIRECTIONS, Settings
from bodiag.formats.table import Table
from bodiag.run import Order, Run

_SEARCH_ORDERS: dict[str, Order] = {"param_grid": "grid", "param_distributions": "random", "search_spaces": "search"}
_HYPEROPT_STATES = {0: "waiting", 1: "running", 3: "failed", 4: "failed"}  # 2 is done, and then the result tells


def read(source: Any, settings: Settings) -> Run:
    if hasattr(source, "columns") and hasattr(source, "iloc"):
        return _read_frame(source, settings)
    if optuna_trials.is_study(source):
        return optuna_trials.read_study(source, settings)
    if hasattr(source, "trials") and hasattr(source, "losses"):
        return json_tables.read_records(map(_hyperopt_record, source.trials), settings)
    if hasattr(source, "cv_results_"):
        return _read_search(source, settings)
    if isinstance(source, Mapping) and "params" in source and any(str(k).startswith("mean_test_") for k in source):
        return tabular.read(_results_table(source), settings)
    if isinstance(source, Mapping | list | tuple):
        return json_tables.read_records(json_tables.records_in(source), settings)
    if hasattr(source, "fit") and hasattr(source, "cv"):
        raise InputError("It has not been fitted. Call its fit() first.")
    raise InputError(
        "Pass a path, a DataFrame, a list of dicts, an Optuna study, hyperopt's Trials or a fitted scikit-learn search."
    )


def _read_frame(frame: Any, settings: Settings) -> Run:
    declared = DIRECTIONS.get(frame.attrs.get("direction")) if settings.objective in (None, "loss") else None
    if frame.index.nlevels > 1 or frame.index.name is not None:
        frame = frame.reset_index(allow_duplicates=True)
    elif frame.index.dtype.kind in "iu" and not frame.index.is_monotonic_increasing:  # it remembers the order
        frame = frame.reset_index(names=[""], allow_duplicates=True)
    return tabular.read(Table.of_frame(frame), settings, declared)


def _hyperopt_record(trial: Mapping[str, Any]) -> dict[str, Any]:
    result = trial["result"]
    return {
        "tid": trial["tid"],
        "loss": result.get("loss"),
        "status": _HYPEROPT_STATES.get(trial["state"]) or result.get("status"),
        "vals": trial["misc"]["vals"],
    }


def _read_search(search: Any, settings: Settings) -> Run:
    refit = getattr(search, "refit", None)
    if settings.objective is None and isinstance(refit, str) and f"mean_test_{refit}" in search.cv_results_:
        settings.objective = f"mean_test_{refit}"
    sklearn_own = any(kind.__name__ == "BaseSearchCV" for kind in type(search).__mro__)
    order = next((order for name, order in _SEARCH_ORDERS.items() if sklearn_own and hasattr(search, name)), None)
    if order in ("grid", "random"):
        settings.say(f"{type(search).__name__} fixes its candidates beforehand.")
    return tabular.read(_results_table(search.cv_results_), settings, order=order)


def _results_table(results: Mapping[str, Any]) -> Table:
    """`params` holds the true values. An estimator among them becomes its text."""
    plain = int | float | str | tuple | np.generic | None
    configs = results["params"]
    columns = collect({f"param_{k}": v if isinstance(v, plain) else str(v) for k, v in c.items()} for c in configs)
    numeric = [name for name in results if name.startswith("mean_") or name == "n_resources"]
    return Table(columns | {name: Column(name, np.array(results[name], dtype=float)) for name in numeric}, len(configs))
