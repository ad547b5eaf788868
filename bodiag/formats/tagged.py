"""Python values as strict JSON and back. What JSON lacks is tagged, as in {"$tuple": [64, 32]}."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from bodiag.formats.limits import check_nesting

_TAGS: dict[str, Callable[[Any], Any]] = {"$tuple": tuple, "$dict": dict, "$float": float, "$int": int}


def encode(value: Any, depth: int = 0) -> Any:
    """Any other kind of object becomes its text."""
    if type(value) is float:
        return value if math.isfinite(value) else {"$float": str(value)}
    if isinstance(value, np.generic | np.ndarray) and not isinstance(plain := value.tolist(), np.generic):
        return encode(plain, depth)
    if value is None or type(value) is bool:
        return value
    if isinstance(value, int):
        return int(value) if abs(value) <= 2**53 else {"$int": str(int(value))}
    if isinstance(value, float | np.floating):
        return encode(float(value))
    if isinstance(value, list | tuple | Mapping):
        return _encode_container(value, depth + 1)
    return str(value).encode(errors="replace").decode()


def _encode_container(value: list[Any] | tuple[Any, ...] | Mapping[Any, Any], depth: int) -> Any:
    check_nesting(depth)
    if not isinstance(value, Mapping):
        items = [encode(item, depth) for item in value]
        return {"$tuple": items} if isinstance(value, tuple) else items
    if all(type(name) is str and name not in _TAGS and name.isprintable() for name in value):
        return {name: encode(item, depth) for name, item in value.items()}
    return {"$dict": [[encode(name, depth), encode(item, depth)] for name, item in value.items()]}


def decode(value: Any) -> Any:
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    if len(value) == 1 and (tag := next(iter(value))) in _TAGS:
        return _TAGS[tag](decode(value[tag]))
    return {name: decode(item) for name, item in value.items()}
