"""From a run to verdicts, findings and advice."""

from bodiag.diagnostics.diagnosis import diagnose
from bodiag.diagnostics.layout import Layout
from bodiag.diagnostics.results import Advice, Best, Diagnosis, Evidence, Finding, Settled, Verdict, Verification
from bodiag.diagnostics.swarm import diversity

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
]
