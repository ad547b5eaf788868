"""Put text and charts on a page. Streamlit's own calls read text as Markdown, so users' text goes through these."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import streamlit as st

from bodiag.diagnostics import Diagnosis
from bodiag.errors import InputError
from bodiag.plots.stacking import stacked
from bodiag.plots.theme import CONFIG, Chart
from bodiag.report import block


def say(words: str) -> None:
    """Show `words` as a paragraph."""
    st.html(block("say", words))


def caption(words: str) -> None:
    """Show `words` small and grey."""
    st.html(block("caption", words))


def heading(words: str) -> None:
    """Show `words` as the heading of a chart or a table."""
    st.html(block("heading", words))


def note(words: str, tone: str = "info", title: str | None = None) -> None:
    """Show `words` in a box, under a `title` if given. `tone` sets its colour: good, warn, bad, info or plain."""
    st.html(block("note", words, tone, title))


@contextmanager
def errors_here() -> Iterator[None]:
    """Show an `InputError` of the block where it happens, and go on with the page."""
    try:
        yield
    except InputError as error:
        note(str(error), "bad")


class PageEnded(BaseException):
    """The page has nothing more to draw. Like Streamlit's own signals, it passes through `except Exception`."""


def end_page() -> NoReturn:
    """Draw nothing further. `st.stop` would also discard what was typed or clicked in a dialog while the page ran."""
    raise PageEnded


def cards(items: Iterable[tuple[str, str, str, str]]) -> None:
    """Show large answers side by side. Each of `items` is (question, answer, reason, tone)."""
    st.html(block("cards", items))


def terms(items: Iterable[tuple[str, str, str | None]]) -> None:
    """Introduce words side by side. Each of `items` is (word, meaning, the address of a small picture or None)."""
    if items := list(items):
        st.html(block("terms", items))


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Show a small table whose cells wrap: the names in `header`, then the `rows`."""
    st.html(block("table", header, rows))


def title(name: str, purpose: str) -> None:
    """Show the top of a page: its `name`, and a sentence on its `purpose`."""
    st.html(block("title", name, purpose))


def chart(item: Chart, key: str | None = None) -> None:
    """Show the chart `item` with its heading and caption. `key` tells apart two charts of one kind on a page."""
    with st.container(gap="xsmall"):
        heading(item.title)
        figure = stacked(item.figure) if st.session_state.get("narrow") else item.figure
        st.plotly_chart(figure, key=f"chart-{key or item.key}", config=CONFIG, alt=item.title)
        caption(item.caption)


def charts(items: Sequence[Chart], columns: int = 2) -> None:
    """Show the charts in `items`, in rows of so many `columns`; one left over takes the full width."""
    for start in range(0, len(items), columns):
        row = items[start : start + columns]
        for column, item in zip(st.columns(len(row), gap="medium"), row, strict=True):
            with column:
                chart(item)


def download(label: str, make: Callable[[], str | bytes], file_name: str) -> None:
    """Show a button with this `label`. Only a click calls `make`, whose result is saved as `file_name`."""
    st.download_button(label, make, file_name, on_click="ignore", icon=":material/download:")


def diagnosis_part(name: str, diagnosis: Diagnosis) -> None:
    """Show a part of `diagnosis` as the report does. `name` is "verdict", "tests" or "reading"."""
    st.html(block(name, diagnosis, template="verdict.html"))
