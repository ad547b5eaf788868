"""The generators in a comparison, each with its options and a label of its own."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from bodiag.engine import optimize
from bodiag.errors import InputError
from bodiag.generators.registry import GeneratorLike, generator_name, refuse_reserved, settings_of
from bodiag.settings import format_settings, parse_generator
from bodiag.text import distinct

BASELINE = "random"
#: A generator, a pair of one and its options, or text such as "tpe n_samples=500".
GeneratorSpec = GeneratorLike | tuple[GeneratorLike, Mapping[str, Any]]


@dataclass(frozen=True)
class LabelledGenerator:
    """A generator in a comparison.

    Attributes:
        label: What the result calls it.
        kind: A built-in's name or a class.
        options: Its options.
    """

    label: str
    kind: GeneratorLike
    options: Mapping[str, Any]

    @property
    def shown_options(self) -> dict[str, Any]:
        """The options as plain JSON values."""
        return _shown(self.options)


def label_generators(generators: Iterable[GeneratorSpec] | Mapping[str, GeneratorSpec]) -> list[LabelledGenerator]:
    """Check and label `generators`, unless a dict's keys label them, and add random search if it is missing."""
    if isinstance(generators, str) or not isinstance(generators, Iterable) or _is_pair(generators):
        generators = [generators]  # type: ignore[list-item]
    given = generators.items() if isinstance(generators, Mapping) else ((None, each) for each in generators)
    found = [_labelled(label, each) for label, each in given]
    if all(each.kind != BASELINE for each in found):
        found.append(LabelledGenerator(BASELINE, BASELINE, {}))
    if len(found) < 2:
        raise InputError("Name at least one generator to compare with random search, such as tpe.")
    return [replace(each, label=label) for each, label in zip(found, distinct(g.label for g in found), strict=True)]


def _is_pair(given: object) -> bool:
    return isinstance(given, tuple | list) and len(given) == 2 and isinstance(given[1], Mapping)


def _labelled(label: str | None, given: Any) -> LabelledGenerator:
    kind, options = given if _is_pair(given) else (given, {})
    if isinstance(kind, str):
        kind, written = parse_generator(kind)
        options = written | dict(options)
    elif not callable(kind):
        raise InputError(
            f"A generator is a name, a class, or a pair such as ('tpe', {{'n_samples': 500}}), not {kind!r}."
        )
    refuse_reserved(options, optimize)
    settings_of(kind, **options)  # a mistyped option should not wait for its turn
    automatic = " ".join([generator_name(kind), *format_settings(_shown(options))])
    return LabelledGenerator(automatic if label is None else str(label), kind, dict(options))


def _shown(value: Any) -> Any:
    """Functions and objects go by name: their own text holds an address, which differs from process to process."""
    if isinstance(value, Mapping):
        return {str(key): _shown(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_shown(item) for item in value]
    if hasattr(value, "tolist"):
        return value.tolist()
    return value if isinstance(value, str | int | float | None) else generator_name(value)
