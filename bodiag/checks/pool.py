"""Runs experiments on all cores, each core in a worker process that can be lost and replaced."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from bodiag.checks.experiment import USUAL_HASH_SEED, Experiment, Fault, Trace
from bodiag.errors import InputError
from bodiag.generators.registry import GeneratorLike, generator_name
from bodiag.processes import ONE_THREAD, Cancelled, pickled
from bodiag.trials import Trial

_INSIDE = "BODIAG_CHECK_WORKER"
_START = (
    "import os, sys; sys.path.insert(0, sys.argv.pop()); from bodiag.checks.worker import main; main(); os._exit(0)"
)
_LOST = (EOFError, OSError, ValueError, pickle.UnpicklingError)


class _Worker:
    def __init__(self, hash_seed: int) -> None:
        self._log = TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | ONE_THREAD | {"PYTHONHASHSEED": str(hash_seed), _INSIDE: "1"},
            start_new_session=True,  # a group of its own, so that its children end with it
        )

    def send(self, message: object) -> None:
        assert self._process.stdin
        pickle.dump(message, self._process.stdin)
        self._process.stdin.flush()

    def receive(self) -> Any:
        assert self._process.stdout
        return pickle.load(self._process.stdout)

    def kill(self) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL) if os.name == "posix" else self._process.kill()

    def close(self) -> None:
        self.kill()
        self._log.close()
        with suppress(BrokenPipeError), self._process:
            pass

    def cause_of_death(self, when: str) -> Fault:
        """Why the process ended."""
        self.kill()
        code = self._process.wait()
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").splitlines()
        stack = "\n".join(line for line in lines if str(Path(__file__).parent) not in line and "<string>" not in line)
        if any(line.startswith("Timeout (") for line in lines):
            return Fault("hang", f"{when}, it gave no answer within the time limit.", stack)
        how = f"was killed ({signal.strsignal(-code)})" if code < 0 else f"ended with status {code}"
        return Fault("crash", f"{when}, its process {how}.", stack)


class WorkerPool:
    """Worker processes that hold one optimiser. Leaving its `with` block kills them.

    Args:
        generator: What builds the optimiser.
        options: Its options.
        jobs: How many experiments run at once.
        timeout: The seconds after which a trial counts as hung.
        tick: Called with the number of trials so far while experiments run. It may raise.
    """

    def __init__(
        self,
        generator: GeneratorLike,
        options: Mapping[str, Any],
        jobs: int,
        timeout: float,
        tick: Callable[[int], None],
    ) -> None:
        if _INSIDE in os.environ:
            raise InputError("its module calls bodiag.check on import; put that under `if __name__ == '__main__':`")
        self._name, self._tick = generator_name(generator), tick
        self._greeting = sys.path, timeout, pickled((generator, dict(options)), self._name)
        self._threads = ThreadPoolExecutor(jobs, "bodiag-check")
        self._lock, self._closed = threading.Lock(), False
        self._workers: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._done = 0

    def __enter__(self) -> "WorkerPool":
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers:
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.close()

    def __call__(self, experiments: Sequence[Experiment]) -> list[Trace]:
        """The traces of `experiments`, in their order."""
        futures = [self._threads.submit(self._run, experiment) for experiment in experiments]
        while True:
            finished = not wait(futures, timeout=0.1).not_done
            self._tick(self._done)
            if finished:
                return [future.result() for future in futures]

    def _run(self, experiment: Experiment) -> Trace:
        with self._lock:
            worker = self._idle.pop() if self._idle and not experiment.hash_seed else None
        worker = worker or self._start(experiment.hash_seed or USUAL_HASH_SEED)
        trials: list[Trial] = []
        try:
            worker.send(experiment)
            while isinstance(message := worker.receive(), Trial):
                trials.append(message)
                with self._lock:
                    self._done += 1
        except _LOST:
            fault = worker.cause_of_death(f"At trial {len(trials)}" if trials else "Before its first trial ended")
            self._retire(worker)
            return Trace(experiment, tuple(trials), fault)
        if experiment.hash_seed:
            self._retire(worker)
        else:
            self._idle.append(worker)
        return Trace(experiment, tuple(trials), message)

    def _retire(self, worker: _Worker) -> None:
        with self._lock:
            self._workers.remove(worker)
        worker.close()

    def _start(self, hash_seed: int) -> _Worker:
        with self._lock:
            if self._closed:
                raise Cancelled
            self._workers.add(worker := _Worker(hash_seed))
        try:
            worker.send(self._greeting)
            error = worker.receive()
        except _LOST:
            error = worker.cause_of_death("On import").message
        if error:
            raise InputError(f"{self._name} cannot be loaded in another process ({error}).")
        return worker
