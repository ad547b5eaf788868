"""Read a SQLite database that another process may be writing, without changing or adding any file beside it."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

MAGIC = b"SQLite format 3\0"
_BATCH = 20_000


def beside(path: Path, suffix: str) -> Path:
    """The file that SQLite keeps beside the database at `path`, such as the one with the `suffix` "-wal"."""
    return path.with_name(path.name + suffix)


def _connect(path: Path, options: str) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{path.as_uri()}?{options}", uri=True, timeout=10)
    try:
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.execute("PRAGMA schema_version")  # the first real read
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def writes_ahead(path: Path) -> bool:
    """Whether the database at `path` keeps its latest changes in a file beside it, whose name ends in "-wal"."""
    with path.open("rb") as file:
        return file.read(20)[18:] == b"\2\2"


def _in_place(path: Path) -> sqlite3.Connection | None:
    """A read-only connection, or None if a crash left changes that SQLite must replay first."""
    write_ahead = writes_ahead(path)
    if write_ahead and not beside(path, "-wal").exists():
        return _connect(path, "immutable=1")  # mode=ro would create the -wal and -shm files
    if write_ahead and not beside(path, "-shm").exists():
        return None
    try:
        return _connect(path, "mode=ro&readonly_shm=1")
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith("SQLITE_READONLY"):
            raise
        return None


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection to the database at `path` or, if a crash left it half written, to a repaired copy."""
    path = path.resolve()
    with ExitStack() as stack:
        connection = _in_place(path)
        if connection is None:
            copy = Path(stack.enter_context(TemporaryDirectory())) / "copy"
            for suffix in ("", "-wal", "-journal"):
                if beside(path, suffix).exists():
                    shutil.copyfile(beside(path, suffix), beside(copy, suffix))
            connection = _connect(copy, "mode=rw")
        yield stack.enter_context(closing(connection))


def columns_of(connection: sqlite3.Connection, table: str) -> set[str]:
    """The stored columns of a real table. A view has none: it could compute for ever."""
    query = "SELECT 1 FROM sqlite_master WHERE name = ? AND type = 'table' AND rootpage > 0"
    if not connection.execute(query, (table,)).fetchone():
        return set()
    return {name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def select(connection: sqlite3.Connection, table: str, columns: str, where: str = "1") -> Iterator[Any]:
    """Rows, fetched in short reads so that a writer never waits long for its lock. A missing table has none."""
    if not columns_of(connection, table):
        return
    last = -1
    next_stop = f"SELECT max(rowid) FROM (SELECT rowid FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {_BATCH})"
    query = f"SELECT {columns} FROM {table} NOT INDEXED WHERE rowid > ? AND rowid <= ? AND {where}"
    while (stop := connection.execute(next_stop, (last,)).fetchall()[0][0]) is not None and stop > last:
        yield from connection.execute(query, (last, stop)).fetchall()
        last = stop
