"""Trials are stopped at a step where those that lead are the ones that end worst."""

from bodiag import text
from bodiag.diagnostics import thresholds
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.tools import pruning_option


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    audit = analysis.pruning
    if audit is None or audit.correlation is None or audit.winners_behind is None or "pruning" in tests:
        return None
    misleading = audit.correlation < thresholds.MISLEADING and audit.winners_behind > thresholds.WINNERS_BEHIND
    if not misleading or audit.stopped < thresholds.MIN_STOPPED * audit.audited:
        return None
    hopes = text.listed(map(str, audit.might_have_won), 5)
    later = f"step {text.number(audit.trusted_step)}" if audit.trusted_step is not None else "near the end"
    return Finding(
        "pruner-kills-winners",
        "Pruning stops the trials that would win",
        f"{audit.stopped:,} of {audit.audited:,} trials were stopped, from step {text.number(audit.step)} on. There "
        f"the eventual winners were behind {audit.winners_behind:.0%} of all trials, and among the {audit.finished:,} "
        f"that finished, the early leaders ended behind (rank correlation {audit.correlation:.2f})."
        + (f" These might have won: {hopes}." if hopes else ""),
        f"Stop no trial before {later}{pruning_option(analysis.run)}, or do without pruning.",
    )
