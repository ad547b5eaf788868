"""The best trial of a run."""

import numpy as np

from bodiag.diagnostics.encoding import EncodedRun
from bodiag.diagnostics.results import Best
from bodiag.run import Run
from bodiag.space import Array


def comparable_losses(run: Run, encoded: EncodedRun) -> Array:
    """The losses at the highest budget, and NaN elsewhere. With seeds, each is its configuration's mean."""
    losses = np.where(encoded.comparable, run.losses, np.nan)
    if run.seeds is not None:
        groups = encoded.configs[encoded.comparable]
        shares = losses[encoded.comparable] / np.bincount(groups)[groups]
        losses[encoded.comparable] = np.bincount(groups, weights=shares)[groups]
    return losses


def find_best(run: Run, encoded: EncodedRun) -> Best | None:
    """The first trial with the lowest comparable loss."""
    if not encoded.comparable.any():
        return None
    losses = comparable_losses(run, encoded)
    row = int(np.nanargmin(losses))
    return Best(row, int(run.numbers[row]), run.sign * float(losses[row]), run.config(row))
