"""The criteria that can count against a run. Each gives None where it does not apply."""

import math

import numpy as np

from bodiag.diagnostics import branch_coverage, thresholds
from bodiag.diagnostics.analysis import Analysis, BranchTrials
from bodiag.diagnostics.pareto import objective_losses
from bodiag.diagnostics.pruning import pruned_against_kept
from bodiag.diagnostics.results import Criterion
from bodiag.diagnostics.stats import quantile, ranks, trend
from bodiag.diagnostics.tools import is_built_in


def failures(analysis: Analysis) -> Criterion | None:
    """Are the late trials mostly failures?"""
    if not analysis.run.failed.any():
        return None
    return Criterion(
        "Failures",
        "Do most late trials fail?",
        "It settled where trials succeed.",
        "share of late trials that fail",
        float(analysis.run.failed[analysis.encoded.late].mean()),
        thresholds.FAILURES,
        "failures",
    )


def direction(analysis: Analysis) -> Criterion | None:
    """Do the results get worse along the run? With several objectives, all of them must."""
    run, encoded = analysis.run, analysis.encoded
    if is_built_in(run) or (run.several_objectives and not run.other_objectives):  # the others' directions are unknown
        return None
    series = [encoded.loss_ranks]
    if run.other_objectives:
        series += list(objective_losses(run.take(encoded.sample)).T)
    start = max(40, len(encoded.sample) // 5) if analysis.used_up else None
    overall, *each = (trend(ranks(scores[:start][~np.isnan(scores[:start])])) for scores in series)
    return Criterion(
        "Direction",
        "Do the results get worse as it goes on?",
        "Later results are no worse than earlier ones.",
        "rise in the rank of the loss, in standard deviations",
        min(overall, *each, math.inf),
        thresholds.BACKWARDS,
        "direction",
        calibrated=True,
    )


def pruning(analysis: Analysis) -> Criterion | None:
    """Does the pruner stop the better trials, and keep the worse?"""
    curves = analysis.encoded.curves
    if curves is None or len(shares := pruned_against_kept(curves)) < thresholds.MIN_PRUNED:
        return None
    return Criterion(
        "Pruning",
        "Are the better trials the ones that get stopped?",
        "A trial is stopped when it is behind.",
        "share of the trials that went on which a stopped one was beating",
        float(shares.mean()),
        thresholds.PRUNES_BETTER,
        "pruning",
    )


def payoff(analysis: Analysis) -> Criterion | None:
    """Does its gathering fail to pay? The mean of two signs of that, each near 0 in a sound run.

    One is how far the best tenth of the trials lie from where it gathers, as a rank. The other is how much of the rise
    in crowding comes with no fall in the loss. Neither counts if the optimiser plainly follows its good results, or if
    the trials where it gathers are within noise of the best.
    """
    encoded = analysis.encoded
    done = ~np.isnan(encoded.loss_ranks)
    few = min((done & analysis.core).sum(), (done & ~analysis.core).sum()) < 3
    if few or len(encoded.proposals) < thresholds.MIN_TO_BLAME or _leaves_branch_to_chance(analysis):
        return None
    loss_ranks = encoded.loss_ranks[done]
    astray = float(ranks(analysis.remoteness[done])[loss_ranks <= quantile(loss_ranks, 0.1)].mean())
    unpaid = 0 if analysis.used_up else 1 + trend(loss_ranks) / max(trend(encoded.crowding[done]), 1)
    unguided = float(np.interp(encoded.following, [thresholds.FOLLOWS, thresholds.UNGUIDED], [0, 1]))
    mismatch = max((astray + unpaid) / 2, 0) * unguided
    return Criterion(
        "Payoff",
        "Does it gather where results are poor?",
        "It gathers where, and as, its results improve.",
        "mismatch between gathering and results",
        mismatch and mismatch * _stakes(analysis),
        thresholds.PAYOFF,
        "payoff",
    )


def _leaves_branch_to_chance(analysis: Analysis) -> bool:
    """Whether it tunes only the parameters that all branches share, and draws the branch evenly, as CMA-ES does."""
    encoded, branches = analysis.encoded, analysis.branches
    if not encoded.branches or not np.logical_and.reduce([branch.columns for branch in branches]).any():
        return False
    counts = np.array([branch.rows[encoded.proposals].sum() for branch in branches])
    return bool(((counts - counts.mean()) ** 2).sum() / counts.mean() < 4 * (len(counts) - 1))


def _stakes(analysis: Analysis) -> float:
    """From 0 to 1: how clearly even the good trials where it gathers are worse than the best, beyond the noise."""
    losses = analysis.losses[analysis.encoded.sample[analysis.core]]
    if np.isnan(losses).all():
        return 0.0
    behind, full = (
        quantile(losses[~np.isnan(losses)], 0.25) - analysis.lowest - 2 * (analysis.noise or 0),
        2 * analysis.margin,
    )
    return 0.0 if behind <= 0 else 1.0 if behind >= full else behind / full


def dropped_branch(analysis: Analysis) -> BranchTrials | None:
    """The branch that holds a better trial than the settled region, if the run left it for good long ago."""
    best = min(analysis.branches, key=lambda branch: branch.best, default=None)
    if best is None or best is analysis.main_branch or not best.best < analysis.reached:
        return None
    proposals = analysis.encoded.proposals
    recent = proposals[-max(thresholds.MIN_IGNORED, len(proposals) * 2 // 5) :]
    return best if best.rows[recent].mean() < 0.02 else None


def better_seen(analysis: Analysis) -> Criterion | None:
    """Did it see better elsewhere than it ever reached where it settled?

    A branch that won with a few trials, against the main branch's many, needs only a slight lead.
    """
    if not np.isfinite(analysis.reached) or not analysis.gap:
        return None
    slight = analysis.encoded.branches and dropped_branch(analysis)
    lead = thresholds.DROPPED_LEAD * analysis.gap if slight else 4 * analysis.margin
    return Criterion(
        "Better seen",
        "Did it see better than where it settled?",
        "No trial elsewhere beats the place where it settled.",
        "lead of the best trial elsewhere, as a share of the gap to a typical trial",
        (analysis.reached - analysis.lowest) / analysis.gap,
        max(lead, thresholds.NOISES * (analysis.noise or 0)) / analysis.gap,
        "better-seen",
    )


def ignores_better(analysis: Analysis) -> bool:
    """Whether the better place that it saw is a fault, and not a fluke or a find too recent to follow up."""
    proposals = analysis.encoded.proposals
    if len(proposals) < thresholds.MIN_TO_BLAME:
        return False
    if analysis.encoded.branches:
        return dropped_branch(analysis) is not None
    clear = analysis.reached - max(2 * analysis.margin, thresholds.NOISES * (analysis.noise or 0))
    return bool((analysis.losses[proposals[: -thresholds.MIN_IGNORED]] < clear).sum() >= 3)


def shortfall(analysis: Analysis) -> Criterion | None:
    """Is the settled region's best short of the optimum, or else of the best known value, beyond tolerance?"""
    target = analysis.best_known if analysis.optimum is None else analysis.optimum
    if target is None or not np.isfinite(analysis.reached):
        return None
    name = "best known value" if analysis.optimum is None else "optimum"
    return Criterion(
        "Shortfall",
        f"Is it short of the {name}?",
        f"It settled within tolerance of the {name}.",
        f"shortfall in {analysis.run.objective}",
        analysis.reached - target,
        analysis.tolerance,
        "shortfall",
    )


def coverage(analysis: Analysis) -> Criterion | None:
    """Might a branch that was little tried hold something better?"""
    chances = [chance for _, chance in branch_coverage.other_branches(analysis)]
    chances += [1.0] * len(branch_coverage.untried(analysis))
    if not chances or not np.isfinite(analysis.reached):
        return None
    return Criterion(
        "Coverage",
        "Might a little-tried branch be better?",
        "Every other branch was tried enough to rule it out.",
        "score for one of them hiding something better",
        1 - math.prod(1 - chance for chance in chances),
        thresholds.COVERAGE,
        "coverage",
    )
