"""From a run to verdicts, findings and advice."""

from bodiag.diagnostics.diagnosis import diagnose
from bodiag.diagnostics.layout import Layout
from bodiag.diagnostics.results import Advice, Best, Diagnosis, Evidence, Finding, Settled, Verdict, Verification
from bodiag.diagnostics.suggesting import suggestions
from bodiag.diagnostics.swarm import diversity
from bodiag.diagnostics.verification import verify

__all__ = [
    "Advice",
    "Best",
    "Diagnosis",
    "Evidence",
    "Finding",
    "Layout",
    "Settled",
    "Verdict",
    "Verification",
    "diagnose",
    "diversity",
    "suggestions",
    "verify",
]
