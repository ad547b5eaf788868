"""`load`: from any source to a run."""

import dataclasses
import gc
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from bodiag.errors import InputError
from bodiag.formats import folders, objects
from bodiag.formats.failures import explained
from bodiag.formats.registry import FORMATS
from bodiag.formats.settings import Ambiguous, Settings
from bodiag.run import Run

_HEAD_BYTES = 4096


def load(
    source: Any,
    direction: str | None = None,
    objective: str | None = None,
    parameters: Sequence[str] | None = None,
    study: str | None = None,
) -> Run:
    """Open a run: a file, a folder, a zip, a DataFrame, an Optuna study, hyperopt's Trials or a scikit-learn search.

    The other arguments settle what the source leaves open, or override what it says. If one is needed and missing,
    `Ambiguous` lists the candidates. `run.reading` says how the source was read.
    """
    return _load(source, Settings(direction, objective, parameters, study))


def load_upload(files: Mapping[str, bytes], **settings: Any) -> Run:
    """`load` for names and contents: one file, the files of a folder, or a zip. Nothing stays on disk."""
    return _load(files, Settings(**settings))


def load_with_choices(source: Any, **settings: Any) -> tuple[Run, dict[str, list[str]]]:
    """The run and its `choices`, from one reading."""
    given = Settings(**settings)
    return _load(source, given), given.offered


def choices(source: Any, **settings: Any) -> dict[str, list[str]]:
    """The candidates for "study", "objective" and "parameters", as far as `settings` let the reading get.

    `source` is anything that `load` or `load_upload` takes.
    """
    given = Settings(**settings)
    with suppress(Ambiguous):
        _load(source, given)
    return given.offered


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Parsing makes millions of dicts and no cycles. Python's searches for cycles would take half the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def _load(source: Any, settings: Settings) -> Run:
    if isinstance(source, Run):
        return source
    if isinstance(source, Mapping) and all(
        isinstance(data, bytes | bytearray | memoryview) for data in source.values()
    ):
        return _load_upload(source, settings)
    if not isinstance(source, str | PathLike):
        with explained(f"the {type(source).__name__}"):
            return _described(objects.read(source, settings), type(source).__name__, settings)
    with explained(str(source)):
        if not str(source):
            raise InputError("The path is empty.")
        path = Path(source.removeprefix("sqlite:///") if isinstance(source, str) else source).expanduser()
        run = _read_path(path, settings)
        return _described(run, path.resolve().name if path.is_dir() else path.stem, settings)


def _load_upload(files: Mapping[str, bytes], settings: Settings) -> Run:
    tops = {name.replace("\\", "/").partition("/")[0] for name in files}
    name = tops.pop() if len(tops) == 1 else "the upload"
    with explained(name), TemporaryDirectory() as scratch:
        run = _read_path(folders.write_upload(files, Path(scratch)), settings)
        return _described(run, Path(name).stem.removeprefix("the "), settings)


def _read_path(path: Path, settings: Settings) -> Run:
    if path.is_dir():
        return _read_folder(path, settings)
    if not _head(path).startswith(b"PK\3\4"):
        return _read_file(path, settings)
    with TemporaryDirectory() as scratch:
        folders.unzip(path, Path(scratch))
        return _read_folder(Path(scratch), settings)


def _head(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        raise InputError("It is a pipe or a device. Save the run to a file first.")
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES).removeprefix(BOM_UTF8)


def _read_file(path: Path, settings: Settings) -> Run:
    head = _head(path)
    return next(format for format in FORMATS if format.claims(head)).read(path, settings)


def _read_folder(folder: Path, settings: Settings) -> Run:
    runs = folders.runs_in(folder)
    if not runs:
        raise InputError("It holds no run: no folder of a tool that bodiag knows, and no table, JSON file or database.")
    name = next(iter(runs))
    if len(runs) > 1:
        name = settings.pick_study(dict.fromkeys(runs, 1))
        settings.study = None
    elif name != ".":
        settings.say(f"The run in it is {name}.")
    try:
        return (found.read if (found := runs[name]) else _read_file)(folder / name, settings)
    except Ambiguous as error:
        if error.setting == "study" and len(runs) > 1:
            raise InputError(f"{name} holds several studies. Open that file by itself.") from None
        raise


def _described(run: Run, name: str, settings: Settings) -> Run:
    """Add the name, the tool and the sentences on how it was read."""
    if run.budgets is not None and len(budgets := np.unique(run.budgets[~np.isnan(run.budgets)])) > 1:
        settings.say(f"Trials ran at {len(budgets):,} budgets, from {budgets[0]:g} to {budgets[-1]:g}.")
    if settings.study is not None and "study" not in settings.offered:
        settings.say(f"It holds just one run, so the study {settings.study!r} was not looked for.")
    earlier = (sentence for sentence in run.reading if not sentence.startswith("The objective is"))
    stored = [re.sub("^Read as", "First read as", s) for s in earlier if s not in settings.reading]
    return dataclasses.replace(
        run,
        name=name.encode(errors="replace").decode() if run.name == Run.name else run.name,
        generator=run.generator or settings.tool,
        reading=tuple(dict.fromkeys([*settings.reading, *stored])),
    )
