"""The controls of the Lessons page, and the runs and figures that they ask for."""

from collections.abc import Mapping
from functools import cache
from threading import Lock
from typing import Any

import streamlit as st
from cachetools import LRUCache, cached

from bodiag import problems
from bodiag.experiments.lessons import Lesson, Setting, measuring, registry
from bodiag.experiments.lessons.measuring import LessonResult, RunPreview
from bodiag.generators import options_of
from bodiag.plots.lessons import outcome_charts, plot_preview
from bodiag.plots.theme import Chart
from bodiag.settings import format_settings
from bodiag.ui import address, forms, jobs
from bodiag.ui.launch import LAUNCH

SIDES = ("left", "right")
MAX_SEED = 999_999


@cache
def stored(name: str) -> LessonResult | None:
    """The stored results of the lesson `name`, read once."""
    return measuring.stored(registry.lesson(name))


@cache
def stored_charts(name: str, problem: str) -> list[Chart]:
    """The charts of the stored results of the lesson `name` on `problem`, drawn once for a whole class."""
    return outcome_charts(results, problem) if (results := stored(name)) else []


@cached(LRUCache(64), key=lambda setting, *runs: (setting.label, setting.key, repr(runs)), lock=Lock())
def preview_chart(setting: Setting, preview: RunPreview, beside: list[RunPreview]) -> Chart:
    """The chart of `preview`, a run of `setting`, on axes that it shares with those `beside` it."""
    return plot_preview(preview, beside, setting.label, problems.problem(setting.problem).measure)


def example_seed(name: str) -> int:
    """The seed that the lesson `name` opens on."""
    return results.example if (results := stored(name)) else 0


def go_to(name: str) -> None:
    """Open the lesson `name` with its own settings, and not the last one's."""
    address.write({**dict.fromkeys(st.query_params), "lesson": name})


def pick_lesson(titles: dict[str, str]) -> str:
    """Draw the menu of `titles`, by name, and return the name picked."""
    name = address.one_of("lesson", titles)
    numbered = {name: f"{number}\\. {title}" for number, (name, title) in enumerate(titles.items(), 1)}
    st.radio("Lesson", format_func=numbered.__getitem__, **address.showing("lesson", name, go_to, titles))
    # The Next button is at the foot of the page. This script runs again whenever its text changes.
    to_top = "document.querySelector('[data-testid=stMain]').scrollTo(0, 0)"
    st.html(f"<script>{to_top} // {name}</script>", unsafe_allow_javascript=True)
    return name


def pick_setting(lesson: Lesson, problem: str, side: str) -> Setting:
    """The setting of `lesson` on `problem` that is picked on this `side`."""
    labels = {setting.label: setting for setting in lesson.settings_on(problem)}
    first = list(labels)[min(SIDES.index(side), len(labels) - 1)]
    return labels[address.select(f"Setting on the {side}", side, labels, first, clears=[f"{side}-options"])]


def with_options(setting: Setting, lesson: Lesson, side: str) -> Setting:
    """`setting` with the reader's options on this `side` of `lesson`. While one is wrong, none of them applies."""
    if not options_of(setting.generator):
        return setting
    typed, save = address.typed_options(f"{side}-options")
    options = forms.option_widgets(
        setting.generator, side, typed, save, columns=2, base=setting.options, first=lesson.controls
    )
    if not options:
        return setting
    return setting.but(f"{setting.label}, with {' '.join(format_settings(options))}", **options)


def preview(setting: Setting, seed: int, results: LessonResult | None, side: str) -> RunPreview | None:
    """The run of `setting` with `seed` for this `side`: from `results` if it is there, or else made now."""
    if results and seed == results.example and setting.key in results.previews:
        return results.previews[setting.key]
    LAUNCH.limits.require(setting.trials, 1, setting.problem)

    def work(progress: jobs.Progress, cancel: Any) -> RunPreview:
        return RunPreview.of(setting.run(seed, cancel))

    return jobs.compute(f"Running the {side} side", (setting.key, seed), work, shared=True)


def on_fresh_seeds(lesson: Lesson, changes: Mapping[str, tuple[Setting, Setting]]) -> LessonResult | None:
    """`lesson`, measured now on seeds that the stored results did not use; None if that was cancelled.

    `changes` holds, for each side, the setting before and after `with_options`.
    """
    lesson = lesson.changed(changes.values())
    seeds = range(measuring.SEEDS, 2 * measuring.SEEDS)

    def work(progress: jobs.Progress, cancel: Any) -> LessonResult:
        return measuring.measure([lesson], seeds, LAUNCH.limits.processes, progress, cancel)[0]

    # A course's runs are not a visitor's to lengthen, so only the limit on time applies.
    return jobs.compute(
        "Measuring the lesson", (lesson.name, *((s.label, s.key) for s in lesson.settings)), work, shared=True
    )
