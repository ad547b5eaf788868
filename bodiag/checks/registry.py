"""The checks, in the order in which they are reported."""

from collections.abc import Callable
from dataclasses import dataclass

from bodiag.checks.design import Conclusion, Design, Steps
from bodiag.checks.kinds import (
    converges,
    coverage,
    direction,
    every_parameter,
    failed_trials,
    in_space,
    log_scale,
    loss_scale,
    pending,
    position_bias,
    repeats,
    seed,
    wrong_branch,
)


@dataclass(frozen=True)
class Check:
    """It is skipped if a check that it `needs` fails, or one that those need. It also waits for those in `after`."""

    examine: Callable[[Design], Steps[Conclusion]]
    question: str
    needs: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


_BASICS, _PLACES = ("direction", "repeats"), ("position-bias",)
_SOUND = ("converges", *_PLACES)
CHECKS = {
    "in-space": Check(in_space.examine, "Is every proposal a point of the space?"),
    "seed": Check(seed.examine, "Does the seed, and nothing else, decide the run?", ("in-space",)),
    "converges": Check(converges.examine, "Does it beat random search?", _BASICS),
    "direction": Check(direction.examine, "Does it move toward lower losses?", ("seed",)),
    "repeats": Check(repeats.examine, "Does it keep proposing new points?", ("in-space",)),
    "coverage": Check(coverage.examine, "Can it propose every integer and category?", _BASICS, _PLACES),
    "log-scale": Check(log_scale.examine, "Does it search a log range on a log scale?", _BASICS, _PLACES),
    "every-parameter": Check(every_parameter.examine, "Does it optimise every parameter?", _BASICS),
    "position-bias": Check(position_bias.examine, "Does it find the optimum wherever it lies?", ("every-parameter",)),
    "loss-scale": Check(loss_scale.examine, "Does it work in any units of loss?", _SOUND),
    "failed-trials": Check(failed_trials.examine, "Does it cope with failed trials?", _SOUND),
    "pending": Check(pending.examine, "Does it cope with trials run in parallel?", _SOUND),
    "wrong-branch": Check(wrong_branch.examine, "Does it leave a mediocre branch for a better one?", _SOUND),
}
