"""The one error that bad input raises, and the checks that many callers share."""

import difflib
import shlex
import sys
import traceback
from collections.abc import Iterable
from importlib.util import find_spec
from numbers import Integral
from pathlib import Path
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the cause and the way out."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a `name` of some `kind` ("option") that is not among the `known`; it suggests the nearest."""
    names = list(known)
    near = difflib.get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    choose = f"Choose from: {', '.join(names)}." if names else "There are none to choose from."
    return InputError(f"There is no {kind} {name!r}.{hint} {choose}")


def crashed(who: str, error: BaseException) -> InputError:
    """The error for the generator `who` that raised `error`, where there is no room for its traceback."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return InputError(
        f"{who} crashed at line {place.lineno} of {Path(place.filename).name}: {type(error).__name__}: {error}. "
        + " ".join(["`bodiag check` tests it case by case.", *getattr(error, "__notes__", ())])
    )


def how_to_install(extra: str) -> str:
    """A sentence with the command that adds this `extra` to the Python in use, which has no pip if uv made it."""
    python = f'"{sys.executable}"' if sys.platform == "win32" else shlex.quote(sys.executable)
    install = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return f'In bodiag\'s folder, run: {install} ".[{extra}]"'


def whole_number(name: str, value: Any, least: int, most: int | None = None) -> int:
    """`value` as an int from `least` to `most`, or an `InputError` that states the range that `name` allows."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or value < least or (most is not None and value > most):
        allowed = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be a whole number {allowed}, not {value!r}.")
    return int(value)
