"""Spread tasks over this process, joblib's worker processes or a Dask cluster. The results are the same."""

import contextlib
import logging
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from time import monotonic, sleep
from types import ModuleType
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from bodiag.errors import InputError, whole_number
from bodiag.experiments.comparison.fingerprint import is_users

#: Called as `work(argument, poll)`. It calls `poll()` often, and lets its exceptions pass.
Work = Callable[[Any, Callable[[], None]], Any]
Task = tuple[Work, Any]

_PATIENCE = 0.15  # seconds of work in this process before workers are considered
_WORTH_WORKERS = 1.5  # seconds of work left that repay their start
_QUICK = 0.25  # seconds a task
_POLL = 0.02
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_PICKLING = threading.Lock()  # cloudpickle's list of modules to send whole is global


class Cancelled(Exception):
    """The caller's `cancel()` became true before the work was done."""


def run_tasks(
    tasks: Sequence[Task],
    arrived: Callable[[int, Any], None],
    jobs: int | None = None,
    scheduler: str | None = None,
    cancel: Callable[[], bool] | None = None,
) -> None:
    """Do every task, calling `arrived(index, result)` in this thread as each one ends.

    With `jobs=None` this process starts at once, and workers for the other cores join it if enough work is left.
    """
    if jobs is not None and scheduler is not None:
        raise InputError("Give either jobs or a scheduler: a cluster's workers decide how many runs go at once.")
    jobs = None if jobs in (None, -1) else whole_number("jobs", jobs, 1, 1024)
    if not tasks:
        return
    with contextlib.ExitStack() as stack:
        queue = _Queue(tasks, arrived, cancel, stack)
        if scheduler is not None:
            queue.use_cluster(scheduler)
        elif jobs is not None and jobs > 1:
            queue.use_processes(jobs)
        else:
            stack.enter_context(threadpool_limits(1))  # as on the workers: sums depend on how they are split
            queue.work_here(recruit=jobs is None)
        queue.finish()


class _Queue:
    """The tasks that wait, and those that workers hold."""

    def __init__(
        self,
        tasks: Sequence[Task],
        arrived: Callable[[int, Any], None],
        cancel: Callable[[], bool] | None,
        stack: contextlib.ExitStack,
    ) -> None:
        self.tasks, self.arrived, self.cancel, self.stack = tasks, arrived, cancel, stack
        self.waiting = deque(range(len(tasks)))
        self.sent: dict[Future[Any], int] = {}
        self.packed: dict[int, bytes] = {}
        self.pool: Executor | None = None
        self.workers = 0
        self.may_recruit, self.may_restart = False, True
        self.started = self.polled = monotonic()

    def use_cluster(self, scheduler: str) -> None:
        self._pack(remote=True)
        self.pool, self.workers = self.stack.enter_context(_cluster(scheduler)), len(self.tasks)
        self.may_restart = False  # the scheduler itself gives a lost worker's tasks to another

    def use_processes(self, count: int) -> None:
        self._pack(remote=False)
        self.workers = min(count, len(self.waiting))
        self.pool = self.stack.enter_context(_processes(self.workers))

    def work_here(self, recruit: bool) -> None:
        self.may_recruit = recruit
        while self.waiting or (self.sent and monotonic() - self.started < _QUICK * len(self.tasks)):
            # A quick task is sooner done again here than awaited from a worker that may still be starting.
            index = self.waiting.popleft() if self.waiting else self.sent.popitem()[1]
            work, argument = self.tasks[index]
            self.arrived(index, work(argument, self.poll))
            self.poll()

    def finish(self) -> None:
        while self.waiting or self.sent:
            self._exchange()
            wait(self.sent, timeout=0.1, return_when=FIRST_COMPLETED)
            self.poll()

    def poll(self) -> None:
        """Between two trials: obey `cancel`, and keep the workers fed."""
        if self.cancel and self.cancel():
            raise Cancelled("The work was cancelled.")
        if (now := monotonic()) - self.polled < _POLL:
            return
        self.polled, spent = now, now - self.started
        left = spent * len(self.waiting) / max(len(self.tasks) - len(self.waiting), 1)
        if self.may_recruit and spent > _PATIENCE and left > _WORTH_WORKERS:
            from joblib import cpu_count

            self.may_recruit = False
            if cpu_count() > 1:
                with contextlib.suppress(InputError):  # what cannot be sent is done here
                    self.use_processes(cpu_count() - 1)
        self._exchange()

    def _pack(self, remote: bool) -> None:
        works = {id(work): work for work, _ in self.tasks}
        self.packed = self.packed or dict(zip(works, _pickled(list(works.values()), remote), strict=True))

    def _exchange(self) -> None:
        """Take in what has ended, and send more."""
        try:
            for future in sorted((f for f in self.sent if f.done()), key=lambda f: f.exception() is not None):
                self.arrived(self.sent[future], future.result())
                del self.sent[future]
            # Each worker has its next task at hand, except near the end, when that would leave others idle.
            while self.pool and self.waiting and len(self.sent) < self.workers * (1 + self._plenty_left()):
                work, argument = self.tasks[self.waiting[0]]
                future = self.pool.submit(_on_worker, self.packed[id(work)], argument)
                self.sent[future] = self.waiting.popleft()
        except BrokenExecutor:
            if not self.may_restart:
                raise InputError(
                    "Worker processes died twice. The generator or the objective crashes them, or memory ran out: "
                    "try fewer jobs, or jobs=1 to see the fault."
                ) from None
            self.may_restart = False
            self.waiting.extendleft(self.sent.values())
            self.sent.clear()
            self.use_processes(self.workers)

    def _plenty_left(self) -> bool:
        return len(self.waiting) > 2 * self.workers


def _pickled(works: Sequence[Work], remote: bool) -> list[bytes]:
    """Pickles that hold the code of whichever of the user's modules a worker could not import."""
    modules = [module for module in list(sys.modules.values()) if _must_travel(module, remote)]
    with _PICKLING, contextlib.ExitStack() as stack:
        for module in {m.__name__: m for m in modules}.values():
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return [cloudpickle.dumps(work) for work in works]
        except Exception as error:
            raise InputError(
                f"The problem or a generator cannot be sent to workers ({error}). Open files and connections inside "
                "the function that uses them, or use jobs=1."
            ) from error


def _must_travel(module: object, remote: bool) -> bool:
    if type(module) is not ModuleType or sys.modules.get(module.__name__) is not module or not is_users(module):
        return False
    file = Path(getattr(module, "__file__", None) or "")
    if file.suffix != ".py":
        return False
    nearby = any(file.is_relative_to(folder) for folder in (Path.cwd(), Path(sys.path[0]).absolute()))
    return (remote and nearby) or PathFinder.find_spec(module.__name__.partition(".")[0]) is None


@contextlib.contextmanager
def _processes(count: int) -> Iterator[Executor]:
    # joblib's executor, not its Parallel: that can be neither polled between trials nor joined by this process.
    from joblib.externals.loky import ProcessPoolExecutor

    limits = dict.fromkeys(_THREAD_LIMITS, "1")
    pool = ProcessPoolExecutor(count, initializer=_serve, initargs=(os.getpid(),), env=limits)
    pipe = pool._call_queue._reader
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)
        pipe.close()  # or a thread that was sending a task to the killed workers waits for ever


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # standard output is the parent's, and may be carrying JSON
    if os.name == "posix":  # elsewhere a launcher stands between the two, and an orphan keeps its parent's id
        threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError, get_address_host_port
    except ImportError:
        raise InputError("A scheduler needs Dask. In bodiag's folder, run: pip install '.[dask]'") from None
    try:
        get_address_host_port(address)  # a client given a malformed address hangs
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Start one with `dask scheduler`, and give its "
            "address, such as tcp://127.0.0.1:8786."
        ) from None
    try:
        client.wait_for_workers(1, timeout=60)
        yield client.get_executor(pure=False)
    except TimeoutError:
        raise InputError(f"The cluster has no workers. Start some with `dask worker {address}`.") from None
    except KilledWorker:
        raise InputError("One run killed several workers in turn. It crashes them, or needs more memory.") from None
    except (CancelledError, ClosedClientError, CommClosedError):
        raise InputError(f"The connection to the scheduler at {address} was lost.") from None
    finally:
        log = logging.getLogger("distributed.client")  # closing while it tries to reconnect logs a traceback
        with contextlib.suppress(TimeoutError), contextlib.ExitStack() as stack:
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL)
            client.close(timeout=5)


def _on_worker(packed: bytes, argument: Any) -> Any:
    return _unpack(packed)(argument, lambda: None)


@lru_cache(maxsize=16)
def _unpack(packed: bytes) -> Work:
    try:
        work: Work = cloudpickle.loads(packed)
    except (ImportError, AttributeError) as error:
        raise InputError(f"A worker cannot load the problem or generator ({error}). Install the same there.") from error
    threadpool_limits(1)
    return work
