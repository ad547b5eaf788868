"""The report on one or more runs."""

from collections.abc import Sequence

from bodiag.diagnostics import Diagnosis
from bodiag.plots.choices import plot_shares
from bodiag.plots.evidence import evidence_charts
from bodiag.plots.history import plot_history
from bodiag.plots.theme import Chart
from bodiag.report.render import render


def overview_charts(diagnosis: Diagnosis) -> list[Chart]:
    """The run at a glance, before any test."""
    branches = diagnosis.encoded.branch is not None and diagnosis.run.order == "search"
    return [plot_history(diagnosis), *([plot_shares(diagnosis)] if branches else [])]


def diagnosis_report(diagnoses: Sequence[Diagnosis]) -> str:
    """One HTML file that opens offline."""
    return render("diagnosis.html", runs=[(d, [*overview_charts(d), *evidence_charts(d)]) for d in diagnoses])
