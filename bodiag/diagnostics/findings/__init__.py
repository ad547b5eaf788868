"""Findings: causes, each with its numbers and a fix.

A finding is a module here with a function `find(analysis, tests)` that returns a `Finding` or None. `tests` holds the
criteria that count against the run, by their chart's key. `overtuned` needs the test score too, and is called apart.
"""

from importlib import import_module

from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Finding, Verdict

#: Module names, the most important first.
FINDINGS = (
    "constant_loss",
    "only_noise",
    "seed_reused",
    "only_warmup",
    "space_changed",
    "drawn_to_failures",
    "wrong_direction",
    "pruner_kills_winners",
    "mostly_infeasible",
    "swarm_moves_one_way",
    "branch_dropped",
    "ignores_losses",
    "wrong_region",
    "branch_barely_tried",
    "early_collapse",
    "swarm_stagnates",
    "many_failures",
    "repeats",
    "huge_losses",
    "wants_log_scale",
    "best_on_bound",
)
#: Every code that a diagnosis can hold.
CODES = (*(name.replace("_", "-") for name in FINDINGS), "swarm-collapsed", "overtuned", "all-failed", "better-found")


def find_all(analysis: Analysis, correct: Verdict) -> tuple[Finding, ...]:
    """Every finding that applies, in order of importance."""
    tests = {test.chart: test for test in correct.tests if test.rejected and correct.answer in ("no", "doubtful")}
    found = (import_module(f"{__name__}.{name}").find(analysis, tests) for name in FINDINGS)
    return tuple(finding for finding in found if finding)
