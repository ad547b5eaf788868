"""How often a comparison is wrong: `python -m benchmarks.comparisons`.

A generator runs on many seeds. Two groups drawn from those runs differ by chance alone, so any winner is false. Two
generators' whole pools give the true probability of improvement, which the interval from two groups should cover.
"""

import numpy as np

import bodiag
from bodiag.stats import ALPHA, rank_test

POOL, REPEATS, TRIALS = 500, 10_000, 50
PROBLEMS = ("digits", "two-wells")  # many ties, and none


def finals(generator: str) -> np.ndarray:
    """The best loss of each seed, with a row for each problem."""
    return np.array(
        [[np.nanmin(bodiag.optimize(p, generator, TRIALS, seed).losses) for seed in range(POOL)] for p in PROBLEMS]
    )


def main() -> None:
    tpe, random, rng = finals("tpe"), finals("random"), np.random.default_rng(0)
    print("| Problem | Seeds | False winners | Interval covers the truth |\n|---|---|---|---|")
    for name, rows in (*zip(PROBLEMS, ([0], [1]), strict=True), ("both", [0, 1])):
        truth = rank_test(tpe[rows], random[rows]).probability
        for seeds in (5, 10, 20):
            false = covered = 0
            for _ in range(REPEATS):
                some, others = rng.permutation(POOL)[: 2 * seeds].reshape(2, seeds)
                false += rank_test(tpe[rows][:, some], tpe[rows][:, others]).p_value <= ALPHA
                low, high = rank_test(tpe[rows][:, some], random[rows][:, some]).interval()
                covered += low <= truth <= high
            print(f"| {name} | {seeds} | {false / REPEATS:.1%} | {covered / REPEATS:.1%} |", flush=True)


if __name__ == "__main__":
    main()
