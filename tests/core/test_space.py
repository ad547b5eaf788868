import collections

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from bodiag import Choice, Float, InputError, Int, Space

NESTED = Space(
    Int("degree", 2, 5, when={"kernel": "poly"}),
    Choice("kernel", ["rbf", "poly"], when={"algo": "svm"}),
    Choice("algo", ["svm", "forest"]),
    Float("C", 1e-2, 1e4, log=True, when={"algo": "svm"}),
    Int("depth", 1, 19, step=2, when={"algo": "forest"}),
)


def sample(space, count=2000):
    return space.sample(np.random.default_rng(0), count)


def test_parents_come_first_and_conditions_are_tuples():
    names = [p.name for p in NESTED]
    assert names.index("algo") < names.index("kernel") < names.index("degree")
    assert NESTED["C"].when == {"algo": ("svm",)}
    assert NESTED["algo"].when is None
    assert (NESTED["C"].step, NESTED["degree"].step) == (None, 1)


def test_samples_hold_exactly_the_active_parameters():
    assert {frozenset(config) for config in sample(NESTED)} == {
        frozenset({"algo", "depth"}),
        frozenset({"algo", "kernel", "C"}),
        frozenset({"algo", "kernel", "C", "degree"}),
    }


def test_a_parameter_with_two_parents_needs_both():
    space = Space(Choice("a", [0, 1]), Int("n", 1, 3), Float("x", 0, 1, when={"a": 1, "n": range(2, 4)}))
    assert all(("x" in c) == (c["a"] == 1 and c["n"] >= 2) for c in sample(space, 200))


def test_end_levels_are_drawn_as_often_as_inner_ones():
    counts = collections.Counter(config["n"] for config in sample(Space(Int("n", 1, 10, step=3))))
    assert sorted(counts) == [1, 4, 7, 10]
    assert stats.chisquare(list(counts.values())).pvalue > 0.01


def test_a_log_range_is_uniform_in_its_logarithm():
    exponents = [np.log10(config["x"]) for config in sample(Space(Float("x", 1e-6, 1, log=True)))]
    assert stats.kstest(exponents, stats.uniform(-6, 6).cdf).pvalue > 0.01


def test_stepped_floats_are_the_numbers_a_person_would_write():
    assert {config["x"] for config in sample(Space(Float("x", -0.3, 0.3, step=0.1)))} == {k / 10 for k in range(-3, 4)}


def test_choices_of_any_kind_stay_themselves():
    choices = [True, 1, None, "1", (8, 8), [4], 0.5]
    assert {repr(config["c"]) for config in sample(Space(Choice("c", choices)), 200)} == set(map(repr, choices))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 1000), st.integers(0, 500), st.integers(1, 7), st.booleans(), st.sampled_from([1, 0.05, 1e-4]))
def test_samples_lie_in_the_space_and_survive_the_unit_cube(low, width, step, log, scale):
    space = Space(
        Int("n", low, low + width, step=step, log=log),
        Float("stepped", low * scale, (low + width) * scale, step=step * scale, log=log),
        Float("x", low * scale, (low + width) * scale, log=log),
    )
    configs = sample(space, 20)
    assert all(config[p.name] in p for config in configs for p in space)
    values = space.to_values(configs)
    np.testing.assert_allclose(space.decode(space.encode(values)), values, rtol=1e-9)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Float("x", 1, 0), "low <= high"),
        (lambda: Float("x", 0, float("inf")), "finite"),
        (lambda: Float("x", 0, 1, log=True), "above 0"),
        (lambda: Float("x", 0, 1, step=0), "step"),
        (lambda: Int("n", 0.5, 3), "whole number"),
        (lambda: Choice("c", "abc"), "must be a list"),
        (lambda: Choice("c", ["a", "a"]), "twice"),
        (lambda: Space(), "one or more"),
        (lambda: Space(Float("x", 0, 1), Int("x", 0, 1)), "Two parameters"),
        (lambda: Space(Float("x", 0, 1, when={"y": 1})), "not in the space"),
        (lambda: Space(Choice("c", ["a"]), Float("x", 0, 1, when={"c": "b"})), "cannot take"),
        (lambda: Space(Float("y", 0, 1), Float("x", 0, 1, when={"y": 1})), "continuous"),
        (lambda: Space(Choice("a", [1], when={"b": 1}), Choice("b", [1], when={"a": 1})), "circle"),
    ],
)
def test_bad_spaces_are_refused_with_the_cause(build, message):
    with pytest.raises(InputError, match=message):
        build()
