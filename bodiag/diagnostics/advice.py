"""Stop, go on or restart?"""

import numpy as np

from bodiag import text
from bodiag.diagnostics.convergence import MIN_TO_DENY
from bodiag.diagnostics.results import Action, Advice, Finding, Verdict
from bodiag.diagnostics.survey import Survey

CHANGE = 0.2  # of the tolerance: a smaller gain in the best value counts as no change
PATIENCE = 0.3  # of the run: this long without a change, more of the same is unlikely to help
PER_PARAMETER = 5  # trials, below which a pause in progress means little


def last_change(survey: Survey) -> int:
    """The first row whose loss is as good as the best, give or take a trifle."""
    return int(np.argmax(survey.losses <= survey.lowest + CHANGE * survey.tolerance))


def advise(survey: Survey, converges: Verdict, correct: Verdict, findings: tuple[Finding, ...]) -> Advice:
    """What to do next, and since which trial the best value has not changed."""
    if survey.flat:
        return Advice("restart", "No configuration has made any difference. Find out why before you spend more trials.")
    if survey.order in ("grid", "manual", "unknown"):
        reason = "Take the best trial. To look for a better one, let an optimiser search around it."
        return Advice("stop", reason)
    row = last_change(survey)
    since, idle = int(survey.run.numbers[row]), len(survey.run) - 1 - row
    recent = idle < max(PATIENCE * len(survey.run), 15)
    progress = f"The last clear gain came at trial {since}" + ("." if recent else f", {text.count(idle, 'trial')} ago.")
    if correct.answer == "no":
        change = "Make the change that the first finding names" if findings else "Use a longer warm-up"
        return Advice("restart", f"More of the same will not help. {change}, and start again. {progress}", since)
    action, reason = _settled(survey, correct, recent) if survey.converged else _unsettled(survey, converges)
    return Advice(action, f"{reason} {progress}", since)


def _settled(survey: Survey, correct: Verdict, recent: bool) -> tuple[Action, str]:
    if correct.answer == "yes":
        return "stop", "It is as close to the optimum as matters."
    if correct.answer == "doubtful":
        return "go on", "Spend the next trials on the branches in doubt."
    if recent:
        return "go on", "It may still be improving."
    if survey.optimum is not None and survey.reached > survey.optimum:
        return "go on", "It is short of the optimum: search more finely where it settled."
    size = sum(survey.layout.axes[j].varies for j in np.flatnonzero(~np.isnan(survey.layout.unit[survey.centre])))
    if len(survey.run) < PER_PARAMETER * size:
        return "go on", f"{text.count(len(survey.run), 'trial')} are few for {size} parameters."
    return "stop", "More of the same is unlikely to help."


def _unsettled(survey: Survey, converges: Verdict) -> tuple[Action, str]:
    run = survey.run
    if survey.optimum is not None and survey.lowest - survey.optimum <= survey.tolerance:
        return "stop", "Its best trial is within tolerance of the optimum, though it did not converge there."
    if converges.answer == "undecided":
        return "go on", f"Run at least {MIN_TO_DENY} different configurations, then judge again."
    if run.generator == "random" or survey.order == "random":
        return "restart", "An optimiser that learns from its results would use the trials better."
    if "iteration" in run.notes:
        return "go on", "The swarm is still spread out. It needs more iterations, or fewer restarts, to gather."
    if len(run) <= 2 * MIN_TO_DENY or survey.layout.warmup.mean() > 0.5:
        return "go on", "The optimiser may not have had enough trials to learn from."
    return "restart", "Use an optimiser that learns from results; if this is one, check that it receives them."
