"""A log range is searched on a log scale, in warm-up and after it.

Null for warm-up: at most half of all runs open in the top third of the decades (sign test). Null for the model: it
does as well on a log range as on the same bowl on a linear one (rank test).
"""

from dataclasses import replace

import numpy as np

from bodiag.checks.contrast import conclude, contrasts, gain_scale
from bodiag.checks.design import ALPHA, Conclusion, Design, Steps
from bodiag.checks.experiment import Experiment
from bodiag.checks.landscapes import Bowl
from bodiag.checks.results import Evidence
from bodiag.space import Float, Int, Space
from bodiag.stats import binomial_p_value

SEEDS, OPENING = 16, 5
FLOATS = (Float("rate", 1e-8, 1, log=True), Float("penalty", 1e-4, 1e4, log=True))
INTEGER = Int("width", 1, 10**6, log=True)


def examine(design: Design) -> Steps[Conclusion]:
    """Check that log ranges are searched by decades, in runs from `design`."""
    supported = yield from design.supported(FLOATS, INTEGER)
    if FLOATS[0] not in supported:
        return Conclusion("skipped", "It does not support log ranges.")
    conclusion = yield from _warmup(design, [p for p in (*FLOATS, INTEGER) if p in supported])
    usual = yield from design.calibrate()
    if conclusion.status == "fail" or np.median(usual.gains) < 1.5:
        return conclusion

    def on_log_ranges(number: int) -> Experiment:
        at = design.rng("log-scale", number).uniform(0.25, 0.38, 2).round(4)
        return Experiment(Bowl(Space(*FLOATS), tuple(at.tolist())), design.seed(number), usual.length)

    label = "on log ranges"
    conclusion = conclude(
        (yield from contrasts({label: on_log_ranges}, usual.ordinary, gain_scale(usual.gains, usual.gain))),
        ("on linear ranges", usual.gains),
        "It draws evenly over the decades of a log range, and finds an optimum in the low ones.",
        "the same gain, since the bowl is the same on a log scale.",
        {label: "its model or its steps work on the raw values. Take logarithms first, and undo that last."},
    )
    return replace(conclusion, unless=("converges", "position-bias", "every-parameter"))


def _warmup(design: Design, parameters: list[Float | Int]) -> Steps[Conclusion]:
    bowl = Bowl(Space(*parameters), (0.3,) * len(parameters))
    openings = yield [Experiment(bowl, design.seed(number), OPENING) for number in range(SEEDS)]
    starts = {p.name: [float(np.median(t.units[:, j])) for t in openings] for j, p in enumerate(parameters)}
    evidence = Evidence("where a run opens, as a share of the decades", starts, 0.5, "the middle decade")
    for p in parameters:
        high = sum(start > 2 / 3 for start in starts[p.name])
        if (p_value := len(parameters) * binomial_p_value(high, SEEDS)) <= ALPHA:
            return Conclusion(
                "fail",
                f"On a log range from {p.low:g} to {p.high:g}, {high} of {SEEDS} runs opened in the top third of the "
                "decades.",
                "as many trials in each decade as in any other.",
                f"log=True is ignored when {type(p).__name__} values are drawn. Draw their logarithm uniformly.",
                (yield [Experiment(bowl, design.seed(0), 40)]),
                f"sorted(trace.values({p.name!r}))",
                evidence,
                p_value,
                p.name,
                unless=("position-bias",),
            )
    return Conclusion("pass", "It draws evenly over the decades of a log range.", evidence=evidence)
