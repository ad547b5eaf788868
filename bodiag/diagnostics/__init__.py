"""From a run to verdicts, findings and advice."""

from bodiag.diagnostics.diagnosis import Diagnosis
from bodiag.diagnostics.forecast import Forecast
from bodiag.diagnostics.holdout import Holdout
from bodiag.diagnostics.judging import diagnose
from bodiag.diagnostics.luck import Noise
from bodiag.diagnostics.pareto import Front
from bodiag.diagnostics.pruning import PruningAudit
from bodiag.diagnostics.results import Advice, Best, Criterion, Finding, Settled, Verdict, Verification
from bodiag.diagnostics.suggesting import suggestions
from bodiag.diagnostics.swarm import diversity
from bodiag.diagnostics.verification import verify

__all__ = [
    "Advice",
    "Best",
    "Criterion",
    "Diagnosis",
    "Finding",
    "Forecast",
    "Front",
    "Holdout",
    "Noise",
    "PruningAudit",
    "Settled",
    "Verdict",
    "Verification",
    "diagnose",
    "diversity",
    "suggestions",
    "verify",
]
