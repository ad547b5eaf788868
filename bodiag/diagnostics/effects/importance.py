"""How much each parameter changes the result, and whether the trials prove it."""

import dataclasses
from typing import Literal

import numpy as np

from bodiag.diagnostics.effects.surface import Surface
from bodiag.space import Array, Choice, Space

Matters = Literal["yes", "no", "unclear"]

DRAWS = 512  # random configurations that stand for the whole space
PROOF = 3.0  # the log of how much likelier the trials must be with a parameter than without it
DISPROOF = 3.0  # and how much less likely if it is made to matter, to rule it out
MATTERING = 1.0  # the length scale that it is given for that
SMALL = 0.02  # of the importance: less does not matter
SURE = 0.7  # the quality of a model that can rule a parameter out
ENOUGH = 25  # trials in which a parameter is active, to rule it out


def importances(surface: Surface) -> tuple[Array, Array]:
    """Each parameter's share of the total effects (Jansen, 1999) over random configurations, not over the trials.

    Returns:
        The shares, which add up to 1, and each divided by how often its parameter is active.
    """
    space = surface.sample.space
    first, second = np.random.default_rng(1).random((2, DRAWS, len(space)))
    points = space.snap(first)
    base, totals = surface.process.mean(points), np.zeros(len(space))
    for j in np.flatnonzero(varying(surface)):
        redrawn = np.where(np.arange(len(space)) == j, second, first)
        totals[j] = np.mean((surface.process.mean(space.snap(redrawn)) - base) ** 2)
    shares = totals / (totals.sum() or 1)
    return shares, shares / np.maximum((~np.isnan(points)).mean(axis=0), 1 / DRAWS)


def varying(surface: Surface) -> list[bool]:
    """Which parameters took more than one value."""
    return [len(np.unique(column[~np.isnan(column)])) > 1 for column in surface.sample.values.T]


def descendants(space: Space, j: int) -> list[int]:
    """The columns that column `j` switches on, directly or not."""
    found: set[int] = set()
    for child, parent, _ in space.conditions:  # parents come first
        if parent == j or parent in found:
            found.add(child)
    return sorted(found)


def evidence(surface: Surface, j: int) -> float:
    """The log likelihood that the model loses when column `j` is hidden from it, and it may call more of it noise."""
    process = surface.process
    points = process.points.copy()
    points[:, j] = 0.5 + 0 * points[:, j]
    points[:, descendants(surface.sample.space, j)] = np.nan
    unexplained = (0, process.noise**2, 0.15, 0.6)
    blind = (dataclasses.replace(process, points=points, variances=process.variances + more) for more in unexplained)
    return process.log_likelihood() - max(model.log_likelihood() for model in blind)


def evidence_against(surface: Surface, j: int) -> float:
    """The log likelihood that the model loses when column `j` is given the length scale of a parameter that matters."""
    process = surface.process
    lengths = np.where(np.arange(len(process.lengths)) == j, MATTERING, process.lengths)
    return process.log_likelihood() - dataclasses.replace(process, lengths=lengths).log_likelihood()


def judge_matters(surface: Surface, when_active: Array) -> list[Matters]:
    """Whether each parameter matters, given its importance `when_active`."""
    space, answers = surface.sample.space, list[Matters]()
    for j, varies in enumerate(varying(surface)):
        small, proved = when_active[j] < SMALL, varies and evidence(surface, j) > PROOF
        if proved and not small:
            answers.append("yes")
        elif varies and small and surface.quality >= SURE and _explored(surface, j):
            answers.append("no" if evidence_against(surface, j) > DISPROOF and not proved else "unclear")
        else:
            answers.append("unclear")
    for j in np.flatnonzero(varying(surface)).tolist():  # a parent matters as much as what it switches on
        family = {answers[member] for member in (j, *descendants(space, j))}
        answers[j] = "yes" if "yes" in family else "unclear" if "unclear" in family else "no"
    return answers


def _explored(surface: Surface, j: int) -> bool:
    """Enough trials have the parameter, and they reach every choice or most of the range."""
    p, tried = surface.sample.space.parameters[j], surface.process.points[:, j]
    tried = np.sort(tried[~np.isnan(tried)])
    if len(tried) < ENOUGH:
        return False
    if isinstance(p, Choice):
        return bool((np.unique(tried, return_counts=True)[1] >= 2).sum() == p.levels)
    return bool(tried[-2] - tried[1] >= min(0.6, 0.9 - 1 / p.levels))
