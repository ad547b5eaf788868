"""Effects in the words that the page, the report and the terminal share."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

from bodiag import text
from bodiag.space import Choice, Parameter

if TYPE_CHECKING:
    from bodiag.diagnostics.effects.results import Effects, ParameterEffect


def change(effect: ParameterEffect, searched: Parameter) -> str:
    """What becomes of the `searched` parameter by its `effect`, as in "0.1 to 10 → 1 to 5"."""
    if effect.next is None or effect.action == "keep":
        return _extent(searched)
    return f"{_extent(searched)} → {_extent(effect.next)}"


def _extent(p: Parameter) -> str:
    if isinstance(p, Choice) and p.ordered and len(p.choices) > 4:
        return f"{len(p.choices)} values from {text.value(p.choices[0])} to {text.value(p.choices[-1])}"
    if isinstance(p, Choice):
        return text.listed(map(text.value, p.choices), word="or")
    digits = next((n for n in range(4, 17) if text.number(p.low, n) != text.number(p.high, n)), 4)
    return " to ".join(dict.fromkeys(text.number(bound, digits) for bound in (p.low, p.high)))


def what_matters(effects: Effects) -> str:
    """One sentence that names the parameters that matter, and those that do not."""
    yes = [f"{p.name} ({p.importance:.0%})" for p in effects.parameters if p.matters == "yes"]
    no = [p.name for p in effects.parameters if p.matters == "no"]
    objective = effects.run.objective
    if not yes:
        return f"No single parameter is shown to matter for {objective}."
    idle = f"; {text.listed(no, 3)} {'does' if len(no) == 1 else 'do'} not" if no else ""
    return f"For {objective}, {text.listed(yes, 4)} {'matters' if len(yes) == 1 else 'matter'}{idle}."


def what_to_change(effects: Effects) -> str:
    """One sentence on how the next space differs from the searched one."""
    names = {
        action: [p.name for p in effects.parameters if p.action == action] for action in ("widen", "narrow", "fix")
    }
    steps = [f"{action} {text.listed(some, 3)}" for action, some in names.items() if some]
    return f"Next, {'; '.join(steps)}." if steps else "Keep the space as it is."


def basis(effects: Effects) -> str:
    """What the answers rest on, with the notes."""
    if effects.sample is None or effects.quality is None:
        return " ".join(effects.notes)
    used, total = len(effects.sample.rows), len(effects.run)
    trials = text.count(total, "trial") if used == total else f"{used:,} of the {total:,} trials"
    model = f"The model of {trials} predicts each from the others with a correlation of {effects.quality:.2f}."
    return " ".join([model, *effects.notes])


def as_text(effects: Effects) -> str:
    """All the answers, for a terminal or `print`."""
    lines = textwrap.wrap(effects.summary, 100)
    if not effects.obstacle:
        width = max(len(p.name) for p in effects.parameters)
        lines.append("")
        for p in effects.parameters:
            step = f"{p.action}: {effects.change(p.name).replace('→', '->')}"
            lines.append(f"{p.name:{width}}  {p.importance:4.0%}  matters: {p.matters:7}  {step}")
            lines.append(f"{'':{width + 8}}{p.reason}")
        lines.append("")
    return "\n".join([*lines, *textwrap.wrap(basis(effects), 100)])
