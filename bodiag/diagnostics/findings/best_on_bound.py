"""The best trials press against the end of a range, so better values may lie beyond it."""

import numpy as np

from bodiag import text
from bodiag.diagnostics import thresholds
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.stats import share_below
from bodiag.space import Array
from bodiag.structure.bounds import natural_limit
from bodiag.text import listed


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    encoded = analysis.encoded
    if analysis.optimum is not None and analysis.lowest - analysis.optimum <= analysis.tolerance:
        return None
    pressed = []
    for j in np.flatnonzero(np.abs(encoded.unit[analysis.best.row] - 0.5) >= 0.5 - thresholds.ON_BOUND).tolist():
        axis, top = encoded.axes[j], encoded.unit[analysis.best.row, j] > 0.5
        bound = axis.high if top else axis.low
        natural = bound == natural_limit(axis.low, axis.high, top)
        if axis.categorical or not axis.varies or j in encoded.parents.values() or natural:
            continue
        away = np.abs(encoded.unit[encoded.sample, j] - top)
        known = ~np.isnan(away + encoded.loss_ranks)
        if len(set(away[known].tolist())) > 2 and _leans(away[known], encoded.loss_ranks[known]):
            pressed.append(f"{axis.name} at its {'upper' if top else 'lower'} end ({text.number(bound)})")
    if (
        not pressed
        or tests.keys() & {"payoff", "failures", "direction"}
        or analysis.run.several_objectives
        or analysis.only_noise
    ):
        return None
    message = f"The best trial, like most of the next best, has {listed(pressed, 3)}."
    return Finding("best-on-bound", "The best lies on a bound", message, "Widen the range on that side, if it can be.")


def _leans(away: Array, loss_ranks: Array) -> bool:
    """Most of the five best trials are near the bound, and trials near it beat the others."""
    near = away <= thresholds.NEAR_BOUND
    leaders = near[np.argsort(loss_ranks, kind="stable")[:5]]
    return bool(leaders.sum() >= 4 and (~near).sum() >= 5 and share_below(loss_ranks[near], loss_ranks[~near]) > 0.7)
