import csv
import io
import json
import math
from functools import partial

import numpy as np
import pytest

import bodiag
from bodiag import InputError, Problem
from bodiag.experiments.comparison.tables import generators_table, to_csv
from bodiag.plots.compare import comparison_charts
from bodiag.processes import Cancelled
from bodiag.report.comparison import comparison_report
from bodiag.settings import parse_generator
from tests.experiments.helpers import BOWL, SPACE, Sampler

NEAR, FAR = (Sampler, {"low": -0.01, "high": 0.01}), (Sampler, {"low": 0.5})


def compare(generators, problem=BOWL, seeds=10, trials=10, **more):
    return bodiag.compare(problem, generators, seeds, trials, jobs=1, **more)


def test_a_clear_winner_is_named_with_its_margin_and_certainty():
    result = compare({"far": FAR, "near": NEAR})
    assert (result.winner, result.ranking, result.baseline) == ("near", ("near", "random", "far"), "random")
    assert result.headline.startswith("near beats random search and far on bowl (10 seeds of 10 trials)")
    assert all(
        words in result.headline for words in ("95% interval", "corrected for 3 comparisons", "median best loss")
    )
    assert result.problems[0].standing("far") is result.problems[0].generator("far")
    assert result.problems[0].generator("far").summary.endswith("loses to random search.")
    exact = 2 / math.comb(20, 10)
    assert min(pair.p_value for pair in result.pairs) == pytest.approx(3 * exact)


def test_figures_agree_with_the_runs_that_optimize_gives():
    part = compare(["tpe n_samples=4"], seeds=[3, 8, 5], trials=30).problems[0]
    tpe, random = (
        np.array([bodiag.optimize(BOWL, kind, 30, seed, **options).values for seed in (3, 8, 5)])
        for kind, options in (("tpe", {"n_samples": 4}), ("random", {}))
    )
    found, so_far = part.generator("tpe n_samples=4"), np.minimum.accumulate(tpe, axis=1)
    assert [seed.best for seed in found.seeds] == tpe.min(axis=1).tolist()
    assert found.curve.median == pytest.approx(np.median(so_far, axis=0))
    assert found.curve.high == pytest.approx(np.quantile(so_far, 0.75, axis=0))
    target = np.median(random.min(axis=1))
    waits = [int(np.argmax(row <= target)) + 1 if row[-1] <= target else None for row in so_far]
    assert [seed.trials_to_match for seed in found.seeds] == waits
    assert 0 < found.timing["generator_seconds_per_trial"] < found.timing["seconds_per_trial"]


def test_two_leaders_share_the_win_and_the_open_question_is_stated():
    result = compare({"a": NEAR, "b": (Sampler, NEAR[1] | {"offset": 50})})
    assert result.winner is None
    assert " beat random search on bowl" in result.headline and "seeds each would settle it" in result.headline


def test_the_same_generator_twice_gets_two_labels_and_is_called_identical():
    result = compare(["random", "random"], seeds=3)
    assert result.labels == ["random", "random (2)"]
    assert "identical runs" in result.headline


def test_a_generator_that_ignores_its_seed_is_pointed_out():
    [note] = compare({"stuck": lambda space, seed: Sampler(space, 0)}).notes
    assert note.startswith("stuck gives the same run on every seed")


def test_one_seed_settles_nothing():
    result = compare([NEAR], seeds=1)
    assert result.winner is None and result.headline.startswith("Inconclusive on bowl (1 seed of 10 trials)")


def test_ties_everywhere_are_alike_only_with_enough_seeds():
    flat = Problem(SPACE, lambda config: 1.0)
    assert [compare([Sampler], flat, seeds).pairs[0].verdict for seeds in (3, 20)] == ["inconclusive", "alike"]


def test_several_problems_are_pooled_by_rank_and_shown_apart():
    huge = Problem(SPACE, lambda config: 1e9 * abs(config["x"] - 0.75), name="bowl")
    result = compare({"near": NEAR}, [BOWL, huge])
    assert [part.problem for part in result.problems] == ["bowl", "bowl (2)"]
    assert [(b.pairs[0].first, b.pairs[0].verdict) for b in result.problems] == [
        ("near", "better"),
        ("random", "better"),
    ]
    assert result.winner is None and "ahead on 1 of 2 problems" in result.headline
    assert result.diagnosis("near", 2, "bowl (2)").best_known == result.problems[1].best_known


def test_runs_with_no_result_rank_last_and_still_export():
    half = Problem(SPACE, lambda config: math.sqrt(-config["x"]))
    result = compare({"lost": FAR}, half, trials=20)
    lost = result.problems[0].generator("lost")
    assert (result.winner, lost.best, lost.trials_to_match) == ("random", None, None)
    assert "has no result in 10 of 10" in lost.summary
    json.dumps(result.to_dict(), allow_nan=False)
    assert generators_table(result, result.problems[0])[1][1][:2] == ["lost", "–"]
    endings = comparison_charts(result, result.problems[0])[1]
    assert list(endings.figure.data[0].marker.symbol).count("x") == 10


def test_charts_show_the_results_figures():
    result = compare({"near": NEAR})
    part = result.problems[0]
    regret, endings, verdicts, improvement = (chart.figure for chart in comparison_charts(result, part))
    assert next(t for t in regret.data if t.name == "near").customdata.tolist() == list(
        part.generator("near").curve.median
    )
    assert sum(len(trace.x) for trace in endings.data) == sum(sum(bar.x) for bar in verdicts.data) == 20
    assert improvement.data[0].x.tolist() == [part.pairs[0].probability]


def test_labels_stay_text_in_the_report_and_the_csv():
    result = compare({"=<script>alert(1)</script>": NEAR}, seeds=2)
    assert "<script>alert(1)" not in comparison_report(result)
    rows = list(csv.DictReader(io.StringIO(to_csv(result).decode("utf-8-sig"))))
    assert len(rows) == 4 and rows[0]["generator"] == "'=<script>alert(1)</script>"
    assert float(rows[1]["best"]) == result.problems[0].generators[0].seeds[1].best == float(rows[1]["param_x"]) ** 2


def test_progress_counts_runs_and_cancel_stops_them():
    seen = []
    with pytest.raises(Cancelled):
        compare([NEAR], progress=lambda *counts: seen.append(counts), cancel=lambda: len(seen) > 3)
    assert seen == [(0, 20), (1, 20), (2, 20), (3, 20)]


class Crashes(Sampler):
    def tell(self, config, loss):
        raise KeyError("history")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"generators": []}, "at least one generator"),
        ({"generators": ["tpee"]}, "Did you mean 'tpe'"),
        ({"generators": ["tpe n_sample=3"]}, "Did you mean 'n_samples'"),
        ({"generators": ["tpe seed=3"]}, "seed is not an option"),
        ({"generators": [3]}, "A generator is a name"),
        ({"generators": [Crashes]}, r"Crashes on bowl with seed 0 crashed at line \d+ of test_compare.py: KeyError"),
        ({"seeds": 0}, "seeds must be a whole number"),
        ({"seeds": [1, 1]}, "none of them twice"),
        ({"seeds": 10_000, "trials": 100_000}, "the limit is"),
        ({"problem": []}, "at least one problem"),
        ({"problem": Problem(SPACE, lambda config: config["y"])}, "No trial of any run .* KeyError: 'y'"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        compare(**{"generators": ["tpe"]} | arguments)


@pytest.mark.parametrize("words", ["m.py:C a=1 b=[1, 2]", "m.py:C,a=1,b=[1,2]", " m.py:C, a = 1,  b=[1, 2],"])
def test_options_follow_a_generator_after_spaces_or_commas(words):
    assert parse_generator(words) == ("m.py:C", {"a": 1, "b": [1, 2]})


@pytest.mark.parametrize("call", [partial(bodiag.optimize, BOWL, "tpe"), partial(bodiag.check, "tpe")])
def test_the_library_refuses_an_option_named_space(call):
    with pytest.raises(InputError, match="space is not an option"):
        call(space=1)
