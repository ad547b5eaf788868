"""Every integer and category can be proposed, in warm-up and after it.

Null: a run's first trials hold a given value at least one time in ten, which 60 seeds all miss with a chance under
0.002. For later trials: a run goes back to the value of its best early trial at least four times in five.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from bodiag.checks.experiment import Experiment, Trace
from bodiag.checks.lab import SQUARE, Lab, Outcome, Steps
from bodiag.checks.landscapes import Bowl
from bodiag.checks.results import Evidence
from bodiag.space import Choice, Int, Space

SEEDS, OPENING = 60, 5
LEVELS: dict[str, Sequence[Any]] = {"count": (1, 2, 3, 4), "kind": ("a", "b", "c", "d"), "odd": (3, 5, 7, 9)}
_RIVALS = ("position-bias", "every-parameter")


def examine(lab: Lab) -> Steps[Outcome]:
    discrete = yield from lab.supported(Int("count", 1, 4), Choice("kind", LEVELS["kind"]), Int("odd", 3, 9, step=2))
    if not discrete:
        return Outcome("skipped", "It supports neither integers nor categories.")
    space = Space(SQUARE["x"], *discrete, SQUARE["y"])
    length, _ = yield from lab.pace()
    length = min(length, 150)

    def toward(level: int, number: int, trials: int = length) -> Experiment:
        return Experiment(Bowl(space, (0.4, *[(level + 0.5) / 4] * len(discrete), 0.6)), lab.seed(number), trials)

    traces = yield [toward(3, 3), toward(0, 0)]
    ends = {3: traces[:1], 0: traces[1:]}
    for seeds in (12, SEEDS):
        if missing := _missing(traces):
            traces += yield [toward(missing[0][1], 10 + number, OPENING) for number in range(seeds)]
    if missing := _missing(traces):  # a last chance, with the optimum at that very value
        name, level = missing[0]
        traces += yield [toward(level, number) for number in (4, 5)]
    traces = list({trace.experiment: trace for trace in traces}.values())
    counts = {f"{name} = {LEVELS[name][level]}": [count] for (name, level), count in _counts(traces).items()}
    evidence = Evidence("times proposed", counts, counts=True)
    if missing := _missing(traces):
        name, level = missing[0]
        return Outcome(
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
            unless=("position-bias",) if _counts(traces)[name, 3 - level] == 0 else (),
        )

    for level, runs in ends.items():
        for name in (p.name for p in discrete):
            value = LEVELS[name][level]
            for count in (3, 6, 9):
                if any(value in trace.values(name)[trace.late] for trace in runs):
                    break
                runs = yield [toward(level, level + 100 * number) for number in range(count)]
                dropped = [trace for trace in runs if _dropped(trace, name, value)]
                if len(dropped) >= 4 and not any(value in trace.values(name)[trace.late] for trace in runs):
                    return Outcome(
                        "fail",
                        f"With the optimum at {name} = {value!r}, it never proposed that value in the second half of "
                        f"{count} runs, although in {len(dropped)} of them its best early trial had it.",
                        "every value, also after warm-up.",
                        "the model's proposals use an exclusive bound or truncate, although warm-up's do not.",
                        dropped[:1],
                        f"sorted(set(trace.values({name!r})[trace.late]))",
                        evidence,
                        0.2 ** len(dropped),
                        name,
                        unless=_RIVALS,
                    )
    seen = "It proposed every integer and category, the ends included."
    return Outcome("pass", seen, traces=ends[3], evidence=evidence, parameter=discrete[0].name)


def _counts(traces: Sequence[Trace]) -> dict[tuple[str, int], int]:
    """Per parameter and level, how often it was proposed."""
    names = [name for name in LEVELS if name in traces[0].experiment.landscape.space]
    seen = Counter((name, value) for trace in traces for name in names for value in trace.values(name))
    return {(name, level): seen[name, value] for name in names for level, value in enumerate(LEVELS[name])}


def _missing(traces: Sequence[Trace]) -> list[tuple[str, int]]:
    return [key for key, count in _counts(traces).items() if not count]


def _dropped(trace: Trace, name: str, value: Any) -> bool:
    """Whether it had this value in the best of the trials up to the last that had it."""
    values = trace.values(name)
    tried = [trial for trial, other in enumerate(values) if other == value]
    return bool(tried) and values[int(np.argmin(trace.losses[: max(tried[-1] + 1, 10)]))] == value
