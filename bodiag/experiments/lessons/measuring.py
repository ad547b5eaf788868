"""Run a lesson's settings over many seeds, and keep the figures in the package so that its page opens at once."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from bodiag import text
from bodiag.diagnostics import diagnose
from bodiag.diagnostics.results import Record
from bodiag.errors import InputError
from bodiag.experiments.lessons.lesson import ClaimResult, Lesson
from bodiag.experiments.lessons.measures import Measure
from bodiag.experiments.lessons.settings import Setting
from bodiag.experiments.parallel import Poll, run_tasks
from bodiag.files import write_whole
from bodiag.run import Run
from bodiag.space import Array

SEEDS = 30
RESULTS = Path(__file__).parent / "results"
_CONVERGES = {
    "yes": ("Converges correctly", "good"),
    "plausible": ("Converges, plausibly to the right place", "good"),
    "doubtful": ("Converges, but perhaps to the wrong place", "warn"),
    "no": ("Converges wrongly", "bad"),
    "undecided": ("Converges, but has not settled", "plain"),
}
_POINTS = 100  # a longer run is drawn an iteration at a time


@dataclass(frozen=True)
class RunPreview(Record):
    """As much of one run as a lesson shows.

    Attributes:
        losses: None where trials failed.
        step: Each loss is the best of this many trials.
        warmup: How many trials the warm-up took.
        choices: The values of the top-level choice, if there is one.
        chosen: Which of them each trial took.
        optimum: The problem's, where it is known.
        converges: The verdict on converging.
        correct: The verdict on converging correctly.
        reason: The reason for `correct` if it converges, and else for `converges`.
    """

    losses: list[float | None]
    step: int
    warmup: int
    choices: list[str]
    chosen: list[int]
    optimum: float | None
    converges: str
    correct: str
    reason: str

    @property
    def verdict(self) -> str:
        """Both verdicts in a few words."""
        if self.converges != "yes":
            return "Does not converge" if self.converges == "no" else "Too early to tell"
        return _CONVERGES[self.correct][0]

    @property
    def tone(self) -> str:
        """The colour of the verdict: "good", "warn", "bad" or "plain"."""
        return _CONVERGES[self.correct][1] if self.converges == "yes" else "plain"

    @classmethod
    def of(cls, run: Run) -> "RunPreview":
        """The preview of `run`, which is diagnosed for it."""
        found = diagnose(run)
        step = math.ceil(len(run) / _POINTS)
        if "iteration" in run.notes:
            step = int(np.sum(run.notes["iteration"] == run.notes["iteration"][0])) if step > 1 else 1
        losses = np.fmin.reduceat(run.losses, np.arange(0, len(run), step))
        column = run.column(found.encoded.branch) if found.encoded.branch and step == 1 else None
        return cls(
            losses=[_rounded(loss, 4) for loss in losses],
            step=step,
            warmup=int(np.sum(run.phases == "warmup")) if "model" in run.phases else 0,
            choices=[str(label) for label in column.labels or ()] if column else [],
            chosen=column.data.astype(int).tolist() if column else [],
            optimum=run.optimum,
            converges=found.converges.answer,
            correct=found.correct.answer,
            reason=(found.correct if found.converges.answer == "yes" else found.converges).reason,
        )


@dataclass(frozen=True)
class LessonResult:
    """A lesson's figures.

    Attributes:
        lesson: The lesson.
        seeds: The seeds that it was measured on.
        figures: By `Setting.key` and then by a measure's name, a value for each seed.
        example: The seed that the page opens on.
        previews: The run of that seed, by `Setting.key`.
    """

    lesson: Lesson
    seeds: Sequence[int]
    figures: Mapping[str, Mapping[str, Sequence[float | None]]]
    example: int
    previews: Mapping[str, RunPreview]

    def values(self, measure: Measure, setting: Setting) -> Array:
        """`measure` on each seed of `setting`; NaN where it does not apply."""
        return np.array(self.figures[setting.key][measure.name], dtype=float)

    @cached_property
    def claims(self) -> list[ClaimResult]:
        """How each claim fares."""
        return [claim.judge(self.values, self.lesson.name, len(self.seeds)) for claim in self.lesson.claims]

    def table(self, problem: str) -> tuple[list[str], list[list[str]]]:
        """Each measure's mean for each setting on `problem`; for a yes-or-no measure, its count of seeds."""
        settings = self.lesson.settings_on(problem)
        measures = self.lesson.measures(settings[0])

        def cell(measure: Measure, setting: Setting) -> str:
            values = self.values(measure, setting)
            if np.isnan(values).any():
                return "–"
            return f"{values.sum():.0f} of {len(values)}" if measure.yes_or_no else text.number(values.mean(), 3)

        names = [m.name[0].upper() + m.name[1:] if m.yes_or_no else f"Mean {m.name}" for m in measures]
        return ["Setting", *names], [[s.label, *(cell(m, s) for m in measures)] for s in settings]

    def save(self) -> None:
        """Replace the lesson's stored results with these."""
        content = {"seeds": self.seeds, "figures": self.figures, "example": self.example, "sketches": self.previews}
        write_whole(RESULTS / f"{self.lesson.name}.json", [orjson.dumps(content), b"\n"])


def stored(lesson: Lesson) -> LessonResult | None:
    """The stored results of `lesson`; None if it was never measured, or has gained a setting or a measure since."""
    try:
        content = orjson.loads((RESULTS / f"{lesson.name}.json").read_bytes())
        previews = {s.key: RunPreview(**content["sketches"][s.key]) for s in lesson.settings}
        results = LessonResult(lesson, content["seeds"], content["figures"], content["example"], previews)
        complete = all(m.name in results.figures[s.key] for s in lesson.settings for m in lesson.measures(s))
    except (FileNotFoundError, KeyError, TypeError, orjson.JSONDecodeError):
        return None
    return results if complete else None


def require_writable() -> None:
    """Before minutes are spent on results that could not be kept."""
    if not os.access(RESULTS, os.W_OK):
        raise InputError(
            f"The lessons' results are kept in {RESULTS}, which you cannot write to. Install bodiag in an environment "
            "of your own, or recompute a lesson on its page in the dashboard, which keeps nothing."
        )


def measure(
    lessons: Sequence[Lesson],
    seeds: Sequence[int] = range(SEEDS),
    jobs: int | None = None,
    progress: Callable[[int, int], object] | None = None,
    cancel: Callable[[], bool] | None = None,
    finished: Callable[[LessonResult], object] | None = None,
) -> list[LessonResult]:
    """Measure lessons. A setting that several of them share runs once.

    Args:
        lessons: What to measure.
        seeds: Each setting runs on all of them.
        jobs: How many processes to use; by default, all cores.
        progress: Called as `progress(done, total)`, in runs.
        cancel: `Cancelled` is raised once `cancel()` is true.
        finished: Called with each lesson's result as soon as it is complete.
    """
    settings = {setting.key: setting for lesson in lessons for setting in lesson.settings}
    wanted: dict[str, dict[str, Measure]] = {key: {} for key in settings}
    for lesson in lessons:
        for setting in lesson.settings:
            wanted[setting.key] |= {each.name: each for each in lesson.measures(setting)}
    works = {key: partial(_measured, setting, wanted[key]) for key, setting in settings.items()}
    tasks, found = list(product(settings, seeds)), {key: dict[int, Any]() for key in settings}
    done: dict[str, LessonResult] = {}

    def arrived(index: int, result: Any) -> None:
        key, seed = tasks[index]
        found[key][seed] = result
        if progress:
            progress(sum(map(len, found.values())), len(tasks))
        for lesson in lessons:
            if lesson.name not in done and all(len(found[s.key]) == len(seeds) for s in lesson.settings):
                done[lesson.name] = _results(lesson, seeds, found)
                if finished:
                    finished(done[lesson.name])

    run_tasks([(works[key], seed) for key, seed in tasks], arrived, jobs, cancel=cancel)
    return [done[lesson.name] for lesson in lessons]


def _measured(setting: Setting, measures: Mapping[str, Measure], seed: int, poll: Poll) -> dict[str, float | None]:
    run, values = setting.run(seed, poll), dict.fromkeys(measures)
    for name, each in measures.items():
        with suppress(KeyError):  # it reads a note that this generator does not make
            values[name] = _rounded(each.of(run), 6)
    return values


def _rounded(value: float, digits: int) -> float | None:
    return float(f"{value:.{digits}g}") if math.isfinite(value) else None


def _results(lesson: Lesson, seeds: Sequence[int], found: Mapping[str, Mapping[int, Any]]) -> LessonResult:
    figures = {
        s.key: {m.name: [found[s.key][seed][m.name] for seed in seeds] for m in lesson.measures(s)}
        for s in lesson.settings
    }
    # The example is the most ordinary seed, nearest to the medians of the opening pair, and not the most telling one.
    rows = np.array([row for s in lesson.settings[:2] for row in figures[s.key].values() if None not in row])
    gaps = np.abs(rows - np.median(rows, axis=1, keepdims=True)) / (rows.std(axis=1, keepdims=True) + 1e-12)
    example = seeds[int(gaps.sum(axis=0).argmin())]
    return LessonResult(
        lesson, list(seeds), figures, example, {s.key: RunPreview.of(s.run(example)) for s in lesson.settings}
    )
