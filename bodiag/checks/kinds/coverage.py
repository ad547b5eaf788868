"""Every integer and category can be proposed, in warm-up and after it.

Null: a run's first trials hold a given value at least one time in ten, which 60 seeds all miss with a chance under
0.002. For later trials: a run goes back to the value of its best early trial at least four times in five.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bodiag.checks.design import SQUARE, Conclusion, Design, Steps
from bodiag.checks.experiment import Experiment, Trace
from bodiag.checks.landscapes import Bowl
from bodiag.checks.results import Evidence
from bodiag.space import Choice, Int, Space

SEEDS, OPENING = 60, 5
LEVELS: dict[str, Sequence[Any]] = {"count": (1, 2, 3, 4), "kind": ("a", "b", "c", "d"), "odd": (3, 5, 7, 9)}
ENDS = (3, 0)
#: From a level and a run's number to a bowl whose optimum has every discrete parameter at that level.
Toward = Callable[[int, int], Experiment]


def examine(design: Design) -> Steps[Conclusion]:
    """Check that every integer and category comes up, in runs from `design`."""
    discrete = yield from design.supported(Int("count", 1, 4), Choice("kind", LEVELS["kind"]), Int("odd", 3, 9, step=2))
    if not discrete:
        return Conclusion("skipped", "It supports neither integers nor categories.")
    space, length = Space(SQUARE["x"], *discrete, SQUARE["y"]), min((yield from design.calibrate()).length, 150)

    def toward(level: int, number: int) -> Experiment:
        bowl = Bowl(space, (0.4, *[(level + 0.5) / 4] * len(discrete), 0.6))
        return Experiment(bowl, design.seed(number + 100 * level), length)

    traces = yield from _hunt(toward)
    counts = _counts(traces)
    bars = {f"{name} = {LEVELS[name][level]}": [count] for (name, level), count in counts.items()}
    evidence = Evidence("times proposed", bars, counts=True)
    if missing := _missing(traces):
        name, level = missing
        return Conclusion(
            "fail",
            f"It never proposed {name} = {LEVELS[name][level]!r}, one of {list(LEVELS[name])}, in "
            f"{sum(len(trace.trials) for trace in traces):,} trials over {len(traces)} runs.",
            "every value, including both ends.",
            "an exclusive upper bound (range, randint, integers), or truncation where rounding was meant.",
            traces[-1:],
            f"sorted(set(trace.values({name!r})))",
            evidence,
            0.9**SEEDS,
            name,
            unless=() if any(counts[name, end] for end in ENDS) else ("position-bias",),
        )
    for level in ENDS:
        for p in discrete:
            if conclusion := (yield from _abandoned(toward, p.name, level)):
                return replace(conclusion, evidence=evidence)
    seen = "It proposed every integer and category, the ends included."
    return Conclusion("pass", seen, traces=traces[:1], evidence=evidence, parameter=discrete[0].name)


def _hunt(toward: Toward) -> Steps[list[Trace]]:
    """Add runs while some value is missing: openings of many seeds, and last two whole runs drawn to that value."""
    traces = yield [toward(level, 0) for level in ENDS]
    for numbers, whole in ((range(10, 22), False), (range(22, 10 + SEEDS), False), (range(1, 3), True)):
        if missing := _missing(traces):
            runs = [toward(missing[1], number) for number in numbers]
            traces += yield runs if whole else [run.but(trials=OPENING) for run in runs]
    return traces


def _abandoned(toward: Toward, name: str, level: int) -> Steps[Conclusion | None]:
    """A failure, if warm-up finds this value best and yet no run proposes it later."""
    value = LEVELS[name][level]
    for count in (1, 3, 6, 9):
        traces = yield [toward(level, number) for number in range(count)]
        if any(value in trace.values(name)[trace.last_third] for trace in traces):
            return None
        if len(dropped := [trace for trace in traces if _was_best(trace, name, value)]) >= 4:
            return Conclusion(
                "fail",
                f"With the optimum at {name} = {value!r}, it never proposed that value in the last third of "
                f"{count} runs, although in {len(dropped)} of them its best early trial had it.",
                "every value, also after warm-up.",
                "the model's proposals use an exclusive bound or truncate, although warm-up's do not.",
                dropped[:1],
                f"sorted(set(trace.values({name!r})[trace.last_third]))",
                p_value=0.2 ** len(dropped),
                parameter=name,
                unless=("position-bias", "every-parameter"),
            )
    return None


def _counts(traces: Sequence[Trace]) -> dict[tuple[str, int], int]:
    """Per parameter and level, how often it was proposed."""
    names = [name for name in LEVELS if name in traces[0].experiment.landscape.space]
    seen = Counter((name, value) for trace in traces for name in names for value in trace.values(name))
    return {(name, level): seen[name, value] for name in names for level, value in enumerate(LEVELS[name])}


def _missing(traces: Sequence[Trace]) -> tuple[str, int] | None:
    return next((key for key, count in _counts(traces).items() if not count), None)


def _was_best(trace: Trace, name: str, value: Any) -> bool:
    """Whether the best trial so far had this value when it was last proposed."""
    values = trace.values(name)
    tried = [trial for trial, other in enumerate(values) if other == value]
    return bool(tried) and values[int(np.argmin(trace.losses[: max(tried[-1] + 1, 10)]))] == value
