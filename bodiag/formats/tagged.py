"""Python values as strict JSON and back. What JSON lacks is tagged, as in {"$tuple": [64, 32]}."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import orjson

from bodiag.formats.limits import check_nesting
from bodiag.formats.records import parse

_TAGS: dict[str, Callable[[Any], Any]] = {"$tuple": tuple, "$dict": dict, "$float": float, "$int": int}


def dumps(value: Any) -> bytes:
    """`value` as JSON. An object of a kind that has no tag becomes its text."""
    return orjson.dumps(_encode(value))


def loads(text: str) -> Any:
    """The value that `dumps` wrote as `text`."""
    return _decode(parse(text)) if '"$' in text else parse(text)


def _encode(value: Any, depth: int = 0) -> Any:
    if type(value) is float:
        return value if math.isfinite(value) else {"$float": str(value)}
    if isinstance(value, np.generic | np.ndarray) and not isinstance(plain := value.tolist(), np.generic):
        return _encode(plain, depth)
    if value is None or type(value) is bool:
        return value
    if isinstance(value, int):
        return int(value) if abs(value) <= 2**53 else {"$int": str(int(value))}
    if isinstance(value, float | np.floating):
        return _encode(float(value))
    if isinstance(value, list | tuple | Mapping):
        return _encode_container(value, depth + 1)
    return str(value).encode(errors="replace").decode()


def _encode_container(value: list[Any] | tuple[Any, ...] | Mapping[Any, Any], depth: int) -> Any:
    check_nesting(depth)
    if not isinstance(value, Mapping):
        items = [_encode(item, depth) for item in value]
        return {"$tuple": items} if isinstance(value, tuple) else items
    if all(type(name) is str and name not in _TAGS and name.isprintable() for name in value):
        return {name: _encode(item, depth) for name, item in value.items()}
    return {"$dict": [[_encode(name, depth), _encode(item, depth)] for name, item in value.items()]}


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return [_decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    if len(value) == 1 and (tag := next(iter(value))) in _TAGS:
        return _TAGS[tag](_decode(value[tag]))
    return {name: _decode(item) for name, item in value.items()}
