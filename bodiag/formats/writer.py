"""Writing a run trial by trial, so that neither its trials nor the file that it replaces can be lost."""

import os
import shutil
import warnings
from collections.abc import Mapping
from contextlib import suppress
from io import FileIO
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Self

from bodiag import text
from bodiag.errors import InputError
from bodiag.files import cannot_write
from bodiag.formats import native
from bodiag.run import Run
from bodiag.trials import Trial


class Writer:
    """Writes each trial as it ends, so that a killed run still opens.

    Args:
        path: The file to write.
        about: A run that gives the header. Its trials are not written.
        force: Whether a file at `path` may be replaced. The trials then go beside it, until `replace_old`.
    """

    def __init__(self, path: str | PathLike[str], about: Run, force: bool = False) -> None:
        native.check_free(path, force)
        self._path, self._count = Path(path), 0
        self._old = self._path.resolve() if self._path.is_file() else None
        header = native.line(native.header_of(about))
        try:
            if self._old:
                self._file = self._open_beside(self._old, "partial")
            else:  # what exists now is a device, such as /dev/stdout
                self._file = FileIO(path, "w" if self._path.exists() else "x+")
        except OSError as error:
            raise cannot_write(path, error, "No trials were saved") from error
        self._write(header)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.close()
        if error and self._count:
            error.add_note(f"The trials that finished are in {self._path}.")
        if error and self._old:
            error.add_note(f"{self._old.name} is as it was.")

    def add(self, trial: Trial) -> None:
        """Write `trial` as the next one."""
        self._write(native.line(trial.record(self._count)))
        self._count += 1

    def finish(self, best_metrics: Mapping[str, float]) -> None:
        """End a run that went well, with any numbers that were measured for its best configuration."""
        self._write(native.last_line(best_metrics))
        self.replace_old()

    def replace_old(self) -> None:
        """Take the place of the old file, if there is one."""
        if not self._old:
            return
        try:
            with suppress(FileNotFoundError):
                shutil.copymode(self._old, self._path)
            self._file.close()  # Windows renames no open file
            self._path, self._old = self._path.replace(self._old), None
            self._file = FileIO(self._path, "a+")
        except OSError as error:
            self.close()
            raise cannot_write(self._old or self._path, error, f"The new trials are in {self._path}") from error

    def close(self) -> None:
        """Close the file. If it was to replace another and has no trial, it is removed."""
        unused = self._old and not self._count and not self._file.closed
        self._file.close()
        if unused:
            self._path.unlink(missing_ok=True)

    def _open_beside(self, path: Path, label: str) -> FileIO:
        attempts = count(1)
        while True:
            suffix = f"-{attempt}" if (attempt := next(attempts)) > 1 else ""
            self._path = path.with_name(f"{path.stem}.{label}{suffix}{path.suffix}")
            with suppress(FileExistsError):
                return FileIO(self._path, "x+")

    def _write(self, line: bytes) -> None:
        if self._file.closed:
            raise InputError(f"{self._path} is closed. Start a new recorder.")
        try:
            if self._file.readable() and not os.fstat(self._file.fileno()).st_nlink:
                self._move_aside()
            while line:  # a disk that is filling up takes part of a line
                line = line[self._file.write(line) :]
        except OSError as error:
            self.close()  # its last line may be cut, so nothing may follow
            kept = f"It keeps the first {text.count(self._count, 'trial')}" if self._count else "No trials were saved"
            raise cannot_write(self._path, error, kept) from error

    def _move_aside(self) -> None:
        """The file has lost its name, so its trials would vanish when it is closed."""
        path = self._path
        with self._file as nameless:
            nameless.seek(0)
            self._file = self._open_beside(path, "replaced")
            shutil.copyfileobj(nameless, self._file)
        warnings.warn(f"{path} was replaced or deleted while in use. Its run goes on in {self._path}.", stacklevel=5)
