"""Which parameters switch others on."""

import numpy as np

from bodiag.run import Run
from bodiag.trials import Rows

MAX_LEVELS = 24  # of a parameter that switches others on


def choices_of(run: Run) -> dict[int, Rows]:
    """The parameters of `run` that take a few values, each of them repeatedly.

    Returns:
        Each one's column -> a code for each trial's value, in order of first appearance. Categories come first, and
        the rest of the order depends on the data alone, so that neither names nor the order of columns break a tie.
    """
    choices = {}
    for j, column in enumerate(run.columns):
        _, first, codes = np.unique(np.fmax(column.data, -np.inf), return_index=True, return_inverse=True)
        if 1 < len(first) <= min(MAX_LEVELS, max(len(run) / 2, 3 * (column.labels is not None))):
            choices[j] = np.argsort(np.argsort(first))[codes]
    return dict(sorted(choices.items(), key=lambda item: (run.columns[item[0]].labels is None, item[1].tolist())))


def parents_of(run: Run) -> dict[int, int]:
    """The column of each conditional parameter of `run` -> that of its parent.

    A parent is declared by the run's space, or else is a choice whose value alone says whether the child is active.
    """
    index = {name: j for j, name in enumerate(run.parameters)}
    parents = {
        index[p.name]: index[parent]
        for p in run.space or ()
        for parent in p.when or ()
        if p.name in index and parent in index
    }
    active = [~np.isnan(column.data) for column in run.columns]
    orphans = [j for j, rows in enumerate(active) if j not in parents and rows.any() and not rows.all()]
    explained: dict[int, list[int]] = {}
    for parent, codes in choices_of(run).items() if orphans else ():
        sizes, explained[parent] = np.bincount(codes), []
        for j in orphans:
            on = np.bincount(codes, weights=active[j])
            wider = sizes[on > 0].sum() < active[parent].sum() and active[parent][active[j]].all()
            if wider and ((on == 0) | (on == sizes)).all():
                explained[parent].append(j)
    # A rare value of any choice can coincide with a rare branch, so the choice that explains the most comes first.
    for parent in sorted(explained, key=lambda parent: -len(explained[parent])):
        parents = dict.fromkeys(explained[parent], parent) | parents
    return parents
