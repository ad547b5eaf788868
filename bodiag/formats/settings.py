"""The four things that a source may leave open, and the one place where each is settled."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from bodiag.errors import InputError
from bodiag.formats.names import direction_of, key
from bodiag.formats.source import Candidates, Found, Source
from bodiag.run import Direction, Run, as_direction
from bodiag.text import listed

Setting = Literal["direction", "objective", "parameters", "study"]
_HOW = {
    "direction": 'Pass --minimize or --maximize (in Python, direction="minimize" or "maximize").',
    "objective": "Pass --objective NAME (in Python, objective=) with one of: {}.",
    "parameters": "Pass --parameters A,B (in Python, parameters=) with some of: {}.",
    "study": "Pass --study NAME (in Python, study=) with one of: {}.",
}


class Ambiguous(InputError):
    """The source leaves a setting open, and the user must pick.

    Attributes:
        setting: The keyword of `load` that answers it.
        question: The message, without its advice on flags.
        candidates: What the user may pick from.
        suggested: The likely ones, when the setting is "parameters".
    """

    def __init__(
        self, setting: Setting, question: str, candidates: Iterable[str], suggested: Iterable[str] = ()
    ) -> None:
        self.setting, self.question = setting, question
        self.candidates, self.suggested = list(candidates), list(suggested)
        likely = f" Likely: {','.join(self.suggested)}" if self.suggested else ""
        super().__init__(f"{question} {_HOW[setting].format(listed(self.candidates, 60))}{likely}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Ambiguous, (self.setting, self.question, self.candidates, self.suggested)


@dataclass
class Settings:
    """What the user gave to `load`, and what became of it.

    Attributes:
        direction, objective, parameters, study: As for `load`.
        offered: The candidates for each setting that `apply` reached.
        reading: Sentences on which study was read.
    """

    direction: str | None = None
    objective: str | None = None
    parameters: Sequence[str] | None = None
    study: str | None = None
    offered: dict[str, list[str]] = field(default_factory=dict, init=False)
    reading: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        if self.direction is not None:
            self.direction = as_direction(self.direction)
        if isinstance(self.parameters, str):
            self.parameters = [name.strip() for name in self.parameters.split(",") if name.strip()]

    def apply(self, found: Found) -> Run:
        """The run that these settings pick from what a reader `found`. Raises `Ambiguous` if they leave it open."""
        source = self._study(found)
        objective = self._objective(source.objectives())
        direction, why = self._direction(source, objective)
        run = source.to_run(objective, self._parameters(source.parameters(objective)))
        run = dataclasses.replace(run if self.objective is None else run.select(objective), direction=direction)

        reading = [f"Read as {source.title}.", *self.reading, *source.reading]
        goals = {**run.other_objectives, objective: direction}
        better = {name: "lower" if goal == "minimize" else "higher" for name, goal in goals.items()}
        if len(run.objectives) > 1:
            reading.append(f"The objectives are {listed(f'{n} ({better[n]} is better)' for n in run.objectives)}.")
        else:
            reading.append(f"The objective is {objective}; {better[objective]} is better, {why}.")
        # A saved run brings the sentences of its first reading.
        later = (s for s in run.reading if s not in reading and not s.startswith("The objective"))
        reading += [re.sub("^Read as", "First read as", sentence) for sentence in later]
        if run.budgets is not None and len(budgets := np.unique(run.budgets[~np.isnan(run.budgets)])) > 1:
            reading.append(f"Trials ran at {len(budgets):,} budgets, from {budgets[0]:g} to {budgets[-1]:g}.")
        if self.study is not None and "study" not in self.offered:
            reading.append(f"It holds just one run, so the study {self.study!r} was not looked for.")
        return dataclasses.replace(run, reading=tuple(dict.fromkeys(reading)))

    def _study(self, found: Found) -> Source:
        if not isinstance(found, dict):
            return found
        if not found:
            raise InputError("It holds no trials yet.")
        names = self.offered["study"] = list(found)
        if self.study is None and len(names) > 1:
            raise Ambiguous("study", f"It holds {len(names):,} studies.", names)
        name = names[0] if self.study is None else _find("study", self.study, names, Candidates(names))
        if len(names) > 1:
            self.reading.append(f"The study is {name}, one of {len(names):,}.")
        inner = found[name]()
        if isinstance(inner, dict) and len(inner) > 1:  # a database among the runs of a folder
            raise InputError(f"{name} holds several studies. Open that file by itself.")
        return Settings()._study(inner)

    def _objective(self, candidates: Candidates) -> str:
        """The user's, the only likely one, or the first of several that are judged together."""
        names = self.offered["objective"] = list(dict.fromkeys([*candidates.likely, *candidates.others]))
        if not names:
            raise InputError("It has no column of numbers that could be the objective.")
        if self.objective is not None:
            return _find("objective", self.objective, names, candidates)
        if len(candidates.likely) == 1 or (candidates.likely and candidates.sure and self.direction is None):
            return candidates.likely[0]
        raise Ambiguous("objective", "It does not say which result is the one to judge.", names)

    def _direction(self, source: Source, objective: str) -> tuple[Direction, str]:
        """The user's, the source's, or that of an unmistakable name, and why. The trend is never evidence."""
        values, declared = source.result(objective)
        if self.direction is not None:
            although = ", although the source says otherwise" if declared not in (None, self.direction) else ""
            return as_direction(self.direction), f"as you asked{although}"
        if declared:
            return declared, "as the source has it"
        if named := direction_of(objective, values):
            return named, "going by its name"
        question = f"It does not say whether a lower or a higher {objective!r} is better."
        raise Ambiguous("direction", question, ["minimize", "maximize"])

    def _parameters(self, candidates: Candidates) -> list[str]:
        names = self.offered["parameters"] = list(dict.fromkeys([*candidates.likely, *candidates.others]))
        if not names:
            raise InputError("It records no parameters, so there is no search to judge.")
        if self.parameters:
            return list(dict.fromkeys(_find("parameters", name, names, candidates) for name in self.parameters))
        if not candidates.likely or not candidates.sure:
            raise Ambiguous("parameters", "It does not say which columns are parameters.", names, candidates.likely)
        return list(candidates.likely)


def _find(setting: Setting, wanted: object, names: Sequence[str], candidates: Candidates) -> str:
    """The name that the user means: as spelled, by an alias, or in another letter case."""
    spellings = {**candidates.aliases, **{name: name for name in names}}
    if str(wanted) in spellings:
        return spellings[str(wanted)]
    alike = {name for spelling, name in spellings.items() if key(spelling) == key(str(wanted))}
    if len(alike := alike.intersection(names) or alike) != 1:
        raise Ambiguous(setting, f"It has no {setting.removesuffix('s')} {wanted!r}.", names)
    return alike.pop()
