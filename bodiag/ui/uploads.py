"""The box that takes files. It hands each drop to the visitor's store and is empty again."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Literal

import streamlit as st

from bodiag.errors import InputError
from bodiag.text import distinct
from bodiag.ui import show, visitor
from bodiag.ui.launch import LAUNCH

_DROPS_IN_A_TAB = 8  # of the largest size. Streamlit keeps its own copy of each until the tab is reloaded.


def box(
    label: str,
    name: str,
    keep: Callable[[dict[str, bytes]], object],
    several: bool | Literal["directory"] = True,
    about: str | None = None,
) -> None:
    """Draw an upload box.

    Args:
        label: What stands above it.
        name: Tells it from the other boxes.
        keep: Called with the bytes of the files that were dropped, by name. It may raise `InputError`.
        several: Whether it takes more than one file, or else a folder.
        about: Its tooltip.
    """
    state = st.session_state
    drops, refusals = state.setdefault("drops", {}), state.setdefault("refusals", {})
    sizes = drops.setdefault(name, [])
    key = f"upload-{name}-{len(sizes)}"

    def dropped() -> None:
        if files := state[key] if several else list(filter(None, [state[key]])):
            sizes.append(sum(file.size for file in files))
            try:
                visitor.current().make_room(sizes[-1])
                keep(dict(zip(distinct_files([f.name for f in files]), (f.getvalue() for f in files), strict=True)))
                refusals.pop(name, None)
            except InputError as error:
                refusals[name] = f"{files[0].name} was not kept. {error}"

    full = sum(map(sum, drops.values())) >= _DROPS_IN_A_TAB * LAUNCH.limits.upload_mb * 2**20
    st.file_uploader(label, accept_multiple_files=several, key=key, on_change=dropped, disabled=full, help=about)
    if name in refusals:
        show.note(refusals[name], "bad")
    if full:
        show.note("This tab has taken all the uploads that it can. Reload the page to add more; none is lost.", "warn")


def distinct_files(names: list[str]) -> list[str]:
    """The `names` of files, with a number before the suffix of those that repeat."""
    endings = [PurePosixPath(name).suffix for name in names]
    return [
        name.removesuffix(ending) + unique.removeprefix(name) + ending
        for name, unique, ending in zip(names, distinct(names), endings, strict=True)
    ]
