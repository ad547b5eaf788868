"""What a column's cells mean in one role: states, phases, results, flags. A cell that means nothing is refused."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bodiag.columns import Column
from bodiag.errors import InputError
from bodiag.formats.names import key
from bodiag.formats.tables.cells import OffScale
from bodiag.space import Array, Mask, is_number

_STATE_WORDS = {
    "complete": "complete completed finished done ok success successful succeeded terminated",
    "failed": "fail failed failure error errored crashed crash killed abandoned timeout memout invalid cancelled"
    " canceled aborted diverged oom stale",
    "pruned": "pruned stopped early_stopped skipped",
    "running": "running started paused suspended preempted preempting",
    "waiting": "waiting pending queued new scheduled candidate staged idle",
}
_STATES = {word: state for state, words in _STATE_WORDS.items() for word in words.split()}
_WARMUP = re.compile(r"warm_?up|init.*|startup|sobol|random|uniform|manual|center.*|lhs|generationstep_0(_.*)?")
_GUIDED = re.compile(r"model|guided|bo|bayes.*|tpe")
_FLAGS = {**dict.fromkeys(("true", "yes", "1", "none"), True), **dict.fromkeys(("false", "no", "0"), False)}


def _converted(column: Column, convert: Callable[[Any], Any], gap: Any, advice: str) -> NDArray[Any]:
    """Each row's value through `convert`, which gives None for one that it refuses."""
    column = column.labelled() if column.labels is None else column
    found = [convert(label) for label in column.labels or ()]
    if (refused := np.isin(column.data, [code for code, cell in enumerate(found) if cell is None])).any():
        row = int(refused.argmax())
        raise InputError(f"In row {row + 1:,}, {column.name} is {column.value(row)!r:.62}. Make it {advice}.")
    return column.lookup([gap if cell is None else cell for cell in found], gap)


def numbers(column: Column, strict: bool = True) -> Array:
    """`column` as numbers. A word such as "failed" is a gap. Other text may hide a number, so `strict` refuses it."""

    def number(cell: Any) -> float | None:
        gap = not strict or str(cell).lower() in ("none", *_STATES)
        return float(cell) if is_number(cell) else np.nan if gap else None

    if strict:
        check_scale(column)
    return column.data if column.labels is None else _converted(column, number, np.nan, "a plain number, or empty it")


def check_scale(column: Column) -> None:
    """Refuse a `column` in which some numbers have a percent sign and others do not."""
    if any(isinstance(label, OffScale) for label in column.labels or ()):
        advice = "like the others: all with a percent sign, or none"
        _converted(column, lambda cell: None if isinstance(cell, OffScale) else 0, 0, advice)


def flags(column: Column) -> Mask:
    """`column` as true or false. An empty cell is true."""
    return _converted(column, lambda cell: _FLAGS.get(str(cell).lower()), True, "true or false")


def state_of(word: Any) -> str | None:
    """The state that a `word` such as "FAIL" or "TrialState.COMPLETE" stands for."""
    return _STATES.get(key(str(word).strip(". ").rpartition(".")[2]))


def states(column: Column | None, values: Array, codes: Sequence[str] = ()) -> NDArray[np.str_]:
    """Each row's state. `codes` are the states 0, 1, 2... Where `column` gives none, the trial's `values` decide."""
    by_value = np.where(np.isnan(values), "failed", "complete")
    if column is None:
        return by_value
    advice, coded = "complete, failed, pruned, running or waiting", dict(enumerate(codes))
    given = _converted(column, lambda cell: coded.get(cell) if is_number(cell) else state_of(cell), "", advice)
    return np.where(given == "", by_value, given)


def holds_phases(column: Column) -> bool:
    """Whether `column` is empty, or has a word for warm-up or for a model."""
    words = [key(str(label)) for label in column.labels or ()]
    return any(_WARMUP.fullmatch(word) or _GUIDED.fullmatch(word) for word in words) or bool(
        np.isnan(column.data).all()
    )


def phases(column: Column) -> NDArray[np.str_]:
    """Each row's phase. Any word in `column` that does not mean warm-up is taken to name a model."""
    return _converted(column, lambda cell: "warmup" if _WARMUP.fullmatch(key(str(cell))) else "model", "", "")


def whole_numbers(column: Column) -> Array | None:
    """The values of `column`, if every row has a whole number."""
    return column.data if column.labels is None and column.integer and not np.isnan(column.data).any() else None


def trial_numbers(column: Column) -> Array | None:
    """The numbers in `column`, written as 7 or as "trial 7"; None if it holds names."""
    if whole_numbers(column) is not None:
        return column.data
    cells = column.values()
    found = [re.fullmatch(r"([^\d.]*)(\d{1,15})(\.0)?", str(cell)) for cell in cells]
    if all(found) and len({key(match[1]) for match in found if match} - {""}) <= 1:
        return np.array([match[2] for match in found if match], dtype=float)
    if sum(map(is_number, cells)) > sum(isinstance(cell, str) for cell in cells):
        row = found.index(None) + 1
        raise InputError(f"In row {row:,}, {column.name} is not a whole number. Mend or delete that row.")
    return None
