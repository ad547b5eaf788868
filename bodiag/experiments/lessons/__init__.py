"""A short course on how searches go wrong, with every claim put to the test. A lesson imports from here."""

from bodiag.experiments.lessons.lesson import COURSE, PAPER, POST, Claim, ClaimResult, Lesson
from bodiag.experiments.lessons.rules import Alike, Differs, Higher, Lower, Mostly
from bodiag.experiments.lessons.settings import Setting

__all__ = [
    "COURSE", "PAPER", "POST", "Alike", "Claim", "ClaimResult", "Differs", "Higher", "Lesson", "Lower", "Mostly",
    "Setting",
]  # fmt: skip
