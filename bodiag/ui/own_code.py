"""The user's own generators, which may be edited while the server runs."""

import importlib
import sys
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from bodiag.generators import options_of
from bodiag.generators.registry import GeneratorLike

_INSTALLED = Path(sys.base_prefix, "lib"), Path(__file__).parents[1]


class OwnCode:
    """Generators that are loaded from the user's files, all in one version.

    Worker processes import those files afresh, so a result counts only if they were not `edited` until it was done.

    Args:
        names: Each as `module:Class`.
        load: Imports the generator of a name.

    Attributes:
        classes: The generators, by name.
        version: How often they have been loaded.
    """

    def __init__(self, names: Iterable[str] = (), load: Callable[[str], GeneratorLike] = str) -> None:
        self.classes: dict[str, GeneratorLike] = dict.fromkeys(names, "")
        self.version, self._load, self._lock = 0, load, threading.Lock()
        self._modules: list[str] = []
        self._stamps: dict[Path, object] = {}
        self._import()

    def edited(self) -> list[str]:
        """The names of the files that have changed since they were loaded."""
        return [file.name for file, stamp in self._stamps.items() if _stamp(file) != stamp]

    def refresh(self) -> None:
        """Load them again if they were edited. If that raises an `InputError`, they still count as edited."""
        with self._lock:
            if self.edited():
                for name in self._modules:
                    sys.modules.pop(name, None)
                importlib.invalidate_caches()
                self._import()

    def _import(self) -> None:
        before = set(sys.modules)
        try:
            classes = {name: self._load(name) for name in self.classes}
        finally:
            files = {name: file for name in set(sys.modules) - before if (file := _own_file(name))}
            self._modules = list(files)
        for kind in classes.values():
            options_of(kind)  # refuses what is no generator
        self.classes, self.version = classes, self.version + 1
        self._stamps = {file: _stamp(file) for file in files.values()}


def _own_file(module: str) -> Path | None:
    file = Path(getattr(sys.modules.get(module), "__dict__", {}).get("__file__") or "")
    installed = "-packages" in str(file) or any(map(file.is_relative_to, _INSTALLED))
    return file if file.suffix == ".py" and not installed else None


def _stamp(file: Path) -> object:
    try:
        return file.stat().st_mtime_ns, file.stat().st_size
    except OSError:  # an editor may take it away for a moment
        return None
