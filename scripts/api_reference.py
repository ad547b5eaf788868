"""Rewrite docs/api.md from the docstrings: `python -m scripts.api_reference`."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import bodiag
import bodiag.diagnostics

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
SECTIONS = {
    "bodiag": sorted(bodiag.__all__, key=str.lower),
    "bodiag.trials": ["Trials"],
    "bodiag.diagnostics": sorted(set(bodiag.diagnostics.__all__) - set(bodiag.__all__), key=str.lower),
    "bodiag.diagnostics.effects": ["Effects", "ParameterEffect", "EffectCurve"],
    "bodiag.integrations.optuna": ["Sampler", "StopWhenConverged"],
    "bodiag.formats": ["Ambiguous", "choices", "export_csv", "preview", "read_table"],
    "bodiag.checks": ["CheckReport", "CheckResult"],
    "bodiag.experiments.comparison": ["Comparison"],
    "bodiag.testing": ["parametrize_with_checks"],
}


def signature(thing: Any) -> str:
    """Its arguments and their defaults. The types are left out, as their spelling varies with the libraries."""
    found = inspect.signature(thing)
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return str(found.replace(parameters=bare, return_annotation=found.empty))


def markdown(docstring: str) -> str:
    """Sections such as `Args:` as lists, and examples as code."""
    blocks = []
    for block in docstring.split("\n\n"):
        head, _, body = block.partition("\n")
        if re.fullmatch(r"[A-Z][\w ]*:", head) and body.startswith("    "):
            items = (" ".join(item.split()) for item in re.split(r"\n(?=    \S+: )", body))
            lines = (re.sub(r"^(\S+): ", r"- `\1`: ", item) for item in items)
            blocks.append(f"**{head}**\n\n" + "\n".join(lines))
        elif block.startswith(">>>"):
            blocks.append(f"```pycon\n{block}\n```")
        else:
            blocks.append(block)
    return "\n\n".join(blocks)


def entry(name: str, thing: Any) -> str:
    docstring = inspect.getdoc(thing) or ""
    made_by_users = not inspect.isclass(thing) or "Args:" in docstring
    parts = [f"### {name}", *([f"`{name}{signature(thing)}`"] if made_by_users else []), markdown(docstring)]
    members = []
    for member, value in vars(thing).items() if inspect.isclass(thing) else ():
        function = getattr(value, "fget", None) or getattr(value, "func", None) or getattr(thing, member, None)
        if not member.startswith("_") and inspect.isroutine(function) and (about := inspect.getdoc(function)):
            call = signature(function) if callable(getattr(thing, member)) else ""
            members.append(f"#### `{name}.{member}{call}`\n\n{markdown(about)}")
    return "\n\n".join([*parts, *members])


def reference() -> str:
    parts = ["# API reference", "This page is generated from the docstrings, which `help()` also shows."]
    for module, names in SECTIONS.items():
        parts += [f"## {module}", *(entry(name, resolve_name(f"{module}:{name}")) for name in names)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
