"""A callback that ends an Optuna study once it has converged."""

import threading
from time import perf_counter
from typing import Any

from bodiag.diagnostics import Diagnosis, diagnose
from bodiag.diagnostics.thresholds import MIN_TO_STOP
from bodiag.errors import InputError, whole_number
from bodiag.formats import load

EVERY = 5  # trials between two looks, at least
TIME_SHARE = 0.07  # of the study's time, at most


class StopWhenConverged:
    """A callback for `study.optimize` that ends it once `diagnose` advises to stop.

    It looks after every fifth trial. Where trials take only milliseconds it looks less often, so that it uses under a
    tenth of the time; the trial at which it stops then depends on the machine. A grid is always left to finish.

    Args:
        min_trials: The study is not stopped before it has this many trials.
        optimum: The best value possible, if it is known.

    Attributes:
        diagnosis: That of the latest look; None before the first.

    >>> study.optimize(objective, n_trials=500, callbacks=[StopWhenConverged()])  # doctest: +SKIP
    """

    def __init__(self, min_trials: int = MIN_TO_STOP, optimum: float | None = None) -> None:
        self.min_trials, self.optimum = whole_number("min_trials", min_trials, 1), optimum
        self.diagnosis: Diagnosis | None = None
        self._trials, self._due, self._lock = 0, 0.0, threading.Lock()

    def __call__(self, study: Any, trial: Any) -> None:
        """Look at `study`, in which `trial` has just ended, if a look is due."""
        self._trials += 1
        self._due = self._due or perf_counter() + 0.015 / TIME_SHARE  # about what a first look takes
        if self._trials < EVERY or trial.number + 1 < self.min_trials or perf_counter() < self._due:
            return
        if not self._lock.acquire(blocking=False):  # another thread is looking
            return
        try:
            started = perf_counter()
            self._look(study)
            self._trials, self._due = 0, started + (perf_counter() - started) / TIME_SHARE
        finally:
            self._lock.release()

    def _look(self, study: Any) -> None:
        try:
            run = load(study)
        except InputError:  # such as a study without parameters so far; that must not end the user's search
            return
        self.diagnosis = found = diagnose(run, self.optimum)
        if found.advice.action == "stop" and found.analysis and found.analysis.order == "search":
            study.stop()
