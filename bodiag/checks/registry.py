"""The checks, in the order in which they are reported."""

from collections.abc import Callable
from dataclasses import dataclass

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
from bodiag.checks.lab import Lab, Outcome, Steps


@dataclass(frozen=True)
class Check:
    """`needs` names the checks that must not fail, and so also those that they need, for this one to mean anything."""

    examine: Callable[[Lab], Steps[Outcome]]
    question: str
    needs: tuple[str, ...] = ()


CHECKS = {
    "in-space": Check(in_space.examine, "Is every proposal a point of the space?"),
    "seed": Check(seed.examine, "Does the seed, and nothing else, decide the run?", ("in-space",)),
    "converges": Check(converges.examine, "Does it beat random search?", ("direction", "repeats")),
    "direction": Check(direction.examine, "Does it move toward lower losses?", ("seed",)),
    "repeats": Check(repeats.examine, "Does it keep proposing new points?", ("in-space",)),
    "coverage": Check(coverage.examine, "Can it propose every integer and category?", ("direction", "repeats")),
    "log-scale": Check(log_scale.examine, "Does it search a log range on a log scale?", ("direction", "repeats")),
    "every-parameter": Check(every_parameter.examine, "Does it optimise every parameter?", ("direction", "repeats")),
    "position-bias": Check(position_bias.examine, "Does it find the optimum wherever it lies?", ("every-parameter",)),
    "loss-scale": Check(loss_scale.examine, "Does it work in any units of loss?", ("converges", "position-bias")),
    "failed-trials": Check(failed_trials.examine, "Does it cope with failed trials?", ("converges", "position-bias")),
    "pending": Check(pending.examine, "Does it cope with trials run in parallel?", ("converges", "position-bias")),
    "wrong-branch": Check(wrong_branch.examine, "Does it leave a mediocre branch for a better one?", ("converges",)),
}
