"""Controls that several pages share: a generator's options, and the questions that a file leaves open."""

from typing import Any

import streamlit as st

from bodiag.formats import Ambiguous
from bodiag.generators import Option, options_of, settings_of
from bodiag.generators.registry import GeneratorLike
from bodiag.ui import show

DIRECTIONS = {"minimize": "Lower is better", "maximize": "Higher is better"}


def option_widgets(kind: GeneratorLike, key: str, columns: int = 3) -> dict[str, Any]:
    """Draw a control for each option of a generator.

    Args:
        kind: The generator: a built-in's name, or a class.
        key: What the controls' keys start with.
        columns: How many controls stand in a row.

    Returns:
        The preset, and the options that differ from it.
    """
    options = {option.name: option for option in options_of(kind)}
    chosen = {}
    if (preset := options.pop("preset", None)) and (value := _option_widget(preset, None, f"{key}-preset")):
        chosen["preset"] = value
    usual = settings_of(kind, **chosen) if options else {}
    for i, (name, option) in enumerate(options.items()):
        if i % columns == 0:
            cells = st.columns(columns)
        with cells[i % columns]:
            value = _option_widget(option, usual[name], f"{key}-{chosen.get('preset')}-{name}")
        if value != usual[name]:
            chosen[name] = value
    return chosen


def _option_widget(option: Option, usual: Any, key: str) -> Any:
    """Choices are a menu, into which a number can be typed where the option also takes one."""
    label, about = f"`{option.name}`", f"{option.help} Takes {option.allowed}."
    if not option.choices:
        return option.read(st.text_input(label, str(usual), key=key, help=about))
    menu = list(dict.fromkeys(map(str, (*option.choices, usual))))
    typed = st.selectbox(
        label, menu, menu.index(str(usual)), key=key, help=about, accept_new_options=bool(option.number)
    )
    return option.read(typed)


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


def read_upload(files: list[Any]) -> dict[str, bytes]:
    """The `files` of an upload box as `bodiag.load` takes them: their bytes by name."""
    return {file.name: file.getvalue() for file in files}
