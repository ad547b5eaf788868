"""Rewrite the samples that are Optuna studies of really trained models. They hold real times, so no two are alike."""

import dataclasses
import warnings
from pathlib import Path

import numpy as np
import optuna
from sklearn.datasets import load_digits
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

import bodiag

FOLDER = Path(__file__).parents[1] / "sample_runs"
FEATURES, LABELS = load_digits(return_X_y=True)
REST, TEST = train_test_split(np.arange(len(LABELS)), test_size=500, random_state=0)


def split(seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training, validation and test data. The first two are drawn anew for each seed, which makes the results noisy."""
    parts = *train_test_split(REST, train_size=700, test_size=400, random_state=seed), TEST
    return [(FEATURES[rows] / 16, LABELS[rows]) for rows in parts]


def network(trial: optuna.Trial) -> float:
    model = MLPClassifier(
        (trial.suggest_int("units", 8, 128, log=True),),
        activation=trial.suggest_categorical("activation", ["relu", "tanh", "logistic"]),
        learning_rate_init=trial.suggest_float("learning_rate", 1e-4, 1, log=True),
        alpha=trial.suggest_float("weight_decay", 1e-6, 10, log=True),
        batch_size=trial.suggest_int("batch_size", 32, 256, log=True),
        beta_1=trial.suggest_float("momentum", 0.5, 0.99),
        random_state=trial.number,
    )
    train, validation, test = split(trial.number)
    for epoch in range(1, 13):
        model.partial_fit(*train, classes=np.arange(10))
        trial.report(accuracy := model.score(*validation), epoch)
        if epoch < 12 and trial.should_prune():
            raise optuna.TrialPruned
    trial.set_user_attr("test_accuracy", model.score(*test))
    return accuracy


def forest(trial: optuna.Trial) -> tuple[float, int]:
    model = ExtraTreesClassifier(
        trial.suggest_int("trees", 1, 60, log=True),
        max_depth=trial.suggest_int("max_depth", 2, 20),
        min_samples_leaf=trial.suggest_int("min_samples_leaf", 1, 40, log=True),
        max_features=trial.suggest_float("max_features", 0.02, 1, log=True),
        random_state=trial.number,
    )
    train, validation, _ = split(trial.number)
    model.fit(*train)
    trial.set_user_attr("log_loss", log_loss(validation[1], model.predict_proba(validation[0])))
    trial.set_constraint("depth over 12", max(tree.get_depth() for tree in model.estimators_) - 12)
    return 1 - model.score(*validation), sum(tree.tree_.node_count for tree in model.estimators_)


def save(study: optuna.Study, name: str, title: str) -> None:
    dataclasses.replace(bodiag.load(study), name=title).save(FOLDER / f"{name}.jsonl", force=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    pruner = optuna.pruners.MedianPruner(n_warmup_steps=2)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0), pruner=pruner)
    study.set_metric_names(["accuracy"])
    study.optimize(network, n_trials=100, n_jobs=2)
    save(study, "pruned", "Optuna on a network for digits, with pruning")

    study = optuna.create_study(directions=["minimize"] * 2, sampler=optuna.samplers.TPESampler(seed=0))
    study.set_metric_names(["error", "nodes"])
    study.optimize(forest, n_trials=120)
    save(study, "two-objectives", "Optuna on a forest for digits: error against size")
