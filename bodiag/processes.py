"""What checks and experiments share when they hand a user's code to other processes."""

import io
import marshal
import os
import sys
import sysconfig
import threading
from contextlib import ExitStack
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from bodiag.errors import InputError

#: The environment of a worker. Sums depend on how they are split among threads, so every run uses one.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_INSTALLED = f"{sysconfig.get_path('stdlib')}{os.sep}", f"{Path(__file__).parent}{os.sep}"
_PICKLING = threading.Lock()  # cloudpickle's list of modules to send whole is global


class Cancelled(Exception):
    """The caller's `cancel()` became true before the work was done."""


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, CodeType):  # cloudpickle would drop the file's name, which tracebacks need
            return marshal.loads, (marshal.dumps(part),)
        return super().reducer_override(part)


def pickled(thing: object, name: str, remote: bool = False) -> bytes:
    """A pickle that holds the code of whichever of the user's modules a worker could not import.

    Args:
        thing: What to send.
        name: What to call it in an error.
        remote: Whether the worker may lack the files of the current folder and of the running script's.

    Raises:
        InputError: It refers to something that cannot be pickled, such as a lock.
    """
    with _PICKLING, ExitStack() as stack:
        for key, module in list(sys.modules.items()):
            if _must_travel(key, module, remote) and key not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            _Pickler(file := io.BytesIO()).dump(thing)
        except Exception as error:
            raise InputError(
                f"{name} cannot be sent to another process ({error}). Open files, locks and connections inside the "
                "function that uses them, or define it in a module that can be imported."
            ) from error
        return file.getvalue()


def _must_travel(key: str, module: object, remote: bool) -> bool:
    file = (
        str(vars(module).get("__file__")) if type(module) is ModuleType and module.__name__ == key != "__main__" else ""
    )
    if not file.endswith(".py") or "-packages" in file or file.startswith(_INSTALLED):
        return False
    nearby = any(Path(file).is_relative_to(folder) for folder in (Path.cwd(), Path(sys.path[0]).absolute()))
    return (remote and nearby) or _origin(key) != file


def _origin(name: str) -> str | None:
    """The file that a new process would import for this module."""
    spec, parts = None, name.split(".")
    for depth in range(1, len(parts) + 1):
        path = spec and (spec.submodule_search_locations or [])
        if not (spec := next(filter(None, (f.find_spec(".".join(parts[:depth]), path) for f in sys.meta_path)), None)):
            return None
    return spec.origin if spec else None
