"""What the server keeps for each visitor: uploads, answers and jobs. A cookie names it, so it outlives a reload."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterator, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic
from typing import TYPE_CHECKING, Any

import streamlit as st
from cachetools import LRUCache

from bodiag.errors import InputError
from bodiag.ui.launch import LAUNCH

if TYPE_CHECKING:
    from bodiag.ui.sources import RunSpec, SavedRun

COOKIE = "bodiag-visitor"
MOST_ABSENT = 100  # visitors who are remembered while they have no tab open
MOST_JOBS = 6  # that a visitor follows, with their results
_AWAY = 10.0  # seconds without a tab that a reload may take
_UPLOADS_EACH, _UPLOADS_IN_ALL = 8, 16  # times the size of the largest upload
_LOCK = threading.RLock()


@dataclass(frozen=True)
class UploadedRun:
    """One seed on the Compare page. Two are equal if they are the same study of the same bytes.

    Attributes:
        file: The name of its file.
        study: Which of that file's studies, if it has several.
        digest: Of the file.
        data: The file.
    """

    file: str = field(compare=False)
    study: str | None
    digest: bytes
    data: bytes = field(compare=False, repr=False)


@dataclass(eq=False)
class UploadedGroup:
    """The runs of one optimiser, on the Compare page.

    Attributes:
        label: The name that the visitor gave it, if any.
        files: Their bytes, by name.
        runs: The runs in those, by name.
        left_out: The names of those that the visitor has taken out.
    """

    label: str = ""
    files: dict[str, bytes] = field(default_factory=dict)
    runs: dict[str, UploadedRun] = field(default_factory=dict)
    left_out: set[str] = field(default_factory=set)


@dataclass(eq=False)
class Visitor:
    """One browser's state, which its tabs share.

    Attributes:
        given: The paths from the command line and the samples, with the answers on how to read them.
        added: The runs that the visitor has uploaded, started or opened, by their name in an address.
        groups: The uploads on the Compare page.
        answers: How to read those, as keywords of `bodiag.load`.
        drafts: What was last entered in each dialog.
        jobs: The work that the visitor is waiting for, or has had done.
        tabs: How many tabs are connected.
        left: When the last of them closed.
    """

    given: dict[str, "SavedRun"] = field(default_factory=dict)
    added: dict[str, "SavedRun | RunSpec"] = field(default_factory=dict)
    groups: list[UploadedGroup] = field(default_factory=lambda: [UploadedGroup(), UploadedGroup()])
    answers: dict[str, Any] = field(default_factory=dict)
    drafts: dict[str, dict[str, Any]] = field(default_factory=dict)
    jobs: MutableMapping[Hashable, Any] = field(default_factory=lambda: LRUCache(MOST_JOBS))
    tabs: int = 0
    left: float = -_AWAY

    @property
    def present(self) -> bool:
        """Whether a tab is open, or was a moment ago."""
        return self.tabs > 0 or monotonic() - self.left < _AWAY

    @property
    def uploaded_bytes(self) -> int:
        """The size of all the uploads that are kept."""
        uploads = [getattr(source, "data", None) for source in list(self.added.values())]
        uploads += [group.files for group in self.groups] + [draft.get("files") for draft in list(self.drafts.values())]
        return sum(len(data) for files in uploads if isinstance(files, dict) for data in list(files.values()))

    def make_room(self, size: int) -> None:
        """Forget absent visitors until `size` more bytes of uploads fit, or raise `InputError` if they cannot."""
        unit = LAUNCH.limits.upload_mb
        if self.uploaded_bytes + size > _UPLOADS_EACH * unit * 2**20:
            raise InputError(f"You can keep {_UPLOADS_EACH * unit:,} MB of uploads here. Remove one to make room.")
        with _LOCK:
            while sum(each.uploaded_bytes for each in _VISITORS.values()) + size > _UPLOADS_IN_ALL * unit * 2**20:
                if not (absent := [name for name in _absent() if _VISITORS[name].uploaded_bytes]):
                    raise InputError("The server holds all the uploads that it has room for. Remove one, or try later.")
                del _VISITORS[absent[0]]


_VISITORS: OrderedDict[str, Visitor] = OrderedDict()


def new_name() -> str:
    """A value for the cookie that nobody can guess."""
    return secrets.token_urlsafe(24)


@contextmanager
def connected(name: str) -> Iterator[Visitor]:
    """Yield the visitor with this `name`, and count an open tab of theirs until the block ends."""
    with _LOCK:
        visitor = _named(name)
        visitor.tabs += 1
    try:
        yield visitor
    finally:
        with _LOCK:
            visitor.tabs, visitor.left = visitor.tabs - 1, monotonic()


def current() -> Visitor:
    """The visitor for whom the page is running. Without the cookie, each tab is a visitor of its own."""
    if isinstance(name := st.context.cookies.get(COOKIE), str) and name:
        return _named(name)
    return st.session_state.setdefault("visitor", Visitor())


def _named(name: str) -> Visitor:
    with _LOCK:
        if name not in _VISITORS:
            for gone in _absent():  # results are large, and can be computed again
                _VISITORS[gone].jobs = LRUCache(MOST_JOBS)
            for old in _absent()[:-MOST_ABSENT]:
                del _VISITORS[old]
            _VISITORS[name] = Visitor()
        _VISITORS.move_to_end(name)
        return _VISITORS[name]


def _absent() -> list[str]:
    """The longest gone first."""
    return [name for name, visitor in _VISITORS.items() if not visitor.present]
