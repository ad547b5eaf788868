"""It finds the optimum at the centre, near either bound, and on ranges other than [0, 1].

Null: it does as well at one place as at another (rank test).
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np

from bodiag.checks.contrast import Contrast, Series, conclude, contrasts, gain_scale
from bodiag.checks.design import PILOTS, SQUARE, Conclusion, Design, Steps
from bodiag.checks.experiment import Experiment, Trace
from bodiag.checks.landscapes import Bowl
from bodiag.space import Float, Int, Space

_EDGE = "proposals are pulled toward the centre or one end, or are clipped short of the bounds."
_CAUSES = {
    "with the optimum at the centre": "proposals are pushed toward the bounds.",
    "with the optimum a little off centre": _EDGE,
    "with the optimum near the lower bounds": _EDGE,
    "with the optimum near the upper bounds": _EDGE,
    "on ranges from -300 to 100": "values are not scaled to their range, or the lower bound is taken to be 0.",
}


def _reach(trace: Trace) -> float:
    """The gain; but at most 0.5 if no trial came near the optimum in some parameter, which random search would."""
    return trace.gain if _came_near(trace, slice(None)) else min(trace.gain, 0.5)


def _came_near(trace: Trace, trials: slice) -> bool:
    return bool(np.abs(trace.units[trials] - trace.experiment.bowl.at).min(axis=0).max() <= 0.04)


def examine(design: Design) -> Steps[Conclusion]:
    """Check that it finds the optimum anywhere, in runs from `design`."""
    usual = yield from design.calibrate()
    stepped = yield from design.supported(Int("i", -300, 100, step=2))
    wide = Space(Float("x", -300, 100), *stepped or [Float("y", -300, 100)])

    def around(place: float, number: int) -> Experiment:
        at = place + design.rng("position-bias", number).uniform(-0.01, 0.01, 2)
        return Experiment(Bowl(SQUARE, tuple(at.round(4).tolist())), design.seed(number), usual.length)

    def on_wide_ranges(number: int) -> Experiment:
        ordinary = usual.ordinary(number)
        return ordinary.but(landscape=Bowl(wide, ordinary.bowl.at))

    series: list[Series] = [partial(around, 0.5), usual.ordinary]
    series += [partial(around, 0.04), partial(around, 0.96), on_wide_ranges]
    places = dict(zip(_CAUSES, series, strict=True))
    centre, ordinary, *_, wide_ranges = places
    # A search that seems to stall may only be kept from the optimum. At the centre it then does not stall.
    stalls = usual.measure == "late_gain" and median((yield from _gains(places[centre], _reach))) < 15
    success = usual.gain if stalls else _reach
    conclusion = Conclusion("skipped", "It clearly beats random search nowhere, so places cannot be compared.")
    gains = yield from _gains(places[ordinary], success)
    if min(gains) >= 1.5 and median(gains) >= 4:
        others = {label: place for label, place in places.items() if label not in (centre, ordinary)}
        conclusion = _conclude(
            (yield from contrasts(others, places[ordinary], gain_scale(gains, success))), ordinary, gains
        )
        if conclusion.status != "warn":
            return conclusion

    # The ordinary runs are no steady yardstick, perhaps because of this very fault. Take the best of the other places.
    fixed = [label for label in places if label not in (ordinary, wide_ranges)]
    firsts = dict(zip(fixed, (yield [places[label](0) for label in fixed]), strict=True))
    best = max(fixed, key=lambda label: success(firsts[label]))
    yardstick = places.pop(best)
    gains = yield from _gains(yardstick, success)
    if median(gains) < 2:
        return conclusion
    return _conclude((yield from contrasts(places, yardstick, gain_scale(gains, success))), best, gains)


def _gains(place: Series, success: Callable[[Trace], float]) -> Steps[list[float]]:
    traces = yield [place(number) for number in range(PILOTS)]
    return [success(trace) for trace in traces]


def _conclude(found: dict[str, Contrast], control: str, gains: list[float]) -> Conclusion:
    for label, result in found.items():  # near the bounds a sound search may be slow, but it often gets there
        arrivals = [_came_near(trace, trace.late) and trace.gain > 0.9 for trace in result.changed]
        slow = np.mean(arrivals) >= 0.25 or median(result.scores) >= 1.5  # or at least beats random search there
        if "bounds" in label and result.status == "fail" and slow:
            found[label] = replace(result, status="warn")
    passed = "It found the optimum near both bounds, and on a wide range that spans 0."
    return conclude(found, (control, gains), passed, "a like gain wherever the optimum lies.", _CAUSES)
