"""Does the run converge: does its sampling gather more than chance explains?"""

import math

import numpy as np

from bodiag import text
from bodiag.diagnostics.crowding import closeness, crowding
from bodiag.diagnostics.encoding import EncodedRun
from bodiag.diagnostics.grids import USED_UP, is_grid, used_share
from bodiag.diagnostics.results import Criterion, Verdict
from bodiag.diagnostics.stats import clustering, quantile, ranks, trend
from bodiag.run import Run
from bodiag.space import Array

THRESHOLD = 2.6  # a shuffled order exceeds it about once in 130 times
START = 50  # trials that count even on a tiny grid
MIN_TO_TEST = 15
MIN_TO_DENY = 30  # in fewer trials even a sound optimiser often shows nothing

_BY_ORDER = {
    "grid": Verdict("no", "This is a grid search. Its trials were fixed beforehand, so they cannot gather anywhere."),
    "random": Verdict("no", "This is a random search. It ignores its results, so its trials cannot gather anywhere."),
    "manual": Verdict("undecided", "These trials were chosen by hand, so their order says nothing about an optimiser."),
    "unknown": Verdict(
        "undecided", "The source does not say in which order the trials ran, so no trend can be tested."
    ),
}


def order_of(run: Run, encoded: EncodedRun) -> str:
    """The run's own `order`, or "grid" where the trials show that."""
    return "grid" if run.order in ("search", "unknown") and is_grid(encoded) else run.order


def gathering(encoded: EncodedRun) -> Criterion:
    """Two signs in one statistic: later trials are more crowded, and neighbours in space are neighbours in time.

    The second can only back up the first: a search that wanders about without narrowing does not converge. A search
    that never repeats must spread out again once it has used up the good cells of a grid, so only its start counts.
    """
    pairs, crowded = encoded.pairs, encoded.crowding
    if (share := used_share(encoded, encoded.proposals)) > USED_UP and len(pairs) > START:
        count = max(START, int(np.searchsorted(encoded.sample, len(encoded.proposals) * USED_UP / share)))
        crowded = crowding(pairs := pairs[:count, :count])
    narrowing = trend(crowded)
    lingering = min(clustering(closeness(pairs)), 4 * max(narrowing, 0))
    return Criterion(
        "Gathering",
        "The trials could have come in any order, as in random search.",
        "rise in crowding, in standard deviations",
        (narrowing + 0.4 * lingering) / math.hypot(1, 0.4),
        THRESHOLD,
        "gathering",
    )


def neighbourhoods(run: Run, encoded: EncodedRun) -> Array:
    """Each sampled trial's rank by the results of the trials around it: near 1 among the best. Its own do not count."""
    merit = np.where(run.failed[encoded.sample], 0, 1 - np.nan_to_num(encoded.loss_ranks, nan=0.5))
    weights = closeness(encoded.pairs) ** 4
    np.fill_diagonal(weights, 0)
    return ranks((weights @ merit / weights.sum(axis=1)).round(9))


def homing(run: Run, encoded: EncodedRun) -> Criterion:
    """Do later trials lie among better ones? An optimiser that spreads out over a good face or ridge never crowds.

    A loss that merely drifts with time does not count, because a trial's neighbours are then of any age.
    """
    null, measure = "Later trials lie in no better places.", "rise in the neighbours' results, in standard deviations"
    return Criterion("Homing", null, measure, trend(neighbourhoods(run, encoded)), THRESHOLD, "homing")


def judge_convergence(run: Run, encoded: EncodedRun, order: str) -> Verdict:
    """The answer to the first question."""
    if order in _BY_ORDER:
        return _BY_ORDER[order]
    count = len(encoded.proposals)
    trials = text.count(count, "trial" if encoded.configs is None else "configuration")
    if len(run) and not any(axis.varies for axis in encoded.axes):
        return Verdict("undecided", "No parameter changes from trial to trial, so there is no search to judge.")
    if count < MIN_TO_TEST:
        return Verdict("undecided", f"With {trials} it is too early to tell. The test needs about {MIN_TO_DENY}.")
    test = gathering(encoded)
    if encoded.warmup[encoded.proposals].all():
        how = "random" if run.generator == "random" else "warm-up"
        reason = f"All {trials} were {how} draws. No result steered the search, so it cannot gather anywhere."
        return Verdict("no", reason, () if test.rejected else (test,))
    if test.rejected:
        return Verdict("yes", f"Its trials gather more than chance explains{_how(run, encoded)}.", (test,))
    tests = test, homing(run, encoded)
    if tests[1].rejected:
        reason = "Its later trials lie among good results more than chance explains, though they are still spread out."
        return Verdict("yes", reason, tests)
    if count < MIN_TO_DENY:
        reason = f"Its {trials} show no clear gathering yet, but under {MIN_TO_DENY} are too few to rule it out."
        return Verdict("undecided", reason, tests)
    if clustering(closeness(encoded.pairs)) > 2 * THRESHOLD:
        return Verdict("no", "Its trials are not random, but they move from place to place without narrowing.", (test,))
    looks = "It looks like random or quasi-random search."
    if guided := np.count_nonzero(run.phases[encoded.proposals] == "model"):
        looks = f"A model chose {guided:,} of them, but so far it spreads them as widely as random search would."
    return Verdict("no", f"Its trials gather no more than chance explains. {looks}", tests)


def _how(run: Run, encoded: EncodedRun) -> str:
    """The plainest sign of gathering, to end a sentence."""
    late = np.flatnonzero(encoded.sample >= encoded.late[0])
    first, last = (quantile(encoded.pairs[np.ix_(rows, rows)], 0.6) for rows in (np.arange(10), late))
    if not last:
        return ": most late ones are the very same configuration"
    if encoded.branch and encoded.branches:
        column = run.column(encoded.branch)
        start, end = column.data[encoded.sample[:10]], column.data[encoded.sample[late]]
        same = end[:, None] == end
        usual = int(same.sum(axis=1).argmax())
        before, after = (start == end[usual]).mean(), same[usual].mean()
        if after > before + 0.3:
            value = text.value(column.value(encoded.sample[late[usual]]))
            return f": {after:.0%} of the late ones use {column.name} = {value}, against {before:.0%} of the first ten"
    if first < 1.25 * last:
        return ", though the late ones are still widely spread"
    closer = f"{first / last:,.0f}" if first > 10 * last else f"{first / last:.1f}"
    return f": late ones lie {closer} times closer together than the first ten"
