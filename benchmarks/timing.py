"""Wall-clock times as rows of the table."""

from collections.abc import Callable, Sequence
from statistics import median
from time import perf_counter

from benchmarks.row import Row


def timed(action: Callable[[], object]) -> float:
    started = perf_counter()
    action()
    return perf_counter() - started


def seconds(times: Sequence[float]) -> str:
    """The median, with the range."""
    spread = f" ({min(times):.2g} to {max(times):.2g})" if len(times) > 1 else ""
    return f"{median(times):.2g} s{spread}" if median(times) < 10 else f"{median(times):.0f} s{spread}"


def time_row(what: str, times: Sequence[float], target: float | None = None) -> Row:
    """A time that has no peer."""
    goal = "" if target is None else f"{target:g} s"
    return Row(what, seconds(times), "", "", goal, target is None or median(times) <= target)
