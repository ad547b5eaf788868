"""Does the run converge correctly: is the place where it settled the right one?"""

import numpy as np

from bodiag import text
from bodiag.diagnostics import faults, rivals
from bodiag.diagnostics.results import Answer, Evidence, Verdict
from bodiag.diagnostics.survey import Branch, Survey
from bodiag.space import Config, is_number

NEAR_MISS = 3  # tolerances; further from the optimum than this, a run needs other signs of being in its region
BEYOND = 5  # tolerances; a run that beats the optimum by more than this was given a wrong one
Ruling = tuple[Answer, str]


def judge_correctness(survey: Survey) -> Verdict:
    """The answer to the second question."""
    if not survey.converged:
        return Verdict("undecided", _unsettled(survey))
    made = (faults.failures, faults.payoff, faults.better_seen, faults.shortfall)
    tests = {test.chart: test for make in made if (test := make(survey))}
    if not _at_optimum(survey) and (test := faults.coverage(survey)):
        tests[test.chart] = test
    rejected = {key: test for key, test in tests.items() if test.rejected}
    ruling = _self_evident(survey, rejected) or _against_target(survey, tests) or _by_history(survey, rejected)
    return Verdict(*ruling, tuple(tests.values()))


def _at_optimum(survey: Survey) -> bool:
    """If so, nothing elsewhere can be materially better."""
    return survey.optimum is not None and survey.reached - survey.optimum <= survey.tolerance


def _unsettled(survey: Survey) -> str:
    reason = "It has not settled anywhere" if survey.order == "search" else "There is no search path to judge"
    if survey.optimum is None:
        return f"{reason}. Its best trial, {survey.show(survey.lowest)}, is only the best of those tried."
    near = "is within" if survey.lowest - survey.optimum <= survey.tolerance else "is not within"
    best, optimum = survey.show(survey.lowest), survey.show(survey.optimum)
    return f"{reason}. Its best trial, {best}, {near} tolerance of the optimum, {optimum}."


def _self_evident(survey: Survey, rejected: dict[str, Evidence]) -> Ruling | None:
    """Faults that the history shows by itself."""
    place, show = survey.place, survey.show
    if "failures" in rejected:
        return "no", f"It settled where trials fail: {rejected['failures'].statistic:.0%} of the late ones did."
    if "payoff" in rejected and faults.backwards(survey):
        return (
            "no",
            f"It moves toward worse values, and settled {place}. Its direction may be wrong, or its objective changed.",
        )
    if "better-seen" in rejected and not _at_optimum(survey):
        branch = faults.dropped_branch(survey)
        where = f"with {text.value(branch.value)}" if branch else "elsewhere"
        seen = f"although it had seen {show(survey.lowest)} {where}"
        return "no", f"It settled {place}, where its best is {show(survey.reached)}, {seen}."
    if "payoff" in rejected:
        return (
            "no",
            f"It settled {place}, but gathering there did not improve its results: its better trials lie elsewhere.",
        )
    return None


def optimum_config(survey: Survey) -> Config:
    """Where the optimum lies, if the run remembers that and is being judged against its own optimum."""
    run = survey.run
    own = run.optimum is not None and survey.optimum == run.sign * run.optimum
    return dict(run.optimum_config or {}) if own else {}


def _missed_branch(survey: Survey) -> str | None:
    """The optimum's branch, if the run settled in another and did not equal the optimum there."""
    name, config, home = survey.layout.branch, optimum_config(survey), survey.home
    if not (survey.layout.branches and home and name and name in config and survey.optimum is not None):
        return None
    return None if config[name] == home.value or survey.reached <= survey.optimum else text.value(config[name])


def _against_target(survey: Survey, tests: dict[str, Evidence]) -> Ruling | None:
    """What a known optimum, or a best known value, adds. The second can only ever say no."""
    if (test := tests.get("shortfall")) is None:
        return None
    known = survey.optimum is not None
    reached = f"It settled {survey.place}, where its best is {survey.show(survey.reached)}"
    target = f"the {'optimum' if known else 'best known value'}, {survey.show(survey.reached - test.statistic)}"
    if branch := _missed_branch(survey):
        return "no", f"{reached}, but {target}, lies in {branch}."
    if test.rejected and not _near_miss(survey, test):
        return "no", f"{reached}, well short of {target}."
    in_doubt = "coverage" in tests and tests["coverage"].rejected and not optimum_config(survey)
    if not known or (test.rejected and in_doubt):
        return None
    if test.rejected:
        return "plausible", f"{reached}: a near miss of {target}, that more trials may close."
    if -test.statistic > BEYOND * survey.tolerance:
        return "plausible", f"{reached}, which is far better than {target}. Check that value and its sign."
    return "yes", f"{reached}, within tolerance of {target}."


def _near_miss(survey: Survey, test: Evidence) -> bool:
    """In the optimum's region where that is known; else close in value, or closing in fast enough."""
    config, layout = optimum_config(survey), survey.layout
    if layout.branches and layout.branch in config:
        return test.statistic <= 0.5 * survey.gap
    if config and not layout.categorical.any() and all(is_number(config.get(axis.name)) for axis in layout.axes):
        point = np.concatenate([axis.to_unit(np.array([config[axis.name]], dtype=float)) for axis in layout.axes])
        if survey.from_centre(point[None])[0] <= survey.radius and test.statistic <= 0.25 * survey.gap:
            return True
    earlier = survey.losses[: layout.late[0]][(survey.inside & layout.comparable)[: layout.late[0]]]
    if len(earlier) and earlier.min() - survey.reached >= test.statistic:
        return True
    return not layout.branches and test.statistic <= NEAR_MISS * survey.tolerance


def _by_history(survey: Survey, rejected: dict[str, Evidence]) -> Ruling:
    if not np.isfinite(survey.reached):
        return "undecided", f"It gathers {survey.place}, but no trial there has completed at the highest budget."
    if survey.flat:
        return "undecided", "Every trial has the same value, so no place is better than another."
    if "coverage" not in rejected:
        return "plausible", (
            f"It settled {survey.place}, among its best trials, and nothing in its history speaks against that. "
            "History alone cannot prove it."
        )
    if never := rivals.untried(survey):
        return "doubtful", f"It settled {survey.place}, but never tried {never[0]}."
    return "doubtful", f"It settled {survey.place}, but {too_little(rivals.rivals(survey)[0][0], survey)}."


def too_little(branch: Branch, survey: Survey) -> str:
    """Why a branch cannot be ruled out."""
    trials = text.count(int(branch.rows.sum()), "trial")
    if not len(branch.losses):
        return f"{branch.label} had only {trials}, with no result to compare"
    if branch.best < survey.reached:
        return f"{branch.label} did better ({survey.show(branch.best)} against {survey.show(survey.reached)})"
    best = f"best {survey.show(branch.best)} against {survey.show(survey.reached)}"
    return f"{branch.label} cannot be ruled out after {trials} ({best})"
