"""Cells as people type them: numbers in any common spelling, booleans, gaps and labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from bodiag.columns import INACTIVE

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")
_POINT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+|[1-9]\d{0,2}(,\d{3})+(\.\d*)?)([eE][-+]?\d+)?", re.ASCII)
_COMMA = re.compile(r"[-+]?(\d+,?\d*|,\d+|[1-9]\d{0,2}(\.\d{3})+(,\d*)?)([eE][-+]?\d+)?", re.ASCII)
_SPACED = re.compile(r"[-+]?\d{1,3}([ '’]\d{3})+([.,]\d*)?")
_WRAPPED = re.compile(r"(?:np\.(?:float|int)\d*|tensor)\(([^(),]*)(?:,[^()]*)?\)")
_GAP = re.compile(r"|nan|-nan|n/a|#n/a|<na>|#(div/0|num|value|ref|null)!|#name\?|--|[-–—]", re.IGNORECASE)
_WORDS = {"true": True, "false": False, "inf": float("inf"), "+inf": float("inf"), "-inf": float("-inf")}
_WORDS |= {"infinity": float("inf"), "-infinity": float("-inf"), "∞": float("inf"), "-∞": float("-inf")}


def tidy(cell: str) -> str:
    """Without the spaces around it, or the apostrophe that keeps a spreadsheet from running it."""
    cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()
    return cell[1:] if cell.startswith("'") and cell[1:].lstrip().startswith(FORMULA_STARTS) else cell


def _numeral(cell: str) -> str:
    """A cell with plain digits and signs, and without spaces between thousands."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if wrapped := _WRAPPED.fullmatch(cell):
        return wrapped[1]
    return re.sub("[ '’]", "", cell) if _SPACED.fullmatch(cell) else cell


def is_numeral(cell: str) -> bool:
    """Whether `cell` spells a number, with either decimal mark."""
    numeral = _numeral(cell.strip())
    return len(numeral) < 100 and bool(_POINT.fullmatch(numeral) or _COMMA.fullmatch(numeral))


def decimal_marks(cells: Sequence[str]) -> Counter[str]:
    """How many cells prove each decimal mark: "0,5" proves a comma, whereas "1,234" proves nothing."""
    numerals = (_numeral(cell) for cell in cells if len(cell) < 100)
    readings = ((bool(_POINT.fullmatch(numeral)), bool(_COMMA.fullmatch(numeral))) for numeral in numerals)
    return Counter("." if point else "," for point, comma in readings if point != comma)


def parse_cells(cells: Sequence[str], decimal: str) -> list[Any]:
    """The values of one column's cells, in a file whose decimal mark is `decimal`."""
    cells = [tidy(cell) for cell in cells]
    marks = set(decimal_marks(cells))
    if marks == {"."} or (decimal == "." and not marks and any(",000" in cell for cell in cells)):
        return [_value(cell, ".", grouped=True) for cell in cells]
    # Among decimal points, "64,128" is as likely two layers as a number, so it stays text.
    return [_value(cell, decimal, grouped=decimal == ",") for cell in cells]


def _value(cell: str, decimal: str, grouped: bool) -> Any:
    if len(cell) >= 100:
        return cell
    numeral = _numeral(cell)
    percent = numeral.endswith("%")
    numeral = numeral.removesuffix("%").rstrip()
    if decimal == "," and _COMMA.fullmatch(numeral):
        numeral = numeral.replace(".", "").replace(",", ".")
    elif _POINT.fullmatch(numeral) and (grouped or "," not in numeral):
        numeral = numeral.replace(",", "")
    elif _GAP.fullmatch(cell):
        return INACTIVE
    else:
        return None if cell == "None" else _WORDS.get(numeral.lower(), cell)
    if percent:
        return float(numeral) / 100
    return int(numeral) if numeral.lstrip("+-").isdigit() else float(numeral)
