"""The four things that a source may leave open, and the one place where each is settled."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from bodiag.errors import InputError
from bodiag.formats.names import direction_of, key
from bodiag.run import Direction
from bodiag.space import Array

Setting = Literal["direction", "objective", "parameters", "study"]
DIRECTIONS: dict[str, Direction] = {
    **dict.fromkeys(("minimize", "minimise", "min"), "minimize"),
    **dict.fromkeys(("maximize", "maximise", "max"), "maximize"),
}
_HOW = {
    "direction": 'Pass --minimize or --maximize (in Python, direction="minimize" or "maximize").',
    "objective": "Pass --objective NAME (in Python, objective=) with one of: {}.",
    "parameters": "Pass --parameters A,B (in Python, parameters=) with some of: {}.",
    "study": "Pass --study NAME (in Python, study=) with one of: {}.",
}


def listed(names: Iterable[str], most: int = 60) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


class Ambiguous(InputError):
    """The source leaves `setting` open, and the user must pick from `candidates`.

    `question` is the message without its advice on flags. `suggested` holds the likely parameters.
    """

    def __init__(
        self, setting: Setting, question: str, candidates: Iterable[str], suggested: Iterable[str] = ()
    ) -> None:
        self.setting, self.question = setting, question
        self.candidates, self.suggested = list(candidates), list(suggested)
        likely = f" Likely: {','.join(self.suggested)}" if self.suggested else ""
        super().__init__(f"{question} {_HOW[setting].format(listed(self.candidates))}{likely}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Ambiguous, (self.setting, self.question, self.candidates, self.suggested)


def as_direction(word: object) -> Direction:
    if (direction := DIRECTIONS.get(str(word).lower())) is None:
        raise InputError(f'The direction must be "minimize" or "maximize", not {word!r}.')
    return direction


@dataclass
class Settings:
    """What the user gave. Readers settle each setting through it, and it keeps the candidates and the reasons."""

    direction: str | None = None
    objective: str | None = None
    parameters: Sequence[str] | None = None
    study: str | None = None
    offered: dict[str, list[str]] = field(default_factory=dict, init=False)
    reading: list[str] = field(default_factory=list, init=False)
    tool: str | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if self.direction is not None:
            self.direction = as_direction(self.direction)
        if isinstance(self.parameters, str):
            self.parameters = [name.strip() for name in self.parameters.split(",") if name.strip()]

    def identify(self, title: str, tool: str | None) -> None:
        """Name the format, in the first sentence."""
        self.reading.insert(0, f"Read as {title}.")
        self.tool = tool

    def say(self, sentence: str) -> None:
        """Add a sentence on how the source was read."""
        self.reading.append(sentence)

    def pick_study(self, sizes: Mapping[str, int]) -> str:
        """One of the studies, given with their numbers of trials. Empty ones do not count."""
        names = self.offered["study"] = [name for name, size in sizes.items() if size]
        if not names:
            raise InputError("It holds no trials yet.")
        if self.study is None and len(names) > 1:
            raise Ambiguous("study", f"It holds {len(names):,} studies.", names)
        name = names[0] if self.study is None else _find("study", self.study, names)
        if len(names) > 1:
            self.say(f"The study is {name}, one of {len(names):,}.")
        return name

    def pick_objective(
        self, candidates: Sequence[str], likely: Sequence[str], aliases: Mapping[str, str] | None = None
    ) -> str:
        """The user's objective, or else the only `likely` one."""
        names = self.offered["objective"] = list(dict.fromkeys([*likely, *candidates]))
        if not names:
            raise InputError("It has no column of numbers that could be the objective.")
        if self.objective is not None:
            return _find("objective", self.objective, names, aliases)
        if len(likely) != 1:
            raise Ambiguous("objective", "It does not say which result is the one to judge.", names)
        return likely[0]

    def pick_parameters(self, candidates: Sequence[str], likely: Sequence[str], sure: bool = True) -> list[str]:
        """The user's parameters, or else the `likely` ones if the reader is `sure` of them."""
        names = self.offered["parameters"] = list(dict.fromkeys([*likely, *candidates]))
        if not names:
            raise InputError("It records no parameters, so there is no search to judge.")
        if self.parameters:
            return list(dict.fromkeys(_find("parameters", name, names) for name in self.parameters))
        if not likely or not sure:
            raise Ambiguous("parameters", "It does not say which columns are parameters.", names, likely)
        return list(likely)

    def pick_direction(self, objective: str, values: Array, declared: Direction | None) -> Direction:
        """The user's direction, the source's, or that of an unmistakable name. The trend is never evidence."""
        named = direction_of(objective, has_negatives=bool((values < 0).any()))
        if self.direction is not None:
            direction = as_direction(self.direction)
            why = "as you asked" + (", although the source says otherwise" if declared not in (None, direction) else "")
        elif declared:
            direction, why = declared, "as the source has it"
        elif named:
            direction, why = named, "going by its name"
        else:
            question = f"It does not say whether a lower or a higher {objective!r} is better."
            raise Ambiguous("direction", question, ["minimize", "maximize"])
        self.say(f"The objective is {objective}; {'lower' if direction == 'minimize' else 'higher'} is better, {why}.")
        return direction


def _find(setting: Setting, wanted: object, names: Sequence[str], aliases: Mapping[str, str] | None = None) -> str:
    """The name that the user means: as spelled, by an alias, or in another letter case."""
    spellings = {**{alias: name for alias, name in (aliases or {}).items() if name in names}, **{n: n for n in names}}
    if str(wanted) in spellings:
        return spellings[str(wanted)]
    alike = {name for spelling, name in spellings.items() if key(spelling) == key(str(wanted))}
    if len(alike) != 1:
        raise Ambiguous(setting, f"It has no {setting.removesuffix('s')} {wanted!r}.", names)
    return alike.pop()
