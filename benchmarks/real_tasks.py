"""Real tuning problems: scikit-learn models trained on its bundled data sets, and YAHPO Gym's surrogate models."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingRegressor
from sklearn.kernel_approximation import RBFSampler
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import ElasticNet, Ridge, RidgeClassifier, SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, scale
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bodiag import Choice, Float, Int, Space
from bodiag.space import Config

SHARES = (0.1, 0.2, 0.4, 0.7, 1.0)  # of the training data or the iterations, at each step of a learning curve


@dataclass(frozen=True)
class Task:
    """`curve(config, seed, shares)` yields the loss at each share of the full budget. The seed sets the noise."""

    family: str
    name: str
    space: Space
    curve: Callable[[Config, int, tuple[float, ...]], Iterator[float]]
    cost: Callable[[Config], float]  # a second objective, at odds with the loss

    def loss(self, config: Config, seed: int) -> float:
        return next(self.curve(config, seed, SHARES[-1:]))


@cache
def _data(name: str) -> tuple[Any, Any]:
    if name == "friedman":
        features, target = datasets.make_friedman1(400, noise=1.0, random_state=0)
    else:
        features, target = getattr(datasets, f"load_{name}")(return_X_y=True)
    return scale(features[:600]), target[:600]


def _trained(data: str, build: Callable[[Config], Any], config: Config, seed: int, shares: Any) -> Iterator[float]:
    """The error rate, log loss or RMSE on a random 40% of the data, after training on a share of the rest."""
    features, target = _data(data)
    rows = np.random.default_rng(seed).permutation(len(target))
    train, held = np.split(rows, [len(rows) * 3 // 5])
    model, epochs = build(config), 0
    if isinstance(model, ElasticNet):
        features = PolynomialFeatures(2).fit_transform(features)
    for share in shares:
        if isinstance(model, MLPClassifier):  # its budget is epochs
            model.set_params(max_iter=round(10 * share) - epochs, random_state=seed).fit(features[train], target[train])
            epochs = round(10 * share)
            chances = model.predict_proba(features[held])[np.arange(len(held)), target[held]]
            yield float(-np.log(np.maximum(chances, 1e-15)).mean())
            continue
        some = train[: max(round(share * len(train)), 40)]
        misses = model.fit(features[some], target[some]).predict(features[held]) - target[held]
        yield float(np.sqrt(np.mean(misses**2)) if target.dtype.kind == "f" else np.mean(misses != 0))


def _log(name: str, low: float, high: float, **when: Any) -> Float:
    return Float(name, low, high, log=True, when=when)


def _classifier(config: Config) -> Any:
    own = {name: value for name, value in config.items() if name != "model"}
    kinds = {"svm": SVC, "knn": KNeighborsClassifier, "ridge": RidgeClassifier, "bayes": GaussianNB}
    return (kinds | {"tree": partial(DecisionTreeClassifier, random_state=0)})[config["model"]](**own)


def _network(config: Config) -> Any:
    own = {name: value for name, value in config.items() if name != "units"}
    return MLPClassifier((config["units"],), solver="sgd", warm_start=True, **own)


Learner = tuple[tuple[str, ...], Space, Callable[[Config], Any], str]
_CLASSES, _NUMBERS = ("digits", "breast_cancer", "wine"), ("diabetes", "friedman")
#: Family -> its data sets, its space, how to build a model, and the parameter that stands for its cost.
LEARNERS: dict[str, Learner] = {
    "svm": (
        _CLASSES,
        Space(
            Choice("kernel", ["rbf", "poly", "linear"]),
            _log("C", 1e-3, 1e3),
            _log("gamma", 1e-5, 1, kernel=["rbf", "poly"]),
            Int("degree", 2, 5, when={"kernel": "poly"}),
            Float("coef0", 0, 2, when={"kernel": "poly"}),
        ),
        lambda config: SVC(max_iter=2000, **config),
        "C",
    ),
    "tree": (
        _NUMBERS,
        Space(
            Int("max_depth", 1, 16),
            Int("min_samples_leaf", 1, 60, log=True),
            Float("max_features", 0.1, 1),
            Choice("splitter", ["best", "random"]),
            _log("ccp_alpha", 1e-4, 10),
        ),
        lambda config: DecisionTreeRegressor(random_state=0, **config),
        "max_depth",
    ),
    "elastic-net": (
        _NUMBERS,
        Space(_log("alpha", 1e-4, 100), Float("l1_ratio", 0.01, 1), _log("tol", 1e-4, 0.1)),
        lambda config: ElasticNet(max_iter=100, **config),
        "l1_ratio",
    ),
    "kernel-ridge": (
        _NUMBERS,
        Space(Choice("kernel", ["rbf", "laplacian"]), _log("alpha", 1e-6, 100), _log("gamma", 1e-4, 10)),
        lambda config: KernelRidge(**config),
        "gamma",
    ),
    "svr": (
        _NUMBERS,
        Space(_log("C", 1e-2, 1e4), _log("gamma", 1e-4, 10), _log("epsilon", 1e-3, 30)),
        lambda config: SVR(max_iter=3000, **config),
        "C",
    ),
    "network": (
        _CLASSES[:2],
        Space(
            _log("learning_rate_init", 1e-4, 3),
            Float("momentum", 0, 0.99),
            _log("alpha", 1e-6, 10),
            Int("units", 4, 64, log=True),
            Int("batch_size", 48, 300, log=True),
            Choice("activation", ["relu", "tanh"]),
        ),
        _network,
        "units",
    ),
    "boosting": (
        _NUMBERS,
        Space(
            _log("learning_rate", 0.01, 1.5),
            Int("n_estimators", 3, 30, log=True),
            Int("max_depth", 1, 5),
            Float("subsample", 0.3, 1),
            Int("min_samples_leaf", 1, 30, log=True),
            Float("max_features", 0.1, 1),
        ),
        lambda config: GradientBoostingRegressor(random_state=0, **config),
        "n_estimators",
    ),
    "model-choice": (
        _CLASSES,
        Space(
            Choice("model", ["svm", "knn", "ridge", "bayes", "tree"]),
            _log("C", 1e-2, 1e3, model="svm"),
            _log("gamma", 1e-5, 10, model="svm"),
            Int("n_neighbors", 1, 30, log=True, when={"model": "knn"}),
            Choice("weights", ["uniform", "distance"], when={"model": "knn"}),
            _log("alpha", 1e-3, 1e4, model="ridge"),
            _log("var_smoothing", 1e-9, 10, model="bayes"),
            Int("max_depth", 1, 16, when={"model": "tree"}),
            Float("max_features", 0.1, 1, when={"model": "tree"}),
        ),
        _classifier,
        "C",
    ),
}
#: The same, for learners that only measure the stopping rule.
MORE_LEARNERS: dict[str, Learner] = {
    "forest": (
        _CLASSES[:2],
        Space(
            Int("n_estimators", 2, 10),
            Int("max_depth", 1, 14),
            _log("max_features", 0.02, 1),
            Int("min_samples_split", 2, 60, log=True),
            Choice("criterion", ["gini", "entropy"]),
        ),
        lambda config: ExtraTreesClassifier(random_state=0, **config),
        "n_estimators",
    ),
    "neighbours": (
        _NUMBERS,
        Space(Int("n_components", 1, 10), Int("k", 1, 35, log=True), Choice("weights", ["uniform", "distance"])),
        lambda c: make_pipeline(PCA(c["n_components"]), KNeighborsRegressor(c["k"], weights=c["weights"])),
        "n_components",
    ),
    "sgd": (
        _CLASSES[:2],
        Space(
            Choice("loss", ["hinge", "log_loss", "modified_huber"]),
            _log("alpha", 1e-6, 10),
            _log("eta0", 1e-5, 1),
            Float("l1_ratio", 0, 1),
            Int("max_iter", 1, 8),
        ),
        lambda config: SGDClassifier(penalty="elasticnet", learning_rate="constant", random_state=0, **config),
        "max_iter",
    ),
    "random-features": (
        _NUMBERS,
        Space(_log("gamma", 1e-4, 10), Int("n_components", 5, 200, log=True), _log("alpha", 1e-6, 100)),
        lambda c: make_pipeline(
            RBFSampler(gamma=c["gamma"], n_components=c["n_components"], random_state=0), Ridge(c["alpha"])
        ),
        "n_components",
    ),
}
#: Scenario -> its metrics, its fidelity and the full value of that, and the metric that stands for its cost.
SCENARIOS = {
    "lcbench": (("val_accuracy", "val_cross_entropy"), "epoch", 52, "time"),
    "rbv2_xgboost": (("acc", "auc", "brier", "logloss"), "trainsize", 1.0, "timetrain"),
}


def trained_task(family: str, rng: np.random.Generator) -> Task:
    """A learner on one of its data sets. Each trial has a fresh split or, for a third of the tasks, all share one."""
    names, space, build, costly = (LEARNERS | MORE_LEARNERS)[family]
    data, split = str(rng.choice(names)), int(rng.integers(2**31)) if rng.random() < 1 / 3 else None

    def curve(config: Config, seed: int, shares: tuple[float, ...]) -> Iterator[float]:
        return _trained(data, build, config, seed if split is None else split, shares)

    return Task(family, f"{family}/{data}", space, curve, lambda config: float(config.get(costly, space[costly].low)))


def surrogate_task(folder: Path, scenario: str, rng: np.random.Generator) -> Task:
    """One of YAHPO Gym's problems, with up to a tenth of the gap as noise: normal, heavy-tailed or proportional."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    import yahpo

    metrics, fidelity, full, costly = SCENARIOS[scenario]
    task, metric = yahpo.Task(scenario, str(rng.choice(yahpo.tasks(scenario)))), str(rng.choice(metrics))
    anywhere = task.loss([task.sample(rng) for _ in range(500)], metric)
    floor, gap = anywhere.min(), np.median(anywhere) - anywhere.min()
    if gap < 0.003:
        return surrogate_task(folder, scenario, rng)
    level, kind = rng.choice([0, 0, 0.01, 0.03, 0.1]) * gap, rng.choice(["normal", "heavy", "proportional"])

    def curve(config: Config, seed: int, shares: tuple[float, ...]) -> Iterator[float]:
        noise = np.random.default_rng(seed)
        for share in shares:
            loss = float(task.loss([config], metric, **{fidelity: full * share})[0])
            draw = noise.standard_t(4) / 2**0.5 if kind == "heavy" else noise.standard_normal()
            yield loss + level * draw * (1 + 2 * min((loss - floor) / gap, 2) if kind == "proportional" else 1)

    name = f"{scenario}/{task.task}/{metric}"
    return Task(scenario, name, task.space(), curve, lambda config: float(task.results([config])[costly][0]))
