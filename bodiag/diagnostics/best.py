"""The best trial of a run."""

import numpy as np

from bodiag.diagnostics.encoding import EncodedRun
from bodiag.diagnostics.results import Best
from bodiag.run import Run
from bodiag.space import Array, Mask


def comparable_losses(run: Run, encoded: EncodedRun) -> Array:
    """The losses of `run` that `encoded` marks as comparable, and NaN elsewhere.

    With seeds, each is its configuration's mean. One that was not evaluated in full may have had the easy instances or
    a lucky seed, so it ranks just behind the best of those that were.
    """
    losses = np.where(encoded.comparable, run.losses, np.nan)
    if run.seeds is not None and encoded.comparable.any():
        groups = encoded.configs[encoded.comparable]
        shares = losses[encoded.comparable] / np.bincount(groups)[groups]
        means, full = np.bincount(groups, weights=shares)[groups], _in_full(run, encoded, run.seeds)[groups]
        losses[encoded.comparable] = np.where(full, means, np.maximum(means, np.nextafter(means[full].min(), np.inf)))
    return losses


def _in_full(run: Run, encoded: EncodedRun, seeds: Array) -> Mask:
    """Which configurations completed on all the usual seeds, and failed on none."""
    pairs = np.unique(np.column_stack([encoded.configs, np.nan_to_num(seeds)])[encoded.comparable], axis=0)
    counts = np.bincount(pairs[:, 0].astype(int), minlength=encoded.configs.max() + 1)
    sound = counts * ~np.isin(np.arange(len(counts)), encoded.configs[run.failed | ~run.feasible])
    counts = sound if sound.any() else counts
    if run.generator == "smac3":  # a challenger must match the incumbent on every instance and seed
        return counts == counts.max()
    repeated = np.sort(counts[counts > 1])
    return counts >= (repeated[len(repeated) // 2] if len(repeated) > 1 else 1)


def unbeatable(run: Run) -> Best | None:
    """The first trial of `run` whose value is infinitely good. Its tool calls it the best, but no test can use it."""
    rows = np.flatnonzero((run.sign * run.values == -np.inf) & (run.states == "complete") & run.feasible).tolist()
    return next((Best(row, int(run.numbers[row]), float(run.values[row]), run.config(row)) for row in rows), None)


def find_best(run: Run, encoded: EncodedRun) -> Best | None:
    """The first trial with the lowest comparable loss."""
    if not encoded.comparable.any():
        return None
    losses = comparable_losses(run, encoded)
    row = int(np.nanargmin(losses))
    return Best(row, int(run.numbers[row]), run.sign * float(losses[row]), run.config(row))
