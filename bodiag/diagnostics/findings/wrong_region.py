"""The search settled short of a value that is known to be possible."""

from bodiag import text
from bodiag.diagnostics.correctness import optimum_config
from bodiag.diagnostics.faults import backwards, dropped_branch
from bodiag.diagnostics.findings.fixes import Tests, explore_more
from bodiag.diagnostics.results import Finding
from bodiag.diagnostics.survey import Survey


def find(survey: Survey, tests: Tests) -> Finding | None:
    test = tests.get("shortfall")
    if not (test or "better-seen" in tests) or "failures" in tests or ("payoff" in tests and backwards(survey)):
        return None
    if "better-seen" in tests and dropped_branch(survey):
        return None
    target = survey.reached - test.statistic if test else survey.lowest
    message = f"Its best there is {survey.show(survey.reached)}, and {survey.show(target)} is possible."
    wanted = optimum_config(survey).get(survey.layout.branch or "")
    for branch in survey.branches:
        if branch.value == wanted and branch is not survey.home:
            trials = text.count(int(branch.rows.sum()), "trial")
            message += (
                f" The optimum lies in {branch.label}, which got {trials} and {branch.late_share:.0%} of the late ones."
            )
    return Finding("wrong-region", "It settled short of the best", message, explore_more(survey.run))
