"""The tests that can show a run to be wrong. Each gives None where it does not apply."""

import numpy as np

from bodiag.diagnostics import rivals
from bodiag.diagnostics.results import Evidence
from bodiag.diagnostics.stats import quantile, share_below, trend
from bodiag.diagnostics.survey import Branch, Survey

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
    return trend(standing[~np.isnan(standing)]) > 2.6


def payoff(survey: Survey) -> Evidence | None:
    """Are the trials where it gathers better than the others? About 0 if so, 0.5 if no better, 1 if worse."""
    done = ~np.isnan(survey.layout.standing)
    core, rest = (survey.layout.standing[done & part] for part in (survey.core, ~survey.core))
    if min(len(core), len(rest)) < 3:
        return None
    beaten = share_below(rest, core)
    losses = survey.losses[survey.layout.sample[survey.core]]
    if len(losses := losses[~np.isnan(losses)]) >= 3:  # on a plateau or in noise, being beaten by a hair is no fault
        beaten *= min(1.0, (quantile(losses) - survey.lowest) / (0.5 * survey.gap)) if survey.gap else beaten > 0.5
    null = "It gathers where its losses are good."
    return Evidence("Payoff", null, "chance that a trial elsewhere is clearly better", beaten, 0.2, "payoff")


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
    measure = "chances of having missed something better, summed over branches"
    return Evidence("Coverage", null, measure, sum(chances), rivals.THRESHOLD, "coverage")
