"""Runs experiments on all cores, each core in a worker process that can be lost and replaced."""

import io
import marshal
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
from types import CodeType
from typing import Any

import cloudpickle

from bodiag.checks.experiment import USUAL_HASH_SEED, Experiment, Fault, Trace
from bodiag.errors import InputError
from bodiag.generators.registry import GeneratorLike, generator_name
from bodiag.trials import Trial

_INSIDE = "BODIAG_CHECK_WORKER"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_START = (
    "import os, sys; sys.path.insert(0, sys.argv.pop()); from bodiag.checks.worker import main; main(); os._exit(0)"
)
_PICKLING = threading.Lock()
_LOST = (EOFError, OSError, ValueError, pickle.UnpicklingError)


class Cancelled(Exception):
    pass


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, CodeType):  # cloudpickle would drop the file's name, which tracebacks need
            return marshal.loads, (marshal.dumps(part),)
        return super().reducer_override(part)


class _Worker:
    def __init__(self, hash_seed: int) -> None:
        self._log = TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | _ONE_THREAD | {"PYTHONHASHSEED": str(hash_seed), _INSIDE: "1"},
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
    """Call it with experiments to get their traces. `tick(trials so far)` runs meanwhile, and may raise."""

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
        self._subject, self._timeout, self._tick = (generator, dict(options)), timeout, tick
        self._by_value: set[str] = set()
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
        """A worker that holds the optimiser. A module that it cannot import is sent along by value."""
        by_value = set(self._by_value)
        subject = self._pickled(by_value)
        with self._lock:
            if self._closed:
                raise Cancelled
            self._workers.add(worker := _Worker(hash_seed))
        try:
            worker.send((sys.path, self._timeout, subject))
            trouble = worker.receive()
        except _LOST:
            trouble = None, worker.cause_of_death("On import").message
        if trouble is None:
            return worker
        self._retire(worker)
        missing, reason = trouble
        modules = {name for name in list(sys.modules) if name == missing or name.startswith(f"{missing}.")}
        if modules <= by_value:
            raise InputError(f"{generator_name(self._subject[0])} cannot be loaded in another process ({reason}).")
        self._by_value |= modules
        return self._start(hash_seed)

    def _pickled(self, by_value: set[str]) -> bytes:
        with _PICKLING:  # cloudpickle's registry is global
            modules = [sys.modules[name] for name in by_value - cloudpickle.list_registry_pickle_by_value()]
            try:
                for module in modules:
                    cloudpickle.register_pickle_by_value(module)
                _Pickler(pickled := io.BytesIO()).dump(self._subject)
                return pickled.getvalue()
            except Exception as error:
                raise InputError(
                    f"{generator_name(self._subject[0])} cannot be sent to another process ({error}). "
                    "Define it in a module that can be imported, or open files and locks in its __init__."
                ) from error
            finally:
                for module in modules:
                    cloudpickle.unregister_pickle_by_value(module)
