"""Problems by name or by path."""

from functools import cache
from importlib import import_module
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from bodiag.errors import InputError, unknown
from bodiag.problems.base import Problem


class BuiltIn(NamedTuple):
    """A built-in problem, before it is built.

    Attributes:
        builder: The `module:function` in this package that builds it, on first use.
        summary: A line for menus.
        trains: Whether each trial trains a model, and so takes a noticeable time.
    """

    builder: str
    summary: str
    trains: bool = False


PROBLEMS = {
    "digits": BuiltIn("digits:digits", "Four classifiers on handwritten digits, from stored results"),
    "two-wells": BuiltIn("functions:two_wells", "A wide shallow well and a narrow deep one; 2 parameters"),
    "sphere": BuiltIn("functions:sphere", "A smooth bowl; 4 parameters"),
    "rosenbrock": BuiltIn("functions:rosenbrock", "A curved, narrow valley; 3 parameters"),
    "rastrigin": BuiltIn("functions:rastrigin", "A bowl with many local minima; 3 parameters"),
    "failing-bowl": BuiltIn("functions:failing_bowl", "A bowl where 30% of the square fails; 2 parameters"),
    "cliff": BuiltIn("functions:cliff", "The loss falls right up to an edge, past which trials fail; 2 parameters"),
    "weights-iris": BuiltIn("networks:iris_weights", "The 51 weights of a network that classifies irises"),
    "weights-diabetes": BuiltIn("networks:diabetes_weights", "The 61 weights of a regression network"),
    "weights-sine": BuiltIn("networks:sine_weights", "The 25 weights of a network that fits a sine"),
    "network": BuiltIn("networks:hyperparameters", "A small network's hyperparameters, trained for real", True),
    "digits-live": BuiltIn("digits:digits_live", "Four classifiers on handwritten digits, trained for real", True),
    "iris": BuiltIn("datasets:iris", "Four classifiers on iris, trained for real", True),
    "wine": BuiltIn("datasets:wine", "Four classifiers on wine, trained for real", True),
    "breast-cancer": BuiltIn("datasets:breast_cancer", "Four classifiers on breast cancer, trained for real", True),
}


def problem(source: str | PathLike[str] | Problem, target: str | None = None, **settings: Any) -> Problem:
    """A built-in problem by name, or one made from a file.

    Args:
        source: A name in `PROBLEMS`, such as "digits"; the path of a table of results, whose rows become the objective;
            or a `Problem`, which is returned as it is.
        target: Makes the file a data set instead, on which four classifiers learn to predict this column.
        **settings: How to read a table of results, as for `load`: `direction`, `objective`, `parameters`, `study`.

    Returns:
        The problem, with its `space`, its `objective` and, where it is known, its `optimum`.

    Raises:
        InputError: If there is no such name, or the file cannot be read as asked.

    >>> problem("digits").space["classifier"].choices[-1]
    'random_forest'
    """
    settings = {name: value for name, value in settings.items() if value is not None}
    if not isinstance(source, str | PathLike | Problem):
        raise InputError(f"A problem is a name, a path or a bodiag.Problem(space, objective), not {source!r}.")
    if isinstance(source, Problem) or source in PROBLEMS:
        if target is not None or settings:
            raise InputError(f"{', '.join(settings) or 'target'} applies only to a problem that is read from a file.")
        return source if isinstance(source, Problem) else _built_in(source)
    path = Path(source)
    if not path.suffix and len(path.parts) < 2 and not path.exists():
        raise InputError(f"{unknown('problem', str(source), PROBLEMS)} Or give the path of a table of results.")
    if target is not None:
        return import_module("bodiag.problems.datasets").from_file(path, target)
    return import_module("bodiag.problems.table").from_file(path, **settings)


@cache
def _built_in(name: str) -> Problem:
    return resolve_name(f"bodiag.problems.{PROBLEMS[name].builder}")()
