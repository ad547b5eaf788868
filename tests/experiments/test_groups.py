import dataclasses
import math

import numpy as np
import optuna
import pytest

import bodiag
from bodiag import InputError, compare_runs
from tests.experiments.helpers import branching_run, run_of


def test_the_best_of_any_run_shows_others_wrong_but_none_right():
    mine = [branching_run(seed, "svm" if seed < 4 else "forest") for seed in range(6)]
    result = compare_runs({"mine": mine, "random": [branching_run(seed) for seed in range(10, 16)]})
    found = result.problems[0].generator("mine")
    assert [seed.wrong_branch for seed in found.seeds] == [True] * 4 + [False] * 2
    assert found.correct["yes"] == 0
    assert found.summary == (
        "mine converges in 6 of 6 seeds, settles on the wrong algo in 4 of 6 seeds (svm 4; the best known result has "
        "forest), and is not shown to beat random search."
    )
    assert result.diagnosis("mine", 0).correct.answer == "no"
    known = compare_runs({"mine": mine[4:], "other": mine[:4]}, optimum=0)
    assert (known.baseline, known.problems[0].generator("mine").correct["yes"]) == (None, 2)


def test_maximised_values_keep_their_sign():
    groups = {
        label: [run_of([0.1, base + seed / 100], direction="maximize") for seed in range(5)]
        for label, base in (("low", 0.5), ("high", 0.9))
    }
    result = compare_runs(groups, baseline="low")
    high = result.problems[0].generator("high")
    assert (result.winner, high.best, high.regret) == ("high", pytest.approx(0.92), pytest.approx(0.02))
    assert high.trials_to_match == 2


def test_longer_runs_earn_nothing_from_their_length():
    def falling(length, seed):
        return run_of(seed / 1000 + 1 / np.arange(1, length + 1), name=f"{length}-{seed}")

    groups = {"long": [falling(40, s) for s in range(6)], "short": [falling(20, s) for s in range(6)] + [falling(3, 9)]}
    result = compare_runs(groups)
    assert (result.pairs[0].probability, result.problems[0].trials) == (0.5, 20)
    assert "3-9" in result.notes[0] and "the first 20 of each" in result.notes[1]
    assert compare_runs(groups, trials=40).ranking == ("long", "short")


def test_only_the_highest_budget_counts():
    def run(cheap, full, top=9.0):
        return run_of([cheap, full], budgets=np.array([1.0, top]))

    lucky, sound = [run(0.01, 0.5), run(0.02, 0.6), run(0.0, 0.0, top=3.0)], [run(0.9, 0.2), run(0.9, 0.3)]
    part = compare_runs({"lucky": lucky, "sound": sound}).problems[0]
    assert [seed.best for seed in part.generator("lucky").seeds] == [0.5, 0.6, None]
    assert (part.best_known, part.generator("sound").curve.median) == (0.2, (None, pytest.approx(0.05)))
    with pytest.raises(InputError, match="never reach the budget 9"):
        compare_runs({"lucky": lucky[2:], "sound": sound})


def test_copies_of_one_run_are_no_evidence():
    result = compare_runs({label: [run_of([value]) for _ in range(10)] for label, value in (("a", 1), ("b", 2))})
    assert result.winner is None and "9 runs of a repeated another" in result.notes[0]


def test_a_run_that_only_failed_counts_against_its_group():
    result = compare_runs({"a": [run_of([math.nan] * 3), run_of([1, 2, 3])], "b": [run_of([2, 2, 2])]})
    assert result.pairs[0].probability == 0.5


@pytest.mark.parametrize(
    ("field", "one", "other"), [("direction", "minimize", "maximize"), ("problem", "iris", "wine"), ("optimum", 0, 1)]
)
def test_runs_that_cannot_be_set_side_by_side_are_refused(field, one, other):
    groups = {str(value): dataclasses.replace(run_of([1, 2]), **{field: value}) for value in (one, other)}
    with pytest.raises(InputError, match=f"differ in their {field}"):
        compare_runs(groups)


def test_patterns_find_files_once_and_in_order(tmp_path):
    for name in ("a-10", "a-2", "b[1]"):
        (tmp_path / f"{name}.csv").write_text(f"x,loss\n1,0.5\n2,0.{len(name)}\n")
    result = compare_runs({"a": [tmp_path / "a-*.csv", tmp_path / "a-2.csv"], "b": tmp_path / "b[1].csv"})
    assert [seed.name for seed in result.problems[0].generator("a").seeds] == ["a-2", "a-10"]
    assert compare_runs({"a": tmp_path / "a-*", "b": tmp_path / "a-*"}).pairs[0].verdict == "identical"
    for groups, message in (
        ({"a": tmp_path / "a-*", "b": tmp_path / "c-*"}, "No file matches .*c-.*the pattern of b"),
        ({"a": tmp_path / "a-*", "b": tmp_path / "*.csv"}, "is in both a and b"),
        ({"a": tmp_path / "a-*", "b": []}, "The group b has no runs"),
        ({"a": tmp_path / "a-*"}, "two or more"),
    ):
        with pytest.raises(InputError, match=message):
            compare_runs(groups)


def test_the_folders_that_a_comparison_keeps_are_groups(tmp_path):
    first = bodiag.compare("sphere", ["tpe"], seeds=3, trials=20, jobs=1, out=tmp_path)
    again = compare_runs({name: tmp_path / "sphere" / f"{name}-*" for name in ("tpe", "random")})
    assert again.headline == first.headline


def test_the_studies_of_one_file_can_be_the_seeds(tmp_path):
    path = tmp_path / "studies.log"
    storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(str(path)))
    for name, value in (("tpe-0", 1), ("tpe-1", 2), ("rs-0", 3)):
        study = optuna.create_study(storage=storage, study_name=name)
        study.optimize(lambda trial, value=value: trial.suggest_int("x", value, value), n_trials=2)
    part = compare_runs({"tpe": f"{path}::tpe-*", "rs": f"{path}::rs-*"}).problems[0]
    assert [[seed.best for seed in found.seeds] for found in part.generators] == [[1, 2], [3]]
    with pytest.raises(InputError, match=r"studies.log::\*"):
        compare_runs({"all": path, "other": run_of([1])})


def test_an_infeasible_trial_is_never_a_best():
    def run(values, feasible, **fields):
        return run_of(values, feasible=np.array(feasible), **fields)

    cheats = [run([0.0, 0.8, 0.01], [False, True, False]), run([0.0, 0.1, 0.2], [False] * 3)]
    part = compare_runs({"cheats": cheats, "sound": run([0.9, 0.7, 0.5], [True] * 3)}).problems[0]
    assert (part.best_known, [seed.best for seed in part.generator("cheats").seeds]) == (0.5, [0.8, None])
    alone = compare_runs({"cheats": cheats[0], "sound": run([0.9, 0.7, 0.5], [True] * 3)}).problems[0]
    assert alone.generator("cheats").curve.median == (None, pytest.approx(0.3), pytest.approx(0.3))
    with pytest.raises(InputError, match="No trial of any run is feasible"):
        compare_runs({"a": cheats[1], "b": cheats[1]})


@pytest.mark.parametrize("saved", [False, True])
def test_of_several_objectives_none_is_taken_unasked(tmp_path, saved):
    groups = {}
    for label, x in (("slow", 1), ("fast", 2)):
        path = tmp_path / f"{label}.log"
        storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(str(path)))
        study = optuna.create_study(storage=storage, directions=["minimize", "maximize"])
        study.optimize(lambda trial, x=x: [trial.suggest_int("x", x, x)] * 2, n_trials=2)
        groups[label] = path if saved else bodiag.load(path)
    with pytest.raises(InputError, match=r"several objectives.*--objective"):
        compare_runs(groups)
    assert [compare_runs(groups, objective=name).ranking[0] for name in bodiag.load(path).objectives] == [
        "slow",
        "fast",
    ]
