"""The result of scikit-optimize's `gp_minimize` and its kin: the live object, or its lists saved as JSON."""

from collections.abc import Mapping
from typing import Any

from bodiag.formats import spaces
from bodiag.formats.records import collect
from bodiag.formats.source import Described, checked_run
from bodiag.space import Choice, Float, Int, Parameter


def is_result(source: Any) -> bool:
    """Whether `source` is such a result."""
    return isinstance(source, Mapping) and "x_iters" in source and "func_vals" in source


def read(result: Mapping[str, Any]) -> Described:
    """The run in `result`. A dimension without a name is called after its position: x0, x1..."""
    dimensions = getattr(result.get("space"), "dimensions", [])
    given = [dimension.name for dimension in dimensions] or [None] * max(map(len, result["x_iters"]), default=0)
    names = [name or f"x{position}" for position, name in enumerate(given)]
    points = ([cell.item() if hasattr(cell, "item") else cell for cell in point] for point in result["x_iters"])
    run = checked_run(
        collect(dict(zip(names, point, strict=True)) for point in points),
        spaces.declared(_parameter, zip(names, dimensions, strict=False)),
        generator="skopt",
        values=list(result["func_vals"]),
    )
    return Described("scikit-optimize's result", run)


def _parameter(entry: tuple[str, Any]) -> Parameter:
    name, dimension = entry
    if hasattr(dimension, "categories"):
        return Choice(name, list(dimension.categories))
    kind = Int if type(dimension).__name__ == "Integer" else Float
    return kind(name, dimension.low, dimension.high, log=dimension.prior == "log-uniform")
