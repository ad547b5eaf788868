"""Slow work for a page: in a thread, with progress and a Cancel button, for as long as its visitor has a tab open."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from time import monotonic
from typing import Any, Literal, TypeVar
from weakref import WeakKeyDictionary

import streamlit as st
from cachetools import LRUCache

from bodiag.ui import show, visitor
from bodiag.ui.launch import LAUNCH

T = TypeVar("T")
Progress = Callable[[int, int], object]
Cancel = Callable[[], bool]
Work = Callable[[Progress, Cancel], T]

_PATIENCE = 5.0  # seconds that work goes on once nobody wants it: enough for a rerun
_WORKERS = ThreadPoolExecutor(6, "bodiag-job")  # enough that a few long jobs do not hold up the quick ones
_LOCK = threading.Lock()
_SHARED: LRUCache[Hashable, "_Job"] = LRUCache(48)


class _Job:
    def __init__(self, settings: Hashable, work: Work[Any]) -> None:
        self.settings = settings
        self.done, self.total = 0, 0
        self.watched = monotonic()
        self.followers: WeakKeyDictionary[visitor.Visitor, Hashable] = WeakKeyDictionary()
        self.stopped: Literal["cancelled", "late", "abandoned"] | None = None
        self.future: Future[Any] = _WORKERS.submit(self._run, work)

    def _run(self, work: Work[Any]) -> Any:
        self._deadline = monotonic() + LAUNCH.limits.seconds
        return None if self._should_stop() else work(self._report, self._should_stop)

    def _report(self, done: int, total: int) -> None:
        self.done, self.total = done, total

    def _should_stop(self) -> bool:
        now = monotonic()
        if now - self.watched > 1:
            with _LOCK:
                if any(who.present and who.jobs.get(slot) is self for who, slot in self.followers.items()):
                    self.watched = now
        if not self.stopped and (now > self._deadline or now - self.watched > _PATIENCE):
            self.stopped = "late" if now > self._deadline else "abandoned"
        return bool(self.stopped)


def compute(name: str, settings: Hashable, work: Work[T], *, shared: bool = False, partial: bool = False) -> T | None:
    """Do slow work in a thread, and show its progress and a Cancel button meanwhile.

    It goes on while the visitor is on another page, until they ask for the same work with other settings.

    Args:
        name: What is going on ("Comparing"). It is the page's own text, never a user's.
        settings: All that the result depends on. The work runs once for each value.
        work: Called as `work(progress, cancel)`. It must not call Streamlit, and must return or raise soon after
            `cancel()` turns true.
        shared: Whether all visitors who ask for the same settings get one result, which then must not depend on
            anyone's upload.
        partial: Whether work that was cancelled or ran out of time still gives what it returned.

    Returns:
        What `work` returned, or None if it was stopped.
    """
    halts: dict[str, tuple[Hashable, str]] = st.session_state.setdefault("halts", {})
    if name in halts and halts[name][0] == settings:
        with st.container(horizontal=True, vertical_alignment="center"):
            show.note(halts[name][1], "plain")
            if st.button("Start again", key=f"again-{name}"):
                del halts[name]
                st.rerun()
        return None
    halts.pop(name, None)
    job = _job(name, settings, work, shared, partial)

    def cancel() -> None:
        if not partial:
            halts[name] = settings, "Cancelled."
        if not shared:  # others may be waiting for shared work; it stops when the last of them leaves
            job.stopped = "cancelled"
        else:
            with _LOCK:
                job.followers.pop(visitor.current(), None)

    _wait(name, job, cancel)
    if job.stopped == "late" and not partial:
        halts[name] = settings, f"This dashboard stops work after {LAUNCH.limits.seconds:,.0f} s. Ask for less."
    if _spoiled(job, partial):
        st.rerun()
    return job.future.result()


def _spoiled(job: _Job, partial: bool) -> bool:
    return job.stopped == "abandoned" or (job.stopped is not None and not partial)


def _job(name: str, settings: Hashable, work: Work[Any], shared: bool, partial: bool) -> _Job:
    """The job that is already doing this, or else a new one."""
    who, slot = visitor.current(), (name, settings) if partial else name
    with _LOCK:
        job = _SHARED.get((name, settings)) if shared else who.jobs.get(slot)
        if job is None or job.settings != settings or _spoiled(job, partial):
            job = _Job(settings, work)
        if shared:
            _SHARED[name, settings] = job
        who.jobs[slot], job.followers[who], job.watched = job, slot, monotonic()
    return job


def _wait(name: str, job: _Job, cancel: Callable[[], None]) -> None:
    """Streamlit ends this loop at its next update once the page reruns or the tab closes."""
    slot = st.empty()
    if wait([job.future], timeout=0.4).done:
        return
    if st.session_state.get("dialog"):  # its controls would not answer until this run of the page ends
        show.note(f"{name} goes on meanwhile.", "plain")
        show.end_page()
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
