"""Four classifiers on scikit-learn's digits, at the unequal budget that makes the search easy to get wrong.

The SVMs train on 1/16 of the rows and the others on all of them. An SVM's loss therefore swings from fair to dreadful,
which draws an optimiser's attention, while the best results lie with the forest.
"""

import csv
import dataclasses
from functools import cache
from pathlib import Path

from bodiag.problems.base import Problem
from bodiag.problems.classifiers import DataSplit, classifier_space
from bodiag.problems.lookup import StoredResult, cell, lookup_problem
from bodiag.space import all_values

TABLE = Path(__file__).parent / "data" / "digits.csv"
VALIDATION_ROWS, TEST_ROWS = 270, 450


@cache
def digits_split() -> DataSplit:
    """The digits, cut so that the SVMs train on 1/16 of the rows."""
    from sklearn.datasets import load_digits

    features, labels = load_digits(return_X_y=True)
    return DataSplit.of(features, labels, svm_share=1 / 16)


def digits() -> Problem:
    """Stored results of every configuration on the grid; `scripts/build_digits.py` rebuilds them."""
    space = classifier_space(grid=True)
    values = {p.name: {cell(value): value for value in all_values(p)} for p in space}
    with TABLE.open(encoding="utf-8", newline="") as file:
        results = [
            StoredResult(
                {name: known[row[name]] for name, known in values.items() if row[name]},
                int(row["validation_errors"]) / VALIDATION_ROWS,
                float(row["seconds"]),
                {"test accuracy": 1 - int(row["test_errors"]) / TEST_ROWS},
            )
            for row in csv.DictReader(file)
        ]
    return lookup_problem(space, results, name="digits", tolerance=2 / VALIDATION_ROWS)


def digits_live() -> Problem:
    """The same search, with every trial trained."""
    split = digits_split()
    return dataclasses.replace(digits(), name="digits-live", objective=split.loss, metrics=split.metrics, cost=None)
