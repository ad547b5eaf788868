"""It beats random search on a bowl of two floats within 200 trials.

Null: at least nine runs in ten reach a gain of 1.5, or a late gain of 2.5. It fails when five of ten do not
(binomial test).
"""

from statistics import median

from bodiag.checks.contrast import gain_evidence, times
from bodiag.checks.design import PILOTS, SQUARE, Conclusion, Design, Steps, typical
from bodiag.checks.experiment import HORIZON
from bodiag.checks.landscapes import Bowl
from bodiag.stats import binomial_p_value

ENOUGH, LATE_ENOUGH, CLEAR = 1.5, 2.5, 3.0


def examine(design: Design) -> Steps[Conclusion]:
    """Check that it beats random search, in runs from `design`."""
    usual = yield from design.calibrate()
    for count in (PILOTS, 6, 10):
        traces = yield [
            design.ordinary(number, usual.length if count == PILOTS else HORIZON) for number in range(count)
        ]
        gains = [trace.gain for trace in traces]
        scores = sorted(max(trace.gain, trace.late_gain * ENOUGH / LATE_ENOUGH) for trace in traces)
        misses = sum(score < ENOUGH for score in scores)
        if misses >= 5 or scores[count // 6] >= CLEAR:
            break
    example = typical(traces, lambda trace: trace.gain)
    evidence = gain_evidence({f"{len(example.trials)} trials on a bowl": gains})
    seen = (
        f"On a bowl of two floats, its gain over random search after {len(example.trials)} trials was "
        f"{times(gains)} (median of {count} runs)."
    )
    expected = "a gain well above 1×: its best trials should be far rarer than random search's."
    if misses < 5:
        cause = "it learns, but slowly or not for long: a long warm-up, or steps or kernels that shrink too early."
        return Conclusion("pass" if median(gains) >= 2 else "warn", seen, expected, cause, [example], evidence=evidence)

    x, y = example.experiment.bowl.at
    [moved] = yield [example.experiment.but(landscape=Bowl(SQUARE, (1 - x, 1 - y)))]
    if blind := moved.configs == example.configs:
        seen += " It proposed the very same trials when the optimum was moved."
        cause = "the losses never reach its proposals: warm-up does not end, or the model is constant or unused."
    else:
        cause = "losses are paired with the wrong configs, the model learns nothing, or the search freezes too early."
    p_value = binomial_p_value(misses, count, 0.1)
    explained_by = () if blind else ("every-parameter", "position-bias")
    return Conclusion("fail", seen, expected, cause, [example], evidence=evidence, p_value=p_value, unless=explained_by)
