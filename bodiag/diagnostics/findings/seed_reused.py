"""The optimiser proposed the same points again in the same order, as it does when its seed is used twice."""

import numpy as np

from bodiag.diagnostics import thresholds
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.encoding import has_real_number
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.tools import tool
from bodiag.run import Run
from bodiag.trials import Rows

_FIX = (
    "Give each worker and each resumed session a seed of its own, or save the optimiser's state. If the repeats are "
    "deliberate, record their seeds."
)
_FIXES = {
    "optuna": "Give the sampler a different seed in each worker and each resumed session, or none; or pickle it with "
    "the study."
}


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    run, encoded = analysis.run, analysis.encoded
    deliberate = run.budgets is not None or run.seeds is not None or "iteration" in run.notes
    if deliberate or analysis.order != "search" or encoded.configs.max() + 1 == len(run):
        return None
    rows = np.flatnonzero((run.states != "waiting") & ~run.enqueued)
    exact = rows[has_real_number(run, encoded.proposals)[rows]]
    rows, links = (
        (exact, thresholds.REPEATED_IN_ORDER - 1) if len(exact) else (rows, 2 * thresholds.REPEATED_IN_ORDER)
    )  # discrete values repeat by chance
    _, first, configs, counts = np.unique(encoded.configs[rows], True, True, True)
    later = np.setdiff1d(np.arange(len(rows)), first, assume_unique=True)
    second = later[np.sort(np.unique(configs[later], return_index=True)[1])]
    places = np.argsort(np.argsort(first))[configs[second]]  # of the repeated ones, among the new ones
    in_order = np.convolve(np.append(np.diff(places) == 1, False), np.ones(links)).max() >= links
    from_start = places[:links].tolist() == list(range(links))
    if not (in_order or from_start) or _are_replicates(run, rows, configs, counts, second):
        return None
    again, original = run.numbers[rows[second[0]]], run.numbers[rows[first[configs[second[0]]]]]
    return Finding(
        "seed-reused",
        "A seed was used twice",
        f"{len(later):,} of {len(run):,} trials repeat earlier ones exactly, and in the same order. The first is "
        f"trial {again}, which repeats trial {original}.",
        _FIXES.get(tool(run), _FIX),
    )


def _are_replicates(run: Run, rows: Rows, configs: Rows, counts: Rows, second: Rows) -> bool:
    """Whether nearly every configuration was run several times, one right after the other and not side by side."""
    if (counts > 1).mean() < 0.8 or (configs[second] != configs[second - 1]).any():
        return False
    if run.starts is None or run.ends is None:
        return True
    return bool((run.starts[rows[second]] < run.ends[rows[second - 1]]).mean() < 0.5)
