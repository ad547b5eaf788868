"""Spread tasks over this process, joblib's worker processes or a Dask cluster. The results are the same.

Each call has an executor of its own. `joblib.Parallel` shares its workers between calls, so they would run a module
as it was before an edit, and cancelling one call would break another. Nor can it be cancelled during a task.
"""

import logging
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep
from typing import Any

from threadpoolctl import threadpool_limits

from bodiag.errors import InputError, how_to_install, whole_number
from bodiag.processes import ONE_THREAD, Cancelled, pickled

Poll = Callable[[], None]
#: A function and its argument, called as `work(argument, poll)`. It calls `poll()` often, and lets its errors pass.
Task = tuple[Callable[[Any, Poll], Any], Any]

#: An executor, what gives its workers the pickled functions, and whether it can still be reached.
_Backend = tuple[Executor, Any, Callable[[], bool]]

_PATIENCE = 0.15  # seconds of work in this process before workers are considered
_WORTH_WORKERS = 1.5  # seconds of work left that repay their start
_QUICK = 0.25  # seconds a task
_DASK_LOGS = "distributed.client", "tornado.application"  # which report a lost scheduler in tracebacks
_LIMITING = threading.Lock()


def run_tasks(
    tasks: Sequence[Task],
    arrived: Callable[[int, Any], object],
    jobs: int | None = None,
    scheduler: str | None = None,
    cancel: Callable[[], bool] | None = None,
) -> None:
    """Do every task, each with one thread.

    Args:
        tasks: What to do.
        arrived: Called in this thread with a task's index and its result, as each one ends.
        jobs: How many processes to use. With None this one starts at once, and workers for the other cores join it
            if enough work is left.
        scheduler: The address of a Dask cluster to use instead.
        cancel: Asked between trials, and ten times a second while waiting for workers.

    Raises:
        Cancelled: `cancel()` became true.
        InputError: The tasks cannot be sent, or the workers or the cluster fail.
    """
    if jobs is not None and scheduler is not None:
        raise InputError("Give either jobs or a scheduler: a cluster's workers decide how many runs go at once.")
    jobs = None if jobs in (None, -1) else whole_number("jobs", jobs, 1, 1024)
    if not tasks:
        return
    with ExitStack() as stack:
        queue = _Queue(
            tasks, arrived, cancel, stack, deque(range(len(tasks))), may_grow=jobs is None and scheduler is None
        )
        if scheduler is not None or (jobs or 1) > 1:
            queue.start_workers(jobs or len(tasks), scheduler)
        else:
            queue.work_here()
        while queue.waiting or queue.sent:
            if not queue.connected():  # a result that was on its way will never arrive
                raise ConnectionError
            wait(queue.sent, timeout=0.1, return_when=FIRST_COMPLETED)
            queue.poll()


@dataclass
class _Queue:
    """The tasks that wait, and those that workers hold."""

    tasks: Sequence[Task]
    arrived: Callable[[int, Any], object]
    cancel: Callable[[], bool] | None
    stack: ExitStack
    waiting: deque[int]
    may_grow: bool
    may_restart: bool = True
    workers: int = 0
    sent: dict[Future[Any], int] = field(default_factory=dict)
    started: float = field(default_factory=monotonic)

    def start_workers(self, count: int, scheduler: str | None = None) -> None:
        works = pickled({id(work): work for work, _ in self.tasks}, "The problem or a generator", bool(scheduler))
        self.workers = min(count, len(self.waiting))
        backend = _processes(self.workers, works) if scheduler is None else _cluster(scheduler, works)
        self.executor, self.works, self.connected = self.stack.enter_context(backend)

    def work_here(self) -> None:
        # A quick task is sooner done again here than awaited from a worker that may still be starting.
        with _one_thread():
            while self.waiting or (self.sent and monotonic() - self.started < _QUICK * len(self.tasks)):
                index = self.waiting.popleft() if self.waiting else self.sent.popitem()[1]
                work, argument = self.tasks[index]
                self.arrived(index, work(argument, self.poll))
                self.poll()

    def poll(self) -> None:
        if self.cancel and self.cancel():
            raise Cancelled("The work was cancelled.")
        spent, begun = monotonic() - self.started, len(self.tasks) - len(self.waiting)
        if self.may_grow and spent > _PATIENCE and spent * len(self.waiting) > _WORTH_WORKERS * begun:
            from joblib import cpu_count

            self.may_grow = False
            if cpu_count() > 1:
                with suppress(InputError):  # what cannot be sent is done here
                    self.start_workers(cpu_count() - 1)
        try:
            for future in sorted((f for f in self.sent if f.done()), key=lambda f: f.exception() is not None):
                self.arrived(self.sent[future], future.result())
                del self.sent[future]
            # Each worker has its next task at hand, except near the end, when that would leave others idle.
            while self.waiting and len(self.sent) < self.workers * (1 + (len(self.waiting) > 2 * self.workers)):
                work, argument = self.tasks[self.waiting[0]]
                future = self.executor.submit(_on_worker, self.works, id(work), argument)
                self.sent[future] = self.waiting.popleft()
        except BrokenExecutor:
            if not self.may_restart:
                raise InputError(
                    "Worker processes died twice. The generator or the objective crashes them, or memory ran out: "
                    "try fewer jobs, or jobs=1 to see the fault."
                ) from None
            self.waiting.extendleft(self.sent.values())
            self.may_restart, self.sent = False, {}
            self.start_workers(self.workers)


@contextmanager
def _one_thread() -> Iterator[None]:
    """One thread at a time sets the limits. A second would take the first one's for the originals, and leave them."""
    with ExitStack() as stack:
        if _LIMITING.acquire(blocking=False):
            stack.callback(_LIMITING.release)
            stack.enter_context(threadpool_limits(1))
        yield


@contextmanager
def _processes(count: int, works: bytes) -> Iterator[_Backend]:
    from joblib.externals.loky import ProcessPoolExecutor

    with TemporaryDirectory(prefix="bodiag-") as folder:
        (file := Path(folder, "works")).write_bytes(works)  # in a pipe, it would block once the workers are killed
        executor = ProcessPoolExecutor(count, initializer=_serve, initargs=(os.getpid(),), env=ONE_THREAD)
        try:
            yield executor, file, lambda: True
        finally:
            executor.shutdown(kill_workers=True)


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


@contextmanager
def _cluster(address: str, works: bytes) -> Iterator[_Backend]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import get_address_host_port
    except ImportError:
        raise InputError(f"A scheduler needs Dask. {how_to_install('dask')}") from None
    try:
        get_address_host_port(address)  # a client given a malformed address hangs
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Start one with `dask scheduler`, and give its "
            "address, such as tcp://127.0.0.1:8786."
        ) from None
    levels = {log: log.level for log in map(logging.getLogger, _DASK_LOGS)}
    try:
        for log in levels:
            log.setLevel(logging.CRITICAL)
        client.wait_for_workers(1, timeout=60)
        sent = client.submit(bytes, works, pure=False)  # unlike scattered data, it outlives the worker that holds it
        yield client.get_executor(pure=False), sent, lambda: client.status == "running"
    except TimeoutError:
        raise InputError(f"The cluster has no workers. Start some with `dask worker {address}`.") from None
    except KilledWorker:
        raise InputError("One run killed several workers in turn. It crashes them, or needs more memory.") from None
    except Exception:
        if client.status == "running":
            raise
        raise InputError(f"The connection to the scheduler at {address} was lost.") from None
    finally:
        with suppress(TimeoutError):
            client.close(timeout=5)
        for log, level in levels.items():
            log.setLevel(level)


def _on_worker(works: bytes | Path, key: int, argument: Any) -> Any:
    work = _unpickled(works)[key]
    with _one_thread():
        return work(argument, lambda: None)


@lru_cache(maxsize=2)
def _unpickled(works: bytes | Path) -> Any:
    try:
        return pickle.loads(works.read_bytes() if isinstance(works, Path) else works)
    except (ImportError, AttributeError) as error:
        raise InputError(f"A worker cannot load the problem or generator ({error}). Install the same there.") from error
