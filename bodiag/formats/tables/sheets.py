"""Tables that are not UTF-8 text: workbooks, Parquet files and text in other encodings."""

import codecs
import csv
import io
import re
import zipfile
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from bodiag.errors import InputError
from bodiag.formats import limits
from bodiag.formats.tables.delimited import parse_table
from bodiag.formats.tables.table import Table

_ENCODINGS = ["utf_16", "utf_32", "cp1252", "cp932", "cp1251", "cp1250", "gb18030", "cp949", "big5"]  # likeliest first
_DAMAGED = "It is a document that is no workbook, is damaged or has a password. Save the sheet as .xlsx or CSV."


def text_table(data: bytes) -> Table:
    """The table in `data`: delimited text in UTF-8, UTF-16 or one of Windows' code pages."""
    try:
        if not data.isascii():
            codecs.getincrementaldecoder("utf-8")().decode(data)  # the last character may be cut in half
    except UnicodeError:
        from charset_normalizer import from_bytes

        # A table has too few words to show its language, so of the readings that are equally tidy the likeliest wins.
        readings = from_bytes(data, cp_isolation=_ENCODINGS)
        likeliest = [(r.chaos, min(map(_ENCODINGS.index, r.could_be_from_charset)), str(r)) for r in readings]
        if not likeliest:
            raise
        _, encoding, text = min(likeliest)
        table = parse_table(text.encode())
        table.reading.append(f"It is not UTF-8, and was read as {_ENCODINGS[encoding]}.")
        return table
    return parse_table(data)


def is_workbook(path: Path) -> bool:
    """Whether the zip at `path` is an office document, and not a folder."""
    if not zipfile.is_zipfile(path):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
    except zipfile.BadZipFile:
        return False


def sheets_in(path: Path) -> dict[str, Callable[[], Table]]:
    """The sheets that have cells in the workbook at `path`, by name, each with the function that reads it."""
    from python_calamine import CalamineError, CalamineWorkbook

    limits.check_bytes(size := path.stat().st_size, limits.MAX_UNPACKED_BYTES)
    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    except (CalamineError, zipfile.BadZipFile, RuntimeError):
        raise InputError(_DAMAGED) from None
    for sheet in sheets.values():  # an .xls sheet is small enough to be measured once it is open
        limits.check_filled(sheet.height * sheet.width, size)
    return {name: partial(_table, sheet.to_python) for name, sheet in sheets.items() if sheet.height > 1 < sheet.width}


def _check_size(path: Path) -> None:
    """A sheet is held as a full rectangle, so one stray cell in a far corner would fill the memory."""
    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(sum(entry.file_size for entry in archive.infolist()), limits.MAX_UNPACKED_BYTES)
        if "xl/workbook.bin" in archive.namelist():
            raise InputError("It is a binary workbook. Save the sheet as .xlsx or CSV.")
        xlsx = (archive.read(name) for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name))
        ods = archive.read("content.xml").split(b"<table:table ")[1:] if "content.xml" in archive.namelist() else []
        for height, width, filled in chain(map(_xlsx_extent, xlsx), map(_ods_extent, ods)):
            limits.check_filled(height * width, filled)
            limits.check_shape(height, width)


def _xlsx_extent(sheet: bytes) -> tuple[int, int, int]:
    """The last row and column with a value, and how many cells have one. A cell that is only coloured has none."""
    cells = re.findall(rb' r="([A-Z]+)(\d+)"[^>]*(?<!/)>', sheet)
    last = max({letters for letters, _ in cells}, key=lambda word: (len(word), word), default=b"")
    width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last)))
    return int(cells[-1][1]) if cells else 0, width, len(cells)


def _ods_extent(sheet: bytes) -> tuple[int, int, int]:
    """Likewise. A run of empty rows or cells is written once, with its length."""

    def reach(text: bytes, tag: bytes, runs: bytes) -> int:
        text = text.rpartition(b"office:value-type")[0]
        return text.count(tag) + sum(int(length) - 1 for length in re.findall(runs + rb'-repeated="(\d+)', text))

    width = max(reach(row, b"<table:table-cell", b"columns") for row in sheet.split(b"<table:table-row"))
    return reach(sheet, b"<table:table-row", b"rows"), width, sheet.count(b"office:value-type")


def _table(rows: Callable[..., Any]) -> Table:
    """By way of text, so that titles, units and numbers typed as text are found as in a CSV file."""
    text = io.StringIO()
    cells = (
        [int(c) if isinstance(c, float) and c.is_integer() and abs(c) < 1e15 else c for c in row] for row in rows()
    )
    csv.writer(text, delimiter="\t").writerows(cells)
    return parse_table(text.getvalue().encode(), "\t")


def is_parquet(head: bytes) -> bool:
    """Whether a file that starts with `head` is in Parquet's format."""
    return head.startswith(b"PAR1\x15")


def parquet_table(path: Path) -> Table:
    """The table in the Parquet file at `path`."""
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(path) as file:
            about = file.metadata
            limits.check_shape(about.num_rows, about.num_columns)
            size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
            limits.check_bytes(size, limits.MAX_FILE_BYTES)
            return Table.of_indexed(file.read().to_pandas())
    except ArrowException:
        raise InputError("It is a Parquet file that is damaged or still being written.") from None
