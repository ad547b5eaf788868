"""A fitted scikit-learn search, or its `cv_results_`. Their CSV is a table: see `tables.dialects`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bodiag.columns import Column
from bodiag.errors import InputError
from bodiag.formats.records import collect
from bodiag.formats.source import Found
from bodiag.formats.tables import trials
from bodiag.formats.tables.dialects import SKLEARN, matching
from bodiag.formats.tables.table import Table
from bodiag.run import Order

_ORDERS: dict[str, Order] = {"param_grid": "grid", "param_distributions": "random", "search_spaces": "search"}


def is_search(source: Any) -> bool:
    """Whether `source` is a search, fitted or not, or the results of one."""
    if isinstance(source, Mapping):
        return "params" in source and any(str(name).startswith("mean_test_") for name in source)
    return hasattr(source, "cv_results_") or (hasattr(source, "fit") and hasattr(source, "cv"))


def read(search: Any) -> Found:
    """What `search` holds. Of several scorers, the one that it refits with is the objective."""
    if isinstance(search, Mapping):
        return trials.read(_table(search))
    if not hasattr(search, "cv_results_"):
        raise InputError("It has not been fitted. Call its fit() first.")
    table = _table(search.cv_results_)
    sklearn_own = any(kind.__name__ == "BaseSearchCV" for kind in type(search).__mro__)
    order = next((order for name, order in _ORDERS.items() if sklearn_own and hasattr(search, name)), None)
    if order in ("grid", "random"):
        table.reading.append(f"{type(search).__name__} fixes its candidates beforehand.")
    return trials.read(table, order=order, objective=f"mean_test_{getattr(search, 'refit', None)}")


def _table(results: Mapping[str, Any]) -> Table:
    """`params` holds the true values. An estimator among them becomes its text."""
    plain = int | float | str | tuple | np.generic | None
    configs = results["params"]
    columns = collect({f"param_{k}": v if isinstance(v, plain) else str(v) for k, v in c.items()} for c in configs)
    numeric = matching(f"{SKLEARN.metrics}|{SKLEARN.budget}", results)
    return Table(columns | {name: Column(name, np.array(results[name], dtype=float)) for name in numeric})
