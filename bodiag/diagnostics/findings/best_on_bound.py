"""The best trials press against the end of a range, so better values may lie beyond it."""

import numpy as np

from bodiag import text
from bodiag.diagnostics.findings.fixes import Tests
from bodiag.diagnostics.inferred import listed
from bodiag.diagnostics.results import Finding
from bodiag.diagnostics.stats import share_below
from bodiag.diagnostics.survey import Survey
from bodiag.space import Array

EDGE = 0.02  # of the range: the best trial is this close to a bound
NEAR = 0.1  # and most of the next best are this close


def find(survey: Survey, tests: Tests) -> Finding | None:
    layout = survey.layout
    if survey.optimum is not None and survey.lowest - survey.optimum <= survey.tolerance:
        return None
    pressed = []
    for j in np.flatnonzero(np.abs(layout.unit[survey.best.row] - 0.5) >= 0.5 - EDGE).tolist():
        axis, top = layout.axes[j], layout.unit[survey.best.row, j] > 0.5
        bound = axis.high if top else axis.low
        if axis.categorical or not axis.varies or j in layout.parents.values() or _natural(bound, top, axis.low):
            continue
        away = np.abs(layout.unit[layout.sample, j] - top)
        known = ~np.isnan(away + layout.standing)
        if len(set(away[known].tolist())) > 2 and _leans(away[known], layout.standing[known]):
            pressed.append(f"{axis.name} at its {'upper' if top else 'lower'} end ({text.number(bound)})")
    if not pressed or tests.keys() & {"payoff", "failures"}:
        return None
    message = f"The best trial, like most of the next best, has {listed(pressed, 3)}."
    return Finding("best-on-bound", "The best lies on a bound", message, "Widen the range on that side, if it can be.")


def _natural(bound: float, top: bool, low: float) -> bool:
    """Zero, a count of one and a share of one usually cannot be passed."""
    return bound == 0 or (bound == 1 and (not top or low >= 0))


def _leans(away: Array, standing: Array) -> bool:
    """Most of the five best trials are near the bound, and trials near it beat the others."""
    near = away <= NEAR
    leaders = near[np.argsort(standing, kind="stable")[:5]]
    return bool(leaders.sum() >= 4 and (~near).sum() >= 5 and share_below(standing[near], standing[~near]) > 0.7)
