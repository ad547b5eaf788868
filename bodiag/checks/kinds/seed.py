"""One seed gives one run, in any process, and another seed gives another. Exact: runs are compared value by value."""

from fractions import Fraction

from bodiag import text
from bodiag.checks.experiment import Trace
from bodiag.checks.kinds.in_space import mixed_run
from bodiag.checks.lab import Lab, Outcome, Steps
from bodiag.checks.results import Evidence, Status

SHARED = 3  # two seeds may have fewer points than this in common, such as a default


def examine(lab: Lab) -> Steps[Outcome]:
    zero = yield from mixed_run(lab, seed=0)  # 0 also trips `if seed:`
    assert zero is not None
    first, again, other = yield [zero, zero.but(isolated=True), zero.but(seed=lab.seed(0))]
    equal = [a == b for a, b in zip(first.configs, again.configs, strict=True)]
    shared = _inner_points(first) & _inner_points(other)
    alike = sum(a == b for a, b in zip(first.configs, other.configs, strict=True))
    counts = {"seed 0 again, in another process": [sum(equal)], "another seed": [max(alike, len(shared))]}
    evidence = Evidence("trials equal to those of seed 0", counts, zero.trials, "the whole run", counts=True)

    def outcome(status: Status, seen: str, expected: str, cause: str, second: Trace, trial: int = 0) -> Outcome:
        return Outcome(status, seen, expected, cause, [first, second], f"trace.configs[{trial}]", evidence)

    if not all(equal):
        trial = equal.index(False)
        return outcome(
            "fail",
            f"Two runs with seed 0, in two processes, parted at trial {trial}.",
            "the same trials from the same seed.",
            "a random generator that the seed does not reach (np.random, a library's random_state, `if seed:`), "
            "state shared between instances, or the order of a set.",
            again,
            trial,
        )
    cause = "a constant stands where the seed should, or the seed is never used."
    if alike == zero.trials:
        return outcome("fail", "Two different seeds gave the very same run.", "different runs.", cause, other)
    if len(shared) >= SHARED:
        seen = f"Two different seeds had {text.count(len(shared), 'point')} of a continuous range in common."
        if sum(not all(map(_is_round, point)) for point in shared) >= SHARED:
            return outcome("fail", seen, "none, apart from a default.", cause, other)
        cause = "a fixed design, such as a grid or an unscrambled Sobol sequence."
        return outcome("warn", seen, "runs that are independent of each other.", cause, other)
    seen = "The same seed gave the same run in another process, and another seed gave another."
    return Outcome("pass", seen, traces=[first], evidence=evidence)


def _inner_points(trace: Trace) -> set[tuple[float, ...]]:
    """Where it first tried the two leading floats, bounds aside. Discrete values are shared by chance."""
    if "z" not in trace.experiment.landscape.space:
        return set()
    return {tuple(point) for point in trace.units[:40, :2].tolist() if min(point) > 0 and max(point) < 1}


def _is_round(unit: float) -> bool:
    """Whether it is a simple fraction, as the points of grids, Sobol and Halton sequences and pattern searches are."""
    return abs(Fraction(unit).limit_denominator(20_000) - unit) < 1e-13
