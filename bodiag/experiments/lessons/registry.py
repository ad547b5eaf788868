"""The course, in teaching order."""

from importlib import import_module

from bodiag.errors import unknown
from bodiag.experiments.lessons.lesson import Lesson

#: Each is `LESSON` in the module of its name under course/, with underscores for the hyphens.
LESSONS = (
    "converging",
    "converging-wrongly",
    "loss-scaling",
    "surrogates",
    "acquisitions",
    "gaussian-processes",
    "inactive-parameters",
    "candidates",
    "weights",
    "bandwidth",
    "escaping",
    "swarms",
    "failing-regions",
)


def lesson(name: str) -> Lesson:
    """The lesson with this `name`, or with a claim of this name."""
    if name in LESSONS:
        found: Lesson = import_module(f"{__package__}.course.{name.replace('-', '_')}").LESSON
        return found
    for each in map(lesson, LESSONS):
        if name.upper() in (claim.name.upper() for claim in each.claims):
            return each
    raise unknown("lesson or claim", name, LESSONS)
