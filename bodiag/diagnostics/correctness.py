"""Does the run converge correctly: is the place where it settled the right one?"""

import numpy as np

from bodiag import text
from bodiag.diagnostics import branch_coverage, criteria, thresholds
from bodiag.diagnostics.analysis import Analysis, BranchTrials
from bodiag.diagnostics.results import Criterion, Ruling, Tests, Verdict
from bodiag.diagnostics.tools import is_built_in
from bodiag.space import Config, is_number


def judge_correctness(analysis: Analysis) -> Verdict:
    """The answer to the second question."""
    if not analysis.converged:
        return Verdict("undecided", _unsettled(analysis))
    if analysis.only_noise:
        return Verdict("undecided", "Its results do not depend on its parameters, so no place is better than another.")
    several = analysis.run.several_objectives
    wanted = [criteria.failures, criteria.direction]
    if not several:  # one objective alone would blame a trade-off
        wanted += [criteria.pruning, criteria.payoff, criteria.better_seen, criteria.shortfall]
        wanted += [criteria.coverage] * (not _at_optimum(analysis))
    tests = {test.chart: test for make in wanted if (test := make(analysis))}
    rejected = {key: test for key, test in tests.items() if test.rejected}
    ruling = _self_evident(analysis, rejected) or _against_target(analysis, tests)
    ruling = ruling or (_on_front(analysis) if several else _by_history(analysis, rejected))
    return Verdict(*ruling, tuple(tests.values()))


def is_backwards(analysis: Analysis, rejected: Tests) -> bool:
    """Whether the `rejected` criteria show a search that seeks out the worse results."""
    shuns = analysis.encoded.following > thresholds.SHUNS and not is_built_in(analysis.run)
    return "direction" in rejected or "pruning" in rejected or ("payoff" in rejected and shuns)


def _on_front(analysis: Analysis) -> Ruling:
    if not analysis.run.other_objectives:
        return (
            "undecided",
            "It traded this objective against others. Give each its direction to judge the Pareto front.",
        )
    if analysis.optimum is not None and abs(analysis.lowest - analysis.optimum) <= analysis.tolerance:
        best, optimum = analysis.show(analysis.lowest), analysis.show(analysis.optimum)
        return "yes", f"Its Pareto front reaches {best} in {analysis.run.objective}, within tolerance of {optimum}."
    return "plausible", (
        "It is judged by its Pareto front, since a trial may give up one objective for another, and nothing in its "
        "history speaks against that front. History alone cannot prove it."
    )


def _at_optimum(analysis: Analysis) -> bool:
    """If so, nothing elsewhere can be materially better."""
    return analysis.optimum is not None and analysis.reached - analysis.optimum <= analysis.tolerance


def _unsettled(analysis: Analysis) -> str:
    reason = "It has not settled anywhere" if analysis.order == "search" else "There is no search path to judge"
    if analysis.optimum is None:
        return f"{reason}. Its best trial, {analysis.show(analysis.lowest)}, is only the best of those tried."
    near = "is within" if analysis.lowest - analysis.optimum <= analysis.tolerance else "is not within"
    best, optimum = analysis.show(analysis.lowest), analysis.show(analysis.optimum)
    return f"{reason}. Its best trial, {best}, {near} tolerance of the optimum, {optimum}."


def _self_evident(analysis: Analysis, rejected: Tests) -> Ruling | None:
    """Faults that the history shows by itself."""
    place, show = analysis.place, analysis.show
    if "failures" in rejected:
        return "no", f"It settled where trials fail: {rejected['failures'].statistic:.0%} of the late ones did."
    if is_backwards(analysis, rejected):
        how = "moves toward worse values" if set(rejected) & {"direction", "payoff"} else "prunes its better trials"
        return "no", f"It {how}, and settled {place}. Its direction may be wrong, or its objective changed."
    ignored = "better-seen" in rejected and ("payoff" in rejected or criteria.ignores_better(analysis))
    if ignored and not _at_optimum(analysis):
        branch = criteria.dropped_branch(analysis)
        where = f"with {text.value(branch.value)}" if branch else "elsewhere"
        seen = f"although it had seen {show(analysis.lowest)} {where}"
        return "no", f"It settled {place}, where its best is {show(analysis.reached)}, {seen}."
    if "payoff" in rejected:
        return (
            "no",
            f"It settled {place}, but gathering there did not improve its results: its better trials lie elsewhere.",
        )
    return None


def optimum_config(analysis: Analysis) -> Config:
    """Where the optimum lies, if the run remembers that and is being judged against its own optimum."""
    run = analysis.run
    own = run.optimum is not None and analysis.optimum == run.sign * run.optimum
    return dict(run.optimum_config or {}) if own else {}


def _missed_branch(analysis: Analysis) -> str | None:
    """The optimum's branch, if the run settled in another and did not equal the optimum there."""
    name, config, main_branch = analysis.encoded.branch, optimum_config(analysis), analysis.main_branch
    if not (analysis.encoded.branches and main_branch and name and name in config and analysis.optimum is not None):
        return None
    return (
        None if config[name] == main_branch.value or analysis.reached <= analysis.optimum else text.value(config[name])
    )


def _against_target(analysis: Analysis, tests: Tests) -> Ruling | None:
    """What a known optimum, or a best known value, adds. The second can only ever say no."""
    if (test := tests.get("shortfall")) is None:
        return None
    known = analysis.optimum is not None
    reached = f"It settled {analysis.place}, where its best is {analysis.show(analysis.reached)}"
    target = f"the {'optimum' if known else 'best known value'}, {analysis.show(analysis.reached - test.statistic)}"
    if branch := _missed_branch(analysis):
        return "no", f"{reached}, but {target}, lies in {branch}."
    if test.rejected and not _near_miss(analysis, test):
        return "no", f"{reached}, well short of {target}; the tolerance is {text.number(analysis.tolerance, 2)}."
    in_doubt = "coverage" in tests and tests["coverage"].rejected and not optimum_config(analysis)
    if not known or (test.rejected and in_doubt):
        return None
    if test.rejected:
        return "plausible", f"{reached}: a near miss of {target}, that more trials may close."
    if -test.statistic > max(thresholds.BEYOND * analysis.gap, 5 * analysis.tolerance):
        return "plausible", f"{reached}, which is far better than {target}. Check that value and its sign."
    return "yes", f"{reached}, within the tolerance ({text.number(analysis.tolerance, 2)}) of {target}."


def _near_miss(analysis: Analysis, test: Criterion) -> bool:
    """In the optimum's region where that is known; else close in value, or closing in fast enough."""
    config, encoded = optimum_config(analysis), analysis.encoded
    if encoded.branches and encoded.branch in config:
        return test.statistic <= 0.5 * analysis.gap
    if config and not encoded.categorical.any() and all(is_number(config.get(axis.name)) for axis in encoded.axes):
        point = np.concatenate([axis.to_unit(np.array([config[axis.name]], dtype=float)) for axis in encoded.axes])
        if analysis.from_centre(point[None])[0] <= analysis.radius and test.statistic <= 0.25 * analysis.gap:
            return True
    earlier = analysis.losses[: encoded.late[0]][(analysis.inside & encoded.comparable)[: encoded.late[0]]]
    if len(earlier) and earlier.min() - analysis.reached >= test.statistic:
        return True
    return not encoded.branches and test.statistic <= max(thresholds.NEAR_MISS * analysis.gap, 3 * analysis.tolerance)


def _by_history(analysis: Analysis, rejected: Tests) -> Ruling:
    if not np.isfinite(analysis.reached):
        return "undecided", f"It gathers {analysis.place}, but no trial there has completed at the highest budget."
    if analysis.flat:
        return "undecided", "Every trial has the same value, so no place is better than another."
    if "better-seen" in rejected and "coverage" not in rejected:
        seen = f"trial {analysis.best.trial} reached {analysis.show(analysis.lowest)} elsewhere"
        return "doubtful", (
            f"It settled {analysis.place}, where its best is {analysis.show(analysis.reached)}, but {seen}, and few "
            "trials have looked around that one."
        )
    if "coverage" not in rejected:
        return "plausible", (
            f"It settled {analysis.place}, among its best trials, and nothing in its history speaks against that. "
            "History alone cannot prove it."
        )
    if never := branch_coverage.untried(analysis):
        return "doubtful", f"It settled {analysis.place}, but never tried {never[0]}."
    return (
        "doubtful",
        f"It settled {analysis.place}, but {too_little(branch_coverage.other_branches(analysis)[0][0], analysis)}.",
    )


def too_little(branch: BranchTrials, analysis: Analysis) -> str:
    """Why a branch cannot be ruled out."""
    trials = text.count(int(branch.rows.sum()), "trial")
    if not len(branch.losses):
        return f"{branch.label} had only {trials}, with no result to compare"
    if branch.best < analysis.reached:
        return f"{branch.label} did better ({analysis.show(branch.best)} against {analysis.show(analysis.reached)})"
    best = f"best {analysis.show(branch.best)} against {analysis.show(analysis.reached)}"
    return f"{branch.label} cannot be ruled out after {trials} ({best})"
