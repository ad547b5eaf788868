"""The search settled short of a value that is known to be possible."""

from bodiag import text
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.correctness import optimum_config
from bodiag.diagnostics.faults import backwards, dropped_branch
from bodiag.diagnostics.findings.fixes import Tests, explore_more
from bodiag.diagnostics.results import Finding


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    test = tests.get("shortfall")
    if not (test or "better-seen" in tests) or "failures" in tests or ("payoff" in tests and backwards(analysis)):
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
