"""Slow work for a page: in a thread, with progress and a Cancel button, and only while someone is waiting for it."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from time import monotonic
from typing import Any, TypeVar

import streamlit as st
from cachetools import LRUCache

from bodiag.errors import InputError
from bodiag.ui import show
from bodiag.ui.launch import LAUNCH

T = TypeVar("T")
Progress = Callable[[int, int], object]
Work = Callable[[Progress, Callable[[], bool]], T]

_PATIENCE = 5.0  # seconds that work goes on with no page waiting: enough for a rerun, after which the tab is gone
_WORKERS = ThreadPoolExecutor(6, "bodiag-job")  # enough that a few long jobs do not hold up the quick ones
_LOCK = threading.Lock()
_SHARED: LRUCache[Hashable, "_Job"] = LRUCache(48)


class _Job:
    def __init__(self, settings: Hashable, work: Work[Any]) -> None:
        self.settings = settings
        self.done, self.total = 0, 0
        self.watched = monotonic()
        self.cancelled = self.cut_short = self.late = False
        self.future: Future[Any] = _WORKERS.submit(self._run, work)

    def _run(self, work: Work[Any]) -> Any:
        self._deadline = monotonic() + LAUNCH.limits.seconds
        return None if self._should_stop() else work(self._report, self._should_stop)

    def _report(self, done: int, total: int) -> None:
        self.done, self.total = done, total

    def _should_stop(self) -> bool:
        now = monotonic()
        self.late = now > self._deadline
        self.cut_short = self.cut_short or self.cancelled or self.late or now - self.watched > _PATIENCE
        return self.cut_short


def compute(name: str, settings: Hashable, work: Work[T], *, shared: bool = False, partial: bool = False) -> T | None:
    """The result of `work(progress, cancel)`, which runs once for each value of `settings`; None if it was cancelled.

    `name` says what is going on ("Comparing") and is the page's own text, never a user's. `work` must not call
    Streamlit, and must return or raise soon after `cancel()` turns true. With `shared`, all visitors who ask for the
    same settings get one result, so it must not depend on anyone's upload. With `partial`, cancelled work still gives
    what it returned.
    """
    mine = st.session_state.setdefault("jobs", {})
    stopped = st.session_state.setdefault("stopped jobs", {})
    if name in stopped and stopped[name] == settings and not partial:
        with st.container(horizontal=True, vertical_alignment="center"):
            show.note("Cancelled.", "plain")
            st.button("Start again", key=f"again-{name}", on_click=stopped.pop, args=(name, None))
        return None
    stopped.pop(name, None)

    def cancel() -> None:
        stopped[name] = settings
        job.cancelled = not shared  # others may be waiting for shared work; it stops when the last of them leaves

    with _LOCK:
        if not shared and name in mine and mine[name].settings != settings:
            mine.pop(name).cancelled = True
        jobs, key = (_SHARED, (name, settings)) if shared else (mine, name)
        job = jobs.get(key)
        if job is None or (job.cut_short and not job.late and not (partial and job.cancelled)):
            job = jobs[key] = _Job(settings, work)
    _wait(name, job, cancel)
    if job.late and not partial:
        raise InputError(
            f"This dashboard stops work after {LAUNCH.limits.seconds:,.0f} s. Ask for fewer trials or seeds."
        )
    if job.cut_short and not job.cancelled and not job.late:  # the page stalled for so long that it seemed closed
        st.rerun()
    return job.future.result()


def _wait(name: str, job: _Job, cancel: Callable[[], None]) -> None:
    """Streamlit ends this loop at its next update once the page reruns or the tab closes."""
    job.watched = monotonic()
    slot = st.empty()
    if wait([job.future], timeout=0.4).done:
        return
    with slot.container(horizontal=True, vertical_alignment="center"):
        bar = st.progress(0.0)
        st.button("Cancel", key=f"cancel-{name}", on_click=cancel)
    while not job.future.done():
        job.watched = monotonic()
        status = f"{job.done:,} of {job.total:,}" if job.total else "starting"
        share = min(job.done / job.total, 1.0) if job.total else 0.0
        bar.progress(share, f"{name}: {status if job.future.running() else 'waiting for other work to finish'}")
        wait([job.future], timeout=0.3)
    slot.empty()
