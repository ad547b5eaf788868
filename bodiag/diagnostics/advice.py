"""Stop, go on or restart?"""

import numpy as np

from bodiag import text
from bodiag.diagnostics.convergence import MIN_TO_DENY
from bodiag.diagnostics.results import Advice, Finding, Verdict
from bodiag.diagnostics.survey import Survey

CHANGE = 0.2  # of the tolerance: a smaller gain in the best value counts as no change
PATIENCE = 0.3  # of the run: this long without a change, more of the same is unlikely to help


def last_change(survey: Survey) -> int:
    """The first row whose best-so-far is as good as the final one, give or take a trifle."""
    rows, best = survey.progress
    return int(rows[np.argmax(best <= survey.lowest + CHANGE * survey.tolerance)])


def advise(survey: Survey, converges: Verdict, correct: Verdict, findings: tuple[Finding, ...]) -> Advice:
    """What to do next, and since which trial the best value has not changed."""
    run, row = survey.run, last_change(survey)
    since, idle = int(run.numbers[row]), len(run) - 1 - row
    quiet = f"The best value has hardly changed since trial {since}"
    if survey.order in ("grid", "manual", "unknown"):
        action = "go on" if survey.order != "grid" else "stop"
        return Advice(action, "Take the best trial, or search around it with an optimiser for a better one.")  # type: ignore[arg-type]
    if correct.answer == "no":
        fix = findings[0].fix if findings else "Use another seed and a longer warm-up."
        return Advice("restart", f"More of the same will not help. {fix}", since)
    if correct.answer == "yes":
        return Advice("stop", f"It has reached the optimum. {quiet}.", since)
    if converges.answer == "undecided":
        return Advice("go on", f"Run at least {MIN_TO_DENY} different configurations, then judge again.", since)
    if converges.answer == "no":
        if survey.optimum is not None and survey.lowest - survey.optimum <= survey.tolerance:
            return Advice("stop", f"It came upon the optimum without converging. {quiet}.", since)
        if run.generator == "random" or survey.order == "random":
            return Advice("restart", f"{quiet}. An optimiser that learns from results would use trials better.", since)
        if len(run) < 2 * MIN_TO_DENY or survey.layout.warmup.mean() > 0.5:
            return Advice("go on", f"{quiet}, but the optimiser may not have had enough trials to learn from.", since)
        return Advice("restart", f"{quiet}. If this was meant to be guided, check that it receives its results.", since)
    if correct.answer == "doubtful":
        return Advice("go on", f"{quiet}. Spend the next trials on the branches in doubt.", since)
    if idle < max(PATIENCE * len(run), 15):
        return Advice("go on", f"It is still improving: trial {since} of {len(run):,} brought a clear gain.", since)
    if survey.optimum is not None and survey.reached > survey.optimum:
        return Advice("go on", f"{quiet}, but it is short of the optimum. Search more finely there.", since)
    return Advice("stop", f"{quiet}, {text.count(idle, 'trial')} ago. More of the same is unlikely to help.", since)
