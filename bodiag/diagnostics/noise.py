"""How much results vary at one good configuration, where the run has measured that: in repeats or in folds."""

import re

import numpy as np

from bodiag.diagnostics import thresholds
from bodiag.diagnostics.crowding import distances
from bodiag.diagnostics.stats import quantile, ranks
from bodiag.run import Run
from bodiag.space import Array, Mask
from bodiag.trials import Rows

_FOLD = re.compile(r"(?:split|fold)[\s_]?\d+(?:[\s_](.+))?", re.IGNORECASE)


def measured_noise(run: Run, losses: Array, configs: Rows) -> tuple[float, str] | None:
    """The standard deviation of a good trial's result and its source, "repeats" or "folds"; None without either.

    Args:
        run: The run.
        losses: Its comparable losses, and NaN for the other trials.
        configs: A number for each trial, equal for equal configurations.
    """
    rows = np.flatnonzero(~np.isnan(losses))
    if (repeats := _from_repeats(losses[rows], configs[rows])) is not None:
        return repeats, "repeats"
    good = rows[losses[rows] <= quantile(losses[rows], 0.25)]
    if (folds := _from_folds(fold_scores(run)[good[:1000]])) is not None:
        return folds, "folds"
    return None


def _from_repeats(losses: Array, configs: Rows) -> float | None:
    """The pooled spread of the better half of the repeated configurations."""
    counts = np.bincount(configs)
    if counts.max() < 2:
        return None
    again = counts[configs] > 1
    _, first, groups = np.unique(configs[again], return_index=True, return_inverse=True)
    scale = float(np.abs(losses).max()) or 1.0
    counts, offsets = np.bincount(groups), losses[again] / scale - losses[again][first][groups] / scale
    shifts = np.bincount(groups, offsets) / counts
    squares, means = np.bincount(groups, (offsets - shifts[groups]) ** 2), losses[again][first] / scale + shifts
    good = means <= max(quantile(means), quantile(losses, 0.25) / scale)
    if (freedom := (counts[good] - 1).sum()) < thresholds.MIN_FREEDOM:
        return 0.0 if not squares.any() and (counts - 1).sum() >= 2 else None
    return scale * float(np.sqrt(squares[good].sum() / freedom))


def fold_scores(run: Run) -> Array:
    """A row for each trial of `run` and a column for each fold, from metrics such as `split0_test_score`."""
    own = (None, run.objective, run.objective.removeprefix("mean_"), f"test_{run.objective}")
    names = [name for name in run.metrics if (match := _FOLD.fullmatch(name)) and match[1] in own]
    return np.column_stack([run.metrics[name] for name in names]) if names else np.zeros((len(run), 0))


def _from_folds(scores: Array) -> float | None:
    """The standard error of the mean over folds.

    Where all trials share their folds, some folds are harder for all. New folds of the same data would still hold the
    same hard cases, so only a quarter of that variance counts.
    """
    scores = scores[np.isfinite(scores).all(axis=1)]
    trials, folds = scores.shape
    if folds < 2 or not trials:
        return None
    centred = scores - scores.mean(axis=1, keepdims=True)
    total = (centred**2).sum() / trials / (folds - 1)
    own = ((centred - centred.mean(axis=0)) ** 2).sum() / (trials - 1) / (folds - 1) if trials > 1 else total
    return float(np.sqrt((own + max(total - own, 0) / 4) / folds))


def is_deterministic(points: Array, losses: Array, categorical: Mask) -> bool:
    """Whether good trials tie exactly, and do so with their neighbours. Ties by chance would be between any two."""
    good = losses <= quantile(losses, 0.75)
    first, second = np.triu_indices(good.sum(), 1)
    tied = losses[good][first] == losses[good][second]
    independent = good.sum() - len(np.unique(losses[good]))  # as many ties as are needed to link the equal ones
    if independent < 3:
        return False
    apart = ranks(distances(points[good], points[good], categorical)[first, second])[tied].mean()
    return bool(apart < thresholds.TIED_NEIGHBOURS and (0.5 - apart) * (12 * independent) ** 0.5 > 3)
