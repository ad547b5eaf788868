"""Which parameters switch others on, and which choice splits the run into branches."""

from collections import Counter

import numpy as np

from bodiag.diagnostics.axes import Axis
from bodiag.diagnostics.stats import Rows
from bodiag.run import Run
from bodiag.space import Array

MAX_BRANCHES = 24


def choices_of(unit: Array, axes: tuple[Axis, ...]) -> dict[int, Rows]:
    """The columns with a few repeated values, each as codes in order of first appearance."""
    choices = {}
    for j, axis in enumerate(axes):
        if axis.varies and (axis.categorical or axis.levels is not None or axis.declared):
            cells = np.nan_to_num(unit[:, j], nan=-1).tolist()
            codes = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
            if 1 < len(codes) <= min(MAX_BRANCHES, len(unit) / 2):
                choices[j] = np.array([codes[cell] for cell in cells])
    # An order that depends on the data alone, so that neither names nor the order of columns break a tie.
    return dict(sorted(choices.items(), key=lambda item: (not axes[item[0]].categorical, item[1].tolist())))


def parents_of(run: Run, unit: Array, choices: dict[int, Rows]) -> dict[int, int]:
    """Child column -> parent column: as declared, or else a choice whose value alone says if the child is active."""
    index = {name: j for j, name in enumerate(run.parameters)}
    active = ~np.isnan(unit)
    counts = active.sum(axis=0)
    parents = {
        index[p.name]: index[parent]
        for p in run.space or ()
        for parent in p.when or ()
        if p.name in index and parent in index
    }
    for j in np.flatnonzero((counts > 0) & (counts < len(unit))).tolist():
        for parent, codes in () if j in parents else choices.items():
            on = np.bincount(codes, weights=active[:, j])
            wider = counts[parent] > counts[j] and active[active[:, j], parent].all()
            if wider and ((on == 0) | (on == np.bincount(codes))).all():
                parents[j] = parent
                break
    return parents


def top_choice(
    unit: Array, axes: tuple[Axis, ...], choices: dict[int, Rows], parents: dict[int, int], loss_ranks: Array
) -> int | None:
    """The always-active choice with the most children; without one, the category that explains most of the loss."""
    always = [j for j in choices if not np.isnan(unit[:, j]).any()]
    children = Counter(parents.values())
    if any(children[j] for j in always):
        return max(always, key=children.__getitem__)
    centred = np.nan_to_num(loss_ranks - 0.5)

    def explained(j: int) -> float:
        sums = np.bincount(choices[j], weights=centred)
        return float((sums**2 / np.bincount(choices[j])).sum() - (len(sums) - 1) / 12)  # less what chance explains

    return max((j for j in always if axes[j].categorical), key=explained, default=None)
