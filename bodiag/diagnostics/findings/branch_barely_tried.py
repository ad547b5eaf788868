"""A branch had too few trials to be ruled out."""

from bodiag import text
from bodiag.diagnostics import rivals
from bodiag.diagnostics.correctness import too_little
from bodiag.diagnostics.findings.fixes import Tests, warmup_option
from bodiag.diagnostics.results import Finding
from bodiag.diagnostics.survey import Survey


def find(survey: Survey, tests: Tests) -> Finding | None:
    if set(tests) - {"shortfall"} != {"coverage"}:
        return None
    ranked = rivals.rivals(survey)
    doubts = [f"{label} was never tried" for label in rivals.untried(survey)]
    doubts += [
        f"{too_little(branch, survey)}, with {text.count(branch.parameters, 'parameter')} to tune"
        for branch, chance in ranked
        if chance >= ranked[0][1] / 2
    ]
    return Finding(
        "branch-barely-tried",
        "A branch was too little tried",
        "; ".join(doubts[:3]) + ".",
        f"Verify the run, or try the suggestions. Next time, use a longer warm-up{warmup_option(survey.run)}.",
    )
