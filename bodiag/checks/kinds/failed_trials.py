"""NaN and infinity neither crash it, nor draw it in, nor stop it from learning.

30% of the square fails, as does the first trial. Null: it does as well when told NaN or infinity for those as
when told a high loss (rank tests, on the share of late trials that complete and on the gain).
"""

from functools import partial
from statistics import median
from typing import Literal

import numpy as np

from bodiag.checks.contrast import Scale, conclude, contrasts, gain_scale
from bodiag.checks.design import Conclusion, Design, Steps
from bodiag.checks.experiment import FAILING_SHARE, Experiment, Trace
from bodiag.checks.results import Evidence

_CONTROL = "when told a high loss instead"
_ADVICE = "Count a failure as worse than every finished trial."


def completing(trace: Trace) -> float:
    """The share of the late trials of `trace` that did not fail."""
    return float(np.isfinite(trace.losses[trace.late]).mean())


def examine(design: Design) -> Steps[Conclusion]:
    """Check that it copes with NaN and infinity, in runs from `design`."""
    usual = yield from design.calibrate()

    def failing(told: Literal["nan", "inf", "high"], number: int) -> Experiment:
        return usual.ordinary(number).but(failures=told)

    changes = {"when told NaN": partial(failing, "nan"), "when told infinity": partial(failing, "inf")}
    control = partial(failing, "high")
    drawn = yield from contrasts(changes, control, Scale(completing, (0.7, 0.65, 0.55, 0.55)))
    label = min(drawn, key=lambda label: (drawn[label].status == "pass", median(drawn[label].scores)))
    worst = drawn[label]
    groups = {name: found.scores for name, found in drawn.items()} | {_CONTROL: worst.control_scores}
    shares = {name: [1 - score for score in scores] for name, scores in groups.items() if scores}
    evidence = Evidence("share of late trials that fail", shares, FAILING_SHARE, "random search")
    seen = f"With {FAILING_SHARE:.0%} of a square failing, {median(shares[label]):.0%} of its late trials fell there"
    cause = f"one such loss spoils a mean, a sort or the best so far, and the model with it. {_ADVICE}"
    if worst.status != "pass" and not worst.blind:
        return Conclusion(
            worst.status,
            f"{seen} {label} (median of {len(worst.scores)} runs), and {median(shares[_CONTROL]):.0%} {_CONTROL}.",
            f"at most {FAILING_SHARE:.0%}, as in random search.",
            f"failed trials are dropped, so that their region looks unexplored, or they rank as good. {_ADVICE}",
            worst.examples[-1:],
            "trace.to_run().failed[trace.late].mean()",
            evidence,
            worst.p_value,
        )
    found = yield from contrasts(changes, control, gain_scale(usual.gains, usual.gain))
    if all(result.status == "pass" for result in found.values()):
        return Conclusion("pass", f"{seen}, and it still converged.", traces=worst.examples, evidence=evidence)
    return conclude(found, (_CONTROL, []), "", "the same gain.", dict.fromkeys(changes, cause))
