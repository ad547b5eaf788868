"""Every parameter is optimised.

Two runs share a seed, and their optima lie on opposite sides in every parameter. A parameter follows by the share of
that move which its later trials make. Null: it follows as well as the parameters that clearly do (rank test).
A category may follow by the luck of the first trials alone, so it also fails if no run ever varies it later.
"""

from statistics import median

import numpy as np
from numpy.typing import NDArray

from bodiag.checks.design import ALPHA, Conclusion, Design, Steps
from bodiag.checks.experiment import Experiment, Trace
from bodiag.checks.landscapes import Bowl
from bodiag.checks.results import Evidence
from bodiag.space import Choice, Float, Int, Space
from bodiag.stats import rank_test

FOLLOWS = 0.45
PAIRS = (1, 2, 4, 6)
START = 25  # trials, after which a category that never changes again counts as frozen
_IDLE = "switch"  # a parent that the loss does not care about
_KINDS = {"count": "an Int", "kind": "a Choice", "nested": "a conditional Float"}
Scores = dict[str, list[float]]


def examine(design: Design) -> Steps[Conclusion]:
    """Check that each parameter follows the optimum, in runs from `design`."""
    space, usual = (yield from _space(design)), (yield from design.calibrate())

    def pair(number: int) -> list[Experiment]:
        offsets = np.array([{"kind": 0.375, _IDLE: 0}.get(name, 0.275) for name in space.names])
        offsets *= design.rng("every-parameter", number).choice([-1, 1], len(space))
        sides = (tuple((0.5 + side * offsets).round(3).tolist()) for side in (1, -1))
        return [Experiment(Bowl(space, at), design.seed(number), usual.length) for at in sides]

    for count in PAIRS:
        traces = yield [experiment for number in range(count) for experiment in pair(number)]
        scores = _following(traces)
        best, early = min(max(map(median, scores.values())), 1), count <= 2
        evidence = Evidence("share of the optimum's move that it followed", scores, 0, "a parameter that is ignored")
        if best < (0.2 if early else FOLLOWS):
            return Conclusion(
                "skipped", "It follows no parameter clearly, so they cannot be compared.", evidence=evidence
            )
        suspects = _suspects(space, scores, best * (0.45 if early else 0.3))
        frozen, wrong = _frozen_category(traces)
        if frozen and count == PAIRS[-1] and len(wrong) >= 3:
            return _never_revisited(wrong, len(traces), evidence)
        if frozen and count < PAIRS[-1] and (wrong or count == 1):
            continue
        if not suspects and best >= FOLLOWS:
            seen = f"Each of {len(scores)} parameters followed when the optimum moved."
            return Conclusion("pass", seen, traces=traces[:1], evidence=evidence, parameter="last")
        if not early:
            name, *others = suspects
            followers = [score for values in scores.values() if median(values) >= 0.6 * best for score in values]
            p_value = rank_test(scores[name], followers).p_lower
            # Any of the parameters might come last by chance, unless this one never followed at all.
            defect = p_value * (1 if max(scores[name]) < 0.3 else len(scores)) <= ALPHA
            if defect and space[name].levels == np.inf:
                break
    return Conclusion(
        "fail" if defect else "warn",
        f"When the optimum moved, {name!r} ({_KINDS.get(name, 'a Float')}, number {space.index[name] + 1} of "
        f"{len(space)}) followed {max(0, median(scores[name])):.0%} of the way, against {median(followers):.0%} for "
        f"the parameters that it does optimise (median of {count} pairs of runs)."
        + (f" Also left behind: {', '.join(map(repr, others))}." if others else ""),
        "every parameter to follow, since each matters as much.",
        "a loop or slice leaves this parameter or its kind out of the model, so that it stays fixed or random.",
        traces[:2],
        f"experiment.bowl.optimum_config[{name!r}], trace.values({name!r})[-5:]",
        evidence,
        p_value,
        name,
    )


def _space(design: Design) -> Steps[Space]:
    first, middle, fourth, last = (Float(name, 0, 1) for name in ("first", "middle", "fourth", "last"))
    others = yield from design.supported(
        Int("count", 1, 20),
        middle,
        Choice("kind", ["a", "b", "c", "d"]),
        [Choice(_IDLE, ["on", "off"]), Float("nested", 0, 1, when={_IDLE: ["on", "off"]})],
    )
    return Space(first, *others, *[fourth] * (len(others) < 2), last)


def _suspects(space: Space, scores: Scores, bar: float) -> list[str]:
    """Worst first. A local search may keep a poor level for a whole run, so one success clears a discrete one."""
    cleared = {name for name in scores if space[name].levels < np.inf and max(scores[name]) > 0.6}
    return sorted((n for n in scores if median(scores[n]) < bar and n not in cleared), key=lambda n: median(scores[n]))


def _frozen_category(traces: list[Trace]) -> tuple[bool, list[Trace]]:
    """Whether no run tried a second category after its start, and the runs that ended on a wrong one."""
    if "kind" not in traces[0].experiment.bowl.space:
        return False, []
    frozen = all(len(set(trace.values("kind")[START:])) == 1 for trace in traces)
    return frozen, [t for t in traces if t.values("kind")[-1] != t.experiment.bowl.optimum_config["kind"]]


def _never_revisited(wrong: list[Trace], runs: int, evidence: Evidence) -> Conclusion:
    return Conclusion(
        "fail",
        f"In each of {runs} runs, 'kind' (a Choice) never changed after trial {START}, although in {len(wrong)} of "
        "them another category was better.",
        "other categories to be tried now and then, since the first trials may favour a wrong one.",
        "categories are copied from the best trial and never varied.",
        wrong[:1],
        "experiment.bowl.optimum_config['kind'], trace.values('kind')[-5:]",
        evidence,
        parameter="kind",
    )


def _following(traces: list[Trace]) -> Scores:
    """Per parameter, its score in each pair of runs."""
    scores: Scores = {}
    for one, other in zip(traces[::2], traces[1::2], strict=True):
        moved = one.units[one.late].mean(axis=0) - other.units[other.late].mean(axis=0)
        moved[_held(one) & _held(other)] = 0
        move = np.subtract(one.experiment.bowl.at, other.experiment.bowl.at)
        for j, name in enumerate(one.experiment.bowl.space.names):
            if name != _IDLE:
                scores.setdefault(name, []).append(float(moved[j] / move[j]))
    return scores


def _held(trace: Trace) -> NDArray[np.bool_]:
    """Which floats kept one value, off the optimum, for the last third: the best of warm-up, say."""
    late, bowl = trace.units[trace.last_third], trace.experiment.bowl
    off = np.abs(late[0] - bowl.at) > 1e-3
    clipped = np.abs(late[0] - late[0].round(3)) < 1e-12
    return np.asarray((np.ptp(late, axis=0) == 0) & off & ~clipped & np.isinf(bowl.space.levels))
