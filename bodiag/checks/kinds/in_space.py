"""Every proposal is valid, also after warm-up and with the optimum on a bound. Exact: one bad value fails.

Proposals are vetted in every run of the suite, and a fault in any ordinary run is reported here.
"""

from bodiag.checks.design import Conclusion, Design, Steps
from bodiag.checks.experiment import Experiment
from bodiag.checks.landscapes import Bowl
from bodiag.checks.results import Evidence
from bodiag.space import Choice, Float, Int, Space

TRIALS = 120


def mixed_run(design: Design, seed: int) -> Steps[Experiment | None]:
    """A run with `seed` on every kind of parameter that the optimiser takes, by `design`; None if there is none.

    No two ranges are alike, nor are they in the order of their names.
    """
    parameters = yield from design.supported(
        [Float("z", -3, -1), Float("a", 100, 200)],
        Int("count", 2, 7),
        Choice("kind", ["linear", "cubic", "radial"]),
        Int("odd", 1, 9, step=2),
        Float("share", 0.1, 0.85, step=0.25),
        Float("rate", 1e-5, 0.1, log=True),
        Int("width", 8, 512, log=True),
        [Choice("model", ["tree", "net"]), Int("depth", 3, 12, when={"model": "tree"})],
        [
            Choice("solver", ["sgd", "exact"]),
            Choice("schedule", ["flat", "decay"], when={"solver": "sgd"}),
            Float("decay", 0.5, 0.9, when={"schedule": "decay"}),
        ],
    )
    if not parameters:
        return None
    at = design.rng("in-space").uniform(0.2, 0.8, len(parameters)).round(2)
    return Experiment(Bowl(Space(*parameters), tuple(at.tolist())), seed, TRIALS)


def examine(design: Design) -> Steps[Conclusion]:
    """Check that every proposal is valid, in runs from `design`."""
    mixed = yield from mixed_run(design, seed=0)
    if mixed is None:
        return Conclusion(
            "fail",
            "It raised NotImplementedError for every space.",
            "support for at least one kind of parameter.",
            "ask or tell is not written yet, or __init__ declines too much.",
        )
    experiments = [mixed]
    if "z" in mixed.landscape.space:
        edge = Bowl(Space(Float("z", -3, -1), Float("a", 100, 200)), (0.0, 1.0))
        experiments += [Experiment(edge, design.seed(0), TRIALS), design.ordinary(0)]
    if "z" in mixed.landscape.space and "rate" in mixed.landscape.space:  # exp(log(x)) rounds past both these bounds
        logs = Space(Float("rate", 1e-5, 0.01, log=True), Float("decay", 1e-4, 0.1, log=True))
        experiments.append(Experiment(Bowl(logs, (0.0, 1.0)), design.seed(0), TRIALS))
    traces = yield experiments
    labels = ("mixed kinds of parameter", "optimum on the bounds", "two floats", "optimum on log bounds")
    counts = {label: [len(trace.trials)] for label, trace in zip(labels, traces, strict=False)}
    return Conclusion(
        "pass",
        "Every value was present, within its bounds and on its step.",
        traces=traces[:2],
        evidence=Evidence("valid proposals", counts, counts=True),
    )
