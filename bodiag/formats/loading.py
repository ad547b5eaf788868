"""`load`, in one pass: find the reader, let it return what it found, and apply the user's settings to that."""

from __future__ import annotations

import dataclasses
import gc
import sqlite3
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from bodiag.errors import InputError
from bodiag.formats import folders
from bodiag.formats.registry import FORMATS, read_object, table_in
from bodiag.formats.roles import ColumnRole
from bodiag.formats.settings import Ambiguous, Settings
from bodiag.formats.source import Found
from bodiag.formats.tables.columns import check_scale
from bodiag.formats.tables.sheets import is_workbook, text_table
from bodiag.run import Direction, Run

if TYPE_CHECKING:
    import pandas as pd

_HEAD_BYTES = 4096


def load(
    source: Any,
    direction: str | None = None,
    objective: str | None = None,
    parameters: Sequence[str] | None = None,
    study: str | None = None,
    roles: Mapping[str, str] | None = None,
) -> Run:
    """Open a run. The settings settle what the source leaves open, or override what it says.

    Args:
        source: The path of a file, a folder or a zip; or a DataFrame, a list of dicts, an Optuna study, hyperopt's
            Trials, a scikit-learn search, scikit-optimize's result or a `Run`.
        direction: "minimize" or "maximize".
        objective: The result to judge. Without it, a search of several objectives keeps them all.
        parameters: The names of the parameters.
        study: Which study or run, if the source holds several.
        roles: What some columns are for, such as `{"minutes": "metric"}`. `bodiag.formats.ROLES` lists the roles.

    Returns:
        The run. Its `reading` says how the source was read.

    Raises:
        Ambiguous: A setting is needed and missing. The error lists the candidates.
        InputError: The source cannot be read.
    """
    return _load(source, Settings(direction, objective, parameters, study, roles))


def load_upload(files: Mapping[str, bytes], **settings: Any) -> Run:
    """`load`, with its `settings`, for the names and bytes of one file, a folder's `files` or a zip. None is kept."""
    return _load(files, Settings(**settings))


class Preview(NamedTuple):
    """How far a source could be read.

    Attributes:
        run: The run, or None if there is an `error`.
        error: The question that is open, or why it cannot be read.
        choices: As `choices` gives them.
        columns: Each column's role and a few values. While a question is open, the roles are the best guess.
        direction: The objective's direction, if the reading got that far.
    """

    run: Run | None
    error: InputError | None
    choices: dict[str, list[str]]
    columns: list[ColumnRole]
    direction: Direction | None


def preview(source: Any, **settings: Any) -> Preview:
    """`load` the `source` with these `settings`. Whether or not that works, say how its columns are read."""
    given, run, error = Settings(**settings), None, None
    try:
        run = _load(source, given)
    except InputError as failure:
        error = failure
    columns = []
    with suppress(InputError), _explained("it"):
        if given.source and isinstance(error, Ambiguous) and error.setting == "objective" and error.suggested:
            with suppress(InputError):
                given.source.result(error.suggested[0])  # the other columns' roles follow from the objective
        columns = given.source.columns() if given.source else []
    return Preview(run, error, given.offered, columns, given.settled)


def choices(source: Any, **settings: Any) -> dict[str, list[str]]:
    """The candidates for "study", "objective" and "parameters", as far as `settings` let the reading get.

    `source` is anything that `load` or `load_upload` takes.
    """
    given = Settings(**settings)
    with suppress(Ambiguous):
        _load(source, given)
    return given.offered


def read_table(source: str | PathLike[str] | bytes) -> pd.DataFrame:
    """The table at the path `source`, or the delimited text in its bytes, as a DataFrame with NaN or None in gaps."""
    import pandas as pd

    with _explained("the table" if isinstance(source, bytes) else str(source)):
        table = text_table(source) if isinstance(source, bytes) else table_in(Path(source))
        for name in table.names:
            check_scale(table[name])
        return pd.DataFrame({name: table[name].cells() for name in table.names})


def _load(source: Any, settings: Settings) -> Run:
    if isinstance(source, Run) and settings == Settings():
        return source
    with ExitStack() as stack:
        if gc.isenabled():  # parsing makes millions of dicts and no cycles; searching for them takes half the time
            gc.disable()
            stack.callback(gc.enable)
        if isinstance(source, Mapping) and all(isinstance(v, bytes | bytearray | memoryview) for v in source.values()):
            tops = {name.replace("\\", "/").partition("/")[0] for name in source}
            stack.enter_context(_explained(title := tops.pop() if len(tops) == 1 else "the upload"))
            path = folders.write_upload(source, Path(stack.enter_context(TemporaryDirectory())))
            name, found = Path(title).stem.removeprefix("the "), _read_path(path, stack, settings.reading)
        elif isinstance(source, str | PathLike):
            stack.enter_context(_explained(str(source)))
            if not str(source):
                raise InputError("The path is empty.")
            path = folders.path_of(source)
            name, found = path.resolve().name if path.is_dir() else path.stem, _read_path(path, stack, settings.reading)
        else:
            stack.enter_context(_explained(f"the {type(source).__name__}"))
            name, found = type(source).__name__, read_object(source)
        run = settings.apply(found)
    return dataclasses.replace(run, name=name.encode(errors="replace").decode()) if run.name == Run.name else run


def _read_path(path: Path, stack: ExitStack, reading: list[str]) -> Found:
    """A zip stays unpacked until `stack` closes."""
    if not path.is_dir():
        if not _head(path).startswith(b"PK\3\4") or is_workbook(path):
            return _read_file(path)
        folders.unzip(path, path := Path(stack.enter_context(TemporaryDirectory())))
    runs = {name: partial(f.read if f else _read_file, path / name) for name, f in folders.runs_in(path).items()}
    if not runs:
        raise InputError("It holds no run: no folder of a tool that bodiag knows, and no table, JSON file or database.")
    if len(runs) > 1:
        return dict(runs)
    name, read = runs.popitem()
    if name != ".":
        reading.append(f"The run in it is {name}.")
    return read()


def _head(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        raise InputError("It is a pipe or a device. Save the run to a file first.")
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES).removeprefix(BOM_UTF8)


def _read_file(path: Path) -> Found:
    head = _head(path)
    return next(format for format in FORMATS if format.claims(head)).read(path)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """Readers index into a source as if it were well formed. A lookup or conversion that fails means it is not."""
    try:
        yield
    except Ambiguous as error:
        question = f"{name}: {error.question[0].lower()}{error.question[1:]}"
        raise Ambiguous(error.setting, question, error.candidates, error.suggested) from None
    except InputError as error:
        raise InputError(f"Cannot read {name}. {error}") from None
    except FileNotFoundError:
        raise InputError(f"There is no file or folder {name}. Check the path.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {str(error.strerror or error).lower()}.") from error
    except UnicodeError:
        raise InputError(
            f'Cannot read {name}. It is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in Excel).'
        ) from None
    except RecursionError:
        raise InputError(f"Cannot read {name}. Its lists or dicts are nested too deeply.") from None
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, sqlite3.Error) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(
            f"Cannot read {name}. It is damaged, or not laid out as its tool writes it: {cause}."
        ) from error
