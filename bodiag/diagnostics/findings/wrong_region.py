"""The search settled short of a value that is known to be possible."""

from bodiag import text
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.correctness import is_backwards, optimum_config
from bodiag.diagnostics.criteria import dropped_branch, ignores_better
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.tools import explore_more


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    test = tests.get("shortfall")
    if (
        not (test or ("better-seen" in tests and ignores_better(analysis)))
        or "failures" in tests
        or is_backwards(analysis, tests)
    ):
        return None
    if "better-seen" in tests and dropped_branch(analysis):
        return None
    target = analysis.reached - test.statistic if test else analysis.lowest
    message = f"Its best there is {analysis.show(analysis.reached)}, and {analysis.show(target)} is possible."
    wanted = optimum_config(analysis).get(analysis.encoded.branch or "")
    for branch in analysis.branches:
        if branch.value == wanted and branch is not analysis.main_branch:
            trials = text.count(int(branch.rows.sum()), "trial")
            message += (
                f" The optimum lies in {branch.label}, which got {trials} and {branch.late_share:.0%} of the late ones."
            )
    return Finding("wrong-region", "It settled short of the best", message, explore_more(analysis.run))
