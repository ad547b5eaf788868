"""A page's settings live in its address. These controls show what it holds, and write their changes to it.

So Back, a reload and a link all give what was on the screen, and no page sees another's settings.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar

import streamlit as st

from bodiag.ui import show

T = TypeVar("T")
RUN = "run"  # the one setting that carries from page to page


def enter(page: str) -> None:
    """Start a run of `page`. One that is reached by the menu gets back the settings with which it was left."""
    state = st.session_state
    left = state.setdefault("addresses", {})
    if state.get("page") != page:
        state.page, state.dialog = page, None
        if left.get(page) and not st.query_params:
            st.query_params.from_dict(left[page])
    _remember()


def _remember() -> None:
    settings = {name: st.query_params.get_all(name) for name in st.query_params if name != RUN}
    st.session_state.addresses[st.session_state.page] = settings


def write(settings: Mapping[str, Any]) -> None:
    """Put these `settings` in the address, as one step of the browser's history. None takes a setting out."""
    before = {name: st.query_params.get_all(name) for name in st.query_params}
    after = before | {name: _words(value) for name, value in settings.items()}
    if (after := {name: words for name, words in after.items() if words}) != before:
        st.query_params.from_dict(after)
        _remember()


def _words(value: Any) -> list[str]:
    if isinstance(value, list):
        return [str(item) for item in value] or [""]
    return [] if value is None else [str(value).lower() if isinstance(value, bool) else str(value)]


def showing(
    key: str, value: Any, save: Callable[[Any], object], options: Collection[Any] | None = None
) -> dict[str, Any]:
    """The keywords for a widget, named `key` on this page, that shows `value` and hands each change to `save`.

    A menu also gets its `options`. The value is the widget's default too, because Streamlit sends a value that was set
    only once, and a browser that is still loading the widget's code can miss it.
    """
    key = f"{st.session_state.page}-{key}"
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    keywords = {"key": key, "on_change": lambda: save(st.session_state[key])}
    if options is None:
        return keywords | {"value": value}
    if isinstance(value, list):
        return keywords | {"options": list(options), "default": value}
    return keywords | {"options": list(options), "index": list(options).index(value) if value in options else None}


def bound(name: str, value: Any, options: Collection[Any] | None = None, clears: Iterable[str] = ()) -> dict[str, Any]:
    """As `showing`, for the `value` of the setting `name`, perhaps among `options`. A change `clears` those others."""
    return showing(name, value, lambda new: write({**dict.fromkeys(clears), name: new}), options)


def one_of(name: str, options: Collection[T], default: T | None = None) -> T:
    """The one of `options` that the setting `name` holds; or else `default`, or else the first."""
    usual = next(iter(options)) if default is None else default
    return next((option for option in options if [st.query_params.get(name)] == _words(option)), usual)


def whole_number(name: str, low: int, high: int, default: int) -> int:
    """The number that the setting `name` holds, brought between `low` and `high`; or else `default`."""
    try:
        return min(max(int(st.query_params.get(name, default)), low), high)
    except ValueError:
        return default


def select(
    label: str, name: str, options: Collection[T], default: T | None = None, clears: Iterable[str] = (), **more: Any
) -> T:
    """Draw a menu with a `label`, and return `one_of(name, options, default)`.

    A change `clears` the settings named there, and `more` goes to Streamlit.
    """
    value = one_of(name, options, default)
    st.selectbox(label, **bound(name, value, options, clears), **more)
    return value


def pills(label: str, name: str, options: Mapping[str, str], default: str) -> str:
    """Draw a row of the `options`' texts, whose `label` is hidden, and return `one_of(name, options, default)`."""
    keywords = bound(name, value := one_of(name, options, default))
    keywords["default"] = keywords.pop("value")
    st.pills(label, options, required=True, format_func=options.__getitem__, label_visibility="collapsed", **keywords)
    return value


def several(label: str, name: str, options: Collection[str], default: Iterable[str], **more: Any) -> list[str]:
    """Draw a menu with a `label`, and return those `options` that the setting `name` holds, or else `default`.

    `more` goes to Streamlit.
    """
    words = st.query_params.get_all(name) if name in st.query_params else default
    values = [word for word in dict.fromkeys(words) if word in options or (word and more.get("accept_new_options"))]
    values = values[: more.get("max_selections")]
    st.multiselect(label, select_all=False, **bound(name, values, dict.fromkeys([*options, *values])), **more)
    return values


def number(label: str, name: str, low: int, high: int, default: int, step: int = 1, **more: Any) -> int:
    """Draw a box with a `label`, and return `whole_number(name, low, high, default)`.

    Its buttons move by `step`, and `more` goes to Streamlit.
    """
    value = whole_number(name, low, high, default)
    with st.container(gap="xxsmall", width=more.pop("width", "stretch")):
        st.number_input(label, low, high, step=step, **bound(name, value), **more)
        if st.query_params.get(name, str(value)) != str(value):
            show.caption(f"The link's value is not a whole number from {low:,} to {high:,}, so this is {value:,}.")
    return value


def switch(label: str, name: str, **more: Any) -> bool:
    """Draw a switch with a `label`, and return whether the setting `name` is on. `more` goes to Streamlit."""
    value = one_of(name, (False, True))
    st.toggle(label, **bound(name, value), **more)
    return value


def typed_options(name: str) -> tuple[dict[str, str], Callable[[Mapping[str, str]], None]]:
    """A generator's options as the setting `name` holds them, a `key=value` each, and a function that saves others."""
    pairs = (word.partition("=") for word in st.query_params.get_all(name) if word)
    typed = {key.strip(): value.strip() for key, _, value in pairs}
    return typed, lambda new: write({name: [f"{key}={value}" for key, value in new.items()] or None})
