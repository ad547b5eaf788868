"""The checks, in the order in which they are reported."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    """One check.

    Attributes:
        question: What it asks, in words.
        needs: It is skipped if one of these checks fails, or one that they need.
        after: Further checks that it waits for.
    """

    question: str
    needs: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


_BASICS, _PLACES = ("direction", "repeats"), ("position-bias",)
_SOUND = ("converges", *_PLACES)
#: Each is `examine` in the module of its name under kinds/, with underscores for the hyphens.
CHECKS = {
    "in-space": Check("Is every proposal a point of the space?"),
    "seed": Check("Does the seed, and nothing else, decide the run?", ("in-space",)),
    "converges": Check("Does it beat random search?", _BASICS),
    "direction": Check("Does it move toward lower losses?", ("seed",)),
    "repeats": Check("Does it keep proposing new points?", ("in-space",)),
    "coverage": Check("Can it propose every integer and category?", _BASICS, _PLACES),
    "log-scale": Check("Does it search a log range on a log scale?", _BASICS, _PLACES),
    "every-parameter": Check("Does it optimise every parameter?", _BASICS),
    "position-bias": Check("Does it find the optimum wherever it lies?", ("every-parameter",)),
    "loss-scale": Check("Does it work in any units of loss?", _SOUND),
    "failed-trials": Check("Does it cope with failed trials?", _SOUND),
    "pending": Check("Does it cope with trials run in parallel?", _SOUND),
    "wrong-branch": Check("Does it leave a mediocre branch for a better one?", _SOUND),
}
