"""Does the run converge: does its sampling gather more than chance explains?"""

import math

import numpy as np

from bodiag import text
from bodiag.diagnostics import thresholds
from bodiag.diagnostics.crowding import closeness, crowding, popularity
from bodiag.diagnostics.encoding import EncodedRun
from bodiag.diagnostics.exhaustion import used_share
from bodiag.diagnostics.results import Criterion, Ruling, Verdict
from bodiag.diagnostics.stats import clustering, quantile, trend
from bodiag.run import Run
from bodiag.space import Array
from bodiag.stats import standardised
from bodiag.structure.grids import is_grid

START = 50  # trials that count even on a tiny grid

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
    if run.order not in ("search", "unknown") or (run.phases == "model").any():
        return run.order
    rows = slice(None) if len(encoded.proposals) == len(run) else encoded.proposals
    return "grid" if is_grid([column.data[rows] for column in run.columns]) else run.order


def popular(encoded: EncodedRun, count: int | None = None) -> Array:
    """The popularity of the first `count` sampled trials among themselves, as standard scores."""
    varies = encoded.varies
    return standardised(popularity(encoded.unit[encoded.sample[:count]][:, varies], encoded.categorical[varies]))


def gathered(encoded: EncodedRun, count: int | None = None) -> Array:
    """How much company each of the first `count` sampled trials has: in each parameter, and in all at once."""
    crowded = encoded.crowding if count is None else crowding(encoded.pairs[:count, :count])
    return popular(encoded, count) + standardised(crowded) / 2


def neighbourhoods(run: Run, encoded: EncodedRun) -> Array:
    """How well the trials around each sampled trial did, as standard scores. Its own result does not count."""
    useless = (run.failed | ~run.feasible)[encoded.sample]
    merit = np.where(useless, 0, 1 - np.nan_to_num(encoded.loss_ranks, nan=0.5))
    weights = closeness(encoded.pairs) ** 4
    np.fill_diagonal(weights, 0)
    return standardised((weights @ merit / weights.sum(axis=1)).round(9))


def gathering(encoded: EncodedRun) -> tuple[Criterion, float]:
    """The test of whether later trials have more company, and the score of whether neighbours are close in time.

    The second backs up the first, and no more: a search that wanders about without narrowing does not converge. A
    search that never repeats must spread out once it has used up the good cells of a grid, so only its start counts.
    """
    count = None
    if (share := used_share(encoded, encoded.proposals)) > thresholds.USED_UP and len(encoded.sample) > START:
        count = max(START, int(np.searchsorted(encoded.sample, len(encoded.proposals) * thresholds.USED_UP / share)))
    narrowing, lingering = trend(gathered(encoded, count)), clustering(closeness(encoded.pairs[:count, :count]))
    return Criterion(
        "Gathering",
        "Do later trials lie closer together?",
        "The trials could have come in any order, as in random search.",
        "rise in crowding, in standard deviations",
        (narrowing + 0.6 * min(lingering, 4 * max(narrowing, 0))) / math.hypot(1, 0.6),
        thresholds.CONVERGES,
        "gathering",
        calibrated=True,
        good_if_above=True,
    ), lingering


def homing(run: Run, encoded: EncodedRun) -> Criterion:
    """Do later trials lie among better ones? An optimiser that spreads out over a good face or ridge hardly crowds.

    One that is sent the wrong way moves among worse ones, which counts too, less an allowance for looking both ways. A
    loss that merely drifts with time does not count, because a trial's neighbours are then of any age.
    """
    results, company = neighbourhoods(run, encoded), popular(encoded)
    return Criterion(
        "Homing",
        "Do later trials move by their results?",
        "Later trials lie in no better and no worse places.",
        "change in the neighbours' results, in standard deviations",
        max(trend(company + results), trend(company - results) - 0.2),
        thresholds.CONVERGES,
        "homing",
        calibrated=True,
        good_if_above=True,
    )


def judge_convergence(run: Run, encoded: EncodedRun, order: str) -> Verdict:
    """The answer to the first question, for a run whose trials are in this kind of `order`."""
    if order in _BY_ORDER:
        return _BY_ORDER[order]
    count = len(encoded.proposals)
    trials = text.count(count, "trial" if count == len(run) else "proposal")
    if len(run) and not encoded.varies.any():
        return Verdict("undecided", "No parameter changes from trial to trial, so there is no search to judge.")
    if count < thresholds.MIN_TO_TEST:
        return Verdict(
            "undecided", f"With {trials} it is too early to tell. That takes about {thresholds.MIN_TO_DENY}."
        )
    test, lingering = gathering(encoded)
    if encoded.warmup_source == "recorded" and encoded.warmup[encoded.proposals].all():
        how = "random" if run.generator == "random" else "warm-up"
        reason = f"All {trials} were {how} draws. No result steered the search, so it cannot gather anywhere."
        return Verdict("no", reason, () if test.rejected else (test,))
    if test.rejected:
        return Verdict("yes", f"Its trials gather more than chance explains{_how(run, encoded)}.", (test,))
    tests = test, homing(run, encoded)
    if tests[1].rejected:
        kind = "good" if trend(neighbourhoods(run, encoded)) > 0 else "poor"
        reason = f"Its later trials lie among {kind} results more than chance explains, though still spread out."
        return Verdict("yes", reason, tests)
    return Verdict(*_without_gathering(run, encoded, trials, max(t.statistic for t in tests), lingering), tests)


def _without_gathering(run: Run, encoded: EncodedRun, trials: str, score: float, lingering: float) -> Ruling:
    """`no` needs a run so long, and a score so low, that a sound optimiser would have shown itself."""
    count = len(encoded.proposals) - max(int(encoded.warmup[encoded.proposals].sum()) - 20, 0)
    needed = thresholds.MIN_TO_DENY_SEVERAL if run.several_objectives else thresholds.MIN_TO_DENY
    if count < needed:
        more = text.count(needed - count, "more trial")
        return "undecided", f"Its {trials} show no clear gathering yet. Ruling it out takes about {more}."
    if lingering > 2 * thresholds.CONVERGES and count >= thresholds.TOO_WEAK[-1][0]:
        return "no", "Its trials are not random, but they move from place to place without narrowing."
    stirs = score > np.interp(count, *np.transpose(thresholds.TOO_WEAK).tolist()) or lingering > thresholds.CONVERGES
    follows = (0.5 - encoded.following) * (12 * len(encoded.sample)) ** 0.5  # about a standard score
    if follows > thresholds.MAY_FOLLOW or (stirs and follows > thresholds.FOLLOWS_AT_ALL):
        return "undecided", f"Its {trials} show some sign of learning, but chance could still explain it."
    looks = "It looks like random or quasi-random search."
    if guided := np.count_nonzero(run.phases[encoded.proposals] == "model"):
        looks = f"A model chose {guided:,} of them, but so far it spreads them as widely as random search would."
    return "no", f"Its trials gather no more than chance explains. {looks}"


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
