"""The controls of the Lessons page, and the runs and figures that they ask for."""

import dataclasses
from functools import cache
from typing import Any

import streamlit as st

from bodiag.experiments.lessons import Lesson, Setting, measuring, registry
from bodiag.experiments.lessons.measuring import LessonResult, RunPreview
from bodiag.settings import parse_generator, parse_settings
from bodiag.ui import jobs
from bodiag.ui.launch import LAUNCH

SIDES = ("left", "right")
MAX_SEED = 999_999


@cache
def stored(name: str) -> LessonResult | None:
    """The stored results of the lesson `name`, read once."""
    return measuring.stored(registry.lesson(name))


def example_seed(name: str) -> int:
    """The seed that the lesson `name` opens on."""
    return results.example if (results := stored(name)) else 0


def go_to(name: str | None = None) -> None:
    """Open the lesson `name` (by default, the one just picked) with its own settings, and not the last one's."""
    lesson = registry.lesson(name or st.session_state.lesson)
    opening = {side: setting.label for side, setting in zip(SIDES, lesson.settings, strict=False)}
    typed = {f"{side}-options": "" for side in SIDES}
    rest = {"lesson": lesson.name, "on": lesson.settings[0].problem, "seed": example_seed(lesson.name), "fresh": False}
    st.session_state.update(opening | typed | rest)


def pick_lesson(titles: dict[str, str]) -> str:
    """Draw the menu of `titles`, by name, and return the name picked.

    The address holds the name. A bound widget would put the title there, which may be reworded.
    """
    if "lesson" not in st.session_state and st.query_params.get("lesson") in titles:
        st.session_state.lesson = st.query_params["lesson"]
    numbered = {name: f"{number}\\. {title}" for number, (name, title) in enumerate(titles.items(), 1)}
    name: str = st.radio("Lesson", list(titles), format_func=numbered.__getitem__, key="lesson", on_change=go_to)
    if st.query_params.get("lesson") != name:
        st.query_params["lesson"] = name
    # The Next button is at the foot of the page. This script runs again whenever its text changes.
    to_top = "document.querySelector('[data-testid=stMain]').scrollTo(0, 0)"
    st.html(f"<script>{to_top} // {name}</script>", unsafe_allow_javascript=True)
    return name


def pick_setting(settings: list[Setting], side: str) -> Setting:
    """The one of `settings` that is picked on this `side`, with any options that the reader types on top."""
    labels = {setting.label: setting for setting in settings}
    menu, box = st.columns([3, 2], gap="small")
    first = min(SIDES.index(side), len(labels) - 1)
    setting = labels[menu.selectbox(f"Setting on the {side}", list(labels), first, key=side, bind="query-params")]
    typed = box.text_input(
        "Change its options",
        placeholder="key=value",
        help=f"On top of `{setting.spec}`. `bodiag run --list` shows every option.",
        key=f"{side}-options",
        bind="query-params",
    ).strip()
    if not typed:
        return setting
    parse_settings([typed])  # says how to write one, if this is no setting at all
    options = parse_generator(f"{setting.generator} {typed}")[1]
    LAUNCH.offered(setting.generator, {**setting.options, **options})
    return dataclasses.replace(setting, label=f"{setting.label}, with {typed}", options={**setting.options, **options})


def preview(setting: Setting, seed: int, results: LessonResult | None, side: str) -> RunPreview | None:
    """The run of `setting` with `seed` for this `side`: from `results` if it is there, or else made now."""
    if results and seed == results.example and setting.key in results.previews:
        return results.previews[setting.key]
    LAUNCH.limits.require(setting.trials, 1, setting.problem)

    def work(progress: jobs.Progress, cancel: Any) -> RunPreview:
        return RunPreview.of(setting.run(seed, cancel))

    return jobs.compute(f"Running the {side} side", (setting.key, seed), work, shared=True)


def on_fresh_seeds(lesson: Lesson) -> LessonResult | None:
    """`lesson`, measured now on seeds that the stored results did not use; None if that was cancelled."""
    seeds = range(measuring.SEEDS, 2 * measuring.SEEDS)

    def work(progress: jobs.Progress, cancel: Any) -> LessonResult:
        return measuring.measure([lesson], seeds, LAUNCH.limits.processes, progress, cancel)[0]

    # A course's own settings are not a visitor's to enlarge, so only the limit on time applies.
    return jobs.compute("Measuring the lesson", lesson.name, work, shared=True)
