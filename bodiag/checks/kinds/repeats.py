"""It does not propose one point again and again.

Null: proposals have a density, so that none repeats. Sound methods come back to a point now and then, to a corner
when they clip, and to one point once their steps have shrunk to nothing; those repeats are allowed for.
"""

from collections import Counter
from itertools import groupby
from statistics import median

import numpy as np

from bodiag.checks.design import Conclusion, Design, Steps, typical
from bodiag.checks.experiment import Experiment, Trace
from bodiag.checks.landscapes import Bowl
from bodiag.checks.results import Evidence
from bodiag.space import Int, Space

STREAK = 5
GRID_TRIALS = 100
_SHOWS = "len(trace.configs), 'trials,', len(set(map(str, trace.configs))), 'different'"
_NOTHING_NEW = (
    "a random generator is seeded afresh on each ask, the candidates are drawn only once, or it returns its best "
    "trial instead of a point near it."
)
_ONE_WAY = (
    "its points can move in one direction only, and stop once they are past the optimum. Look for a step or a "
    "velocity that is clamped to one sign."
)


def visits(trace: Trace) -> list[int]:
    """For each trial of `trace`, how often its point had come before, without the repeats that are allowed for."""
    points = np.unique(trace.units, axis=0)
    gaps = np.abs(points[:, None] - points).max(axis=2)
    collapsed = (gaps < 1e-7).sum(axis=1) > 2
    late = trace.units[trace.late]
    cornered = ((points == late.min(axis=0)) | (points == late.max(axis=0))).all(axis=1)
    cornered &= len(np.unique(late, axis=0)) > STREAK
    cornered |= np.isin(points, (0, 1)).all(axis=1) & (len(points) > STREAK)
    excused = set(map(tuple, points[collapsed | cornered].tolist()))
    seen: Counter[tuple[float, ...]] = Counter()
    counts = []
    for point in map(tuple, trace.units.tolist()):
        counts.append(seen[point])
        seen[point] += point not in excused
    return counts


def share(trace: Trace) -> float:
    """The share of the trials of `trace` that are repeats."""
    return float(np.mean(np.array(visits(trace)) > 0))


def stuck(trace: Trace) -> bool:
    """Whether `trace` keeps to one point: in a streak, in half of its late trials, or by going back to it."""
    counts = np.array(visits(trace))
    in_a_row = groupby(zip(trace.configs, counts, strict=True), key=lambda pair: pair[0])
    streak = max(sum(count > 0 for _, count in group) for _, group in in_a_row)
    # A population clones many of its members. A fault goes back to the best trial, the last, or one favourite.
    is_best = trace.losses == np.minimum.accumulate(trace.losses)
    is_last = np.append(False, (np.diff(trace.units, axis=0) == 0).all(axis=1))
    is_favourite = (trace.units == trace.units[counts.argmax()]).all(axis=1)
    late = (counts > 0)[trace.late]
    singled_out = max(np.mean(late & kind[trace.late]) for kind in (is_best, is_last, is_favourite))
    return bool(streak >= STREAK or late.mean() >= 0.5 or singled_out >= 0.24)


def _drifts(traces: list[Trace]) -> bool:
    """Whether, in every run and parameter, the late trials lie well to the same side of the optimum."""
    misses = np.array([trace.units[trace.late].mean(axis=0) - trace.experiment.bowl.at for trace in traces])
    return bool(misses.min() > 0.02 or misses.max() < -0.02)


def examine(design: Design) -> Steps[Conclusion]:
    """Check that it goes on proposing new points, in runs from `design`."""
    traces = yield from design.pilots()
    if any(map(stuck, traces)) and not all(map(stuck, traces)):
        traces = yield from design.pilots(6)
    groups = {"two floats": [share(trace) for trace in traces]}
    evidence = Evidence("share of trials that repeat an earlier one", groups)
    if culprits := [trace for trace in traces if stuck(trace)]:
        example = typical(culprits, share)
        one_frozen = np.count_nonzero(np.ptp(example.units[example.late], axis=0)) == 1
        return Conclusion(
            "fail" if len(culprits) >= len(traces) * 2 / 3 and not one_frozen else "warn",
            f"In {len(culprits)} of {len(traces)} runs on two floats it kept proposing the same points: in one, "
            f"{share(example):.0%} of trials were repeats, and a point came up {max(visits(example)) + 1} times.",
            "a new point each time, since a second look at a point tells nothing new.",
            _ONE_WAY if _drifts(traces) else _NOTHING_NEW,
            [example],
            _SHOWS,
            evidence,
            parameter="x",
            unless=("direction", "every-parameter"),
        )
    if median(groups["two floats"]) > 0.15:
        return Conclusion(
            "warn",
            f"On two floats, {median(groups['two floats']):.0%} of its trials repeated an earlier one.",
            "a new point each time.",
            "it goes back to earlier points, or copies them unchanged. That wastes trials unless the loss is noisy.",
            [typical(traces, share)],
            _SHOWS,
            evidence,
        )
    if grid := (yield from design.supported([Int("i", 1, 20), Int("j", 1, 20)])):
        [trace] = yield [Experiment(Bowl(Space(*grid), (0.325, 0.675)), design.seed(0), GRID_TRIALS)]
        wasted = 1 - len(np.unique(trace.units, axis=0)) / GRID_TRIALS
        groups["20 × 20 integers"] = [wasted]
        if wasted > 0.3:  # five standard deviations above random search
            return Conclusion(
                "warn",
                f"On a grid of 20 × 20 integers, {wasted:.0%} of {GRID_TRIALS} trials repeated an earlier one.",
                "about 11%, as in random search, or fewer.",
                "it does not remember which points it has tried. That wastes trials unless the loss is noisy.",
                [trace],
                _SHOWS,
                evidence,
            )
    seen = f"On two floats, {median(groups['two floats']):.0%} of its trials were repeats."
    return Conclusion("pass", seen, traces=[typical(traces, share)], evidence=evidence)
