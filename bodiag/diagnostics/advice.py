"""Stop, go on or restart?"""

import numpy as np

from bodiag import text
from bodiag.diagnostics import thresholds
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.forecast import Forecast, forecast_gain
from bodiag.diagnostics.pareto import Front
from bodiag.diagnostics.results import Action, Advice, Finding, Verdict


def last_change(analysis: Analysis) -> int:
    """The first row whose loss is as good as the best, give or take a trifle."""
    return int(np.argmax(analysis.losses <= analysis.lowest + thresholds.CHANGE * analysis.margin))


def advise(
    analysis: Analysis,
    correct: Verdict,
    findings: tuple[Finding, ...],
    forecast: Forecast | None,
    front: Front | None,
) -> Advice:
    """What to do next, given the rest of the diagnosis, and since which trial the best value has not changed."""
    if analysis.flat:
        return Advice("restart", "No configuration has made any difference. Find out why before you spend more trials.")
    if analysis.only_noise and analysis.encoded.comparable.sum() < thresholds.MIN_TO_STOP_ON_NOISE:
        return Advice("go on", "First check that the objective uses the configuration. Noise may yet hide its effect.")
    if analysis.only_noise:
        return Advice(
            "stop", "More trials would only find luckier noise. Make the results depend on the parameters first."
        )
    if analysis.order == "grid":
        cost = f"Twice as fine a grid would take up to {2 ** min(int(analysis.encoded.varies.sum()), 20):,} times the"
        return Advice("stop", f"Take the best once the grid is done. {cost} trials, so let an optimiser go on from it.")
    if analysis.order in ("manual", "unknown"):
        return Advice("stop", "Take the best trial. To look for a better one, let an optimiser search around it.")
    since = int(analysis.run.numbers[last_change(analysis)])
    if correct.answer == "no":
        change = "Make the change that the first finding names" if findings else "Use a longer warm-up"
        return Advice("restart", f"More of the same will not help. {change}, and start again.", since)
    action, reason = _by_front(front) if front else _by_forecast(analysis, correct, findings, forecast)
    if analysis.converges == "no" and "iteration" not in analysis.run.notes and not analysis.encoded.warmup.all():
        share = 1 - 0.05 ** (1 / len(analysis.encoded.proposals))
        best = f"the best {text.number(100 * share, 2)}% of its space"
        reason += f" As a random search, it has reached {best} with 95% certainty."
        if analysis.order == "search" and analysis.run.generator != "random":
            reason += " If it was meant to learn, check that it is told its results."
    return Advice(action, reason, since)


def _by_front(front: Front) -> tuple[Action, str]:
    gained = f"The second half of the run added {front.recent_gain:.1%} of the front's hypervolume"
    if front.recent_gain < thresholds.FRONT_GAIN and front.counts[-1] >= thresholds.MIN_TO_DENY_SEVERAL:
        return "stop", f"{gained}. Pick a trial from the front."
    return "go on", f"{gained}, and it may grow further."


def _by_forecast(
    analysis: Analysis, correct: Verdict, findings: tuple[Finding, ...], forecast: Forecast | None
) -> tuple[Action, str]:
    if analysis.optimum is not None and abs(analysis.lowest - analysis.optimum) <= analysis.tolerance:
        return "stop", "It is as close to the optimum as matters."
    if any(finding.code == "overtuned" for finding in findings):
        return "stop", "Further tuning has been making the test score worse."
    if not analysis.gap > 0 and analysis.encoded.comparable.sum() >= thresholds.MIN_TO_STOP:
        return "stop", "Most trials tie with the best, so tuning has little left to gain."
    if forecast is None or len(analysis.encoded.proposals) < thresholds.MIN_TO_STOP:
        return "go on", f"Run at least {thresholds.MIN_TO_DENY} trials to the end, then judge again."
    more = f"{forecast.trials:,} more trials"
    if analysis.optimum is not None and analysis.lowest > analysis.optimum:
        return "go on", f"It is {text.number(analysis.lowest - analysis.optimum, 2)} short of the optimum."
    idle = int((analysis.encoded.proposals > np.nanargmin(analysis.losses)).sum())
    if analysis.converged and idle >= max(thresholds.STALLED, 0.75 * len(analysis.encoded.proposals)):
        return "stop", f"Its last {idle:,} trials gained nothing."  # the forecast was fitted on far shorter runs
    if not _has_stopped_gaining(analysis):
        doubt = " Spend some where the verdict has its doubts." * (correct.answer == "doubtful")
        return "go on", f"{more} could still gain up to {text.number(forecast.high, 2)}.{doubt}"
    size = "within the noise" if forecast.high <= 2 * (analysis.noise or 0) else "little beside what it has gained"
    doubt = " To settle the doubt, try the suggestions instead." * (correct.answer == "doubtful")
    return "stop", f"{more} would very likely gain under {text.number(forecast.high, 2)}, which is {size}.{doubt}"


def _has_stopped_gaining(analysis: Analysis) -> bool:
    """Whether the forecast is immaterial now, or was at a recent look and has not risen far since.

    So the advice does not flicker while the forecast hovers about the line.
    """
    line = max(thresholds.IMMATERIAL * analysis.gap, thresholds.WITHIN_NOISE * (analysis.noise or 0))
    step = max((count := len(analysis.run)) // 20, 2)
    for look in range(count, max(count * 2 // 3, thresholds.MIN_TO_STOP - 1), -step):
        forecast = forecast_gain(analysis, look)
        if forecast is None or forecast.high > thresholds.RESUME * line:
            return False
        if forecast.high <= line:
            return True
    return False
