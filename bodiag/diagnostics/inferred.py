"""Sentences on what had to be inferred, so that a user can see a wrong guess."""

from collections import defaultdict
from collections.abc import Sequence

from bodiag import text
from bodiag.diagnostics.layout import Layout, records_phases
from bodiag.run import Run


def listed(items: Sequence[str], most: int = 6) -> str:
    """The first few items, and how many more there are."""
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def describe_inferred(run: Run, layout: Layout) -> tuple[str, ...]:
    """Bounds, scales, conditions, warm-up and budgets, each only where the source leaves it open."""
    guessed = [axis for axis in layout.axes if axis.varies and not axis.declared and not axis.categorical]
    sentences = []
    if bounds := [f"{axis.name} {text.number(axis.low)} to {text.number(axis.high)}" for axis in guessed]:
        sentences.append(f"Bounds are the extremes tried: {listed(bounds)}.")
    if logs := [axis.name for axis in guessed if axis.log]:
        sentences.append(f"A log scale is assumed for {listed(logs)}, from how the values are spread.")
    children = defaultdict(list)
    for child, parent in layout.parents.items():
        if not (run.space and (name := layout.axes[child].name) in run.space and run.space[name].when):
            children[layout.axes[parent].name].append(layout.axes[child].name)
    sentences += [
        f"The value of {parent} decides which of these are active: {listed(names)}."
        for parent, names in children.items()
    ]
    if not records_phases(run) and layout.warmup.any():
        first = text.count(int(layout.warmup.sum()), "trial")
        sentences.append(f"The warm-up is not recorded. The first {first} are taken as it, since crowding rises there.")
    if run.budgets is not None and (layout.comparable != run.completed).any():
        top = text.count(int(layout.comparable.sum()), "trial")
        sentences.append(f"Values are compared only within a budget. The best comes from the {top} at the highest.")
    if layout.configs is not None and len(layout.proposals) < len(run):
        sentences.append(
            "A configuration that was run at several budgets or seeds counts once in the test of gathering."
        )
    return tuple(sentences)
