"""The warm-up took all or most of the run."""

from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.thresholds import MIN_TO_DENY
from bodiag.diagnostics.tools import warmup_option


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    run, encoded = analysis.run, analysis.encoded
    warm, total = int(encoded.warmup[encoded.proposals].sum()), len(encoded.proposals)
    if (
        encoded.warmup_source != "recorded"
        or not warm
        or warm < 0.75 * total
        or run.generator == "random"
        or analysis.order != "search"
    ):
        return None
    return Finding(
        "only-warmup",
        "The warm-up took the whole run" if warm == total else "The warm-up took most of the run",
        f"{warm:,} of {total:,} trials were warm-up, which leaves {total - warm:,} chosen by the model.",
        f"Run at least {max(3 * warm, MIN_TO_DENY):,} trials, or shorten the warm-up{warmup_option(run)}.",
    )
