"""What the dashboard was started with, and the limits that follow from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bodiag.errors import InputError, unknown
from bodiag.generators import GENERATORS, options_of, settings_of
from bodiag.generators.registry import GeneratorLike
from bodiag.problems import PROBLEMS

_PACKAGE = Path(__file__).parents[1]
#: The folder of app.py, pages/ and sample_runs/: inside the package once installed, beside it in a checkout.
APP = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
MAIN = _PACKAGE / "ui" / "main.py"
#: The files in sample_runs/, with their names on the page.
SAMPLES = {
    "trapped": "Sample: trapped SMAC",
    "sound": "Sample: sound SMAC",
    "sound-tpe": "Sample: sound TPE",
    "random": "Sample: random search",
    "swarm": "Sample: a swarm",
}


@dataclass(frozen=True)
class Limits:
    """The most that one request from a page may cost."""

    trials: int  # in one run
    total_trials: int  # over all runs
    trained_trials: int  # over all runs, on problems that train a model
    seconds: float
    processes: int | None  # None is all cores
    upload_mb: int
    options: Mapping[str, int]  # those that set the memory of a single ask

    def require(self, trials: int, runs: int = 1, problem: str | None = None) -> None:
        """Refuse work past the limits."""
        trains = problem in PROBLEMS and PROBLEMS[problem].trains
        for asked, most, what in (
            (trials, self.trials, "trials a run"),
            (trials * runs, self.trained_trials if trains else self.total_trials, "trials in all on this problem"),
        ):
            if asked > most:
                raise InputError(
                    f"This dashboard runs at most {most:,} {what}, and that would be {asked:,}. "
                    "Ask for fewer, or use the bodiag command."
                )


ALONE = Limits(100_000, 2_000_000, 20_000, seconds=4 * 3600, processes=None, upload_mb=200, options={})
CLASSROOM = Limits(
    2_000,
    120_000,
    100,
    seconds=120,
    processes=1,
    upload_mb=20,
    options={"n_samples": 5000, "n_trees": 100, "trials_per_fit": 8, "particles": 200},
)


@dataclass
class Launch:
    """Set once by the command, before the server starts. Pages can reach no file and no class but these."""

    paths: tuple[Path, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)  # how to read `paths`
    classes: Mapping[str, GeneratorLike] = field(default_factory=dict)
    host: str | None = None  # set if the dashboard was opened to a network

    @property
    def limits(self) -> Limits:
        return ALONE if self.host is None else CLASSROOM

    @property
    def generators(self) -> dict[str, GeneratorLike]:
        """All that a page may offer, by name: the command line's classes, then the built-ins."""
        return {**self.classes, **{name: name for name in GENERATORS}}

    def offered(self, name: str, options: Mapping[str, Any]) -> GeneratorLike:
        """The generator of this name. An address is anyone's text, so it may give only options that are declared."""
        if name not in self.generators:
            raise unknown("generator", name, self.generators)
        kind = self.generators[name]
        declared = [option.name for option in options_of(kind)]
        if stray := options.keys() - set(declared):
            raise unknown(f"{name} option", min(stray), declared)
        for option, value in settings_of(kind, **options).items():
            if option in self.limits.options and (value or 0) > (most := self.limits.options[option]):
                raise InputError(f"This dashboard takes {option} up to {most:,}. For more, use the bodiag command.")
        return kind


LAUNCH = Launch()
