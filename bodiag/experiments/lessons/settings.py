"""A setting: a generator with its options, on a problem. The ones that several lessons share are named here."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bodiag import generators, problems
from bodiag.engine import optimize
from bodiag.generators.model_based import Explanation, ModelBased
from bodiag.run import Run
from bodiag.settings import format_settings
from bodiag.space import Choice, Config, Space


@dataclass(frozen=True)
class Setting:
    """A generator with its options, on a problem.

    Attributes:
        label: What a lesson calls it.
        generator: A built-in's name.
        options: Its options.
        problem: A built-in's name.
        trials: The length of a run.
    """

    label: str
    generator: str
    options: Mapping[str, Any] = field(default_factory=dict)
    problem: str = "digits"
    trials: int = 100

    def but(self, label: str, **options: Any) -> "Setting":
        """The same with another `label`, and these `options` changed."""
        return dataclasses.replace(self, label=label, options={**self.options, **options})

    def on(self, problem: str, trials: int) -> "Setting":
        """The same on another `problem`, with so many `trials`."""
        return dataclasses.replace(self, problem=problem, trials=trials)

    @property
    def spec(self) -> str:
        """As `bodiag compare --generator` takes it."""
        return " ".join([self.generator, *format_settings(self.options)])

    @property
    def key(self) -> str:
        """All that decides its runs, so that stored figures are never taken for those of a changed setting."""
        return " ".join([self.problem, str(self.trials), self.generator, *sorted(format_settings(self.options))])

    def run(self, seed: int, cancel: Callable[[], Any] | None = None) -> Run:
        """The run of `seed`, with notes from the generator's state. `cancel` is as in `optimize`."""

        def build(space: Space, seed: int, trials: int) -> Any:
            built = generators.generator(self.generator, space, seed, trials, **self.options)
            return _Watched(built, space) if isinstance(built, ModelBased) else built

        run = optimize(problems.problem(self.problem), build, self.trials, seed, cancel=cancel)
        name = f"{self.label} on {self.problem}, seed {seed}"
        return dataclasses.replace(run, name=name, generator=self.generator, options=dict(self.options))


class _Watched:
    """Notes down, beside each trial, what the generator's own state says and a history would not."""

    def __init__(self, inner: ModelBased, space: Space) -> None:
        self._inner, self.tell = inner, inner.tell
        self._numbers = {p.name for p in space if not isinstance(p, Choice)}

    def ask(self) -> Config:
        config = self._inner.ask()
        why = self._inner.explain()
        self.phase, self.notes = self._inner.phase, self._read(why) if why and why.model else None
        return config

    def _read(self, why: Explanation) -> generators.Notes:
        notes = generators.Notes(duplicate=float(why.chosen != why.scores.argmax()))
        if widths := [h for name, h in getattr(why.model, "bandwidths", {}).items() if name in self._numbers]:
            notes["bandwidth"] = float(np.median(widths))
        return notes


RANDOM = Setting("Random search", "random")
SCALED = Setting("Log-scaled loss", "smac", {"preset": "autoflow"})
UNSCALED = SCALED.but("Raw loss", loss_transformer=None)
FIRST_TPE = Setting("The post's first TPE", "tpe", {"preset": "autoflow"})
CORRECTED_TPE = FIRST_TPE.but("Good trials counted per branch", good_count="active", categories="frequencies")
#: The TPE of the post's later experiments, on weights, bandwidths and TS.
LATER_TPE = CORRECTED_TPE.but("The post's later TPE", multivariate=True)
