"""What the adapters share: optional imports, and parameters as indexes."""

from importlib import import_module
from typing import Any

from bodiag.errors import InputError, how_to_install
from bodiag.space import Choice, Int, Parameter


def require(module: str, extra: str) -> Any:
    """Import an optional `module`, or raise an `InputError` that names the `extra` to install."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(f"This generator needs {module} ({error}). {how_to_install(extra)}") from error


def indexed(p: Parameter) -> bool:
    """Whether a library is given the index of the level of `p`, because it cannot take the values as they are."""
    return isinstance(p, Choice) or p.levels == 1 or (p.step is not None and not (isinstance(p, Int) and p.step == 1))


def to_code(p: Parameter, value: Any) -> int:
    """What a library calls this `value` of the discrete parameter `p`."""
    if isinstance(p, Choice):
        return int(p.to_number(value))
    return round((value - p.low) / (p.step or 1)) if indexed(p) else int(value)


def from_code(p: Parameter, code: Any) -> Any:
    """The value of the parameter `p` that a library means by `code`."""
    if isinstance(p, Choice):
        return p.from_number(code)
    number = p.low + int(code) * (p.step or 0) if indexed(p) else float(code)
    return p.from_number(min(max(number, p.low), p.high))  # exp(log(bound)) may round past the bound
