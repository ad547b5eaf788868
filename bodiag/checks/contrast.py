"""The test that most checks share: does one change to the problem break an optimiser that works without it?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from bodiag import text
from bodiag.checks.experiment import Experiment, Trace
from bodiag.checks.lab import ALPHA, Outcome, Steps, typical
from bodiag.checks.results import Evidence, Status

#: The experiment with a given number; numbers differ in their seed and optimum.
Series = Callable[[int], Experiment]
#: Runs with the change, and without it, at each look. Fewer than 5 against 8 can never reach ALPHA.
LOOKS = ((1, 0), (3, 0), (5, 8), (8, 10))


def rank_test(lower: Sequence[float], higher: Sequence[float]) -> float:
    """The chance that `lower` ranks this low if both samples come from one distribution (exact Mann-Whitney)."""
    from scipy.stats import mannwhitneyu

    return float(mannwhitneyu(lower, higher, alternative="less", method="exact").pvalue)


@dataclass(frozen=True)
class Scale:
    """A measure of a run's success, and per look the median that ends the test with a pass."""

    measure: Callable[[Trace], float]
    bars: tuple[float, ...]


def gain_scale(usual: float, measure: Callable[[Trace], float] = lambda trace: trace.gain) -> Scale:
    """A run is broken if it keeps under a quarter of the usual gain's logarithm. A lone run must keep most of it."""
    return Scale(measure, tuple(min(usual, 60) ** share for share in (0.75, 0.5, 0.25, 0.25)))


@dataclass(frozen=True)
class Contrast:
    """Fails if the changed runs are broken, and worse than the controls beyond chance. Warns if only the first."""

    status: Status
    scale: Scale
    changed: list[Trace]
    controls: list[Trace]
    p_value: float | None = None

    @property
    def scores(self) -> list[float]:
        return [self.scale.measure(trace) for trace in self.changed]

    @property
    def control_scores(self) -> list[float]:
        return [self.scale.measure(trace) for trace in self.controls]

    @property
    def examples(self) -> list[Trace]:
        return [typical(traces, self.scale.measure) for traces in (self.controls, self.changed) if traces]


def contrast(changed: Series, control: Series, scale: Scale) -> Steps[Contrast]:
    """Add runs until the change is clearly harmless or clearly harmful."""
    for (count, control_count), bar in zip(LOOKS, scale.bars, strict=True):
        traces = yield [changed(number) for number in range(count)]
        scores = [scale.measure(trace) for trace in traces]
        if median(scores) >= bar:
            return Contrast("pass", scale, traces, [])
        if control_count:
            controls = yield [control(number) for number in range(control_count)]
            control_scores = [scale.measure(trace) for trace in controls]
            p_value = rank_test(scores, control_scores)
            if p_value <= ALPHA and median(control_scores) >= scale.bars[1]:
                return Contrast("fail", scale, traces, controls, p_value)
    return Contrast("warn", scale, traces, controls, p_value)


def contrasts(changes: Mapping[str, Series], control: Series, scale: Scale) -> Steps[dict[str, Contrast]]:
    """Try each change once, then follow up the suspicious ones, worst first, until one of them does harm."""
    firsts = dict(zip(changes, (yield [series(0) for series in changes.values()]), strict=True))
    found = {label: Contrast("pass", scale, [first], []) for label, first in firsts.items()}
    for label in sorted(changes, key=lambda label: scale.measure(firsts[label])):
        found[label] = yield from contrast(changes[label], control, scale)
        if found[label].status != "pass":
            break
    return found


def times(gains: Sequence[float]) -> str:
    return f"{text.number(median(gains), 2 if median(gains) < 10 else 3)}×"


def gain_evidence(groups: Mapping[str, Sequence[float]]) -> Evidence:
    return Evidence("gain over random search", groups, 1, "random search", log=True)


def conclude(
    found: Mapping[str, Contrast],
    control: tuple[str, Sequence[float]],
    passed: str,
    expected: str,
    causes: Mapping[str, str],
) -> Outcome:
    """The outcome of `contrasts` on gains. Labels are phrases such as "with losses of order 1"."""
    control_label, control_gains = control
    label = min(found, key=lambda label: (found[label].status == "pass", median(found[label].scores)))
    worst = found[label]
    control_gains = worst.control_scores or control_gains
    evidence = gain_evidence({control_label: control_gains} | {label: c.scores for label, c in found.items()})
    if worst.status == "pass":
        return Outcome("pass", passed, traces=worst.examples, evidence=evidence)
    seen = (
        f"{label[0].upper()}{label[1:]}, its gain over random search was {times(worst.scores)} "
        f"(median of {len(worst.scores)} runs), against {times(control_gains)} {control_label}."
    )
    if worst.status == "warn":
        seen += " The runs vary too much to call that a defect."
    return Outcome(
        worst.status, seen, expected, causes[label], worst.examples, evidence=evidence, p_value=worst.p_value
    )
