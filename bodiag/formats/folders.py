"""Folders: finding the runs in one, noticing when it changes, and making one from an upload or a zip."""

import hashlib
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path

from bodiag.errors import InputError
from bodiag.formats import limits
from bodiag.formats.readers import mlflow
from bodiag.formats.readers.sqlite import beside
from bodiag.formats.registry import FORMATS, Format

RUN_SUFFIXES: tuple[str, ...] = (
    ".csv",
    ".tsv",
    ".jsonl",
    ".ndjson",
    ".json",
    ".log",
    ".db",
    ".sqlite",
    ".sqlite3",
    ".txt",
)
RUN_SUFFIXES += (".xlsx", ".xls", ".ods", ".parquet")
_SIDE_SUFFIXES = ("-wal", "-journal")
_SEARCH_DEPTH = 4


def _walk(folder: Path, levels: int) -> Iterator[str]:
    """The files that could be part of a run, by relative name. Links to folders and hidden names are passed over."""
    seen = 0
    for parent, subfolders, files in os.walk(folder):
        parts = Path(parent).relative_to(folder).parts
        subfolders[:] = sorted(filter(_is_visible, subfolders)) if len(parts) < levels else []
        seen += len(files) + len(subfolders)
        limits.at_most(seen, limits.MAX_FILES, "files")
        yield from (filter(_is_wanted, ("/".join((*parts, name)) for name in sorted(files))))


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "__MACOSX"))


def _is_wanted(name: str) -> bool:
    suffix = name.lower().endswith(RUN_SUFFIXES + _SIDE_SUFFIXES)
    return _is_visible(name.rpartition("/")[2]) and not name.endswith("/") and (suffix or mlflow.is_part(name))


def runs_in(folder: Path) -> dict[str, Format | None]:
    """The run folders in a folder ("." for itself) with their formats or, if there are none, its files."""
    files = list(_walk(folder, _SEARCH_DEPTH))
    contents: dict[tuple[str, ...], set[str]] = {}
    for file in files:
        parts = tuple(file.split("/"))
        for cut in range(max(len(parts) - 2, 0), len(parts)):
            contents.setdefault(parts[:cut], set()).add("/".join(parts[cut:]))
    runs: dict[str, Format | None] = {}
    for parts, names in sorted(contents.items()):
        if found := next((format for format in FORMATS if format.claims_folder(names)), None):
            if not parts:
                return {".": found}
            if runs.get("/".join(parts[:-1])) is not found:  # an experiment is a part of `mlruns`
                runs["/".join(parts)] = found
    return runs or dict.fromkeys(file for file in files if file.lower().endswith(RUN_SUFFIXES))


def path_of(source: str | PathLike[str]) -> Path:
    """The path that `source` names. It may be a database's address, such as "sqlite:///runs.db?timeout=30"."""
    address = re.fullmatch(r"sqlite(?:\+\w+)?:///(?:file:)?([^?]*)(?:\?.*)?", str(source))
    return Path(os.path.expanduser(address[1] if address else source))  # noqa: PTH111 (it never raises)


def fingerprint(path: str | PathLike[str]) -> str:
    """A cheap value that changes whenever the file, folder or database at `path` does, even a missing one."""
    path = path_of(path)
    digest = hashlib.sha1(usedforsecurity=False)
    with suppress(OSError, ValueError):
        # Given one of these files, a reader finds the trials beside it.
        path = {"oracle.json": path.parent, "configs.json": path.parent / "results.json"}.get(path.name, path)
        files = [path / name for name in _walk(path, _SEARCH_DEPTH)] if path.is_dir() else [path.resolve()]
        for file in [*files, beside(path.resolve(), "-wal")]:
            with suppress(OSError):
                status = file.stat()
                digest.update(ascii((file.name, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()


def _place(folder: Path, name: str) -> Path:
    """Where a file of this relative name goes, always inside the folder."""
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    if not parts or ".." in parts or "\0" in name:
        raise InputError(f"The name {name!r} is not that of a file inside the run's folder.")
    limits.check_nesting(len(parts))
    target = folder.joinpath(*(part.replace(":", "_") for part in parts))  # on Windows, "C:" would start a new path
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def write_upload(files: Mapping[str, bytes], folder: Path) -> Path:
    """Write uploaded files into an empty folder. Returns the file if there is one, and otherwise the folder."""
    if not files:
        raise InputError("No file was uploaded.")
    limits.at_most(len(files), limits.MAX_FILES, "files")
    limits.check_bytes(sum(map(len, files.values())), limits.MAX_UPLOAD_BYTES)
    for name, data in files.items():
        (target := _place(folder, name)).write_bytes(data)
    return target if len(files) == 1 else folder


def unzip(path: Path, folder: Path) -> None:
    """Unpack the files that could be part of a run. zipfile gives no more bytes than an entry declares."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            limits.at_most(len(entries), limits.MAX_FILES, "files")
            wanted = [e for e in entries if _is_wanted(e.filename.replace("\\", "/"))]
            limits.check_bytes(sum(entry.file_size for entry in wanted), limits.MAX_UNPACKED_BYTES)
            for entry in wanted:
                # Other methods unpack a whole block at once, however large it turns out.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise InputError("It uses an unusual compression. Unpack it first, or make an ordinary zip.")
                with archive.open(entry) as source, _place(folder, entry.filename).open("wb") as target:
                    shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError):
        raise InputError("It is a zip that is damaged or has a password. Unpack it first.") from None
