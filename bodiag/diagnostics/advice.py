"""Stop, go on or restart?"""

import numpy as np

from bodiag import text
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.convergence import MIN_TO_DENY
from bodiag.diagnostics.results import Action, Advice, Finding, Verdict

CHANGE = 0.2  # of the tolerance: a smaller gain in the best value counts as no change
PATIENCE = 0.3  # of the run: this long without a change, more of the same is unlikely to help
PER_PARAMETER = 5  # trials, below which a pause in progress means little


def last_change(analysis: Analysis) -> int:
    """The first row whose loss is as good as the best, give or take a trifle."""
    return int(np.argmax(analysis.losses <= analysis.lowest + CHANGE * analysis.tolerance))


def advise(analysis: Analysis, converges: Verdict, correct: Verdict, findings: tuple[Finding, ...]) -> Advice:
    """What to do next, and since which trial the best value has not changed."""
    if analysis.flat:
        return Advice("restart", "No configuration has made any difference. Find out why before you spend more trials.")
    if analysis.order in ("grid", "manual", "unknown"):
        reason = "Take the best trial. To look for a better one, let an optimiser search around it."
        return Advice("stop", reason)
    row = last_change(analysis)
    since, idle = int(analysis.run.numbers[row]), len(analysis.run) - 1 - row
    recent = idle < max(PATIENCE * len(analysis.run), 15)
    progress = f"The last clear gain came at trial {since}" + ("." if recent else f", {text.count(idle, 'trial')} ago.")
    if correct.answer == "no":
        change = "Make the change that the first finding names" if findings else "Use a longer warm-up"
        return Advice("restart", f"More of the same will not help. {change}, and start again. {progress}", since)
    action, reason = _settled(analysis, correct, recent) if analysis.converged else _unsettled(analysis, converges)
    return Advice(action, f"{reason} {progress}", since)


def _settled(analysis: Analysis, correct: Verdict, recent: bool) -> tuple[Action, str]:
    if correct.answer == "yes":
        return "stop", "It is as close to the optimum as matters."
    if correct.answer == "doubtful":
        return "go on", "Spend the next trials on the branches in doubt."
    if recent:
        return "go on", "It may still be improving."
    if analysis.optimum is not None and analysis.reached > analysis.optimum:
        return "go on", "It is short of the optimum: search more finely where it settled."
    size = sum(
        analysis.encoded.axes[j].varies for j in np.flatnonzero(~np.isnan(analysis.encoded.unit[analysis.centre]))
    )
    if len(analysis.run) < PER_PARAMETER * size:
        return "go on", f"{text.count(len(analysis.run), 'trial')} are few for {size} parameters."
    return "stop", "More of the same is unlikely to help."


def _unsettled(analysis: Analysis, converges: Verdict) -> tuple[Action, str]:
    run = analysis.run
    if analysis.optimum is not None and analysis.lowest - analysis.optimum <= analysis.tolerance:
        return "stop", "Its best trial is within tolerance of the optimum, though it did not converge there."
    if converges.answer == "undecided":
        return "go on", f"Run at least {MIN_TO_DENY} different configurations, then judge again."
    if run.generator == "random" or analysis.order == "random":
        return "restart", "An optimiser that learns from its results would use the trials better."
    if "iteration" in run.notes:
        return "go on", "The swarm is still spread out. It needs more iterations, or fewer restarts, to gather."
    if len(run) <= 2 * MIN_TO_DENY or analysis.encoded.warmup.mean() > 0.5:
        return "go on", "The optimiser may not have had enough trials to learn from."
    return "restart", "Use an optimiser that learns from results; if this is one, check that it receives them."
