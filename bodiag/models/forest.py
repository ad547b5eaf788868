"""A small regression forest that gives a mean and a spread, as SMAC's surrogate does."""

import numpy as np
from numpy.typing import NDArray

from bodiag.space import Array

#: The values of `surrogate`, and how each picks a threshold: extra trees at random, a random forest by search.
SPLITTERS = {"ET": "random", "RF": "best"}


class Forest:
    """Fully grown trees, each on its own bootstrap sample.

    These are bare scikit-learn trees with validation off: its forests spend many times longer on checks than on trees.

    Args:
        rows: The trials as rows of the unit cube, NaN where a parameter is inactive.
        targets: A finite number for each, to predict.
        state: The source of the samples and the splits.
        kind: "ET" for extra trees, or "RF" for a random forest.
        size: How many trees.
        min_variance: A floor under both parts of the variance, in the targets' squared unit.
    """

    def __init__(
        self, rows: Array, targets: Array, state: np.random.RandomState, kind: str, size: int, min_variance: float
    ) -> None:
        from sklearn import config_context
        from sklearn.tree import DecisionTreeRegressor

        # Trees stop splitting below a fixed impurity, so they see targets on [0, 1] whatever the loss's unit.
        self._low, self._width = targets.min(), np.ptp(targets) or 1.0
        self._min_variance = min_variance
        samples = state.randint(len(rows), size=(size, len(rows)))
        inputs, outputs = _features(rows)[samples], ((targets - self._low) / self._width)[samples]
        tree = DecisionTreeRegressor(splitter=SPLITTERS[kind], random_state=state)
        with config_context(skip_parameter_validation=True):
            self._trees = [tree.fit(x, y, check_input=False).tree_ for x, y in zip(inputs, outputs, strict=True)]
        self._means = np.concatenate([tree.value.ravel() for tree in self._trees])
        self._variances = np.maximum(np.concatenate([tree.impurity for tree in self._trees]), 0)
        self._first_nodes = np.cumsum([0, *(tree.node_count for tree in self._trees[:-1])])[:, None]

    def predict(self, rows: Array) -> tuple[Array, Array]:
        """At unit `rows`: μ, the mean of the trees' means, and σ, where σ² = their variance + that within leaves."""
        inputs = _features(rows)
        leaves = np.array([tree.apply(inputs) for tree in self._trees]) + self._first_nodes
        means = self._means[leaves]
        between, within = (means - means[0]).var(axis=0), self._variances[leaves]  # exactly 0 where the trees agree
        if self._min_variance:
            floor = self._min_variance / self._width**2
            between, within = np.maximum(between, floor), np.maximum(within, floor)
        return self._low + self._width * means.mean(axis=0), self._width * np.sqrt(between + within.mean(axis=0))


def _features(rows: Array) -> NDArray[np.float32]:
    """An inactive parameter becomes −1."""
    return np.fmax(rows, -1).astype(np.float32, order="C")
