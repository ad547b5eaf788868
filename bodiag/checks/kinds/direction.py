"""It moves toward lower losses.

Null: it does no better when it is told the loss's negative than when it is told the loss (rank tests). A search that
exploits shows that in its late trials, and one that goes on exploring in its best ones.
"""

from statistics import median

from bodiag.checks.contrast import gain_evidence, times
from bodiag.checks.design import ALPHA, PILOTS, Conclusion, Design, Steps, typical
from bodiag.checks.experiment import Trace
from bodiag.checks.results import Evidence
from bodiag.stats import rank_test

_TOLD, _NEGATED = "told the loss", "told 2 − loss"


def percentile(trace: Trace) -> float:
    """The share of random trials that one in the last third of `trace` beats, on average."""
    return 1 - float(trace.rarity[trace.last_third].mean())


def examine(design: Design) -> Steps[Conclusion]:
    """Check that it seeks lower losses, in runs from `design`."""
    for count, negated_count in ((PILOTS, 1), (6, 6), (9, 9)):
        told = yield from design.pilots(count)
        percentiles, gains = [percentile(trace) for trace in told], [trace.gain for trace in told]
        evidence = _evidence({_TOLD: percentiles})
        repelled = median(percentiles) < 0.45
        if not repelled and (median(gains) >= 2 or median(percentiles) > 0.7):
            break
        negated = yield [design.ordinary(number).but(scale=-1.0, shift=2.0) for number in range(negated_count)]
        other_percentiles, other_gains = [percentile(trace) for trace in negated], [trace.gain for trace in negated]
        if repelled and median(other_percentiles) > median(percentiles) + 0.1:
            p_value = rank_test(percentiles, other_percentiles).p_lower
            evidence = _evidence({_TOLD: percentiles, _NEGATED: other_percentiles})
            seen = (
                f"Its late trials beat {median(percentiles):.0%} of random ones (median of {count} runs). "
                f"When it was told the negated loss, they beat {median(other_percentiles):.0%}."
            )
        elif median(other_gains) > 4:
            p_value = rank_test(gains, other_gains).p_lower
            evidence = gain_evidence({_TOLD: gains, _NEGATED: other_gains})
            seen = (
                f"Its gain over random search was {times(gains)} (median of {count} runs). "
                f"When it was told the negated loss, it was {times(other_gains)}."
            )
        elif repelled and count == PILOTS:
            continue
        else:
            break
        if p_value <= ALPHA:
            return Conclusion(
                "fail",
                seen,
                "late trials that beat most random ones, since lower is better.",
                "a flipped sign or comparison: it sorts the wrong way, takes the worst trials as the good ones, or "
                "picks the lowest acquisition.",
                [typical(told, percentile)],
                "trace.losses[:20].mean(), trace.losses[-20:].mean()",
                evidence,
                p_value,
            )
    seen = f"It does not seek high losses: its late trials beat {median(percentiles):.0%} of random ones."
    return Conclusion("pass", seen, traces=[typical(told, percentile)], evidence=evidence)


def _evidence(percentiles: dict[str, list[float]]) -> Evidence:
    return Evidence("share of random trials that its late ones beat", percentiles, 0.5, "random search")
