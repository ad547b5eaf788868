"""The units and the origin of the loss do not matter.

Null: it does as well on a scaled or shifted loss as on the loss itself (rank test).
"""

from functools import partial

from bodiag.checks.contrast import conclude, contrasts, gain_scale
from bodiag.checks.design import Conclusion, Design, Steps
from bodiag.checks.experiment import Experiment

_CONSTANT = "a constant in units of loss, such as a margin, a temperature, a noise level or a rounding."
_ORIGIN = "it takes 0 for the origin of the loss, as a ratio, a logarithm or a model without a mean does."
_CHANGES = {
    "with losses × 0.00001": (1e-5, 0.0, _CONSTANT),
    "with losses × 1,000,000": (1e6, 0.0, _CONSTANT),
    "with losses + 1,000": (1.0, 1e3, _ORIGIN),
    "with losses − 1,000": (1.0, -1e3, _ORIGIN),
}


def examine(design: Design) -> Steps[Conclusion]:
    """Check that it works on scaled and shifted losses, in runs from `design`."""
    usual = yield from design.calibrate()

    def distorted(scale: float, shift: float, number: int) -> Experiment:
        return usual.ordinary(number).but(scale=scale, shift=shift)

    changes = {label: partial(distorted, scale, shift) for label, (scale, shift, _) in _CHANGES.items()}
    found = yield from contrasts(changes, usual.ordinary, gain_scale(usual.gains, usual.gain))
    return conclude(
        found,
        ("with losses below 1", usual.gains),
        "It worked on tiny, huge, shifted and negative losses.",
        "the same gain, since the order of the trials is the same.",
        {label: f"{cause} Rank or standardise the losses first." for label, (_, _, cause) in _CHANGES.items()},
    )
