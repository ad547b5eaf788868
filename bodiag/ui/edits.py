"""Keep results of the user's generator off the page once its code has changed, and offer to run it again."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

import streamlit as st

from bodiag import text
from bodiag.ui import jobs, show
from bodiag.ui.launch import LAUNCH

T = TypeVar("T")


def compute(names: Iterable[str], name: str, settings: Hashable, work: jobs.Work[T], shared: bool) -> T | None:
    """As `jobs.compute(name, settings, work, shared=shared)`, for work that runs the generators of these `names`."""
    if LAUNCH.classes.keys().isdisjoint(names):
        return jobs.compute(name, settings, work, shared=shared)
    _stop_if_edited()
    _watch(version := LAUNCH.code.version)
    try:
        return jobs.compute(name, (settings, version), work, shared=shared)
    finally:
        if LAUNCH.code.edited() or LAUNCH.code.version != version:  # it may have run a part of each version
            st.rerun()


def _stop_if_edited() -> None:
    if files := LAUNCH.code.edited():
        show.note("Results of the old version are set aside.", "warn", f"{text.listed(files)} changed")
        if st.button("Run the new version", type="primary", icon=":material/refresh:"):
            LAUNCH.code.refresh()
            st.rerun()
        show.end_page()


@st.fragment(run_every=2)
def _watch(version: int) -> None:
    if LAUNCH.code.edited() or LAUNCH.code.version != version:
        st.rerun()
