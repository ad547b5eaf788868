"""Cells as people type them: numbers in any common spelling, booleans, gaps and labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from bodiag.columns import INACTIVE
from bodiag.space import is_number

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")
_POINT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+|[1-9]\d{0,2}(,\d{3})+(\.\d*)?)([eE][-+]?\d+)?", re.ASCII)
_COMMA = re.compile(r"[-+]?(\d+,?\d*|,\d+|[1-9]\d{0,2}(\.\d{3})+(,\d*)?)([eE][-+]?\d+)?", re.ASCII)
_SPACED = re.compile(r"[-+]?\d{1,3}([ '’]\d{3})+([.,]\d*)?")
_WRAPPED = re.compile(r"(?:np\.(?:float|int)\d*|tensor)\(([^(),]*)(?:,[^()]*)?\)")
_CURRENCY = r"(?:[A-Z]{0,2}[$¢£¥\u20a0-\u20bf]|USD|EUR|GBP|CHF|kr\.?|zł|Kč)"
_MONEY = re.compile(rf"([-+(]?) ?{_CURRENCY} ?([-(]?\d.*)|([-+(]?\d.*?) ?{_CURRENCY}(\)?)")
_DEBIT = re.compile(r"\(([\d.,]*\d%?)\)|([\d.,]*\d%?)-")  # as accountants write a negative number
_GAP = re.compile(r"|nan?|-nan|null|\?|n/a|#n/a|<na>|#(div/0|num|value|ref|null)!|#name\?|--|[-–—]", re.IGNORECASE)
_WORDS = {"true": True, "false": False, "inf": float("inf"), "+inf": float("inf"), "-inf": float("-inf")}
_WORDS |= {"infinity": float("inf"), "-infinity": float("-inf"), "∞": float("inf"), "-∞": float("-inf")}


class OffScale(str):
    """A number whose percent sign, or lack of one, sets it apart from its column: 85 among 84% and 86%."""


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
    if not (cell[:1].isdigit() and cell[-1].isdigit()) and (money := _MONEY.fullmatch(cell)):
        cell = "".join(filter(None, money.groups()))
    return re.sub("[ '’]", "", cell) if _SPACED.fullmatch(cell) else cell


def is_numeral(cell: str) -> bool:
    """Whether `cell` spells a number, with either decimal mark."""
    numeral = _numeral(cell.strip())
    return len(numeral) < 100 and bool(_POINT.fullmatch(numeral) or _COMMA.fullmatch(numeral))


def decimal_marks(cells: Sequence[str]) -> Counter[str]:
    """How many cells prove each decimal mark: "0,5" proves a comma, whereas "1,234" proves nothing."""
    numerals = (_numeral(cell).rstrip("% ") for cell in cells if len(cell) < 100)
    readings = ((bool(_POINT.fullmatch(numeral)), bool(_COMMA.fullmatch(numeral))) for numeral in numerals)
    return Counter("." if point else "," for point, comma in readings if point != comma)


def parse_cells(cells: Sequence[str], decimal: str) -> list[Any]:
    """The values of one column's cells, in a file whose decimal mark is `decimal`."""
    cells = [tidy(cell) for cell in cells]
    values = _values(cells, decimal)
    if debits := {i: m for i, v in enumerate(values) if type(v) is str and (m := _DEBIT.fullmatch(_numeral(v)))}:
        signed = _values(
            [f"-{debits[i][1] or debits[i][2]}" if i in debits else c for i, c in enumerate(cells)], decimal
        )
        sizes = len(debits) == sum(v is not INACTIVE for v in values) and not any("." in cells[i] for i in debits)
        values = values if sizes or any(type(value) is str for value in signed) else signed  # "(64,32)" is two layers
    return _on_one_scale(cells, values) if any(cell.endswith("%") for cell in cells) else values


def _values(cells: list[str], decimal: str) -> list[Any]:
    commas = [cell for cell in cells if "," in cell]
    marks = set(decimal_marks(cells)) if commas or decimal == "," else set()
    if marks == {"."} or (decimal == "." and not marks and not all(map(_lists_sizes, commas))):
        return [_value(cell, ".", grouped=True) for cell in cells]
    return [_value(cell, decimal, grouped=decimal == ",") for cell in cells]


def _lists_sizes(cell: str) -> bool:
    """Among decimal points, "64,128" is likelier two layers than a number, so it stays text. "1,152" is not."""
    parts = cell.split(",")
    return all(
        re.fullmatch("[1-9][0-9]{0,5}", part) and not (int(part) % 8 and int(part) % 10 and int(part) % 25)
        for part in parts
    )


def _on_one_scale(cells: list[str], values: list[Any]) -> list[Any]:
    """Mark the rarer spelling in a column of percentages and plain numbers. Fractions may have a few percentages."""
    numbers = [i for i, value in enumerate(values) if is_number(value) and value]
    percent, plain = ({i for i in numbers if cells[i].endswith("%") == signed} for signed in (True, False))
    if len(percent) < len(plain) and all(abs(values[i]) <= 1 for i in plain):
        return values
    odd = min(plain, percent, key=len)
    return [OffScale(cells[i]) if i in odd else value for i, value in enumerate(values)]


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
