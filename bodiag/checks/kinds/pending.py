"""Several asks before a tell give different points, and tells may come in any order.

Null for batches: proposals have a density, so that none is given twice. Null for the order: it does as well as when
each ask is answered at once (rank test). That it ignores the config given to tell is tested exactly.
"""

from statistics import median

import numpy as np

from bodiag.checks.contrast import Series, conclude, contrasts, gain_evidence, gain_scale
from bodiag.checks.design import Conclusion, Design, Steps, typical
from bodiag.checks.experiment import BATCH, Experiment, Trace
from bodiag.checks.results import Evidence

TOO_MANY = 0.4


def duplicated(trace: Trace) -> float:
    """The share of asks that repeat a pending trial, in the worse half of `trace`. Converged batches do not count."""
    shares = []
    for start in range(0, len(trace.trials), BATCH):
        batch = trace.units[start : start + BATCH]
        converged = np.median(trace.rarity[start : start + BATCH]) < 1e-10
        shares.append(0.0 if converged else 1 - len(np.unique(batch.round(10), axis=0)) / len(batch))
    return float(max(np.mean(half) for half in np.array_split(shares, 2)))


def examine(design: Design) -> Steps[Conclusion]:
    """Check that it copes with pending trials, in runs from `design`."""
    usual = yield from design.calibrate()

    def batched(number: int) -> Experiment:
        return design.ordinary(number, min(usual.length // BATCH, 16) * BATCH).but(order="batches")

    def lagged(number: int) -> Experiment:
        return usual.ordinary(number).but(order="lagged")

    traces = (yield [batched(0), lagged(0)])[:1]
    if duplicated(traces[0]) > TOO_MANY / 2:
        traces = yield [batched(number) for number in range(3)]
    shares = [duplicated(trace) for trace in traces]
    duplicates = Conclusion(
        "fail" if min(shares) > TOO_MANY else "warn",
        f"Asked {BATCH} times before any tell, {median(shares):.0%} of its proposals repeated a pending one.",
        f"{BATCH} different points.",
        "a proposal depends only on the results so far. Draw new candidates on each ask, or remember what is pending.",
        [typical(traces, duplicated)],
        f"*trace.configs[-{BATCH}:], sep='\\n'",
        Evidence("share of asks that repeat a pending trial", {f"batches of {BATCH}": shares}),
    )
    if duplicates.status == "fail":
        return duplicates
    cause = "it credits each loss to the latest or the oldest ask. Use the config that tell receives."
    if ignoring := (yield from _ignores_configs(batched)):
        seen = "Told the same losses, once with their own configs and once with others, it proposed the same trials."
        both = {"told the wrong configs": [ignoring[0].gain], "told the right ones": [ignoring[1].gain]}
        expected = "each loss to count for the config that comes with it, whatever the order of the tells."
        return Conclusion("fail", seen, expected, cause, ignoring, "trace.configs[-1]", gain_evidence(both))
    label = "with tells out of order"
    found = yield from contrasts({label: lagged}, usual.ordinary, gain_scale(usual.gains, usual.gain))
    conclusion = conclude(
        found,
        ("with each ask answered at once", usual.gains),
        f"It gave different points in batches of {BATCH}, and converged with tells out of order.",
        "a like gain, since only three trials were pending at a time.",
        {label: cause},
    )
    return duplicates if conclusion.status == "pass" and median(shares) > TOO_MANY / 2 else conclusion


def _ignores_configs(batched: Series) -> Steps[list[Trace]]:
    """Two equal runs, if the losses steer it but the configs that come with them do not.

    A sequential method takes one step a batch, and a few steps may agree by chance, so three seeds must agree.
    """
    for run in (batched(0).but(trials=6 * BATCH), batched(0), batched(1), batched(2)):
        honest, crossed = yield [run, run.but(order="crossed")]
        if honest.configs != crossed.configs:
            return []
    [moved] = yield [run.mirrored()]
    return [crossed, honest] if moved.configs != honest.configs else []
