"""Could a branch that the run left behind hold something better than where it settled?"""

import math

import numpy as np

from bodiag.diagnostics.basins import chance_below
from bodiag.diagnostics.stats import Mask, quantile
from bodiag.diagnostics.survey import Branch, Survey
from bodiag.space import Array

FEW = 3  # losses that are too few to show a branch's spread
MODELLED = 40  # trials of a branch that the basin models are fitted to


def rivals(survey: Survey) -> list[tuple[Branch, float]]:
    """The branches other than the home one, each with the chance that it hides something better, likeliest first.

    The values of a plain category share their other parameters, so a few trials are enough to judge one.
    """
    others = [branch for branch in survey.branches if branch is not survey.home]
    if not survey.layout.branches:
        others = [branch for branch in others if branch.rows.sum() < FEW]
    return sorted(((branch, _chance(branch, survey)) for branch in others), key=lambda pair: -pair[1])


def untried(survey: Survey) -> list[str]:
    """Declared values of the branching choice that no trial took."""
    space, name = survey.run.space, survey.layout.branch
    choices = getattr(space[name], "choices", ()) if space and name and name in space else ()
    tried = [branch.value for branch in survey.branches]
    return [f"{name} = {choice}" for choice in choices if choice not in tried]


def _chance(branch: Branch, survey: Survey) -> float:
    """The geometric mean of two estimates: one from the losses alone, one from where they were measured."""
    if not len(branch.losses):
        return float(branch.rows.sum() < 10)  # one that fails or is cut off again and again is ruled out
    if not branch.parameters or not survey.gap:
        return 0.0
    missed = _chance_missed(branch, survey)
    rows = np.flatnonzero(branch.rows & survey.layout.comparable)
    rows = np.union1d(rows[:MODELLED], rows[branch.losses.argmin()])
    points = _varying(survey.layout.unit[rows], survey.layout.categorical)
    if len(rows) < FEW or not points.size or not np.isfinite(survey.reached):
        return missed
    heights = np.minimum(survey.losses[rows] - survey.reached + survey.tolerance, 1e6 * survey.gap) / survey.gap
    return math.sqrt(missed * chance_below(points, heights))


def _chance_missed(branch: Branch, survey: Survey) -> float:
    """If this branch held a better loss than the run reached, the chance that its trials would all look this poor.

    Around a minimum in d parameters, the share of a branch within a height h of its floor grows as h^(d/2). Half of it
    lies below its median, which sets the scale. The trials count as independent draws.
    """
    if branch.best <= survey.reached:
        return 1.0
    behind = branch.best - survey.reached
    if len(branch.losses) < FEW:  # take its spread to be as wide as the run's, or as its own distance from the lead
        height = behind / (behind + max(behind, survey.gap))
    else:
        height = behind / (quantile(branch.losses) - survey.reached)
    return math.exp(-len(branch.losses) * height ** (branch.parameters / 2) / 2)


def _varying(unit: Array, categorical: Mask) -> Array:
    """The columns that vary, in a form and an order that depend on neither names nor labels."""
    columns = []
    marked = np.where(np.isnan(unit), np.where(categorical, -1, 0.5), unit).round(9)
    for cells, category in zip(marked.T.tolist(), categorical, strict=True):
        places = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
        if len(places) > 1:
            columns.append([places[cell] / (len(places) - 1) for cell in cells] if category else cells)
    count = len(unit)
    return (1 + np.array(sorted(columns)).T * (count - 1)) / (count + 1)  # the true bounds lie beyond those seen
