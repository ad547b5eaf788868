"""How much bodiag will read. Each limit lies well above real use, and input past one is refused early."""

from bodiag.errors import InputError
from bodiag.trials import MAX_TRIALS

MEGABYTE = 2**20
MAX_FILE_BYTES = 2048 * MEGABYTE  # of a table or a JSON document, which are read whole
MAX_LINES_BYTES = 8192 * MEGABYTE  # of JSON Lines
MAX_UPLOAD_BYTES = 200 * MEGABYTE
MAX_UNPACKED_BYTES = 500 * MEGABYTE  # of the run's files in a zip
MAX_FILES = 250_000  # in a folder or a zip
MAX_COLUMNS = 10_000
MAX_CELLS = 100_000_000  # trials times columns
MAX_SPARSE_CELLS = 5_000_000  # if under one in 200 holds a value
MAX_NESTING = 32  # of lists and dicts in one value, and of folders


def at_most(amount: int, limit: int, what: str) -> None:
    """Refuse an `amount` above `limit`. `what` names its unit."""
    if amount > limit:
        raise InputError(f"It has more than {limit:,} {what}, which is the limit. Open a part of it.")


def check_bytes(size: int, limit: int) -> None:
    """Refuse a `size` above `limit`, both in bytes."""
    at_most(-(-size // MEGABYTE), limit // MEGABYTE, "MB")


def check_shape(trials: int, columns: int) -> None:
    """Refuse too many `trials`, `columns` or cells."""
    at_most(trials, MAX_TRIALS, "trials")
    at_most(columns, MAX_COLUMNS, "columns")
    at_most(trials * columns, MAX_CELLS, "cells (trials times columns)")


def check_filled(cells: int, filled: int) -> None:
    """A small file could otherwise claim a huge table, by giving each trial columns of its own."""
    if cells > MAX_SPARSE_CELLS and cells > 200 * filled:
        cause = "Its trials share few columns, or a stray cell lies far from the rest."
        raise InputError(f"It has more than {MAX_SPARSE_CELLS:,} cells, nearly all empty. {cause}")


def check_nesting(depth: int) -> None:
    """Refuse too great a `depth` of lists, dicts or folders."""
    at_most(depth, MAX_NESTING, "levels of nesting")
