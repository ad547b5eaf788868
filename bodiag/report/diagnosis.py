"""The report on one or more runs, and a diagnosis in a notebook."""

from collections.abc import Sequence

from bodiag.diagnostics import Diagnosis
from bodiag.diagnostics.effects import effects
from bodiag.plots.budgets import budget_charts
from bodiag.plots.choices import plot_shares
from bodiag.plots.evidence import evidence_charts
from bodiag.plots.history import plot_forecast, plot_history
from bodiag.plots.objectives import objective_charts, plot_results
from bodiag.plots.theme import Chart
from bodiag.report.effects import effects_charts
from bodiag.report.render import STYLE, block, render


def overview_charts(diagnosis: Diagnosis) -> list[Chart]:
    """The run of `diagnosis` at a glance, before any test. The first chart is the main one."""
    front = diagnosis.front
    main = plot_results(diagnosis, *front.objectives[:2]) if front else plot_forecast(diagnosis)
    first = [*filter(None, [main]), plot_history(diagnosis)]
    branches = diagnosis.encoded.branch is not None and diagnosis.run.order == "search"
    return [*first, *([plot_shares(diagnosis)] if branches else []), *objective_charts(diagnosis)]


def diagnosis_report(diagnoses: Sequence[Diagnosis]) -> str:
    """One HTML file on these `diagnoses` that opens offline."""
    runs = [
        (d, [*overview_charts(d), *budget_charts(d)], found, effects_charts(found), evidence_charts(d))
        for d, found in zip(diagnoses, map(effects, diagnoses), strict=True)
    ]
    return render("diagnosis.html", runs=runs)


def diagnosis_fragment(diagnosis: Diagnosis) -> str:
    """The answers of `diagnosis` as HTML for a notebook, with no script in it."""
    return f"<style>{STYLE}</style>{block('notebook', diagnosis, template='verdict.html')}"
