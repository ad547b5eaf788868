"""A few lines of Python that show a check's fault again, in the user's own process."""

import dataclasses
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any

from bodiag.checks.design import Conclusion
from bodiag.checks.experiment import Experiment
from bodiag.checks.landscapes import Bowl
from bodiag.generators.registry import GeneratorLike, generator_name
from bodiag.space import Space

_WIDTH = 100


def script(generator: GeneratorLike, options: Mapping[str, Any], conclusion: Conclusion) -> str:
    """Python source that runs the experiments of `conclusion` on `generator` with `options`, and prints the fault."""
    while isinstance(generator, partial) and not generator.args:
        options = generator.keywords | dict(options)
        generator = generator.func
    origin, name = _reference(generator)
    arguments = ", ".join([name, *(f"{key}={value!r}" for key, value in options.items())])
    body, space = list[str](), None
    for experiment in (Experiment(**vars(trace.experiment)) for trace in conclusion.traces):
        if isinstance(bowl := experiment.landscape, Bowl) and bowl.space != space:
            body.append(f"space = {_wrapped(space := bowl.space)}")
        body += [
            f"experiment = {_source(experiment)}",
            f"trace = experiment.run({arguments})",
            f"print({conclusion.shows})",
        ]

    def imports(module: str, *names: str) -> list[str]:
        used = [name for name in names if any(f"{name}(" in line for line in body)]
        return [f"from {module} import {', '.join(used)}"] if used else []

    head = imports("bodiag", "Choice", "Float", "Int", "Space")
    head += imports("bodiag.checks", "Bowl", "Branches", "Experiment")
    return "\n".join([*head, *origin, "", *body])


def _reference(generator: GeneratorLike) -> tuple[list[str], str]:
    """The lines that bring the generator into scope, and what they call it."""
    if isinstance(generator, str):
        return [], repr(generator)
    name, module = generator_name(generator), getattr(generator, "__module__", "")
    if module != "__main__" and getattr(sys.modules.get(module), name, None) is generator:
        return [f"from {module} import {name}"], name
    name = name if name.isidentifier() and hasattr(generator, "__qualname__") else "generator"
    return [f"# Run this where `{name}` is what you gave to bodiag.check."], name


def _source(part: Any) -> str:
    """Like `repr`, without the fields that have their default values."""
    if isinstance(part, Space):
        return "space"
    if not dataclasses.is_dataclass(part):
        return repr(part)
    fields = [(field, getattr(part, field.name)) for field in dataclasses.fields(part)]
    given = [_source(value) for field, value in fields if field.default is dataclasses.MISSING and field.name != "seed"]
    named = [
        f"{field.name}={value!r}"
        for field, value in fields
        if field.name == "seed" or field.default not in (dataclasses.MISSING, value)
    ]
    return f"{type(part).__name__}({', '.join(given + named)})"


def _wrapped(space: Space) -> str:
    line = f"Space({', '.join(map(_source, space))})"
    return line if len(line) < _WIDTH else "Space(\n" + "".join(f"    {_source(p)},\n" for p in space) + ")"
