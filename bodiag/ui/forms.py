"""Controls that several pages share: a generator's options, and the questions that a file leaves open."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import streamlit as st

from bodiag import errors
from bodiag.errors import InputError
from bodiag.formats import Ambiguous
from bodiag.generators import Option, options_of, settings_of
from bodiag.generators.registry import GeneratorLike
from bodiag.ui import address, show
from bodiag.ui.launch import LAUNCH

DIRECTIONS = {"minimize": "Lower is better", "maximize": "Higher is better"}


def dialog_button(label: str, icon: str, disabled: bool = False) -> bool:
    """Draw a button with a `label` and an `icon`, perhaps `disabled`, and return whether its dialog is open."""
    opens = partial(st.session_state.update, dialog=label)
    st.button(label, icon=icon, width="stretch", disabled=disabled, on_click=opens)
    return st.session_state.get("dialog") == label


def close_dialog() -> None:
    """Leave the dialog out from the next run of the page on."""
    st.session_state.dialog = None


def drafted(draft: dict[str, Any], name: str, options: Collection[str] | None = None) -> dict[str, Any]:
    """The keywords for a widget that shows and changes the entry `name` of a dialog's `draft`, among any `options`."""
    return address.showing(f"draft-{name}", draft[name], partial(draft.__setitem__, name), options)


def whole_number(
    label: str, draft: dict[str, Any], least: int, step: int, check: Callable[[int], object] = int
) -> int | None:
    """Draw a box for the entry of `draft` that is its `label` in lower case, with buttons that move by `step`.

    Returns:
        The number; or None, with the reason beside the box, if it is under `least` or `check` refuses it.
    """
    # A box with bounds or a default of its own would keep the old value in place of one outside them, or of none.
    keywords = drafted(draft, label.lower())
    keywords["value"] = None
    typed = st.number_input(label, step=step, **keywords)
    try:
        check(number := errors.whole_number(label, "" if typed is None else typed, least))
    except InputError as error:
        show.note(str(error), "bad")
        return None
    return number


def drafted_options(draft: dict[str, Any], generator: str, expanded: bool = False) -> dict[str, Any] | None:
    """Draw the options of the `generator` on offer, as a dialog's `draft` has them, and perhaps `expanded`.

    Returns:
        What `option_widgets` does.
    """
    if not options_of(kind := LAUNCH.generators[generator]):
        return {}
    typed = draft.setdefault("options", {})
    with st.expander("Options", expanded or bool(typed.get(generator))):
        return option_widgets(kind, generator, typed.get(generator, {}), partial(typed.__setitem__, generator))


def option_widgets(
    kind: GeneratorLike,
    key: str,
    typed: Mapping[str, str],
    save: Callable[[Any], None],
    *,
    columns: int = 3,
    base: Mapping[str, Any] | None = None,
    first: Collection[str] | None = None,
) -> dict[str, Any] | None:
    """Draw a control for each option of a generator, with any error beside it.

    Args:
        kind: The generator: a built-in's name, or a class.
        key: What the controls' keys start with.
        typed: The options that the visitor has set, as text. The others follow the preset.
        save: Called with the new `typed` after a change.
        columns: How many controls stand in a row.
        base: Options that apply unless the visitor sets them.
        first: If given, all but these options are folded away.

    Returns:
        The options that the visitor has set, or None if one of them is wrong.
    """
    options, base = {option.name: option for option in options_of(kind)}, base or {}
    chosen, faults = {}, {}
    for name, words in typed.items():
        try:
            if name not in options:
                raise errors.unknown("option", name, options)
            LAUNCH.limits.require_option(name, value := options[name].read(words))
            chosen[name] = value
        except InputError as error:
            faults[name] = str(error)
    usual = settings_of(kind, **{**base, **{name: chosen[name] for name in chosen.keys() & {"preset"}}})
    if "preset" in options:
        usual["preset"] = base.get("preset", options["preset"].default)
    entered = dict(typed)  # shared by the controls, two of which may change before the page runs again

    def change(name: str, words: str | None) -> None:
        entered.pop(name, None)
        if (words := (words or "").strip()) and words != str(usual.get(name)):
            entered[name] = words
        save(entered)

    def draw(names: list[str]) -> None:
        for i, name in enumerate(names):
            if i % columns == 0:
                cells = st.columns(columns)
            with cells[i % columns]:
                shown = str(chosen[name]) if name in chosen else typed.get(name, str(usual[name]))
                _option_widget(options[name], f"{key}-option-{name}", shown, partial(change, name))
                if name in faults:
                    show.note(faults[name], "bad")

    names = sorted(options, key=lambda name: name != "preset")
    draw([name for name in names if first is None or name in first])
    if first is not None and (rest := [name for name in names if name not in first]):
        with (more := st.expander("More options", key=f"{key}-more", on_change="rerun")):
            if more.open:
                draw(rest)
        if not more.open:  # what is set or wrong is never hidden
            draw([name for name in rest if name in typed])
    with st.container():
        for name in sorted(faults.keys() - options.keys()):  # from a link
            show.note(faults[name], "bad")
        if typed:
            st.button("Reset the options", key=f"{key}-reset", on_click=save, args=({},))
    return None if faults else chosen


def _option_widget(option: Option, key: str, shown: str, save: Callable[[Any], None]) -> None:
    """Choices are a menu, into which a number can be typed where the option also takes one."""
    label, about = f"`{option.name}`", f"{option.help} Takes {option.allowed}."
    if option.choices:
        menu = address.showing(key, shown, save, dict.fromkeys(map(str, (*option.choices, shown))))
        st.selectbox(label, help=about, accept_new_options=bool(option.number), **menu)
    else:
        st.text_input(label, help=about, **address.showing(key, shown, save))


def ask(question: Ambiguous, key: str) -> Any:
    """Put the `question` that a file leaves open, in a control named by `key`. Returns the answer, or None so far."""
    show.note(question.question, "warn", "One question before the verdict")
    key = f"{key}-{question.setting}"
    if question.setting == "direction":
        return st.radio("Which is better?", DIRECTIONS, None, DIRECTIONS.__getitem__, key=key, horizontal=True)
    if question.setting != "parameters":
        likely = f"Likely: {question.suggested[0]}" if question.suggested else None
        return st.selectbox(
            question.setting.capitalize(), question.candidates, None, key=key, placeholder=likely, width=520
        )
    picked = st.multiselect("Parameters", question.candidates, question.suggested, key=key)
    return picked if st.button("Use these parameters", type="primary", disabled=not picked, key=f"{key}-use") else None
