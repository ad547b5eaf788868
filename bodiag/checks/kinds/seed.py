"""One seed gives one run, in any process, and another seed gives another. Exact: runs are compared value by value."""

from dataclasses import replace
from fractions import Fraction

from bodiag import text
from bodiag.checks.design import Conclusion, Design, Steps
from bodiag.checks.experiment import USUAL_HASH_SEED, Trace
from bodiag.checks.kinds.in_space import mixed_run
from bodiag.checks.results import Evidence

SHARED = 3  # two seeds may have fewer points than this in common, such as a default


def examine(design: Design) -> Steps[Conclusion]:
    """Check that the seed alone decides the run, in runs from `design`."""
    zero = yield from mixed_run(design, seed=0)  # 0 also trips `if seed:`
    assert zero is not None
    first, again, other = yield [zero, zero.but(hash_seed=USUAL_HASH_SEED + 1), zero.but(seed=design.seed(0))]
    shared = _inner_points(first) & _inner_points(other)
    counts = {
        "seed 0 again, in another process": [sum(_equal(first, again))],
        "another seed": [max(sum(_equal(first, other)), len(shared))],
    }
    conclusion = _too_alike(first, other, shared)
    if conclusion.status != "fail" and not all(_equal(first, again)):
        conclusion = yield from _irreproducible(first, again)
    evidence = Evidence("trials equal to those of seed 0", counts, zero.trials, "the whole run", counts=True)
    return replace(conclusion, evidence=evidence)


def _equal(one: Trace, other: Trace) -> list[bool]:
    return [a == b for a, b in zip(one.configs, other.configs, strict=True)]


def _irreproducible(first: Trace, again: Trace) -> Steps[Conclusion]:
    [twin] = yield [first.experiment.but(hash_seed=USUAL_HASH_SEED)]
    trial = _equal(first, again).index(False)
    seen = f"Two runs with seed 0, in two processes, parted at trial {trial}."
    if hashing := all(_equal(first, twin)):
        seen += " They agreed when PYTHONHASHSEED was the same."
        cause = "hash() of a string, or the order of a set, which differ in each process. Run the lines below twice."
    else:
        cause = (
            "a random generator that the seed does not reach (np.random, a library's random_state, `if seed:`), "
            "or state that instances share."
        )
    expected, traces = "the same trials from the same seed.", [first] * (1 if hashing else 2)
    return Conclusion("fail", seen, expected, cause, traces, f"trace.configs[{trial}]", contained=hashing)


def _too_alike(first: Trace, other: Trace, shared: set[tuple[float, ...]]) -> Conclusion:
    defect = Conclusion(
        "fail",
        "Two different seeds gave the very same run.",
        "runs that are independent of each other, apart from a default.",
        "a constant stands where the seed should, or the seed is never used.",
        [first, other],
        f"trace.configs[:{SHARED}]",
    )
    if all(_equal(first, other)):
        return defect
    if len(shared) < SHARED:
        seen = "The same seed gave the same run in another process, and another seed gave another."
        return Conclusion("pass", seen, traces=[first])
    seen = f"Two different seeds had {text.count(len(shared), 'point')} of a continuous range in common."
    if sum(not all(map(_is_round, point)) for point in shared) >= SHARED:
        return replace(defect, seen=seen)
    return replace(defect, status="warn", seen=seen, cause="a fixed design, such as an unscrambled Sobol sequence.")


def _inner_points(trace: Trace) -> set[tuple[float, ...]]:
    """Where it first tried the two leading floats, bounds aside. Discrete values are shared by chance."""
    if "z" not in trace.experiment.landscape.space:
        return set()
    return {tuple(point) for point in trace.units[:40, :2].tolist() if min(point) > 0 and max(point) < 1}


def _is_round(unit: float) -> bool:
    """Whether it is a simple fraction, as the points of grids, Sobol and Halton sequences and pattern searches are."""
    return abs(Fraction(unit).limit_denominator(20_000) - unit) < 1e-13
