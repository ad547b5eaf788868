"""Several objectives: the Pareto front, and its hypervolume over time."""

from dataclasses import dataclass

import numpy as np

from bodiag.diagnostics.results import Record
from bodiag.run import Run
from bodiag.space import Array, Mask

MAX_POINTS = 40  # on the curve of hypervolumes
MAX_EXACT = 4  # objectives; with more, the hypervolume is approximated


@dataclass(frozen=True)
class Front(Record):
    """The trials that no other beats in every objective.

    Attributes:
        objectives: The objectives' names.
        directions: "minimize" or "maximize", for each.
        rows: The rows of the trials on the front, best in the first objective first.
        trials: Their numbers in the source.
        counts: Numbers of trials, rising to the whole run.
        hypervolumes: The hypervolume of the front after that many trials, as a share of the final one. Each
            objective runs from its best value to the ninth decile, and the reference point lies a tenth beyond.
    """

    objectives: tuple[str, ...]
    directions: tuple[str, ...]
    rows: tuple[int, ...]
    trials: tuple[int, ...]
    counts: tuple[int, ...]
    hypervolumes: tuple[float, ...]

    @property
    def recent_gain(self) -> float:
        """The share of the hypervolume that the second half of the run added."""
        return 1 - float(np.interp(self.counts[-1] / 2, self.counts, self.hypervolumes))


def objective_losses(run: Run) -> Array:
    """A row for each trial of `run` and a column for each objective, lower being better; NaN unless all are known."""
    others = [run.other_values[name] * (1 if way == "minimize" else -1) for name, way in run.other_objectives.items()]
    losses = np.column_stack([run.losses, *others])
    return np.where(np.isfinite(losses).all(axis=1, keepdims=True), np.clip(losses, -1e300, 1e300), np.nan)


def dominated_share(run: Run) -> Array:
    """For each trial of a short `run`, the share of the others that dominate it; NaN without a result."""
    losses = objective_losses(run)
    no_worse = np.logical_and.reduce([column[:, None] >= column for column in losses.T])
    return np.where(np.isnan(losses[:, 0]), np.nan, (no_worse & ~no_worse.T).sum(axis=1) / max(len(run), 1))


def find_front(run: Run, comparable: Mask) -> Front | None:
    """The front of the `comparable` trials of `run`, or None if it has one objective or no trial has them all."""
    if not run.other_objectives:
        return None
    import moocore

    losses = objective_losses(run)
    rows = np.flatnonzero(comparable & ~np.isnan(losses[:, 0]))
    if not len(rows):
        return None
    low = losses[rows].min(axis=0)
    span = np.quantile(losses[rows[:: len(rows) // 2000 + 1]], 0.9, axis=0, method="higher") - low
    counts = np.unique(np.linspace(0, len(run), MAX_POINTS + 1).round().astype(int))[1:]
    front, volumes = rows[:0], []
    measure = moocore.hypervolume if losses.shape[1] <= MAX_EXACT else moocore.hv_approx
    options = {} if losses.shape[1] <= MAX_EXACT else {"nsamples": 2000}
    for new in np.split(rows, rows.searchsorted(counts[:-1])):
        if len(front := np.append(front, new)):
            front = front[moocore.is_nondominated(losses[front], keep_weakly=True)]
        points = (losses[front] - low) / np.where(span > 0, span, 1)
        points = points[(points < 1.1).all(axis=1)]
        volumes.append(measure(points, ref=np.full(len(low), 1.1), **options) if len(points) else 0.0)
    front = front[np.argsort(losses[front, 0], kind="stable")]
    return Front(
        (run.objective, *run.other_objectives),
        (run.direction, *run.other_objectives.values()),
        tuple(front.tolist()),
        tuple(run.numbers[front].tolist()),
        tuple(counts.tolist()),
        tuple((np.array(volumes) / (volumes[-1] or 1)).tolist()),
    )
