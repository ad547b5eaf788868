"""Sentences on what had to be inferred, so that a user can see a wrong guess."""

from collections import defaultdict

from bodiag import text
from bodiag.diagnostics.encoding import EncodedRun
from bodiag.run import Run


def describe_inferred(run: Run, encoded: EncodedRun) -> tuple[str, ...]:
    """Bounds, scales, conditions, warm-up and budgets, each only where the source leaves it open."""
    guessed = [axis for axis in encoded.axes if axis.varies and not axis.declared and not axis.categorical]
    sentences = []
    if bounds := [f"{axis.name} {text.number(axis.low)} to {text.number(axis.high)}" for axis in guessed]:
        sentences.append(f"Bounds are the extremes tried: {text.listed(bounds)}.")
    if logs := [axis.name for axis in guessed if axis.log]:
        sentences.append(f"A log scale is assumed for {text.listed(logs)}, from how the values are spread.")
    children = defaultdict(list)
    for child, parent in encoded.parents.items():
        if not (run.space and (name := encoded.axes[child].name) in run.space and run.space[name].when):
            children[encoded.axes[parent].name].append(encoded.axes[child].name)
    sentences += [
        f"The value of {parent} decides which of these are active: {text.listed(names)}."
        for parent, names in children.items()
    ]
    if encoded.warmup_source != "recorded" and encoded.warmup.any():
        first = text.count(int(encoded.warmup.sum()), "trial")
        why = "as this tool has it by default" if encoded.warmup_source == "default" else "which is only a guess"
        sentences.append(f"The warm-up is not recorded. The first {first} are taken as it, {why}.")
    if run.budgets is not None and (encoded.comparable != (run.completed & run.feasible)).any():
        top = text.count(int(encoded.comparable.sum()), "trial")
        sentences.append(f"Values are compared only within a budget. The best comes from the {top} at the highest.")
    if others := int((run.states != "waiting").sum()) - len(encoded.proposals):
        sentences.append(
            f"Enqueued trials and repeats of a configuration ({others:,}) can be the best, but do not count as the "
            "optimiser's search."
        )
    return tuple(sentences)
