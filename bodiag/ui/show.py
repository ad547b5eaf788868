"""Put text and charts on a page. Streamlit's own calls read text as Markdown, so users' text goes through these."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import streamlit as st

from bodiag.diagnostics import Diagnosis
from bodiag.plots.theme import CONFIG, Chart
from bodiag.report import block


def say(words: str) -> None:
    st.html(block("say", words))


def caption(words: str) -> None:
    st.html(block("caption", words))


def heading(words: str) -> None:
    st.html(block("heading", words))


def note(words: str, tone: str = "info", title: str | None = None) -> None:
    """A coloured box. `tone` is good, warn, bad, info or plain."""
    st.html(block("note", words, tone, title))


def cards(items: Iterable[tuple[str, str, str, str]]) -> None:
    """Large answers side by side, each given as (question, answer, reason, tone)."""
    st.html(block("cards", items))


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A small table whose cells wrap."""
    st.html(block("table", header, rows))


def title(name: str, purpose: str) -> None:
    """The top of a page."""
    st.html(block("title", name, purpose))


def chart(item: Chart, key: str | None = None) -> None:
    """A chart under its heading, with its sentence. `key` tells apart two charts of one kind on a page."""
    with st.container(gap="xsmall"):
        heading(item.title)
        st.plotly_chart(item.figure, key=f"chart-{key or item.key}", config=CONFIG, alt=item.title)
        caption(item.caption)


def charts(items: Sequence[Chart], columns: int = 2) -> None:
    """Charts in rows; one left over takes the full width."""
    for start in range(0, len(items), columns):
        row = items[start : start + columns]
        for column, item in zip(st.columns(len(row), gap="medium"), row, strict=True):
            with column:
                chart(item)


def download(label: str, make: Callable[[], str | bytes], file_name: str) -> None:
    """A download that is made only when it is clicked."""
    st.download_button(label, make, file_name, on_click="ignore", icon=":material/download:")


def diagnosis_part(name: str, diagnosis: Diagnosis) -> None:
    """The verdict, the tests or the reading, as the report shows it."""
    st.html(block(name, diagnosis, template="verdict.html"))
