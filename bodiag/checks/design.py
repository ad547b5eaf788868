"""What the checks share. A check is a generator function: it yields experiments, and is sent their traces."""

import zlib
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import TypeVar

import numpy as np

from bodiag.checks.experiment import HORIZON, Experiment, Trace
from bodiag.checks.landscapes import Bowl
from bodiag.checks.results import Evidence, Status
from bodiag.space import Float, Parameter, Space

T = TypeVar("T")
Steps = Generator[Sequence[Experiment], list[Trace], T]

#: The chance of a false failure that each statistical test allows itself, each time that it looks.
ALPHA = 0.002
PILOTS = 3
_LENGTHS = (100, 130, 160, HORIZON)
SQUARE = Space(Float("x", 0, 1), Float("y", 0, 1))


@dataclass(frozen=True)
class Conclusion:
    """What a check found, before the suite sets it against the other checks.

    Attributes:
        status: "pass", "warn", "fail" or "skipped".
        seen: What happened, in words.
        expected: What a sound optimiser would have done.
        cause: The likely fault.
        traces: The runs that reproduce it. The last is the one to look at.
        shows: An expression whose value, for each of the traces, shows the fault.
        evidence: The numbers that it decided on.
        p_value: Of its test, if it made one.
        parameter: The parameter to look at.
        unless: The checks whose failure would explain this conclusion.
        contained: Whether this failure cannot disturb the checks that depend on it.
    """

    status: Status
    seen: str
    expected: str = ""
    cause: str = ""
    traces: Sequence[Trace] = ()
    shows: str = "trace.gain, trace.late_gain"
    evidence: Evidence | None = None
    p_value: float | None = None
    parameter: str | None = None
    unless: tuple[str, ...] = ()
    contained: bool = False


@dataclass(frozen=True)
class SupportQuery(Experiment):
    """An experiment of one of `trials`, to learn whether the optimiser supports a space."""

    trials: int = 1


@dataclass(frozen=True)
class Calibration:
    """What the first runs show of an optimiser, from which the later ones are planned.

    Attributes:
        length: How many trials its runs need.
        measure: The gain of a `Trace` that suits it: "gain" or "late_gain".
        gains: That gain in ordinary runs of that length.
        ordinary: Gives the ordinary run of that length with a given number.
    """

    length: int
    measure: str
    gains: list[float]
    ordinary: Callable[[int], Experiment]

    def gain(self, trace: Trace) -> float:
        """The gain of `trace`, by `measure`."""
        return float(getattr(trace, self.measure))


class Design:
    """The seeds, spaces and ordinary runs that follow from the suite's `seed`. A shared run is made once."""

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def rng(self, purpose: str, number: int = 0) -> np.random.Generator:
        """A random generator of its own for this `purpose` and this run's `number`."""
        return np.random.default_rng([self._seed, zlib.crc32(purpose.encode()), number])

    def seed(self, number: int) -> int:
        """The optimiser's seed for the run of this `number`."""
        return int(self.rng("seed").integers(1, 10_000)) * 100 + number

    def ordinary(self, number: int, trials: int = HORIZON) -> Experiment:
        """Run `number`: `trials` on a bowl in the unit square, whose optimum is away from the centre and the bounds."""
        rng = self.rng("ordinary", number)
        at = 0.5 + rng.choice([-1, 1], 2) * rng.uniform(0.12, 0.25, 2)
        return Experiment(Bowl(SQUARE, tuple(at.round(4).tolist())), self.seed(number), trials)

    def pilots(self, count: int = PILOTS) -> Steps[list[Trace]]:
        """The first `count` ordinary runs, at full length."""
        return (yield [self.ordinary(number) for number in range(count)])

    def calibrate(self) -> Steps[Calibration]:
        """The shortest runs in which this optimiser leaves random search well behind, or does nearly its best."""
        pilots = yield from self.pilots()
        gain, late_gain = median(pilot.gain for pilot in pilots), median(pilot.late_gain for pilot in pilots)
        measure = "late_gain" if gain < 5 and late_gain > 2 * gain else "gain"
        lengths = [
            Calibration(
                n, measure, [getattr(pilot.first(n), measure) for pilot in pilots], partial(self.ordinary, trials=n)
            )
            for n in _LENGTHS
        ]
        enough = [usual for usual in lengths if median(usual.gains) > 7 and min(usual.gains) > 2.5]
        best = max(median(usual.gains) for usual in lengths)
        return (enough or [usual for usual in lengths if median(usual.gains) > 0.75 * best])[0]

    def supported(self, *groups: Sequence[Parameter] | Parameter) -> Steps[list[Parameter]]:
        """The parameters in those of `groups` that the optimiser takes. A group is one parameter or several."""
        lists = [group if isinstance(group, Sequence) else [group] for group in groups]
        floats = yield from self._takes([SQUARE])
        base = SQUARE.parameters if floats[0] else ()
        taken = yield from self._takes(Space(*base, *group) for group in lists)
        return [p for group, yes in zip(lists, taken, strict=True) if yes for p in group]

    def _takes(self, spaces: Iterable[Space]) -> Steps[list[bool]]:
        traces = yield [SupportQuery(Bowl(space, (0.5,) * len(space)), self.seed(0)) for space in spaces]
        return [trace.fault is None for trace in traces]


def typical(traces: Sequence[Trace], measure: Callable[[Trace], float]) -> Trace:
    """The one of `traces` whose `measure` is the median."""
    return sorted(traces, key=measure)[(len(traces) - 1) // 2]
