"""The tests that can show a run to be wrong. Each gives None where it does not apply."""

import math

import numpy as np

from bodiag.diagnostics import branch_coverage
from bodiag.diagnostics.analysis import Analysis, BranchTrials
from bodiag.diagnostics.results import Criterion
from bodiag.diagnostics.stats import quantile, ranks, trend
from bodiag.generators.registry import GENERATORS

DOUBT = 0.47  # balances sound runs that are doubted against trapped ones that pass
RARE = 0.25  # a branch with less than this share of the late trials has been dropped


def failures(analysis: Analysis) -> Criterion | None:
    """Are the late trials mostly failures?"""
    if not analysis.run.failed.any():
        return None
    share = float(analysis.run.failed[analysis.encoded.late].mean())
    null = "It settled where trials succeed."
    return Criterion("Failures", null, "share of late trials that fail", share, 0.5, "failures")


def backwards(analysis: Analysis) -> bool:
    """Whether the rank of the loss rises along the run, by more than shuffling gives once in 200 times."""
    loss_ranks = analysis.encoded.loss_ranks
    built_in = analysis.run.generator in GENERATORS  # these cannot be given a wrong direction
    if analysis.used_up:
        loss_ranks = loss_ranks[: max(40, len(loss_ranks) // 5)]
    return not built_in and trend(loss_ranks[~np.isnan(loss_ranks)]) > 2.6


def payoff(analysis: Analysis) -> Criterion | None:
    """Does its gathering pay? The mean of two signs that it does not, each near 0 in a sound run.

    One is how far the best tenth of the trials lie from where it gathers, as a rank. The other is how much of the rise
    in crowding comes with no fall in the loss.
    """
    encoded = analysis.encoded
    done = ~np.isnan(encoded.loss_ranks)
    if min((done & analysis.core).sum(), (done & ~analysis.core).sum()) < 3:
        return None
    loss_ranks = encoded.loss_ranks[done]
    leaders = loss_ranks <= quantile(loss_ranks, 0.1)
    astray = float(ranks(analysis.remoteness[done])[leaders].mean())
    unpaid = 1 + trend(loss_ranks) / max(trend(encoded.crowding[done]), 1)
    if analysis.used_up or analysis.censored:  # the trend of the loss then means something only if it is backwards
        unpaid = backwards(analysis)
    mismatch = max((astray + unpaid) / 2, 0) * _stakes(analysis)
    null = "It gathers where, and as, its results improve."
    return Criterion("Payoff", null, "mismatch between gathering and results", mismatch, 0.3, "payoff")


def _stakes(analysis: Analysis) -> float:
    """From 0 to 1: how clearly the typical trial where it gathers is worse than the best, beyond the noise there.

    The noise is the median difference between nearest neighbours. On a plateau or in noise, a mismatch costs nothing.
    """
    losses = analysis.losses[analysis.encoded.sample]
    core = np.flatnonzero(analysis.core & ~np.isnan(losses))
    if len(core) < 2:
        return 1.0
    pairs = analysis.encoded.pairs[np.ix_(core, core)] + np.diag(np.full(len(core), np.inf))
    noise = quantile(np.abs(losses[core] - losses[core[pairs.argmin(axis=1)]]))
    behind, full = quantile(losses[core]) - analysis.lowest - 1.5 * noise, 2 * analysis.tolerance
    return 0.0 if behind <= 0 else 1.0 if behind >= full else behind / full


def dropped_branch(analysis: Analysis) -> BranchTrials | None:
    """The branch that holds a better trial than the settled region, if the run has all but left it."""
    best = min(analysis.branches, key=lambda branch: branch.best, default=None)
    better = best is not None and best is not analysis.main_branch and best.best < analysis.reached
    return best if best and better and best.late_share < RARE else None


def better_seen(analysis: Analysis) -> Criterion | None:
    """Did it see better elsewhere than it ever reached where it settled?

    A branch that wins with a few trials against the main branch's many needs only a slight lead.
    """
    if not np.isfinite(analysis.reached) or not analysis.gap:
        return None
    slight = analysis.encoded.branches and dropped_branch(analysis)
    if analysis.encoded.branches and not slight and analysis.reached > analysis.lowest:
        return None  # the better branch is still in the race
    return Criterion(
        "Better seen",
        "No trial elsewhere beats the place where it settled.",
        "lead of the best trial elsewhere, as a share of the gap to a typical trial",
        (analysis.reached - analysis.lowest) / analysis.gap,
        0.005 if slight else 2 * analysis.tolerance / analysis.gap,
        "better-seen",
    )


def shortfall(analysis: Analysis) -> Criterion | None:
    """Is the settled region's best within tolerance of the optimum, or else of the best known value?"""
    target = analysis.best_known if analysis.optimum is None else analysis.optimum
    if target is None or not np.isfinite(analysis.reached):
        return None
    name = "best known value" if analysis.optimum is None else "optimum"
    null, measure = f"It settled within tolerance of the {name}.", f"shortfall in {analysis.run.objective}"
    return Criterion("Shortfall", null, measure, analysis.reached - target, analysis.tolerance, "shortfall")


def coverage(analysis: Analysis) -> Criterion | None:
    """Were the other branches tried enough to rule them out?"""
    chances = [chance for _, chance in branch_coverage.other_branches(analysis)] + [1.0] * len(
        branch_coverage.untried(analysis)
    )
    if not chances or not np.isfinite(analysis.reached):
        return None
    null = "Every other branch was tried enough to rule it out."
    measure = "chance that one of them hides something better"
    return Criterion("Coverage", null, measure, 1 - math.prod(1 - chance for chance in chances), DOUBT, "coverage")
