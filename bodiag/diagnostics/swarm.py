"""How spread out a swarm is, iteration by iteration."""

import numpy as np

from bodiag.diagnostics.layout import lay_out
from bodiag.run import Run
from bodiag.space import Array


def diversity(run: Run) -> tuple[Array, Array]:
    """A swarm's iterations, and its diversity in each. Both are empty if the run records no iterations.

    Diversity is the particles' standard deviation in the unit cube, averaged over parameters and scaled so that
    a uniform swarm has about 1 and a collapsed one 0.
    """
    unit = np.nan_to_num(lay_out(run).unit, nan=0.5)
    noted = run.notes.get("iteration", np.full(len(run), np.nan))
    iterations = np.unique(noted[np.isfinite(noted)])
    return iterations, np.array([unit[noted == i].std(axis=0).mean() * 12**0.5 for i in iterations])
