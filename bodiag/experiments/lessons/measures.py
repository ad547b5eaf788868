"""Numbers that describe one run. Claims are rules about them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bodiag.diagnostics import diagnose
from bodiag.problems.digits import VALIDATION_ROWS
from bodiag.run import Run

LATE = 30  # trials
ONE_ERROR = 1 / VALIDATION_ROWS  # the least step of the loss on digits


@dataclass(frozen=True)
class Measure:
    """A number that describes a run.

    Attributes:
        name: A noun. For a yes-or-no measure, a verb phrase such as "converges".
        of: Gives it for a run.
        yes_or_no: Whether it is true or false.
    """

    name: str
    of: Callable[[Run], float]
    yes_or_no: bool = False


def _late_share(run: Run, classifier: str) -> float:
    return float(np.mean(run.column("classifier").cells()[-LATE:] == classifier))


def _ending(run: Run) -> str:
    """The commonest classifier among the late trials."""
    names, counts = np.unique(run.column("classifier").cells()[-LATE:], return_counts=True)
    return str(names[counts.argmax()])


def _spread(run: Run) -> float:
    """Gower's distance, averaged over all pairs of late trials. A parameter that only one of two has counts as 1."""
    assert run.space is not None
    unit = run.space.encode(run.space.to_values(map(run.config, range(len(run))[-LATE:])))
    one, other = (unit[rows] for rows in np.triu_indices(len(unit), 1))
    gaps = np.where(run.space.categorical, np.ceil(np.abs(one - other)), np.abs(one - other))
    gaps[np.isnan(one) != np.isnan(other)] = 1
    return float(np.nanmean(gaps, axis=1).mean())


def _bandwidth(run: Run) -> float:
    return float(np.nanmedian(run.notes["bandwidth"]))


def _best_in_warmup(run: Run) -> str:
    return str(run.config(int(np.nanargmin(run.losses[run.phases == "warmup"])))["classifier"])


def best_after(trials: int, name: str) -> Measure:
    """The best loss in the first `trials`, as a measure called `name`."""
    return Measure(name, lambda run: float(np.nanmin(run.losses[:trials])))


def ends_on(classifier: str) -> Measure:
    """Whether `classifier` is the commonest among the late trials, as a measure."""
    return Measure(f"ends on {classifier}", lambda run: _ending(run) == classifier, yes_or_no=True)


BEST = Measure("best loss", lambda run: float(np.nanmin(run.losses)))
TEST_ACCURACY = Measure("test accuracy", lambda run: run.best_metrics["test accuracy"])
SPREAD = Measure("spread of the late trials", _spread)
FAILURES = Measure("number of failed trials", lambda run: float(run.failed.sum()))
DUPLICATES = Measure("number of duplicate proposals", lambda run: float(np.nansum(run.notes["duplicate"])))
WIDE_KERNELS = Measure("has a median bandwidth from 0.5 to 2", lambda run: 0.5 <= _bandwidth(run) <= 2, True)
CONVERGES = Measure("converges", lambda run: diagnose(run).converges.answer == "yes", yes_or_no=True)
STAYS_SPREAD = Measure("does not converge", lambda run: diagnose(run).converges.answer == "no", yes_or_no=True)
IMPROVES = Measure("improves on its first 10 trials", lambda run: bool(np.nanargmin(run.losses) >= 10), True)

# On digits, where the forest holds the optimum.
FOREST_SHARE = Measure("late share of forest trials", lambda run: _late_share(run, "random_forest"))
TOP_TRIALS = Measure("number of top trials", lambda run: float(np.sum(run.losses < 3.5 * ONE_ERROR)))
ENDS_WRONG = Measure("ends on a wrong classifier", lambda run: _ending(run) != "random_forest", yes_or_no=True)
DROPS_FOREST = Measure(
    "leaves a forest that led the warm-up",
    lambda run: _best_in_warmup(run) == "random_forest" != _ending(run),
    yes_or_no=True,
)
