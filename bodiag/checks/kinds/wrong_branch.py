"""It leaves a mediocre branch for one that is better on 40% of its range, although worse on average.

Null: it keeps to a mediocre branch in at most 45% of runs, as a local search may, and in at most 20% does so after
seeing a better trial in the other (binomial tests).
"""

import numpy as np

from bodiag.checks.design import ALPHA, Conclusion, Design, Steps, typical
from bodiag.checks.experiment import Experiment, Trace
from bodiag.checks.landscapes import Branches
from bodiag.checks.results import Evidence
from bodiag.stats import binomial_p_value

#: Floats in each branch. A model that mishandles inactive parameters favours either small branches or large ones.
LAYOUTS = {"better branch has more parameters": (1, 2, 1), "better branch has fewer": (2, 1, 2)}


def attention(trace: Trace) -> float:
    """The share of the last third of `trace` that lies in the better branch."""
    return float(np.mean([branch == "b" for branch in trace.values("branch")[trace.last_third]]))


def stuck(trace: Trace) -> bool:
    """Whether `trace` neglects the better branch, and did not get to the bottom of it first."""
    return bool(attention(trace) < 0.15 and (trace.losses < Branches.MEDIOCRE).mean() < 0.15)


def examine(design: Design) -> Steps[Conclusion]:
    """Check that it finds the better branch, in runs from `design`."""
    length = min((yield from design.calibrate()).length, 150)

    def runs(label: str, count: int) -> list[Experiment]:
        places = (round(design.rng("wrong-branch", number).uniform(0.3, 0.7), 3) for number in range(count))
        return [
            Experiment(Branches(at, LAYOUTS[label]), design.seed(number), length) for number, at in enumerate(places)
        ]

    firsts = yield [experiment for label in LAYOUTS for experiment in runs(label, 2)]
    found = {label: firsts[2 * i : 2 * i + 2] for i, label in enumerate(LAYOUTS)}
    label = max(found, key=lambda label: sum(map(stuck, found[label])))
    traces, p_value = found[label], 1.0
    for count in (4, 6, 9, 12):
        lost = sum(map(stuck, traces))
        if not lost or len(traces) - lost > max(len(traces) / 4, 2) or p_value <= ALPHA:
            break
        traces = found[label] = yield runs(label, count)
        p_value = _surprise(traces)
    lost_runs = [trace for trace in traces if stuck(trace)]
    shares = {name: [attention(trace) for trace in group] for name, group in found.items()}
    evidence = Evidence("share of late trials in the better branch", shares, 1 / 3, "random search")
    if len(lost_runs) < max(len(traces) / 2, 3):
        every = [trace for group in found.values() for trace in group]
        seen = f"It found the better branch in {sum(not stuck(trace) for trace in every)} of {len(every)} runs."
        return Conclusion("pass", seen, traces=[typical(every, attention)], evidence=evidence, parameter="branch")
    return Conclusion(
        "fail" if p_value <= ALPHA else "warn",
        f"In {len(lost_runs)} of {len(traces)} runs it kept to a mediocre branch, although 40% of the branch 'b' "
        f"is better. In {sum(map(_knew_better, lost_runs))} of them its own best trial lay in 'b'.",
        "most late trials in 'b'.",
        "it judges a branch by its mean loss, or never reconsiders its early choice. Judge a branch by its best "
        "trials, and keep trying the others.",
        [max(lost_runs, key=_knew_better)],
        "trace.values('branch')[-20:]",
        evidence,
        p_value,
        "branch",
        unless=("loss-scale",),
    )


def _knew_better(trace: Trace) -> bool:
    return bool(trace.configs[int(np.argmin(trace.losses))]["branch"] == "b")


def _surprise(traces: list[Trace]) -> float:
    lost = [trace for trace in traces if stuck(trace)]
    if len(lost) < max(0.75 * len(traces), 5):
        return 1.0
    knowing = sum(map(_knew_better, lost))
    return min(binomial_p_value(len(lost), len(traces), 0.45), binomial_p_value(knowing, len(traces), 0.2))
