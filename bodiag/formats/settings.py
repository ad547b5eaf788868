"""What a source may leave open, and the one place where each is settled."""

import dataclasses
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from bodiag.errors import InputError
from bodiag.formats.names import direction_of, key
from bodiag.formats.roles import OBJECTIVES, checked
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
        suggested: The best guess: the likely parameters, or the likeliest objective. It may be empty.
    """

    def __init__(
        self, setting: Setting, question: str, candidates: Iterable[str], suggested: Iterable[str] = ()
    ) -> None:
        self.setting, self.question = setting, question
        self.candidates, self.suggested = list(candidates), list(suggested)
        likely = f" Likely: --{setting} {shlex.quote(','.join(self.suggested))}" if self.suggested else ""
        super().__init__(f"{question} {_HOW[setting].format(listed(self.candidates, 60))}{likely}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Ambiguous, (self.setting, self.question, self.candidates, self.suggested)


@dataclass
class Settings:
    """What the user gave to `load`, and what became of it.

    Attributes:
        direction, objective, parameters, study, roles: As for `load`.
        offered: The candidates for each setting that `apply` reached.
        reading: Sentences on which study was read.
        source: The source, as far as `apply` got with it.
        settled: The direction, once `apply` has found it.
    """

    direction: str | None = None
    objective: str | None = None
    parameters: Sequence[str] | None = None
    study: str | None = None
    roles: Mapping[str, str] | None = None
    source: Source | None = field(default=None, init=False)
    settled: Direction | None = field(default=None, init=False)
    offered: dict[str, list[str]] = field(default_factory=dict, init=False)
    reading: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        if self.direction is not None:
            self.direction = as_direction(self.direction)
        if isinstance(self.parameters, str):
            self.parameters = [name.strip() for name in self.parameters.split(",") if name.strip()]

    def apply(self, found: Found) -> Run:
        """The run that these settings pick from what a reader `found`. Raises `Ambiguous` if they leave it open."""
        source = self.source = self._study(found)
        objective = self._objective(source.objectives())
        direction, why = self._direction(source, objective)
        self.settled = direction
        run = source.to_run(objective, self._parameters(source.parameters(objective)), direction)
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
        """A folder, a database or a column may each hold several studies. The setting picks among the first such."""
        while isinstance(found, dict):
            found = self._one_of(found)
        roles = checked({} if self.roles is None else self.roles)
        results = {key(name): name for name, role in roles.items() if role in OBJECTIVES}
        if self.objective is not None and results and key(str(self.objective)) not in results:
            raise InputError(f"The objective cannot be both {self.objective} and {listed(results.values())}.")
        self.source = found
        self.source = source = found.arranged(roles, [str(name) for name in self.parameters or ()])
        part = self._one_of(studies) if (studies := source.studies()) else source
        assert not isinstance(part, dict)
        return part

    def _one_of(self, studies: dict[str, Callable[[], Found]]) -> Found:
        if not (names := list(studies)):
            raise InputError("It holds no trials yet.")
        if len(self.offered.get("study", ())) > 1:
            if len(names) > 1:  # a database among the runs of a folder
                raise InputError(f"{self.study} holds several studies. Open that file by itself.")
            return studies[names[0]]()
        self.offered["study"] = names
        if self.study is None and len(names) > 1:
            raise Ambiguous("study", f"It holds {len(names):,} studies.", names)
        values = {name.partition("=")[2]: name for name in names}  # "3" for "seed=3"
        name = names[0] if self.study is None else _find("study", self.study, names, Candidates(names, aliases=values))
        if len(names) > 1:
            self.reading.append(f"The study is {name}, one of {len(names):,}.")
        return studies[name]()

    def _objective(self, candidates: Candidates) -> str:
        """The user's, the only likely one, or the first of several that are judged together."""
        names = self.offered["objective"] = list(dict.fromkeys([*candidates.likely, *candidates.others]))
        if not names:
            raise InputError("It has no column of numbers that could be the objective.")
        if self.objective is not None:
            return _find("objective", self.objective, names, candidates)
        if candidates.likely and candidates.sure and (len(candidates.likely) == 1 or self.direction is None):
            return candidates.likely[0]
        guess = [candidates.guess] if candidates.guess else []
        raise Ambiguous("objective", "It does not say which result is the one to judge.", names, guess)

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
            wanted = [*self.parameters, *(name for name, role in (self.roles or {}).items() if role == "parameter")]
            return list(dict.fromkeys(_find("parameters", name, names, candidates) for name in wanted))
        if not candidates.likely or not candidates.sure:
            question = f"It does not say which columns are parameters{candidates.why and f' ({candidates.why})'}."
            raise Ambiguous("parameters", question, names, candidates.likely)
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
