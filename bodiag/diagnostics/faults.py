"""The tests that can show a run to be wrong. Each gives None where it does not apply."""

import math

import numpy as np

from bodiag.diagnostics import rivals
from bodiag.diagnostics.results import Evidence
from bodiag.diagnostics.stats import quantile, ranks, trend
from bodiag.diagnostics.survey import Branch, Survey
from bodiag.generators.registry import GENERATORS

DOUBT = 0.47  # balances sound runs that are doubted against trapped ones that pass
RARE = 0.25  # a branch with less than this share of the late trials has been dropped


def failures(survey: Survey) -> Evidence | None:
    """Are the late trials mostly failures?"""
    if not survey.run.failed.any():
        return None
    share = float(survey.run.failed[survey.layout.late].mean())
    null = "It settled where trials succeed."
    return Evidence("Failures", null, "share of late trials that fail", share, 0.5, "failures")


def backwards(survey: Survey) -> bool:
    """Whether the rank of the loss rises along the run, by more than shuffling gives once in 200 times."""
    standing = survey.layout.standing
    built_in = survey.run.generator in GENERATORS  # these cannot be given a wrong direction
    if survey.used_up:
        standing = standing[: max(40, len(standing) // 5)]
    return not built_in and trend(standing[~np.isnan(standing)]) > 2.6


def payoff(survey: Survey) -> Evidence | None:
    """Does its gathering pay? The mean of two signs that it does not, each near 0 in a sound run.

    One is how far the best tenth of the trials lie from where it gathers, as a rank. The other is how much of the rise
    in crowding comes with no fall in the loss.
    """
    layout = survey.layout
    done = ~np.isnan(layout.standing)
    if min((done & survey.core).sum(), (done & ~survey.core).sum()) < 3:
        return None
    standing = layout.standing[done]
    leaders = standing <= quantile(standing, 0.1)
    astray = float(ranks(survey.remoteness[done])[leaders].mean())
    unpaid = 1 + trend(standing) / max(trend(layout.crowding[done]), 1)
    if survey.used_up or survey.censored:  # the trend of the loss then means something only if it is backwards
        unpaid = backwards(survey)
    mismatch = max((astray + unpaid) / 2, 0) * _stakes(survey)
    null = "It gathers where, and as, its results improve."
    return Evidence("Payoff", null, "mismatch between gathering and results", mismatch, 0.3, "payoff")


def _stakes(survey: Survey) -> float:
    """From 0 to 1: how clearly the typical trial where it gathers is worse than the best, beyond the noise there.

    The noise is the median difference between nearest neighbours. On a plateau or in noise, a mismatch costs nothing.
    """
    losses = survey.losses[survey.layout.sample]
    core = np.flatnonzero(survey.core & ~np.isnan(losses))
    if len(core) < 2:
        return 1.0
    pairs = survey.layout.pairs[np.ix_(core, core)] + np.diag(np.full(len(core), np.inf))
    noise = quantile(np.abs(losses[core] - losses[core[pairs.argmin(axis=1)]]))
    behind, full = quantile(losses[core]) - survey.lowest - 1.5 * noise, 2 * survey.tolerance
    return 0.0 if behind <= 0 else 1.0 if behind >= full else behind / full


def dropped_branch(survey: Survey) -> Branch | None:
    """The branch that holds a better trial than the settled region, if the run has all but left it."""
    best = min(survey.branches, key=lambda branch: branch.best, default=None)
    better = best is not None and best is not survey.home and best.best < survey.reached
    return best if best and better and best.late_share < RARE else None


def better_seen(survey: Survey) -> Evidence | None:
    """Did it see better elsewhere than it ever reached where it settled?

    A branch that wins with a few trials against the home branch's many needs only a slight lead.
    """
    if not np.isfinite(survey.reached) or not survey.gap:
        return None
    slight = survey.layout.branches and dropped_branch(survey)
    if survey.layout.branches and not slight and survey.reached > survey.lowest:
        return None  # the better branch is still in the race
    return Evidence(
        "Better seen",
        "No trial elsewhere beats the place where it settled.",
        "lead of the best trial elsewhere, as a share of the gap to a typical trial",
        (survey.reached - survey.lowest) / survey.gap,
        0.005 if slight else 2 * survey.tolerance / survey.gap,
        "better-seen",
    )


def shortfall(survey: Survey) -> Evidence | None:
    """Is the settled region's best within tolerance of the optimum, or else of the best known value?"""
    target = survey.best_known if survey.optimum is None else survey.optimum
    if target is None or not np.isfinite(survey.reached):
        return None
    name = "best known value" if survey.optimum is None else "optimum"
    null, measure = f"It settled within tolerance of the {name}.", f"shortfall in {survey.run.objective}"
    return Evidence("Shortfall", null, measure, survey.reached - target, survey.tolerance, "shortfall")


def coverage(survey: Survey) -> Evidence | None:
    """Were the other branches tried enough to rule them out?"""
    chances = [chance for _, chance in rivals.rivals(survey)] + [1.0] * len(rivals.untried(survey))
    if not chances or not np.isfinite(survey.reached):
        return None
    null = "Every other branch was tried enough to rule it out."
    measure = "chance that one of them hides something better"
    return Evidence("Coverage", null, measure, 1 - math.prod(1 - chance for chance in chances), DOUBT, "coverage")
