"""Fit the weights of the forecast on the tuning families, and print them."""

import argparse
from collections.abc import Iterable

import numpy as np
from sklearn.linear_model import QuantileRegressor

import bodiag
from benchmarks.real_studies import PLAIN
from benchmarks.real_verdicts import TUNING, add_corpus_options, corpus, more_searches
from bodiag import Run
from bodiag.diagnostics.forecast import FLOOR, features


def examples(runs: Iterable[Run]) -> tuple[np.ndarray, np.ndarray]:
    """The features at each look, and the logarithm of what as many trials again then gained."""
    known, gained = [], []
    for run in runs:
        for look in (20, 35, 50, 75, 100) if len(run) >= 200 else (30, 60):
            analysis = bodiag.diagnose(run.take(slice(look))).analysis
            if analysis and analysis.gap > 0 and (row := features(analysis, look)) is not None:
                known.append(row)
                gained.append((analysis.lowest - np.nanmin(run.losses[: 2 * look])) / analysis.gap)
    return np.array(known), np.log(np.clip(gained, 0, 5) + FLOOR)


def fit(known: np.ndarray, gained: np.ndarray) -> np.ndarray:
    models = (QuantileRegressor(quantile=share, alpha=0, fit_intercept=False) for share in (0.1, 0.5, 0.9))
    return np.array([model.fit(known, gained).coef_ for model in models])


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.fit_forecast", description=__doc__)
    add_corpus_options(parser)
    arguments = parser.parse_args()
    runs = [study.run for study in corpus(TUNING, arguments) if study.kind in (*PLAIN, "median-pruner", "hyperband")]
    runs += [run for run, _ in more_searches(arguments.searches)]
    print(*fit(*examples(runs)).round(3).tolist(), sep=",\n")


if __name__ == "__main__":
    main()
