"""Options: declared by each generator, and checked here for all of them."""

import inspect
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np

from bodiag.errors import InputError, unknown
from bodiag.space import is_number
from bodiag.text import listed

Presets = Mapping[str, Mapping[str, Any]]
Class = TypeVar("Class", bound=type)
SWITCH = (False, True)


@dataclass(frozen=True)
class Option:
    """One setting of a generator, as forms and `--help` show it.

    Attributes:
        name: Its keyword.
        default: Its value unless a preset or the user gives another.
        help: What it does, in a sentence or two.
        choices: The named values that it takes.
        number: `int` or `float` if it takes a number, instead of or besides `choices`.
        low: The least such number.
        high: The greatest.
        point: Whether it also takes a config or a row of the unit cube.
    """

    name: str
    default: Any
    help: str
    choices: tuple[Any, ...] = ()
    number: type[int] | type[float] | None = None
    low: float | None = None
    high: float | None = None
    point: bool = False

    def read(self, value: Any) -> Any:
        """`value` in its declared spelling. Text may stand for a number, None, True or False, in any letter case."""
        if self.point and isinstance(value, Mapping | list | tuple | np.ndarray):
            return value
        for choice in self.choices:
            if _spelling(choice) == _spelling(value) or (
                isinstance(choice, bool) and _spelling(value) == f"{choice:d}"
            ):
                return choice
        if self.number is None:
            raise unknown(f"{self.name} setting", value, map(str, self.choices))
        number = value
        if isinstance(value, str):
            with suppress(ValueError):
                number = float(value)
        low, high = -math.inf if self.low is None else self.low, math.inf if self.high is None else self.high
        if is_number(number) and low <= number <= high and abs(number) < 1e300 and self.number(number) == number:
            return self.number(number)
        raise InputError(f"{self.name} must be {self.allowed}, not {value!r}.")

    @property
    def allowed(self) -> str:
        """What it takes, in words."""
        kinds = [str(choice) for choice in self.choices]
        if self.number:
            least = "" if self.low is None else f" {'of at least' if self.high is None else 'from'} {self.low:,}"
            most = "" if self.high is None else f" to {self.high:,}"
            kinds.append(f"{'a whole number' if self.number is int else 'a number'}{least}{most}")
        if self.point:
            kinds += ["a config", "a row of the unit cube"]
        return listed(kinds, len(kinds), "or")


def document_options(cls: Class) -> Class:
    """Add the `OPTIONS` of the generator `cls` to its docstring, so that each is explained once."""
    lines = (f"    {o.name}: {o.help} Takes {o.allowed}; by default {o.default}." for o in vars(cls)["OPTIONS"])
    cls.__doc__ = "\n".join([inspect.cleandoc(cls.__doc__ or ""), "", "Options:", *lines])
    return cls


def _spelling(value: Any) -> str:
    text = str(value).strip().lower()
    return text[:1] + text[1:].replace("-", "_")


def resolve(options: Sequence[Option], presets: Presets, given: Mapping[str, Any]) -> SimpleNamespace:
    """Every option's value: as given, else the preset's, else the default.

    Args:
        options: The options that a generator declares.
        presets: The values that each preset sets, by the preset's name.
        given: The user's keywords, `preset` among them.

    Raises:
        InputError: If a name is not declared, or a value is not allowed.
    """
    declared = {option.name: option for option in options}
    for name in given:
        if name not in declared:
            raise unknown("option", name, declared)
    chosen = {name: declared[name].read(value) for name, value in given.items()}
    defaults = {option.name: option.default for option in options}
    return SimpleNamespace(**{**defaults, **presets.get(chosen.get("preset", ""), {}), **chosen})
