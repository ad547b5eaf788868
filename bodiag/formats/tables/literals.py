"""Dicts that were written into a cell as Python text. They are parsed, never evaluated."""

import ast
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson

from bodiag.columns import INACTIVE
from bodiag.errors import InputError
from bodiag.formats.records import collect, flatten
from bodiag.formats.tables.table import Table

_HOLDERS = re.compile(r"params?|parameters|hyperparam(eter)?s|hparams|config|summary|metrics|result|misc|vals", re.I)
_START = re.compile(r"\{|OrderedDict\(")
_REPR = re.compile(r"(?<=: )<[^<>]*(?:<[^<>]*>[^<>]*)*>")  # <function relu at 0x7f...>
_JSON_WORDS = {"': None": "': null", "': True": "': true", "': False": "': false", "'": '"'}
_NAMES = {"nan": float("nan"), "inf": float("inf"), "true": True, "false": False, "null": None}
_LONGEST = 100_000


def expand(table: Table) -> None:
    """Replace each column of dicts, such as `params`, by one column a key: `params.lr`."""
    for name in filter(_HOLDERS.fullmatch, table.names):
        labels = (table.sample(name).labels or ())[:10]
        if any(isinstance(cell, Mapping) or (isinstance(cell, str) and _START.match(cell)) for cell in labels):
            dicts = (_as_dict(cell, name, row) for row, cell in enumerate(table[name].values(), 1))
            table.replace(name, collect(flat_record(record, f"{name}.") for record in dicts))


def flat_record(record: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Flatten a record. Under `vals`, hyperopt keeps each value in a list, which is empty when it is inactive."""
    flat = flatten(record, prefix)
    for name in [name for name, value in flat.items() if type(value) is list and "vals." in name and len(value) < 2]:
        flat[name] = flat[name][0] if flat[name] else INACTIVE
    return flat


def _as_dict(cell: Any, name: str, row: int) -> Mapping[Any, Any]:
    if cell is INACTIVE or cell is None:
        return {}
    value = parse(cell)
    if not isinstance(value, Mapping):
        raise InputError(f"In row {row:,}, {name} is not a dict like those around it. Mend or delete that row.")
    return value


def parse(text: Any) -> Any:
    """The value that `text` spells in Python or JSON, or None. What is not text is returned as it is."""
    if not isinstance(text, str) or len(text) > _LONGEST:
        return text
    quick = text
    if '"' not in text:
        for python, json in _JSON_WORDS.items():
            quick = quick.replace(python, json)
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(quick)
    with suppress(SyntaxError, ValueError, MemoryError), warnings.catch_warnings(action="ignore"):
        quoted = _REPR.sub(lambda match: repr(re.sub(r" at 0x\w+", "", match[0])), text)
        return _value(ast.parse(quoted, mode="eval").body)
    return None


def _value(node: ast.expr) -> Any:
    """A literal's value. Anything else, such as `Ridge(alpha=1)`, stays text."""
    match node:
        case ast.Dict(keys, values):
            return {str(_value(key)): _value(value) for key, value in zip(keys, values, strict=True) if key}
        case ast.List(items):
            return [_value(item) for item in items]
        case ast.Tuple(items):
            return tuple(_value(item) for item in items)
        case ast.Call(ast.Name("OrderedDict"), [inner]):
            return dict(_value(inner))
        case ast.Call(ast.Attribute(ast.Name("np")), [inner]):  # np.float64(0.1)
            return _value(inner)
        case ast.Name(word) if word in _NAMES:
            return _NAMES[word]
        case ast.Constant(str() as text):
            return text.encode(errors="replace").decode()
        case ast.Constant(int() | float() | None as value):
            return value
        case ast.UnaryOp(ast.USub(), inner) if isinstance(number := _value(inner), int | float):
            return -number
    return ast.unparse(node)
