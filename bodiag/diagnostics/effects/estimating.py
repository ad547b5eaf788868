"""From a run to its effects."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bodiag import text
from bodiag.diagnostics.effects.importance import Matters, descendants, importances, judge_matters, varying
from bodiag.diagnostics.effects.next_space import Change, choose_change, consistent, good_part, rounded, space_of
from bodiag.diagnostics.effects.results import EffectCurve, Effects, ParameterEffect
from bodiag.diagnostics.effects.sample import Sample, searched_space, take_sample, without_untried_branches
from bodiag.diagnostics.effects.surface import LEADERS, Surface
from bodiag.diagnostics.judging import as_run
from bodiag.models.gaussian_process import MAX_SCALES
from bodiag.run import Run
from bodiag.space import Parameter, Space

FEWEST = 15  # trials with a result; with many parameters, two for each
POOR = 0.4  # the quality below which a model is not believed; it must also be beyond chance
BAND = 1.645  # standard deviations on each side of a curve, for 90%


def effects(run: Any) -> Effects:
    """Find which parameters matter, how each changes the result, and which space to search next.

    Args:
        run: A `Run`, a diagnosis, or anything that `load` takes. With several objectives the answers are about
            `run.objective`; `run.select(name)` picks another.

    Returns:
        The effects. Printing them gives all the answers. Where the run cannot tell, `obstacle` says why.

    Raises:
        InputError: If the source cannot be read.

    >>> import bodiag
    >>> space = bodiag.Space(bodiag.Float("x", -1, 1), bodiag.Float("idle", -1, 1))
    >>> run = bodiag.optimize(bodiag.Problem(space, lambda config: config["x"] ** 2), "random", trials=50)
    >>> [(p.name, p.matters, p.action) for p in effects(run).parameters]
    [('x', 'yes', 'narrow'), ('idle', 'no', 'fix')]
    """
    run = as_run(run)
    if (space := searched_space(run)) is None:
        return Effects(run=run, obstacle="The run has no parameters." if len(run) else "The run has no trials yet.")
    space = Space(*(p if run.space and p.name in run.space else rounded(p) for p in space))
    space, untried = without_untried_branches(run, space)
    sample = take_sample(run, space)
    known: dict[str, Any] = {"run": run, "searched": space, "sample": sample, "notes": _notes(run, sample, untried)}
    if obstacle := _obstacle(run, sample):
        return _untold(obstacle, **known)
    surface = Surface.fit(sample)
    if surface.quality < max(POOR, 3 / len(sample.rows) ** 0.5):
        obstacle = (
            "A model of the trials predicts too poorly to tell which parameters matter. The results may be mostly "
            "noise, or depend on something that was not recorded, or need more trials."
        )
        return _untold(obstacle, quality=surface.quality, **known)

    shares, when_active = importances(surface)
    answers = judge_matters(surface, when_active)
    curves, goods, changes = zip(*(_examine(run, surface, j, answers) for j in range(len(space))), strict=True)
    final = consistent(changes)
    parameters = [
        ParameterEffect(p.name, float(shares[j]), answers[j], *final[j], goods[j], curves[j])
        for j, p in enumerate(space)
    ]
    ranked = tuple(sorted(parameters, key=lambda p: -(p.importance or 0)))
    following = space_of(final)
    known["notes"] += tuple(_branch_notes(surface, following, [p.name for p in ranked if p.action != "keep"]))
    return Effects(**known, parameters=ranked, space=following, quality=surface.quality, surface=surface)


def _examine(
    run: Run, surface: Surface, j: int, answers: list[Matters]
) -> tuple[EffectCurve | None, Parameter | None, Change]:
    """The curve of column `j`, its good part and its change, given which parameters matter by the `answers`."""
    p, matters = surface.sample.space.parameters[j], answers[j]
    if not varying(surface)[j]:
        return None, None, Change("keep", "It did not vary, so the run says nothing about it.", p)
    grid, mean, covariance = surface.curve(j)
    band = run.sign * BAND * np.sqrt(np.maximum(covariance.diagonal(), 0))
    lines = (tuple((run.sign * surface.loss(heights)).tolist()) for heights in (mean, mean - band, mean + band))
    curve = EffectCurve(tuple(map(p.from_number, grid.tolist())), *lines)
    good = good_part(surface, j, grid, mean, covariance, answers.count("yes"))
    return curve, good if matters == "yes" else None, choose_change(surface, j, matters, good, grid, mean)


def _branch_notes(surface: Surface, following: Space, changed: list[str]) -> Iterator[str]:
    """Where branches of the `following` space share a `changed` parameter, but the best trials all lie in one."""
    space = surface.sample.space
    for parent in following:
        if parent.when or not descendants(following, following.index[parent.name]) or parent.levels < 2:
            continue
        values = np.unique(surface.sample.values[:LEADERS, space.index[parent.name]])
        conditions = {name: following[name].when or {} for name in changed if name in following and name != parent.name}
        shared = [name for name, when in conditions.items() if not when or len(when.get(parent.name, ())) > 1]
        if shared and len(values) == 1:
            branch = text.config({parent.name: space[parent.name].from_number(values[0])})
            names = text.listed(shared, 4)
            yield f"The best trials all have {branch}, so the next range of {names} may not suit another {parent.name}."


def _obstacle(run: Run, sample: Sample) -> str | None:
    """Why no model can be fitted, if that is so."""
    results, size = int((~sample.lost).sum()), len(sample.space)
    if np.isnan(sample.losses).all():
        return f"No {'feasible ' * bool(run.completed.any())}trial completed, so nothing shows which parameters matter."
    if size > MAX_SCALES:
        return f"The run has {size:,} parameters, and bodiag can tell no more than {MAX_SCALES} apart."
    if results < (needed := max(FEWEST, 2 * int((sample.space.levels > 1).sum()))):
        return (
            f"With {text.count(results, 'result')} it is too early to tell which parameters matter. "
            f"That takes at least {needed}."
        )
    if np.ptp(sample.ranks[~sample.lost]) == 0:
        return f"Every trial that completed has the same {run.objective}, so no parameter made a difference to it."
    if len(np.unique(np.nan_to_num(sample.values), axis=0)) == 1:
        return "Every trial has the same configuration, so nothing shows which parameters matter."
    return None


def _untold(obstacle: str, searched: Space, **known: Any) -> Effects:
    rows = tuple(ParameterEffect(p.name, None, "unclear", "keep", "The run cannot tell.", p) for p in searched)
    return Effects(obstacle=obstacle, parameters=rows, space=searched, searched=searched, **known)


def _notes(run: Run, sample: Sample, untried: list[str]) -> tuple[str, ...]:
    notes = []
    if untried:
        notes.append(f"No trial has {text.listed(untried, word='or')}, so the space lacks that and its own parameters.")
    if run.other_objectives:
        others = text.listed(run.other_objectives)
        notes.append(f"This is about {run.objective} alone. The next space may leave out what is best for {others}.")
    if (~sample.lost & np.isnan(sample.losses)).any():
        notes.append("Trials that were stopped early are ranked by their learning curves.")
    rows = sample.rows[sample.lost]
    kinds = {"failed": run.failed[rows], "were infeasible": ~run.feasible[rows] & ~run.failed[rows]}
    kinds["were stopped early with no curve to compare"] = ~np.any([*kinds.values()], axis=0)
    if len(rows):
        happened = text.listed((kind for kind, which in kinds.items() if which.any()), word="or")
        notes.append(f"Trials that {happened} count as the worst.")
    return tuple(notes)
