"""What the dashboard was started with, and the limits that follow from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bodiag.errors import InputError, unknown
from bodiag.generators import GENERATORS, options_of, settings_of
from bodiag.generators.registry import GeneratorLike
from bodiag.problems import PROBLEMS
from bodiag.ui.own_code import OwnCode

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
    "pruned": "Sample: noisy and pruned",
    "two-objectives": "Sample: two objectives",
}


@dataclass(frozen=True)
class Limits:
    """The most that one request from a page may cost.

    Attributes:
        trials: Trials in one run.
        total_trials: Trials over all runs.
        trained_trials: Trials over all runs, on problems that train a model.
        seconds: Time on the clock.
        processes: Worker processes; None is one for each core.
        upload_mb: The size of an uploaded file.
        options: The highest value of each generator option that sets the memory of a single ask.
    """

    trials: int
    total_trials: int
    trained_trials: int
    seconds: float
    processes: int | None
    upload_mb: int
    options: Mapping[str, int]

    def require(self, trials: int, runs: int = 1, problem: str | None = None) -> None:
        """Raise `InputError` if so many `runs` of so many `trials`, on the `problem` named, are past the limits."""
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

    def require_option(self, name: str, value: Any) -> None:
        """Raise `InputError` if this `value` of the option `name` is past its limit."""
        if name in self.options and (value or 0) > (most := self.options[name]):
            raise InputError(f"This dashboard takes {name} up to {most:,}. For more, use the bodiag command.")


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
    """Set once by the command, before the server starts. Pages can reach no file and no class but these.

    Attributes:
        paths: The runs named on the command line.
        settings: How to read them: the keywords of `bodiag.load`, and `optimum`.
        code: The user's own generators.
        host: The address to listen on, if the dashboard was opened to a network.
        token: What a request must then carry.
    """

    paths: tuple[Path, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    code: OwnCode = field(default_factory=OwnCode)
    host: str | None = None
    token: str | None = None

    @property
    def classes(self) -> Mapping[str, GeneratorLike]:
        """The user's own generators, by name."""
        return self.code.classes

    @property
    def limits(self) -> Limits:
        """The limits in force: tighter once others can connect."""
        return ALONE if self.host is None else CLASSROOM

    @property
    def generators(self) -> dict[str, GeneratorLike]:
        """All that a page may offer, by name: the command line's classes, then the built-ins."""
        return {**self.classes, **{name: name for name in GENERATORS}}

    def offered(self, name: str, options: Mapping[str, Any]) -> GeneratorLike:
        """The generator of this `name`. An address is anyone's text, so `options` must be declared and in bounds."""
        if name not in self.generators:
            raise unknown("generator", name, self.generators)
        kind = self.generators[name]
        declared = [option.name for option in options_of(kind)]
        if stray := options.keys() - set(declared):
            raise unknown(f"{name} option", min(stray), declared)
        for option, value in settings_of(kind, **options).items():
            self.limits.require_option(option, value)
        return kind


LAUNCH = Launch()
