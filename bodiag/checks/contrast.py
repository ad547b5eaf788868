"""The test that most checks share: does one change to the problem break an optimiser that works without it?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from bodiag import text
from bodiag.checks.design import ALPHA, Conclusion, Steps, typical
from bodiag.checks.experiment import Experiment, Trace
from bodiag.checks.results import Evidence, Status
from bodiag.stats import rank_test

#: The experiment with a given number; numbers differ in their seed and optimum.
Series = Callable[[int], Experiment]
#: Runs with the change, and without it, at each look. Fewer than 5 against 7 can never reach ALPHA.
LOOKS = ((1, 0), (3, 0), (5, 7), (8, 9))


@dataclass(frozen=True)
class Scale:
    """How a contrast scores its runs.

    Attributes:
        measure: A run's success; higher is better.
        bars: For each of `LOOKS`, the median success that ends the test with a pass.
    """

    measure: Callable[[Trace], float]
    bars: tuple[float, ...]


def gain_scale(gains: Sequence[float], measure: Callable[[Trace], float]) -> Scale:
    """The scale on which a run is broken if it keeps under a quarter of the usual gain's logarithm.

    A lone run passes if it keeps most of it, or matches the control run that has its seed.

    Args:
        gains: Those of the first control runs.
        measure: Gives a run's gain.
    """
    usual, lone = min(median(gains), 60), min(median(gains), 1000) ** 0.75
    return Scale(measure, (min(lone, max(0.9 * gains[0], 2)), usual**0.5, usual**0.25, usual**0.25))


@dataclass(frozen=True)
class Contrast:
    """Fails if the changed runs are broken, and worse than the controls beyond chance. Warns if only the first.

    Attributes:
        status: "pass", "warn" or "fail".
        scale: How the runs were scored.
        changed: The runs with the change.
        controls: The runs without it; none if the change was plainly harmless.
        p_value: Of the one-sided rank test, where it came to one.
        blind: Whether, with the change and only with it, moving the optimum made no difference to the trials.
    """

    status: Status
    scale: Scale
    changed: list[Trace]
    controls: list[Trace]
    p_value: float | None = None
    blind: bool = False

    @property
    def scores(self) -> list[float]:
        """The success of each changed run."""
        return [self.scale.measure(trace) for trace in self.changed]

    @property
    def control_scores(self) -> list[float]:
        """The success of each control run."""
        return [self.scale.measure(trace) for trace in self.controls]

    @property
    def examples(self) -> list[Trace]:
        """A typical control run, if there is one, and a typical changed run."""
        return [typical(traces, self.scale.measure) for traces in (self.controls, self.changed) if traces]


def contrast(changed: Series, control: Series, scale: Scale) -> Steps[Contrast]:
    """Add runs of `changed` and `control` until, on `scale`, the change is clearly harmless or clearly harmful."""
    for (count, control_count), bar in zip(LOOKS, scale.bars, strict=True):
        traces = yield [changed(number) for number in range(count)]
        scores = [scale.measure(trace) for trace in traces]
        # A blinded search can look good by starting near the optimum, so tiny losses are always tested.
        suspect = median(scores) < bar or changed(0).scale < 1
        if count == 1 and suspect and (yield from _blinded(changed(0), control(0))):
            return Contrast("fail", scale, traces, (yield [control(0)]), blind=True)
        if median(scores) >= bar:
            return Contrast("pass", scale, traces, [])
        if control_count:
            controls = yield [control(number) for number in range(control_count)]
            control_scores = [scale.measure(trace) for trace in controls]
            p_value = rank_test(scores, control_scores).p_lower
            if p_value <= ALPHA and median(control_scores) >= scale.bars[1]:
                return Contrast("fail", scale, traces, controls, p_value)
    return Contrast("warn", scale, traces, controls, p_value)


def _blinded(changed: Experiment, control: Experiment) -> Steps[bool]:
    """Whether the change cuts it off from the losses altogether. That is exact, so one seed settles it."""
    if changed.plain:  # only a distorted loss can do so
        return False
    one, moved = yield [changed, changed.mirrored()]
    if one.configs != moved.configs or np.isfinite(one.losses).sum() < 20:  # or it had nothing to go by
        return False
    one, moved = yield [control, control.mirrored()]
    return one.configs != moved.configs


def contrasts(changes: Mapping[str, Series], control: Series, scale: Scale) -> Steps[dict[str, Contrast]]:
    """Try each change once, then follow up the suspicious ones, worst first, until one of them does harm.

    Args:
        changes: The experiments with each change, by its label.
        control: The experiments without any.
        scale: How to score them.

    Returns:
        Each change's contrast, by its label.
    """
    firsts = dict(zip(changes, (yield [series(0) for series in changes.values()]), strict=True))
    found = {label: Contrast("pass", scale, [first], []) for label, first in firsts.items()}
    for label in sorted(changes, key=lambda label: scale.measure(firsts[label])):
        found[label] = yield from contrast(changes[label], control, scale)
        if found[label].status != "pass":
            break
    return found


def times(gains: Sequence[float]) -> str:
    """The median of `gains` as text, such as "12×"."""
    return f"{text.number(median(gains), 2 if median(gains) < 10 else 3)}×"


def gain_evidence(groups: Mapping[str, Sequence[float]]) -> Evidence:
    """The evidence that shows `groups` of gains, by label, against random search."""
    return Evidence("gain over random search", groups, 1, "random search", log=True)


def conclude(
    found: Mapping[str, Contrast],
    control: tuple[str, Sequence[float]],
    passed: str,
    expected: str,
    causes: Mapping[str, str],
) -> Conclusion:
    """The conclusion of `contrasts` on gains, which is that of the worst change.

    Args:
        found: The contrasts. Their labels are phrases such as "with losses of order 1".
        control: The controls' label, and their gains in case the contrast made no control runs.
        passed: What to say if no change does harm.
        expected: What should have been seen, if one does.
        causes: The likely cause for each label.
    """
    control_label, control_gains = control
    label = min(found, key=lambda label: (found[label].status == "pass", median(found[label].scores)))
    worst = found[label]
    control_gains = worst.control_scores or control_gains
    evidence = gain_evidence({control_label: control_gains} | {label: c.scores for label, c in found.items()})
    if worst.status == "pass":
        return Conclusion("pass", passed, traces=worst.examples, evidence=evidence)
    seen = (
        f"{label[0].upper()}{label[1:]}, its gain over random search was {times(worst.scores)} "
        f"(median of {len(worst.scores)} runs), against {times(control_gains)} {control_label}."
    )
    if worst.blind:
        seen = f"{label[0].upper()}{label[1:]}, it proposed the very same trials wherever the optimum lay."
    if worst.status == "warn":
        seen += " That is not clear enough to call a defect."
    return Conclusion(
        worst.status, seen, expected, causes[label], worst.examples, evidence=evidence, p_value=worst.p_value
    )
