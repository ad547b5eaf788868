"""A better branch was seen and dropped."""

from bodiag import text
from bodiag.diagnostics.faults import dropped_branch
from bodiag.diagnostics.findings.fixes import Tests, explore_more
from bodiag.diagnostics.results import Finding
from bodiag.diagnostics.survey import Survey


def find(survey: Survey, tests: Tests) -> Finding | None:
    branch, home = dropped_branch(survey) if "better-seen" in tests else None, survey.home
    if branch is None or home is None:
        return None
    return Finding(
        "branch-dropped",
        "A better branch was seen and dropped",
        f"{branch.label} reached {survey.show(branch.best)} at trial {survey.best.trial}, yet got "
        f"{branch.late_share:.0%} of the late trials. {text.value(home.value)} got {home.late_share:.0%} and never "
        f"beat {survey.show(home.best)}.",
        explore_more(survey.run),
    )
