"""A digest of everything that decides a run, the same in every process, so that a kept run is never reused stale.

Pickles will not do: they name a class without its code, or carry its line numbers and an id that changes each time.
"""

import contextlib
import dis
import hashlib
import logging
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

_PACKAGE = Path(__file__).parents[2]
_SCALARS = {str, int, float, bool, complex, type(None)}
_BOOKKEEPING = {"__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__", "_abc_impl"}


def fingerprint(*things: object) -> str:
    """Covers values, the user's code with all that it refers to, and the versions of installed code."""
    digest = hashlib.sha256(_own_code())
    seen: dict[int, tuple[int, object]] = {}  # holds each object, so that no id is used twice
    stack: list[Any] = [things]
    while stack:
        thing = stack.pop()
        if _is_plain(thing):
            digest.update(ascii(thing).encode() + b",")
        elif isinstance(thing, bytes):
            digest.update(hashlib.sha256(thing).digest())
        elif id(thing) in seen:
            digest.update(b"@%d," % seen[id(thing)][0])
        else:
            if not isinstance(thing, tuple | frozenset | CodeType):  # whether equal constants are shared is chance
                seen[id(thing)] = len(seen), thing
            parts = _parts(thing)
            stack += [*parts, len(parts), type(thing).__name__]
    return digest.hexdigest()[:12]


def _is_plain(thing: object) -> bool:
    """Whether its text says all about it."""
    return type(thing) in _SCALARS or (type(thing) is tuple and all(type(item) in _SCALARS for item in thing))


def is_users(module: ModuleType | None) -> bool:
    """Whether a module is the user's own work, and not part of Python, bodiag or an installed package."""
    if module is None or module.__name__ == "__main__":
        return True
    return _is_users_file(getattr(module, "__dict__", {}).get("__file__"))


@cache
def _is_users_file(file: str | None) -> bool:
    if not isinstance(file, str) or {"site-packages", "dist-packages"} & set(Path(file).parts):
        return False
    return not any(Path(file).is_relative_to(home) for home in (_PACKAGE, sysconfig.get_path("stdlib")))


@cache
def _own_code() -> bytes:
    files = [file for part in ("generators", "problems") for file in sorted((_PACKAGE / part).rglob("*.py"))]
    files += [_PACKAGE / "engine.py", _PACKAGE / "space.py"]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


def _parts(thing: Any) -> list[Any]:
    """What `thing` is made of."""
    if type(thing) in (list, tuple):
        return list(thing)
    if type(thing) in (dict, MappingProxyType):
        return list(thing.items())
    if isinstance(thing, set | frozenset):
        return [tuple(sorted(ascii(item) if _is_plain(item) else fingerprint(item) for item in thing))]
    if isinstance(thing, np.ndarray):
        return [str(thing.dtype), thing.shape, thing.tolist() if thing.dtype.hasobject else thing.tobytes()]
    if isinstance(thing, ModuleType | type | FunctionType):
        return _definition(thing)
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_consts, thing.co_names]
    if isinstance(thing, property | cached_property):
        return [thing.fget if isinstance(thing, property) else thing.func]
    if isinstance(thing, staticmethod | classmethod) or hasattr(type(thing), "cache_info"):
        return [thing.__wrapped__]
    return _state(thing)


def _state(thing: Any) -> list[Any]:
    """An object's content, as pickle would see it. Locks, files and loggers have none that shapes a run."""
    if not isinstance(thing, logging.Logger):
        with contextlib.suppress(Exception):
            reduced = thing.__reduce_ex__(4)
            return [_settled(piece, type(thing)) for piece in ([reduced] if isinstance(reduced, str) else reduced)]
    return [
        type(thing),
        getattr(thing, "__dict__", None) if is_users(sys.modules.get(type(thing).__module__)) else None,
    ]


def _settled(piece: Any, owner: type) -> Any:
    """A piece of a pickle, without the cached properties that an object gains as it is used."""
    if isinstance(piece, dict):
        return [item for item in piece.items() if not isinstance(getattr(owner, str(item[0]), None), cached_property)]
    return list(piece) if isinstance(piece, Iterator) else piece


def _definition(thing: ModuleType | type | FunctionType) -> list[Any]:
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
    captured = []
    if isinstance(thing, FunctionType):
        for cell in thing.__closure__ or ():
            with contextlib.suppress(ValueError):  # a variable that is not set yet
                captured.append(cell.cell_contents)
    if module is not None and not is_users(module):
        version = getattr(sys.modules.get(module.__name__.partition(".")[0]), "__version__", None)
        return [module.__name__, getattr(thing, "__qualname__", ""), str(version), captured]
    if isinstance(thing, FunctionType):
        used = list(_references(thing.__code__, thing.__globals__))
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, captured, used]
    if isinstance(thing, type):
        return [thing.__bases__, [item for item in vars(thing).items() if item[0] not in _BOOKKEEPING]]
    return [item for item in vars(thing).items() if not item[0].startswith("__")]


def _references(code: CodeType, namespace: dict[str, Any]) -> Iterator[object]:
    """The globals that `code` reads, and the source of the user's modules that it imports as it runs."""
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield namespace.get(step.argval)
        elif step.opname == "IMPORT_NAME":
            spec = PathFinder.find_spec(step.argval.partition(".")[0] or namespace.get("__package__") or "_")
            if spec and spec.origin and _is_users_file(spec.origin):
                file = Path(spec.origin)
                files = sorted(file.parent.rglob("*.py")) if spec.submodule_search_locations else [file]
                yield [each.read_bytes() for each in files]
        elif isinstance(step.argval, CodeType):
            yield from _references(step.argval, namespace)
