"""What the adapters share: optional imports, parameters as indexes, and trials that await their result."""

from collections.abc import Hashable
from importlib import import_module
from typing import Any, Generic, TypeVar

from bodiag.errors import InputError
from bodiag.space import Choice, Config, Int, Parameter, label_key

T = TypeVar("T")


def require(module: str, extra: str) -> Any:
    """Import an optional library, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        remedy = f"In bodiag's folder, run: pip install '.[{extra}]'"
        raise InputError(f"This generator needs {module} ({error}). {remedy}") from error


def indexed(p: Parameter) -> bool:
    """Whether a library is given the index of this parameter's level, because it cannot take the values as they are."""
    return isinstance(p, Choice) or p.levels == 1 or (p.step is not None and not (isinstance(p, Int) and p.step == 1))


def to_code(p: Parameter, value: Any) -> int:
    """What a library calls this value of a discrete parameter."""
    if isinstance(p, Choice):
        return int(p.to_number(value))
    return round((value - p.low) / (p.step or 1)) if indexed(p) else int(value)


def from_code(p: Parameter, code: Any) -> Any:
    """The value that a library means by `code`."""
    if isinstance(p, Choice):
        return p.from_number(code)
    number = p.low + int(code) * (p.step or 0) if indexed(p) else float(code)
    return p.from_number(min(max(number, p.low), p.high))  # exp(log(bound)) may round past the bound


class Waiting(Generic[T]):
    """A library's handles on the trials that were asked for, found again by their configs."""

    def __init__(self) -> None:
        self._handles: dict[Hashable, list[T]] = {}

    def add(self, config: Config, handle: T) -> None:
        self._handles.setdefault(self._key(config), []).append(handle)

    def pop(self, config: Config) -> T:
        handles = self._handles.get(self._key(config))
        if not handles:
            raise InputError(f"tell() takes a config that ask() gave and that has no result yet, not {config!r}.")
        return handles.pop(0)

    @staticmethod
    def _key(config: Config) -> Hashable:
        return frozenset((name, label_key(value)) for name, value in config.items())
