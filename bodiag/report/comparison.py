"""The report on a comparison."""

from bodiag.experiments.comparison import tables
from bodiag.experiments.comparison.results import Comparison
from bodiag.plots.compare import comparison_charts
from bodiag.report.render import render


def comparison_report(comparison: Comparison) -> str:
    """`comparison` as one HTML file that opens offline."""
    parts = [(part, comparison_charts(comparison, part)) for part in comparison.problems]
    return render("comparison.html", comparison=comparison, parts=parts, tables=tables)
