"""A test suite for any ask/tell optimiser."""

from bodiag.checks.experiment import Experiment, Trace
from bodiag.checks.landscapes import Bowl, Branches
from bodiag.checks.registry import CHECKS
from bodiag.checks.results import CheckReport, CheckResult, Evidence
from bodiag.checks.suite import MAX_TRIALS, check

__all__ = [
    "CHECKS",
    "MAX_TRIALS",
    "Bowl",
    "Branches",
    "CheckReport",
    "CheckResult",
    "Evidence",
    "Experiment",
    "Trace",
    "check",
]
