"""From a run to verdicts, findings and advice."""

from bodiag.diagnostics.diagnosis import diagnose
from bodiag.diagnostics.encoding import EncodedRun
from bodiag.diagnostics.results import Advice, Best, Criterion, Diagnosis, Finding, Settled, Verdict, Verification
from bodiag.diagnostics.suggesting import suggestions
from bodiag.diagnostics.swarm import diversity
from bodiag.diagnostics.verification import verify

__all__ = [
    "Advice",
    "Best",
    "Criterion",
    "Diagnosis",
    "EncodedRun",
    "Finding",
    "Settled",
    "Verdict",
    "Verification",
    "diagnose",
    "diversity",
    "suggestions",
    "verify",
]
