"""Small neural networks: their weights as a swarm would train them, and their hyperparameters."""

from operator import itemgetter
from typing import Any

import numpy as np

from bodiag.problems.base import Problem
from bodiag.problems.classifiers import SEED, DataSplit, Rows, error_rate, fit_quietly
from bodiag.space import Array, Choice, Config, Float, Int, Space

WEIGHT_BOUND = 5.0


def _weights_problem(name: str, features: Array, targets: Array, hidden: int) -> Problem:
    """One tanh layer and a linear output. The loss is the mean squared error on three quarters of the rows."""
    order = np.random.default_rng(SEED).permutation(len(features))
    test, train = order[: len(order) // 4], order[len(order) // 4 :]
    inputs, outputs = features.shape[1], targets.shape[1]
    scaled = (features - features[train].mean(axis=0)) / features[train].std(axis=0)
    with_bias = np.column_stack([scaled, np.ones(len(scaled))])
    train_inputs, train_targets = with_bias[train], targets[train]
    first = (inputs + 1) * hidden
    space = Space(*(Float(f"w{i}", -WEIGHT_BOUND, WEIGHT_BOUND) for i in range(first + (hidden + 1) * outputs)))
    weights_of = itemgetter(*space.names)

    def predict(config: Config, rows: Array) -> Array:
        weights = np.array(weights_of(config))
        last = weights[first:].reshape(hidden + 1, outputs)
        return np.tanh(rows @ weights[:first].reshape(inputs + 1, hidden)) @ last[:-1] + last[-1]

    def objective(config: Config) -> float:
        residuals = (predict(config, train_inputs) - train_targets).ravel()
        return float(residuals @ residuals) / len(residuals)

    def metrics(config: Config) -> dict[str, float]:
        predicted = predict(config, with_bias[test])
        if outputs == 1:
            return {"test MSE": float(np.mean((predicted - targets[test]) ** 2))}
        return {"test accuracy": float(np.mean(predicted.argmax(axis=1) == targets[test].argmax(axis=1)))}

    return Problem(space, objective, name=name, metrics=metrics, measure="MSE")


def iris_weights() -> Problem:
    """The 51 weights of a network that classifies irises."""
    from sklearn.datasets import load_iris

    features, labels = load_iris(return_X_y=True)
    return _weights_problem("weights-iris", features, np.eye(3)[labels], hidden=6)


def diabetes_weights() -> Problem:
    """The 61 weights of a network that predicts the progress of diabetes."""
    from sklearn.datasets import load_diabetes

    features, target = load_diabetes(return_X_y=True)
    return _weights_problem("weights-diabetes", features, ((target - target.mean()) / target.std())[:, None], hidden=5)


def sine_weights() -> Problem:
    """The 25 weights of a network that fits sin 2x."""
    x = np.linspace(-np.pi, np.pi, 80)[:, None]
    return _weights_problem("weights-sine", x, np.sin(2 * x), hidden=8)


def hyperparameters() -> Problem:
    """A perceptron trained for 15 epochs on a quarter of the digits."""
    from sklearn.datasets import load_digits
    from sklearn.neural_network import MLPClassifier

    features, labels = load_digits(return_X_y=True)
    split = DataSplit.of(features / 16, labels)
    rows: Rows = split.train[0][::4], split.train[1][::4]
    space = Space(
        Choice("solver", ["adam", "sgd"]),
        Float("momentum", 0, 0.99, when={"solver": "sgd"}),
        Float("learning_rate_init", 1e-4, 1, log=True),
        Float("alpha", 1e-6, 1, log=True),
        Choice("activation", ["relu", "tanh", "logistic"]),
        Int("layers", 1, 3),
        Int("units", 4, 64, log=True),
    )

    def trained(config: Config) -> Any:
        settings = dict(config)
        sizes = [settings.pop("units")] * settings.pop("layers")
        with np.errstate(all="ignore"):  # a high learning rate overflows; scikit-learn then raises, failing the trial
            return fit_quietly(MLPClassifier(sizes, max_iter=15, batch_size=64, random_state=SEED, **settings), rows)

    return Problem(
        space,
        lambda config: error_rate(trained(config), split.validation),
        name="network",
        metrics=lambda config: {"test accuracy": 1 - error_rate(trained(config), split.test)},
    )
