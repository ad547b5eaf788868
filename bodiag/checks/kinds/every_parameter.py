"""Every parameter is optimised.

Two runs share a seed, and their optima lie on opposite sides in every parameter. A parameter follows by the share of
that move which its later trials make. Null: it follows as well as the parameters that clearly do (rank test).
"""

import numpy as np
from numpy.typing import NDArray

from bodiag.checks.contrast import rank_test
from bodiag.checks.experiment import Experiment, Trace
from bodiag.checks.lab import ALPHA, Lab, Outcome, Steps
from bodiag.checks.landscapes import Bowl
from bodiag.checks.results import Evidence
from bodiag.space import Choice, Float, Int, Space

FOLLOWS = 0.45
IGNORED = 0.3  # of how well the best parameter follows
_IDLE = "switch"  # a parent that the loss does not care about


def examine(lab: Lab) -> Steps[Outcome]:
    parameters = yield from lab.supported(
        Float("first", 0, 1),
        Int("count", 1, 20),
        Float("middle", 0, 1),
        Choice("kind", ["a", "b", "c", "d"]),
        [Choice(_IDLE, ["on", "off"]), Float("nested", 0, 1, when={_IDLE: ["on", "off"]})],
        Float("last", 0, 1),
    )
    if len(parameters) < 4:
        parameters[-1:-1] = [Float("fourth", 0, 1)]
    space = Space(*parameters)
    length, _ = yield from lab.pace()

    def pair(number: int) -> list[Experiment]:
        offsets = np.array([{"kind": 0.375, _IDLE: 0}.get(name, 0.275) for name in space.names])
        offsets *= lab.rng("every-parameter", number).choice([-1, 1], len(space))
        sides = (tuple((0.5 + side * offsets).round(3).tolist()) for side in (1, -1))
        return [Experiment(Bowl(space, at), lab.seed(number), length) for at in sides]

    for count in (1, 2, 4, 6):
        traces = yield [experiment for number in range(count) for experiment in pair(number)]
        rows = [_following(*traces[i : i + 2]) for i in range(0, len(traces), 2)]
        scores = {name: [row[name] for row in rows] for name in rows[0]}
        usual = {name: float(np.median(values)) for name, values in scores.items()}
        best = min(max(usual.values()), 1)
        evidence = Evidence("share of the optimum's move that it followed", scores, 0, "a parameter that is ignored")
        if best < (FOLLOWS if count > 2 else 0.2):
            return Outcome("skipped", "It follows no parameter clearly, so they cannot be compared.", evidence=evidence)
        # A local search may stay in a poor category for a whole run, so one success clears a discrete parameter.
        cleared = {name for name in scores if space[name].levels < np.inf and max(scores[name]) > 0.6}
        bar = best * (IGNORED if count > 2 else 0.45)
        suspects = sorted((name for name in scores if usual[name] < bar and name not in cleared), key=usual.__getitem__)
        if not suspects and best >= FOLLOWS:
            seen = f"Each of {len(scores)} parameters followed when the optimum moved."
            return Outcome(
                "pass", seen, traces=traces[:1], evidence=evidence, parameter=min(usual, key=usual.__getitem__)
            )
        if count < 4:
            continue
        name = suspects[0]
        followers = [score for other in scores if usual[other] >= 0.6 * best for score in scores[other]]
        p_value = rank_test(scores[name], followers)
        if defect := p_value <= ALPHA and (count == 6 or space[name].levels == np.inf):
            break
    kinds = {"count": "an Int", "kind": "a Choice", "nested": "a conditional Float"}
    return Outcome(
        "fail" if defect else "warn",
        f"When the optimum moved, {name!r} ({kinds.get(name, 'a Float')}, number {space.index[name] + 1} of "
        f"{len(space)}) followed {max(usual[name], 0):.0%} of the way, against {np.median(followers):.0%} for the "
        f"parameters that it does optimise (median of {count} pairs of runs)."
        + (f" So did {', '.join(map(repr, suspects[1:]))}." if suspects[1:] else ""),
        "every parameter to follow, since each matters as much.",
        "a loop or slice leaves this parameter or its kind out of the model, so that it stays fixed or random.",
        traces[:2],
        f"trace.experiment.landscape.optimum_config[{name!r}], trace.values({name!r})[-5:]",
        evidence,
        p_value,
        name,
    )


def _following(one: Trace, other: Trace) -> dict[str, float]:
    space = one.experiment.landscape.space
    names = [name for name in space.names if name != _IDLE]
    moved = one.units[one.late].mean(axis=0) - other.units[other.late].mean(axis=0)
    moved[_held(one) & _held(other)] = 0
    move = np.subtract(one.experiment.bowl.at, other.experiment.bowl.at)
    return {name: float(moved[space.index[name]] / move[space.index[name]]) for name in names}


def _held(trace: Trace) -> NDArray[np.bool_]:
    """Which floats took no new value in the second half, although they were off the optimum."""
    early, late = trace.units[: trace.late.start], trace.units[trace.late]
    stale = np.array([np.isin(now, before).all() for now, before in zip(late.T, early.T, strict=True)])
    off = np.abs(late - trace.experiment.bowl.at).min(axis=0) > 1e-3
    return stale & off & np.isinf(trace.experiment.landscape.space.levels)
