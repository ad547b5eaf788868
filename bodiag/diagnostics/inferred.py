"""Sentences on what had to be inferred, so that a user can see a wrong guess."""

from collections import defaultdict
from collections.abc import Sequence

from bodiag import text
from bodiag.diagnostics.encoding import EncodedRun, records_phases
from bodiag.run import Run


def listed(items: Sequence[str], most: int = 6) -> str:
    """The first few items, and how many more there are."""
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def describe_inferred(run: Run, encoded: EncodedRun) -> tuple[str, ...]:
    """Bounds, scales, conditions, warm-up and budgets, each only where the source leaves it open."""
    guessed = [axis for axis in encoded.axes if axis.varies and not axis.declared and not axis.categorical]
    sentences = []
    if bounds := [f"{axis.name} {text.number(axis.low)} to {text.number(axis.high)}" for axis in guessed]:
        sentences.append(f"Bounds are the extremes tried: {listed(bounds)}.")
    if logs := [axis.name for axis in guessed if axis.log]:
        sentences.append(f"A log scale is assumed for {listed(logs)}, from how the values are spread.")
    children = defaultdict(list)
    for child, parent in encoded.parents.items():
        if not (run.space and (name := encoded.axes[child].name) in run.space and run.space[name].when):
            children[encoded.axes[parent].name].append(encoded.axes[child].name)
    sentences += [
        f"The value of {parent} decides which of these are active: {listed(names)}."
        for parent, names in children.items()
    ]
    if not records_phases(run) and encoded.warmup.any():
        first = text.count(int(encoded.warmup.sum()), "trial")
        sentences.append(f"The warm-up is not recorded. The first {first} are taken as it, since crowding rises there.")
    if run.budgets is not None and (encoded.comparable != run.completed).any():
        top = text.count(int(encoded.comparable.sum()), "trial")
        sentences.append(f"Values are compared only within a budget. The best comes from the {top} at the highest.")
    if encoded.configs is not None and len(encoded.proposals) < len(run):
        sentences.append(
            "A configuration that was run at several budgets or seeds counts once in the test of gathering."
        )
    return tuple(sentences)
