"""The four-classifier search: its space, and real training of one configuration."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bodiag.space import Array, Choice, Config, Float, Int, Parameter, Space

SEED, FOLD_SEED = 42, 0  # the post's seed, and the one that its library shuffles folds with
CLASSIFIERS = ("liblinear_svc", "libsvm_svc", "logistic_regression", "random_forest")
_LIBLINEAR_FORMS = {
    "dual_hinge": {"dual": True, "loss": "hinge"},
    "dual_squared_hinge": {"dual": True, "loss": "squared_hinge"},
    "primal_squared_hinge": {"dual": False, "loss": "squared_hinge"},
}
Rows = tuple[Array, NDArray[Any]]  # features and labels


def classifier_space(grid: bool) -> Space:
    """The top-level choice `classifier` and each classifier's own parameters; with `grid`, few enough to tabulate."""
    linear, svm, logistic, forest = ({"classifier": name} for name in CLASSIFIERS)

    def log_range(name: str, low: float, high: float, when: dict[str, str]) -> Parameter:
        if grid:
            return Choice(name, [float(f"{v:.2g}") for v in np.geomspace(low, high, 7)], ordered=True, when=when)
        return Float(name, low, high, log=True, when=when)

    return Space(
        Choice("classifier", CLASSIFIERS),
        log_range("liblinear_C", 0.01, 1e4, linear),
        Int("max_iter", 1000, 3000, step=100, when=linear),
        Choice("form", list(_LIBLINEAR_FORMS), when=linear),
        log_range("libsvm_C", 0.01, 1e4, svm),
        Choice("kernel", ["rbf", "poly", "sigmoid"], when=svm),
        log_range("gamma", 1e-5, 8, svm),
        Int("degree", 2, 5, when={"kernel": "poly"}),
        Int("coef0", -1, 1, when={"kernel": ["poly", "sigmoid"]}),
        Choice("shrinking", [True, False], when=svm),
        Choice("class_weight", ["balanced", "none"], when=svm),
        log_range("logistic_C", 0.01, 1e4, logistic),
        Float("l1_ratio", 0, 1, step=0.05, when=logistic),
        Choice("criterion", ["gini", "entropy"], when=forest),
        Choice("max_features", ["sqrt", "log2"], when=forest),
        Int("min_samples_split", 2, 20, step=2 if grid else 1, when=forest),
        Int("min_samples_leaf", 1, 19 if grid else 20, step=2 if grid else 1, when=forest),
        Choice("bootstrap", [True, False], when=forest),
    )


@dataclass(frozen=True, eq=False)
class DataSplit:
    """A data set cut for the search. Each part is its features and its labels.

    Attributes:
        train: What the models learn from.
        svm_train: What the SVMs learn from instead, which may be a part of `train`.
        validation: What gives the loss.
        test: What gives the test accuracy.
    """

    train: Rows
    svm_train: Rows
    validation: Rows
    test: Rows

    @classmethod
    def of(cls, features: Any, labels: NDArray[Any], svm_share: float = 1.0, prepare: Any = None) -> "DataSplit":
        """Hold out a quarter for testing, and validate on the first of five shuffled stratified folds of the rest.

        Args:
            features: An array or a DataFrame, with a row for each example.
            labels: Each row's class.
            svm_share: The share of the training rows that the SVMs get.
            prepare: A scikit-learn transformer, which is fitted on the training rows alone.
        """
        from sklearn.model_selection import StratifiedKFold, train_test_split

        rest, test = train_test_split(np.arange(len(labels)), test_size=0.25, random_state=SEED)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # a class with fewer rows than folds
            fold = next(StratifiedKFold(5, shuffle=True, random_state=FOLD_SEED).split(rest, labels[rest]))
        train, validation = rest[fold[0]], rest[fold[1]]
        svm_train = train
        if svm_share < 1:
            size = int(np.ceil(svm_share * len(train)))
            svm_train = train_test_split(train, train_size=size, stratify=labels[train], random_state=SEED)[0]
        if prepare is not None:
            features = prepare.fit(features.take(train, axis=0)).transform(features)
        return cls(*((features[rows], labels[rows]) for rows in (train, svm_train, validation, test)))

    def errors(self, config: Config) -> tuple[float, float]:
        """Train `config`, and return its error rates on the validation rows and on the test rows."""
        rows = self.svm_train if config["classifier"].endswith("_svc") else self.train
        model = fit_quietly(_classifier(config), rows)
        return error_rate(model, self.validation), error_rate(model, self.test)

    def loss(self, config: Config) -> float:
        """Train `config`, and return its error rate on the validation rows."""
        return self.errors(config)[0]

    def metrics(self, config: Config) -> dict[str, float]:
        """Train `config`, and return its test accuracy under that name."""
        return {"test accuracy": 1 - self.errors(config)[1]}


def fit_quietly(model: Any, rows: Rows) -> Any:
    """Fit `model` to `rows`, with no warning about iterations that are capped on purpose."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "'C' was deprecated", FutureWarning)  # its successor is not in 1.9
        return model.fit(*rows)


def error_rate(model: Any, rows: Rows) -> float:
    """The share of `rows` whose label `model` gets wrong."""
    return float(np.mean(model.predict(rows[0]) != rows[1]))


def _classifier(config: Config) -> Any:
    """The forest has 1/16 of 1,000 trees and logistic regression 1/16 of 2,000 iterations, as in the post."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import SVC, LinearSVC

    def given(*names: str) -> Config:
        return {name: config[name] for name in names if name in config} | {"random_state": SEED}

    match config["classifier"]:
        case "liblinear_svc":
            return LinearSVC(C=config["liblinear_C"], **_LIBLINEAR_FORMS[config["form"]], **given("max_iter"))
        case "libsvm_svc":
            weights = "balanced" if config["class_weight"] == "balanced" else None
            shape = given("kernel", "gamma", "degree", "coef0", "shrinking")
            return SVC(C=config["libsvm_C"], class_weight=weights, max_iter=200_000, **shape)  # some never converge
        case "logistic_regression":
            model = LogisticRegression(C=config["logistic_C"], solver="saga", max_iter=125, **given("l1_ratio"))
            # Before 1.8, scikit-learn ignores l1_ratio under its default penalty.
            return model.set_params(penalty="elasticnet") if getattr(model, "penalty", None) == "l2" else model
    shape = given("criterion", "max_features", "min_samples_split", "min_samples_leaf", "bootstrap")
    return RandomForestClassifier(62, **shape)
