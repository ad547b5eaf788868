"""The report on a comparison."""

from bodiag.experiments import tables
from bodiag.experiments.results import Comparison
from bodiag.plots.compare import comparison_charts
from bodiag.report.render import render


def comparison_report(comparison: Comparison) -> str:
    """One HTML file that opens offline."""
    boards = [(board, comparison_charts(comparison, board)) for board in comparison.problems]
    return render("comparison.html", comparison=comparison, boards=boards, tables=tables)
