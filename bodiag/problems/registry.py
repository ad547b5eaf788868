"""Problems by name."""

from functools import cache
from os import PathLike
from pkgutil import resolve_name

from bodiag.errors import unknown
from bodiag.problems.base import Problem

#: name -> (the function that builds it, a line for menus). Modules load on first use.
PROBLEMS: dict[str, tuple[str, str]] = {}


def problem(source: str | PathLike[str] | Problem) -> Problem:
    """A built-in problem by name."""
    if isinstance(source, Problem):
        return source
    if source not in PROBLEMS:
        raise unknown("problem", source, PROBLEMS)
    return _built_in(source)


@cache
def _built_in(name: str) -> Problem:
    return resolve_name(PROBLEMS[name][0])()
