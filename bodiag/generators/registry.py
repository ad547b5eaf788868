"""The ask/tell protocol, and generators by name."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Protocol

from bodiag.errors import InputError, unknown
from bodiag.space import Config, Space


class Notes(dict[str, float]):
    """Numbers that a generator records beside a trial, such as a swarm's inertia. Never changed once handed out."""


class Generator(Protocol):
    """Any class of this shape, built as `cls(space, seed)`.

    Optional extras, used where present: a `trials` keyword of `__init__` (the run's length), a `cost` keyword of
    `tell` (seconds), and the attributes `phase` ("warmup" or "model") and `notes` (a `Notes`), which describe
    the latest ask.
    """

    def ask(self) -> Config: ...

    def tell(self, config: Config, loss: float) -> None: ...


#: A built-in's name, or a class or other callable that takes a space and a seed.
GeneratorLike = str | Callable[..., Generator]

#: name -> (its class, a line for menus). Modules load on first use.
GENERATORS: dict[str, tuple[str, str]] = {
    "random": ("bodiag.generators.random_search:RandomSearch", "Random search, the baseline"),
}


@dataclass(frozen=True)
class Option:
    """One setting of a built-in generator, as forms and `--help` show it."""

    name: str
    default: Any
    help: str
    choices: tuple[Any, ...] = ()
    number: type[int] | type[float] | None = None  # set if it takes a number, instead of or besides `choices`
    low: float | None = None
    high: float | None = None


def options_of(kind: GeneratorLike) -> tuple[Option, ...]:
    """The settings that a generator declares, `preset` among them."""
    return tuple(getattr(_factory(kind), "OPTIONS", ()))


def generator(kind: GeneratorLike, space: Space, seed: int = 0, trials: int | None = None, **options: Any) -> Generator:
    """Build a generator from a built-in's name or a class. `trials` reaches it only if it takes that keyword."""
    factory = _factory(kind)
    if trials is not None and accepts(factory, "trials"):
        options["trials"] = trials
    return factory(space, seed, **options)


def generator_name(kind: GeneratorLike) -> str:
    return kind if isinstance(kind, str) else getattr(kind, "__name__", type(kind).__name__)


def accepts(function: Callable[..., Any], keyword: str) -> bool:
    """Whether `function` names this parameter."""
    return keyword in inspect.signature(function).parameters


def _factory(kind: GeneratorLike) -> Callable[..., Generator]:
    if isinstance(kind, str):
        if kind not in GENERATORS:
            raise unknown("generator", kind, GENERATORS)
        return resolve_name(GENERATORS[kind][0])
    if not callable(kind):
        raise InputError(f"A generator is a built-in's name or a class with ask and tell, not {kind!r}.")
    return kind
