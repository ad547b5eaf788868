"""The four-classifier search, trained for real on scikit-learn's small data sets or on a user's own."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from bodiag.errors import InputError, unknown
from bodiag.problems.base import Problem
from bodiag.problems.classifiers import DataSplit, classifier_space
from bodiag.space import is_number

MIN_ROWS, MAX_CLASSES, MAX_CELLS = 20, 100, 20_000_000


def _search(name: str, features: Any, labels: NDArray[Any], prepare: Any) -> Problem:
    split = DataSplit.of(features, labels, prepare=prepare)
    return Problem(classifier_space(grid=False), split.loss, name=name, metrics=split.metrics)


def _bundled(name: str, load: Callable[..., Any]) -> Problem:
    features, labels = load(return_X_y=True)
    return _search(name, features, labels, StandardScaler())


iris = partial(_bundled, "iris", datasets.load_iris)
wine = partial(_bundled, "wine", datasets.load_wine)
breast_cancer = partial(_bundled, "breast-cancer", datasets.load_breast_cancer)


def _names_rows(column: Any) -> bool:
    """An index or an id says nothing about a new example, but gives away the class if the rows were sorted by it."""
    if not column.is_unique or column.hasnans:
        return False
    if column.dtype.kind not in "iu":
        return column.dtype.kind == "O" and not any(map(is_number, column))
    named = re.fullmatch(r"unnamed: \d+|index|(.*[\W_])?id|(?-i:.*[a-z]I[dD])", column.name, re.IGNORECASE)
    return bool(named or (column.min() in (0, 1) and column.max() - column.min() < 1.1 * len(column)))


def from_file(path: Path, target: str) -> Problem:
    """The search on a user's data set. Gaps get the median, text is one-hot encoded, and row ids are left out.

    Args:
        path: A table with a row for each example.
        target: The column to predict from all the others.

    Raises:
        InputError: If the table is too large or too small, or `target` is not a column of classes.
    """
    from bodiag.formats import read_table

    frame = read_table(path)
    if frame.size > MAX_CELLS:
        raise InputError(f"{path.name} has {frame.size:,} cells; the limit is {MAX_CELLS:,}. Use a sample of its rows.")
    matches = (
        [target] if target in frame else [str(name) for name in frame if str(name).casefold() == target.casefold()]
    )
    if len(matches) != 1:
        raise unknown("column", target, map(str, frame.columns))
    frame = frame.replace([np.inf, -np.inf], np.nan).dropna(subset=matches)
    labels, classes = frame.pop(matches[0]).factorize(sort=False)
    frame = frame.dropna(axis="columns", how="all")
    frame = frame.drop(columns=[name for name in frame if _names_rows(frame[name])])
    for name in frame.select_dtypes(exclude="number"):
        numeric = frame[name].map(is_number, na_action="ignore").dropna().astype(bool)
        if 0.9 < numeric.mean() < 1:
            row = int(numeric.index[int(numeric.argmin())])
            raise InputError(
                f"In row {row + 1:,} of {path.name}, {name} is {frame[name][row]!r:.62}. Make it a number, or empty it."
            )
        if numeric.all():
            frame[name] = frame[name].astype(float)
    if len(frame) < MIN_ROWS or frame.columns.empty:
        raise InputError(f"{path.name} needs at least {MIN_ROWS} rows with a {target!r}, and a column to learn from.")
    if not 2 <= len(classes) <= min(MAX_CLASSES, len(frame) // 10):
        raise InputError(
            f"{target!r} has {len(classes):,} different values in {len(frame):,} rows. The search is for "
            f"classification: name a column with 2 to {MAX_CLASSES} classes and ten or more rows a class on average."
        )
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), str))
    prepare = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", max_categories=20, sparse_output=False),
    )
    return _search(path.name, frame, labels, prepare)
