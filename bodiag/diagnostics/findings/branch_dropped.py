"""A better branch was seen and dropped."""

from bodiag import text
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.criteria import dropped_branch
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.tools import explore_more


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    branch, main_branch = dropped_branch(analysis) if "better-seen" in tests else None, analysis.main_branch
    if branch is None or main_branch is None:
        return None
    return Finding(
        "branch-dropped",
        "A better branch was seen and dropped",
        f"{branch.label} reached {analysis.show(branch.best)} at trial {analysis.best.trial}, yet got "
        f"{branch.late_share:.0%} of the late trials. {text.value(main_branch.value)} got "
        f"{main_branch.late_share:.0%} and never "
        f"beat {analysis.show(main_branch.best)}.",
        explore_more(analysis.run),
    )
