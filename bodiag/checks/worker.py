"""The process in which an optimiser runs, so that nothing it does can harm the caller.

It reads pickles on standard input: the import path, the optimiser, then one experiment after another. For each it
writes the trials as they end, and last a `Fault` or None. All that the optimiser prints is thrown away.
"""

import faulthandler
import os
import pickle
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from time import monotonic
from typing import Any

from bodiag.checks.experiment import Experiment, Fault, OutOfSpace
from bodiag.errors import InputError
from bodiag.generators.registry import GeneratorLike
from bodiag.trials import Trial

REHEARSAL = 10
_OURS = (str(Path(__file__).parent), str(Path(__file__).parents[1] / "engine.py"))


def attempt(
    experiment: Experiment, generator: GeneratorLike, options: Mapping[str, Any], record: Callable[[Trial], object]
) -> Fault | None:
    """Run `experiment` on `generator` with `options`, pass each trial to `record`, and say what cut it short."""
    optimiser, done = None, 0
    try:
        if experiment.hash_seed:  # what one instance leaves behind must not reach the next
            experiment.but(trials=REHEARSAL).run(generator, **options)
        optimiser = experiment.build(generator, options)
        for trial in experiment.play(optimiser):
            record(trial)
            done += 1
    except OutOfSpace as error:
        return Fault("stray", str(error))
    except BaseException as error:  # sys.exit too
        if isinstance(error, NotImplementedError) and not done:
            return Fault("unsupported", str(error))
        if isinstance(error, InputError) and optimiser is None:
            return Fault("refused", str(error))
        return _crash(error, "While it was being built" if optimiser is None else f"At trial {done}")
    return None


def _crash(error: BaseException, when: str) -> Fault:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_OURS)]
    what = "".join(traceback.format_exception_only(error)).strip().partition("\n")[0]
    return Fault("crash", f"{when}, it raised {what:.200}".rstrip(".") + ".", "".join(report.format()))


class _Watchdog:
    """Ends this process, leaving its stack in the log, when a trial takes too long. It needs no GIL to do so."""

    def __init__(self, log: int, timeout: float) -> None:
        self._log, self._timeout = log, timeout
        self._slowest, self._fed, self._wound, self._warm = 0.0, 0.0, 0.0, False

    def wind(self, least: float = 0) -> None:
        self._fed = self._wound = monotonic()
        limit = max(least, self._timeout, 20 * self._slowest)  # an optimiser that has been slow may get slower
        faulthandler.dump_traceback_later(limit, file=self._log, exit=True)

    def feed(self) -> None:
        now = monotonic()
        if self._warm:  # the first trial's time includes imports
            self._slowest = max(self._slowest, min(now - self._fed, self._timeout))
        self._warm = True
        self._fed = now
        if now - self._wound > 0.05:  # winding starts a thread, which costs more than a quick trial
            self.wind()


def _messages(descriptor: int) -> Iterator[Any]:
    with os.fdopen(descriptor, "rb") as stream:
        while stream.peek(1):
            yield pickle.load(stream)


def main() -> None:
    """Serve experiments until standard input ends."""
    inbox, outbox, log = _messages(os.dup(0)), os.fdopen(os.dup(1), "wb"), os.dup(2)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    faulthandler.enable(log)
    if hasattr(os, "register_at_fork"):  # a child that kept the pipe open would hide this process's end
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, outbox.fileno()))

    def send(message: object) -> None:
        pickle.dump(message, outbox)
        outbox.flush()

    def record(trial: Trial) -> None:
        watchdog.feed()
        send(trial)

    sys.path[:], timeout, subject = next(inbox)
    watchdog = _Watchdog(log, timeout)
    watchdog.wind(least=60)
    try:
        generator, options = pickle.loads(subject)
    except BaseException as error:
        send(Fault("crash", f"{type(error).__name__}: {error}"))
        return
    faulthandler.cancel_dump_traceback_later()
    send(None)
    for experiment in inbox:
        watchdog.wind()
        fault = attempt(experiment, generator, options, record)
        faulthandler.cancel_dump_traceback_later()
        send(fault)
