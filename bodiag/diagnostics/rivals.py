"""Could a branch that the run left behind hold something better than where it settled?"""

import math

from bodiag.diagnostics.stats import quantile
from bodiag.diagnostics.survey import Branch, Survey

THRESHOLD = 0.7
FEW = 3  # losses that are too few to show a branch's spread


def chance_missed(branch: Branch, survey: Survey) -> float:
    """If this branch held a better loss than the run reached, the chance that its trials would all look this poor.

    Around a minimum in d parameters, the share of a branch within a height h of its floor grows as h^(d/2). Half of it
    lies below its median, which sets the scale. The trials count as independent draws.
    """
    if not len(branch.losses) or branch.best <= survey.reached:
        return float(branch.rows.sum() < 10 or len(branch.losses) > 0)  # one that always fails is ruled out
    if not branch.parameters:
        return 0.0
    middle = quantile(branch.losses)
    if len(branch.losses) < FEW:
        middle = max(middle, survey.typical)
    height = (branch.best - survey.reached) / (middle - survey.reached)
    return math.exp(-len(branch.losses) * height ** (branch.parameters / 2) / 2)


def rivals(survey: Survey) -> list[tuple[Branch, float]]:
    """The branches other than the home one, each with its `chance_missed`, the likeliest first.

    The values of a plain category share their other parameters, so a few trials are enough to judge one.
    """
    others = [branch for branch in survey.branches if branch is not survey.home]
    if not survey.layout.branches:
        others = [branch for branch in others if branch.rows.sum() < FEW]
    return sorted(((branch, chance_missed(branch, survey)) for branch in others), key=lambda pair: -pair[1])


def untried(survey: Survey) -> list[str]:
    """Declared values of the branching choice that no trial took."""
    space, name = survey.run.space, survey.layout.branch
    choices = getattr(space[name], "choices", ()) if space and name and name in space else ()
    tried = [branch.value for branch in survey.branches]
    return [f"{name} = {choice}" for choice in choices if choice not in tried]
