"""How spread out a swarm is, iteration by iteration."""

import numpy as np

from bodiag.diagnostics.encoding import unit_cube
from bodiag.run import Run
from bodiag.space import Array


def diversity(run: Run, unit: Array | None = None) -> tuple[Array, Array]:
    """The iterations of the swarm in `run`, and its diversity in each. Both are empty if it records none.

    Diversity is the particles' standard deviation in the unit cube, averaged over the active parameters and scaled so
    that a uniform swarm has about 1 and a collapsed one 0. `unit` spares placing the trials again.
    """
    noted = run.notes.get("iteration", np.full(len(run), np.nan))
    rows = np.isfinite(noted)
    iterations, index = np.unique(noted[rows], return_inverse=True)
    total, weight = np.zeros((2, len(iterations)))
    for column in (unit_cube(run)[1] if unit is None else unit).T:
        active = rows & ~np.isnan(column)
        groups, values = index[active[rows]], column[active]
        counts = np.bincount(groups, minlength=len(iterations))
        means = np.bincount(groups, values, len(iterations)) / np.maximum(counts, 1)
        total += np.sqrt(12 * counts * np.bincount(groups, (values - means[groups]) ** 2, len(iterations)))
        weight += counts
    return iterations, total / np.maximum(weight, 1)
