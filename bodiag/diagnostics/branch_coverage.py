"""Could a branch that the run left behind hold something better than where it settled?"""

import math

import numpy as np

from bodiag.diagnostics import thresholds
from bodiag.diagnostics.analysis import Analysis, BranchTrials
from bodiag.diagnostics.basins import chance_below
from bodiag.diagnostics.stats import quantile
from bodiag.space import Array, Mask

FEW = 3  # losses that are too few to show a branch's spread
MODELLED = 40  # trials of a branch that the basin models are fitted to


def other_branches(analysis: Analysis) -> list[tuple[BranchTrials, float]]:
    """The branches but the main one, each with the chance that it hides something better, likeliest first.

    The values of a plain category share their other parameters, so a few trials are enough to judge one.
    """
    others = [branch for branch in analysis.branches if branch is not analysis.main_branch]
    if not analysis.encoded.branches:
        others = [branch for branch in others if branch.rows.sum() < FEW]
    chances = ((branch, _chance(branch, analysis) ** _power(branch, analysis)) for branch in others)
    return sorted(chances, key=lambda pair: -pair[1])


def untried(analysis: Analysis) -> list[str]:
    """Declared values of the branching choice that no trial took."""
    space, name = analysis.run.space, analysis.encoded.branch
    choices = getattr(space[name], "choices", ()) if space and name and name in space else ()
    tried = [branch.value for branch in analysis.branches]
    return [f"{name} = {choice}" for choice in choices if choice not in tried]


def _power(branch: BranchTrials, analysis: Analysis) -> float:
    """What the run learned about the parameters that a branch shares with the main one holds for both."""
    main = analysis.main_branch
    shared = (branch.columns & main.columns).sum() / max(branch.parameters, 1) if main else 0
    return float(1 + (thresholds.SHARED_BRANCH - 1) * shared)


def _chance(branch: BranchTrials, analysis: Analysis) -> float:
    """The geometric mean of two estimates: one from the losses alone, one from where they were measured."""
    if not len(branch.losses):
        behind = (analysis.run.states[branch.rows] == "pruned").all()  # they were losing when they were stopped
        return (0.7 if behind else 1.0) * float(branch.rows.sum() < 10)  # failing again and again rules a branch out
    if not branch.parameters or not analysis.gap:
        return 0.0
    missed = _chance_missed(branch, analysis)
    rows = np.flatnonzero(branch.rows & analysis.encoded.comparable)
    rows = np.union1d(rows[:MODELLED], rows[branch.losses.argmin()])
    points = _varying(analysis.encoded.unit[rows], analysis.encoded.categorical)
    if len(rows) < FEW or not points.size or not np.isfinite(analysis.reached):
        return missed
    far = 1e6 * analysis.gap
    heights = np.clip(analysis.losses[rows] - analysis.reached + 2 * analysis.margin, -far, far) / analysis.gap
    return math.sqrt(missed * chance_below(points, heights))


def _chance_missed(branch: BranchTrials, analysis: Analysis) -> float:
    """If this branch held a better loss than the run reached, the chance that its trials would all look this poor.

    Around a minimum in d parameters, the share of a branch within a height h of its floor grows as h^(d/2). Half of it
    lies below its median, which sets the scale. The trials count as independent draws.
    """
    if branch.best <= analysis.reached:
        return 1.0
    behind = branch.best - analysis.reached
    if len(branch.losses) < FEW:  # take its spread to be as wide as the run's, or as its own distance from the lead
        height = behind / (behind + max(behind, analysis.gap))
    else:
        height = behind / (quantile(branch.losses) - analysis.reached)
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
