"""Delimited text as people save it: any separator and decimal mark, titles, blank rows and a cut-off end."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import TYPE_CHECKING, Any

from bodiag.errors import InputError
from bodiag.formats import limits
from bodiag.formats.records import CUT_OFF
from bodiag.formats.tables.cells import decimal_marks, is_numeral
from bodiag.formats.tables.table import Table, unique_names

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_HEAD_BYTES, _HEAD_ROWS = limits.MEGABYTE, 100
_RULE = re.compile(r"```\w*|:?-{3,}:?|={3,}|[(\[][^\d]*[)\]]")  # a code fence, a line under the header, a unit


@dataclass
class _Head:
    """What the first rows show."""

    separator: str
    decimal: str
    names: list[str]
    header: list[str]  # as written
    skipped: int  # rows above the header
    lines: int  # lines above the data
    rows: list[list[str]]  # the first rows of data


def parse_table(data: bytes, separator: str | None = None) -> Table:
    """The table in `data`, the bytes of a UTF-8 file. Its `separator` is found out unless it is given."""
    reading: list[str] = []
    for old, new in ((b"\0", b""), (b"\r\n", b"\n"), (b"\r", b"\n"), (codecs.BOM_UTF8, b"")):
        data = data.replace(old, new) if old[:1] in data else data  # one byte is found much faster than several
    head = _read_head(data, separator or "".join(_SEPARATORS))
    rows = data.count(b"\n") - data.count(b"\n\n") - head.lines  # a close guess, before the costly part
    limits.check_shape(rows, len(head.names))
    limits.check_filled(rows * len(head.names), data.count(head.separator.encode()))
    if not separator and (head.separator != "," or head.decimal != "."):
        commas = ", and decimals by commas" if head.decimal == "," else ""
        reading.append(f"Cells are separated by {_SEPARATORS[head.separator]}{commas}.")
    if head.skipped:
        reading.append("The text above the header was skipped.")
    start = len(data) - len(data.split(b"\n", head.lines)[-1])
    if data.count(b"\n", 0, start) < head.lines:
        raise InputError("It has a header but no rows yet.")
    end = _whole_lines(data, start, head)
    if end < len(data):
        reading.append(CUT_OFF)
    frame = _only_data(_parse(data[start:end], head), head)
    if frame.iloc[:, -1:].isna().any(axis=None) and (short := _short_rows(data[start:end], head)):
        reading.append(f"Rows with fewer cells than the header ({short:,}) are taken to have empty ones at the end.")
    if frame.empty:
        raise InputError("It has a header but no rows yet.")
    return Table.of_frame(frame, head.decimal, reading)


def _split(text: str, separator: str) -> list[tuple[int, list[str]]]:
    """The first rows that hold anything, each with the number of its last line."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows: list[tuple[int, list[str]]] = []
    with suppress(csv.Error):  # an endless cell: the wrong separator, or a stray quote that the full parse will name
        rows.extend(islice(((reader.line_num, row) for row in reader if "".join(row).strip()), _HEAD_ROWS))
    return [(line, [cell.strip() for cell in row]) for line, row in rows]


def _agreement(rows: list[tuple[int, list[str]]]) -> int:
    """How many rows have the same number of cells, and more than one."""
    starts = [0, *(line for line, _ in rows)]  # a row counts with all its lines, as a quoted cell may have several
    sizes = Counter(
        len(row)
        for (line, row), start in zip(rows, starts, strict=False)
        for _ in range(min(line - start, 9 if "\n" in "".join(row) else 1))
    )
    return max((count for size, count in sizes.items() if size > 1), default=0)


def _read_head(data: bytes, separators: str) -> _Head:
    text = codecs.getincrementaldecoder("utf-8")().decode(data[:_HEAD_BYTES])
    if not text.strip():
        raise InputError("It is empty.")
    splits = {separator: _split(text, separator) for separator in separators}
    scores = {separator: _agreement(rows) / (4 if separator == " " else 1) for separator, rows in splits.items()}
    separator = max(scores, key=scores.__getitem__)
    if not scores[separator]:
        raise InputError("It is neither a table with two or more columns nor a run in a format that bodiag knows.")
    lines, rows = map(list, zip(*splits[separator], strict=True))
    limits.check_shape(0, max(map(len, rows)))
    first = last = _header_row(rows)
    header = rows[first]
    names = header[1:] if header[0] == "#" and separator == " " else [re.sub(r"^# +", "", header[0]), *header[1:]]
    if first + 1 < len(rows) and _is_second_level(header, rows[first + 1]):
        last += 1
        names = ["_".join(filter(None, pair)) for pair in zip_longest(header, rows[last])]
    if separator == " " and _has_row_names(text, header, rows[1:]):
        names, header = ["", *names], ["", *header]
    cells = [cell for row in rows[last + 1 :] for cell in row]
    marks = decimal_marks(cells if separator == ";" or "," in "".join(cells) else [])
    comma = marks[","] > marks["."] or (separator == ";" and (marks[","] or not marks["."]))
    return _Head(separator, "," if comma else ".", unique_names(names), header, first, lines[last], rows[last + 1 :])


def _header_row(rows: list[list[str]]) -> int:
    """The row with the most different words, down to the first full row with a number in it."""
    width = max(len(list(filter(None, row))) for row in rows)
    words = []
    for row in rows:
        filled = list(filter(None, row))
        texts = [cell for cell in filled if not is_numeral(cell)]
        words.append(len(set(texts)) + (len(texts) == len(filled) > 1))
        if len(texts) < len(filled) and len(filled) > max(2, width / 2):
            break
    if not max(words) and rows[0][-2:] != [str(len(set(rows[0]) - {""}) - n) for n in (2, 1)]:
        raise InputError("Its first row holds only numbers. Add a header row that names the columns.")
    return words.index(max(words))


def _is_second_level(header: list[str], row: list[str]) -> bool:
    """Whether a row tells repeated headers apart, as under `value,params,params` from pandas."""
    counts = Counter(header)
    repeated = [cell for name, cell in zip(header, row, strict=False) if name and counts[name] > 1]
    single = [cell for name, cell in zip(header, row, strict=False) if name and counts[name] == 1]
    return all(repeated) and not all(map(is_numeral, repeated)) and 2 * single.count("") >= len(single) > 0


def _has_row_names(text: str, header: list[str], rows: list[list[str]]) -> bool:
    """Whether each row starts with a number that has no header, as R and pandas print a table and R writes one."""
    numbered = all(len(row) == len(header) + 1 and row[0].isdecimal() for row in rows)
    return numbered and bool(re.match(r' |".*\n"\d', text))


def _whole_lines(data: bytes, start: int, head: _Head) -> int:
    """Where the data ends, short of a last line that was cut off."""
    ended = data.endswith(b"\n")
    end = max(data.rfind(b"\n", 0, len(data) - ended) + 1, start)
    if data.count(b'"', start, end) % 2:  # a cell with line breaks in it, or a stray quote
        return _before_open_quote(data, start, head.separator)
    line = data[end:].decode(errors="replace")
    rows = _split(line, head.separator)
    if not rows or _RULE.fullmatch(line.strip()) or line.startswith("# "):
        return len(data)
    row = rows[0][1]
    others = [other for other in head.rows if other != row]
    if len(row) < min([len(head.names), *map(len, others)]):
        return end
    above = [other[len(row) - 1] for other in others if len(other) >= len(row)]
    cut = line.count('"') % 2 or line.endswith("\ufffd") or (not line.endswith('"') and _looks_cut(row[-1], above))
    return end if cut and not ended else len(data)


def _before_open_quote(data: bytes, start: int, separator: str) -> int:
    """The start of a last row that was cut off inside a quoted cell, or else the end of the data."""
    quote = data.replace(b'""', b"  ").rfind(b'"')
    is_open = data.count(b'"', start) % 2 and data[quote - 1 : quote] in (b"\n", separator.encode())
    return max(data.rfind(b"\n", 0, quote) + 1, start) if is_open and data.count(b"\n", quote) < 100 else len(data)


def _looks_cut(cell: str, above: list[str]) -> bool:
    """Whether the very last cell is only the start of one like those above it."""
    if len(above) < 3 or cell in above:
        return False
    filled = list(filter(None, above))
    if not cell or not all(map(is_numeral, filled)):
        if not cell:  # a remark may be left out, but a number that every row has may not
            return len(filled) == len(above) and all(map(is_numeral, filled))
        return not is_numeral(cell) and any(other.startswith(cell) for other in filled)
    if not is_numeral(cell) and not re.fullmatch(r"[-+\d.,eE]+", cell):
        return False
    return cell[-1] in ".,eE+-" or 2 * len(cell) <= min(map(len, filled), default=0) - 2


def _parse(body: bytes, head: _Head) -> pd.DataFrame:
    import pandas as pd

    width = max([len(head.names), *map(len, head.rows)])
    # Before 3.1, pandas' own parser may change a number's last digits.
    older = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
    exact: dict[str, Any] = {"float_precision": "round_trip"} if older else {}
    try:
        frame: pd.DataFrame = pd.read_csv(
            io.BytesIO(body),
            sep=head.separator,
            decimal=head.decimal,
            names=range(width),
            index_col=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=["", "nan", "NaN"],
            low_memory=False,
            **exact,
        )
    except pd.errors.ParserError as error:
        where = re.search(r"in line (\d+)", str(error))
        if not where:
            raise InputError("A quotation mark in it is never closed. Close or remove it.") from None
        raise _too_long(f"Line {int(where[1]) + head.lines:,}") from None
    extra = frame.iloc[:, len(head.names) :].notna().any(axis=1)
    if extra.any():
        raise _too_long(f"Row {int(extra.argmax()) + 1:,} below the header")
    return frame.iloc[:, : len(head.names)].set_axis(head.names, axis=1)


def _short_rows(body: bytes, head: _Head) -> int:
    """pandas fills them up without a word. Rows with quotes in them are not counted."""
    separator, full = head.separator.encode(), len(head.names) - 1
    return sum(0 < line.count(separator) < full and b'"' not in line for line in io.BytesIO(body))


def _too_long(where: str) -> InputError:
    return InputError(f"{where} has more cells than the header. Quote any cell that holds the separator.")


def _only_data(frame: pd.DataFrame, head: _Head) -> pd.DataFrame:
    """Without blank rows, rules, units, repeats of the header and blank unnamed columns."""
    import pandas as pd

    frame = frame.dropna(how="all")
    keep = pd.Series(True, index=frame.index)
    named = [(name, cell) for name, cell in zip(frame.columns, head.header, strict=False) if cell]
    if all(frame[name].dtype.kind == "O" for name, _ in named):
        keep &= ~pd.concat([frame[name] == cell for name, cell in named], axis=1).all(axis=1)
    edges = frame.iloc[sorted({*range(len(frame))[:1], *range(len(frame))[-5:]})]
    for index, row in zip(edges.index, edges.to_numpy(dtype=object).tolist(), strict=True):
        cells = [str(cell).strip() for cell in row if cell == cell]
        if all(not cell or _RULE.fullmatch(cell) for cell in cells) or (index == 0 and _has_units(head)):
            keep[index] = False
    blank = [name for name in frame.columns if name.startswith("Unnamed: ") and frame[name].isna().all()]
    return frame.loc[keep].drop(columns=blank)


def _has_units(head: _Head) -> bool:
    """Whether the first row holds only words, each above a column of numbers."""
    first, *rest = head.rows or [[]]
    below = {j: [row[j] for row in rest if row[j : j + 1] not in ([], [""])] for j, cell in enumerate(first) if cell}
    return (
        not any(map(is_numeral, first)) and all(all(map(is_numeral, cells)) for cells in below.values()) and bool(rest)
    )
