"""Where a visitor's run comes from: a file, an upload, or the settings of a new run."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from bodiag import problems
from bodiag.diagnostics import Diagnosis, diagnose
from bodiag.engine import optimize
from bodiag.errors import InputError, crashed, unknown, whole_number
from bodiag.formats import Ambiguous, fingerprint, preview
from bodiag.formats.loading import Preview
from bodiag.problems import PROBLEMS, Problem
from bodiag.run import Run
from bodiag.settings import format_settings, parse_settings
from bodiag.ui import jobs
from bodiag.ui.launch import LAUNCH


class LoadedRun(NamedTuple):
    """What reading a file gave.

    Attributes:
        preview: How it was read, or the question or error that stopped that.
        diagnosis: The run, judged; None if there is such an error.
    """

    preview: Preview
    diagnosis: Diagnosis | None = None


def _read(source: Any, settings: tuple[tuple[str, Any], ...]) -> LoadedRun:
    given = dict(settings)
    known = {name: given.pop(name, None) for name in ("optimum", "best_known")}
    read = preview(source, **given | {"roles": dict(given.get("roles", ())) or None})
    if (run := read.run) is None:
        return LoadedRun(read)
    try:
        if known["optimum"] not in (None, run.optimum):  # so that its downloads remember it
            run = replace(run, optimum=known["optimum"], optimum_config=None)
        return LoadedRun(read, diagnose(run, **known))
    except InputError as error:
        return LoadedRun(read._replace(run=None, error=error))


@lru_cache(12)
def _shared_reader(path: Path, settings: tuple[tuple[str, Any], ...]) -> tuple[Lock, Callable[[object], LoadedRun]]:
    """Reads each version of a path once for all visitors, who wait at the lock: it is a sample, or given at start."""
    return Lock(), lru_cache(1)(lambda version: _read(path, settings))


def _renamed(error: InputError, path: str, label: str) -> InputError:
    if isinstance(error, Ambiguous):
        return Ambiguous(error.setting, error.question.replace(path, label, 1), error.candidates, error.suggested)
    return InputError(str(error).replace(path, label, 1))


def _frozen(settings: Mapping[str, Any]) -> tuple[tuple[str, Any], ...]:
    return tuple(
        (k, tuple(v.items()) if isinstance(v, dict) else tuple(v) if isinstance(v, list) else v)
        for k, v in sorted(settings.items())
        if v is not None
    )


@dataclass(eq=False)
class Verifying:
    """A visitor's request for extra trials.

    Attributes:
        asked: The diagnosis that is to be verified.
        result: The same once they are done.
    """

    asked: Diagnosis | None = None
    result: Diagnosis | None = None


@dataclass(eq=False)
class SavedRun:
    """A run that exists already, with this visitor's answers on how to read it.

    Attributes:
        label: Its name in the sidebar.
        data: A path, the files of an upload by name, or the run itself.
        settings: The keywords of `bodiag.load`, and `optimum` and `best_known`.
        followed: Whether to read the path again as it grows.
        version: The path's fingerprint when it was last read.
        verifying: Its extra trials.
    """

    label: str
    data: Path | dict[str, bytes] | Run
    settings: dict[str, Any] = field(default_factory=dict)
    followed: bool = False
    version: object = None
    verifying: Verifying = field(default_factory=Verifying)
    _latest: tuple[object, LoadedRun] | None = None

    @property
    def uploaded(self) -> bool:
        """Whether it came from the visitor's files, so that nothing could bring it back once it was dropped."""
        return isinstance(self.data, dict)

    def read(self) -> LoadedRun:
        """Load and judge it, unless that was done for this version and these settings."""
        settings = _frozen(self.settings)
        if isinstance(self.data, Path):
            self.version = fingerprint(self.data)
            lock, read = _shared_reader(self.data, settings)
            with lock:
                loaded = read(self.version)
            if error := loaded.preview.error:  # where the file lies on the server is not for visitors
                return LoadedRun(loaded.preview._replace(error=_renamed(error, str(self.data), self.label)))
            return loaded
        if self._latest is None or self._latest[0] != settings:
            self._latest = settings, _read(self.data, settings)
        return self._latest[1]

    def changed(self) -> bool:
        """Whether the path was written to since it was last read."""
        return isinstance(self.data, Path) and fingerprint(self.data) != self.version


@dataclass(eq=False)
class RunSpec:
    """A run to make.

    Attributes:
        problem: A built-in problem's name, or the problem of an uploaded table.
        generator: The name of a generator on offer.
        trials: How many trials to run.
        seed: The generator's seed.
        options: The generator's options.
        verifying: Its extra trials.
    """

    problem: str | Problem
    generator: str
    trials: int = 100
    seed: int = 0
    options: dict[str, Any] = field(default_factory=dict)
    verifying: Verifying = field(default_factory=Verifying)
    _made: Diagnosis | None = None

    def __post_init__(self) -> None:
        """An address is anyone's text, so it may name only built-in problems and the generators on offer."""
        if isinstance(self.problem, str) and self.problem not in PROBLEMS:
            raise unknown("problem", self.problem, PROBLEMS)
        LAUNCH.offered(self.generator, self.options)
        whole_number("seed", self.seed, 0)
        LAUNCH.limits.require(whole_number("trials", self.trials, 1), problem=self.problem_name)

    @classmethod
    def parse(cls, address: str) -> "RunSpec":
        """The run that an `address` asks for; `InputError` if it is not one that this dashboard may make."""
        try:
            problem, generator, *pairs = shlex.split(address)
            options = parse_settings(pairs)
        except ValueError:
            raise InputError(
                f"This dashboard has no run {address!r}. An upload opens only in its own browser, while it is kept."
            ) from None
        return cls(problem, generator, options.pop("trials", 100), options.pop("seed", 0), options)

    @property
    def uploaded(self) -> bool:
        """Whether its problem is a table of the visitor's."""
        return not isinstance(self.problem, str)

    @property
    def problem_name(self) -> str:
        """What the problem is called."""
        return self.problem if isinstance(self.problem, str) else self.problem.name

    @property
    def address(self) -> str:
        """The text for a link, which makes the same run for anyone who opens it."""
        pairs = format_settings({"trials": self.trials, "seed": self.seed, **self.options})
        return shlex.join([self.problem_name, self.generator, *pairs])

    @property
    def label(self) -> str:
        """Its name in the sidebar."""
        settings = format_settings({**({} if self.trials == 100 else {"trials": self.trials}), **self.options})
        return ", ".join([f"{self.generator} on {self.problem_name}", f"seed {self.seed}", *settings])

    def make(self) -> Diagnosis:
        """Run it once, with progress. A cancelled run keeps the trials that finished."""

        def work(progress: jobs.Progress, cancel: jobs.Cancel) -> Diagnosis:
            if self.generator in LAUNCH.classes:
                LAUNCH.code.refresh()
            kind, task = LAUNCH.generators[self.generator], problems.problem(self.problem)
            try:
                run = optimize(task, kind, self.trials, self.seed, progress=progress, cancel=cancel, **self.options)
            except InputError:
                raise
            except Exception as error:
                raise crashed(self.generator, error) from error
            return diagnose(run)

        self._made = self._made or jobs.compute("Running", self, work, partial=True)
        if self._made is None:
            raise InputError("The run was cancelled before its first trial. Pick another, or start a new one.")
        return self._made
