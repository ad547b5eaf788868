"""Is the best trial lucky? The noise, and what the best would score if it were run again."""

from dataclasses import dataclass

import numpy as np

from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Record
from bodiag.diagnostics.thresholds import LEAST_TOLERANCE

SHOWN, RERUN = 20, 3


@dataclass(frozen=True)
class Noise(Record):
    """How much of the best value is chance.

    Attributes:
        sd: The standard deviation of the results at one good configuration.
        expected: What the best trial would score on average if it were run again, in the user's sign.
        source: What `sd` was estimated from: "repeats", "folds", "model", or "ties" (exact ties show there is none).
            The model cannot tell noise from a change too abrupt for the trials to trace.
        tied: How many other configurations are within the noise of the best: within two standard deviations of a
            difference.
        ties: The trial numbers of up to twenty of them, best first.
        rerun: The numbers of the few trials that are likeliest to be really the best. Empty without noise.
    """

    sd: float
    expected: float
    source: str
    tied: int
    ties: tuple[int, ...]
    rerun: tuple[int, ...]


def estimate_noise(analysis: Analysis) -> Noise | None:
    """The noise of the analysed run, or None if it is too short or its value never changes."""
    run, encoded, best, sd = analysis.run, analysis.encoded, analysis.best, analysis.noise
    if sd is None:
        return None
    source = analysis.measured_noise[1] if analysis.measured_noise else "model"
    rows = np.flatnonzero(analysis.losses <= analysis.lowest + 2 * 2**0.5 * sd)
    rows = rows[np.argsort(analysis.losses[rows], kind="stable")]
    rows = rows[np.sort(np.unique(encoded.configs[rows], return_index=True)[1])]
    ties = tuple(run.numbers[rows[1 : SHOWN + 1]].tolist())
    if not sd:
        return Noise(0.0, best.value, source, len(rows) - 1, ties, ())
    means, spreads = analysis.model.process.predict(encoded.unit[rows[:100]])
    expected = max(float(analysis.model.loss(means[0])), analysis.lowest)
    likeliest = rows[np.argsort(means - spreads, kind="stable")[:RERUN]]
    matters = len(rows) > 1 and sd > LEAST_TOLERANCE * analysis.gap
    rerun = tuple(run.numbers[likeliest].tolist()) if matters else ()
    return Noise(sd, run.sign * expected, source, len(rows) - 1, ties, rerun)
