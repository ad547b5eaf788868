"""A branch had too few trials to be ruled out."""

from bodiag import text
from bodiag.diagnostics import branch_coverage
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.correctness import too_little
from bodiag.diagnostics.criteria import ignores_better
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.tools import warmup_option


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    if set(tests) - {"shortfall", "better-seen"} != {"coverage"} or (
        "better-seen" in tests and ignores_better(analysis)
    ):
        return None
    ranked = branch_coverage.other_branches(analysis)
    doubts = [f"{label} was never tried" for label in branch_coverage.untried(analysis)]
    doubts += [
        f"{too_little(branch, analysis)}, with {text.count(branch.parameters, 'parameter')} to tune"
        for branch, chance in ranked
        if chance >= ranked[0][1] / 2
    ]
    return Finding(
        "branch-barely-tried",
        "A branch was too little tried",
        "; ".join(doubts[:3]) + ".",
        f"Verify the run, or try the suggestions. Next time, use a longer warm-up{warmup_option(analysis.run)}.",
    )
