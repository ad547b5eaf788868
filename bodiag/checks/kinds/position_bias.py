"""It finds the optimum at the centre, near either bound, and on ranges other than [0, 1].

Null: it does as well at one place as at another (rank test).
"""

from functools import partial
from statistics import median

import numpy as np

from bodiag.checks.contrast import Series, conclude, contrasts, gain_scale
from bodiag.checks.experiment import Experiment, Trace
from bodiag.checks.lab import SQUARE, Lab, Outcome, Steps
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


def success(trace: Trace) -> float:
    """The gain; but at most 1 if no trial came near the optimum in some parameter, which random search would."""
    assert isinstance(trace.experiment.landscape, Bowl)
    nearest = np.abs(trace.units - trace.experiment.landscape.at).min(axis=0)
    return min(trace.gain, 1.0) if nearest.max() > 0.04 else trace.gain


def examine(lab: Lab) -> Steps[Outcome]:
    length, _ = yield from lab.pace()
    stepped = yield from lab.supported(Int("i", -300, 100, step=2))
    wide = Space(Float("x", -300, 100), *stepped or [Float("y", -300, 100)])

    def around(place: float, number: int) -> Experiment:
        at = place + lab.rng("position-bias", number).uniform(-0.01, 0.01, 2)
        return Experiment(Bowl(SQUARE, tuple(at.round(4).tolist())), lab.seed(number), length)

    def on_wide_ranges(number: int) -> Experiment:
        ordinary = lab.ordinary(number, length)
        assert isinstance(ordinary.landscape, Bowl)
        return ordinary.but(landscape=Bowl(wide, ordinary.landscape.at))

    series: list[Series] = [partial(around, 0.5), partial(lab.ordinary, trials=length)]
    series += [partial(around, 0.04), partial(around, 0.96), on_wide_ranges]
    places = dict(zip(_CAUSES, series, strict=True))
    centre, control = list(places)[:2]
    gains = [success(trace) for trace in (yield [places[control](number) for number in range(3)])]
    if min(gains) < 1.5 or median(gains) < 4:  # no good as a yardstick, so look for a place that is
        firsts = dict(zip(places, (yield [place(0) for place in series]), strict=True))
        best = max(places, key=lambda label: success(firsts[label]))
        better = [success(trace) for trace in (yield [places[best](number) for number in range(3)])]
        if median(better) > 2 * median(gains) or min(better) > 4 * min(gains):
            control, gains = best, better
    else:
        del places[centre]
    if median(gains) < 2:
        return Outcome("skipped", "It clearly beats random search nowhere, so places cannot be compared.")
    yardstick = places.pop(control)
    found = yield from contrasts(places, yardstick, gain_scale(median(gains), success))
    passed = "It found the optimum near both bounds, and on a wide range that spans 0."
    return conclude(found, (control, gains), passed, "a like gain wherever the optimum lies.", _CAUSES)
