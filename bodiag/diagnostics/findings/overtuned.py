"""Further tuning improved the objective, but made the test score worse."""

from bodiag import text
from bodiag.diagnostics import thresholds
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.holdout import Holdout
from bodiag.diagnostics.results import Finding


def find_in(analysis: Analysis, holdout: Holdout | None) -> Finding | None:
    """The finding for an analysed run, given the course of its test score."""
    if holdout is None or not holdout.overtuning > thresholds.OVERTUNED * 2**0.5 * holdout.noise:
        return None
    peak = holdout.trials.index(holdout.peak)
    if holdout.overtuning < 0.05 * abs(holdout.scores[0] - holdout.scores[peak]):  # a trifle beside what tuning gained
        return None
    before, after = (analysis.show(analysis.run.sign * holdout.values[i]) for i in (peak, -1))
    return Finding(
        "overtuned",
        "Further tuning made the test score worse",
        f"From trial {holdout.peak} to trial {holdout.trials[-1]}, the best {analysis.run.objective} went from "
        f"{before} to {after}, but its {holdout.metric} went from {text.number(holdout.scores[peak])} to "
        f"{text.number(holdout.scores[-1])}.",
        "The search is fitting its validation data. Use more of it, cross-validate, or draw a new split for each "
        "trial. Do not pick a trial by its test score: that would spoil the test.",
    )
