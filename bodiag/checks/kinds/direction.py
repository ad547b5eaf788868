"""It moves toward lower losses.

Null: its later trials are no worse when it is told the loss than when it is told the loss's negative. Rank test.
"""

from statistics import median

from bodiag.checks.contrast import rank_test
from bodiag.checks.experiment import Trace
from bodiag.checks.lab import ALPHA, PILOTS, Lab, Outcome, Steps, typical
from bodiag.checks.results import Evidence

SUSPICIOUS = 0.55  # random search has 0.5


def badness(trace: Trace) -> float:
    """The share of random trials that beat one of its last third, on average."""
    return float(trace.rarity[trace.last_third].mean())


def examine(lab: Lab) -> Steps[Outcome]:
    groups: dict[str, list[float]] = {}
    evidence = Evidence("share of random trials that beat its late ones", groups, 0.5, "random search")
    for count in (PILOTS, 6, 9):
        traces = yield from lab.pilots(count)
        told = groups["told the loss"] = [badness(trace) for trace in traces]
        if median(told) < SUSPICIOUS:
            break
        if count == PILOTS:
            continue
        flipped = yield [lab.ordinary(number).but(scale=-1.0, shift=2.0) for number in range(count)]
        negated = groups["told 2 − loss"] = [badness(trace) for trace in flipped]
        if median(negated) > median(told) - 0.1:
            break
        if (p_value := rank_test(negated, told)) <= ALPHA:
            return Outcome(
                "fail",
                f"Its late trials beat {1 - median(told):.0%} of random ones (median of {count} runs). "
                f"When it was told the negated loss, they beat {1 - median(negated):.0%}.",
                "late trials that beat most random ones, since lower is better.",
                "a flipped sign or comparison: it sorts the wrong way, takes the worst trials as the good ones, or "
                "picks the lowest acquisition.",
                [typical(traces, badness)],
                "trace.losses[:20].mean(), trace.losses[-20:].mean()",
                evidence,
                p_value,
            )
    seen = f"It does not seek high losses: its late trials beat {1 - median(told):.0%} of random ones."
    return Outcome("pass", seen, traces=[typical(traces, badness)], evidence=evidence)
