"""Runs experiments on all cores, each core in a worker process that can be lost and replaced."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from bodiag.checks.experiment import USUAL_HASH_SEED, Experiment, Fault, Trace
from bodiag.errors import InputError
from bodiag.generators.registry import GeneratorLike, generator_name
from bodiag.processes import ONE_THREAD, Cancelled, pickled
from bodiag.trials import Trial

#: Turns experiments into their traces, in the same order.
Runner = Callable[[Sequence[Experiment]], list[Trace]]
_INSIDE = "BODIAG_CHECK_WORKER"
_START = (
    "import os, sys; sys.path.insert(0, sys.argv.pop()); from bodiag.checks.worker import main; main(); os._exit(0)"
)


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

    def exchange(self, message: object, trials: list[Trial], start: str) -> Any:
        """Send a message, add to `trials` those that come back, and return what follows them: a `Fault` or None."""
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            while isinstance(answer := pickle.load(self._process.stdout), Trial):
                trials.append(answer)
            return answer
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            return self._cause_of_death(f"At trial {len(trials)}" if trials else start)

    @property
    def alive(self) -> bool:
        return self._process.returncode is None

    def kill(self) -> None:
        if self.alive:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL) if os.name == "posix" else self._process.kill()

    def close(self) -> None:
        self.kill()
        self._log.close()
        with suppress(BrokenPipeError), self._process:
            pass

    def _cause_of_death(self, when: str) -> Fault:
        self.kill()
        code = self._process.wait()
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").splitlines()
        stack = "\n".join(line for line in lines if str(Path(__file__).parent) not in line and "<string>" not in line)
        if any(line.startswith("Timeout (") for line in lines):
            return Fault("hang", f"{when}, it gave no answer within the time limit.", stack)
        how = f"was killed ({signal.strsignal(-code)})" if code < 0 else f"ended with status {code}"
        return Fault("crash", f"{when}, its process {how}.", stack)


@contextmanager
def worker_pool(
    generator: GeneratorLike, options: Mapping[str, Any], jobs: int, timeout: float, tick: Callable[[int], None]
) -> Iterator[Runner]:
    """Run experiments in worker processes, which are killed on leaving the `with` block.

    Args:
        generator: What builds the optimiser.
        options: Its options.
        jobs: How many experiments run at once.
        timeout: The seconds after which a trial counts as hung.
        tick: Called with the number of trials so far while experiments run. It may raise.
    """
    if _INSIDE in os.environ:
        raise InputError("its module calls bodiag.check on import; put that under `if __name__ == '__main__':`")
    name, closed, threads = generator_name(generator), threading.Event(), ThreadPoolExecutor(jobs, "bodiag-check")
    greeting = sys.path, timeout, pickled((generator, dict(options)), name)
    started, made, idle = list[_Worker](), list[list[Trial]](), dict[int, _Worker]()

    def start(hash_seed: int) -> _Worker:
        started.append(worker := _Worker(hash_seed))
        if closed.is_set():  # since the others were killed
            raise Cancelled
        if fault := worker.exchange(greeting, [], "On import"):
            raise InputError(f"{name} cannot be loaded in another process ({fault.message}).")
        return worker

    def run(e: Experiment) -> Trace:
        thread = threading.get_ident()
        worker = idle.pop(thread) if thread in idle and not e.hash_seed else start(e.hash_seed or USUAL_HASH_SEED)
        made.append(trials := list[Trial]())
        fault = worker.exchange(e, trials, "Before its first trial ended")
        if worker.alive and not e.hash_seed:
            idle[thread] = worker
        else:
            worker.close()
        return Trace(e, tuple(trials), fault)

    def run_all(experiments: Sequence[Experiment]) -> list[Trace]:
        futures = [threads.submit(run, experiment) for experiment in experiments]
        while True:
            finished = not wait(futures, timeout=0.1).not_done
            tick(sum(map(len, made)))
            if finished:
                return [future.result() for future in futures]

    try:
        yield run_all
    finally:
        closed.set()
        for worker in started:
            worker.kill()
        threads.shutdown(cancel_futures=True)
        for worker in started:
            worker.close()
