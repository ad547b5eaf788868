"""Saved runs are reused while they hold, and never once they are stale."""

import errno
import os
from pathlib import Path

import numpy as np
import pytest

import bodiag
from bodiag import Choice, InputError, Problem, Space
from tests.experiments.helpers import BOWL, SPACE, Sampler, without_timing


@pytest.fixture
def compare(tmp_path):
    def run(problem=BOWL, generator=Sampler, seeds=3, trials=30):
        return bodiag.compare(problem, {"mine": generator}, seeds, trials, jobs=1, out=tmp_path)

    return run


def shifted(shift):
    return Problem(SPACE, lambda config: abs(config["x"] - shift))


@pytest.mark.parametrize(
    "change", [{"trials": 6}, {"generators": {"mine": (Sampler, {"low": 0})}}, {"problem": shifted(0.5)}]
)
def test_a_changed_setting_never_gets_stale_runs(tmp_path, change):
    usual = {"problem": shifted(0), "generators": {"mine": Sampler}, "seeds": 2, "trials": 5, "jobs": 1}
    bodiag.compare(**usual, out=tmp_path)
    kept, fresh = (bodiag.compare(**usual | change, out=out).to_dict() for out in (tmp_path, None))
    assert without_timing(kept) == without_timing(fresh)


def test_a_change_to_any_row_of_a_table_is_seen(tmp_path, compare):
    def table(changed=None):
        rows = [f"{x},{x + 0.5 * (x == changed)}" for x in range(40)]
        (tmp_path / "table.csv").write_text("\n".join(["x,loss", *rows]))
        return compare(tmp_path / "table.csv", "tpe", trials=5)

    tried = [set(run.column("x").cells()) for run in list(table().runs.values())[-1]]
    assert table().reused == 6
    changed = table(max(tried[-1] - tried[0]))  # a row that the first seed never met
    assert any("runs of random" in note and "other results" in note for note in changed.reuse_notes)


def test_stale_runs_of_every_seed_are_set_aside_and_none_is_lost(tmp_path, compare):
    compare(shifted(0))
    old = {file.name: file.read_bytes() for file in tmp_path.glob("custom/mine-*/*.jsonl")}
    assert compare(shifted(0.5), seeds=[7]).reused == 0
    assert compare(shifted(0.5), seeds=[0, 7]).reused == 2
    assert {file.name: file.read_bytes() for file in tmp_path.glob("outdated/1/custom/mine-*/*.jsonl")} == old != {}


def test_a_generator_that_ignores_its_seed_cannot_be_vouched_for(compare):
    offsets = iter(range(100))

    def unseeded(space, seed):
        return Sampler(space, next(offsets))

    compare(generator=unseeded)
    again = compare(generator=unseeded)
    assert again.reused == 3 and "does not draw from its seed alone" in str(again)


@pytest.mark.parametrize(("shift", "samples", "reused"), [(0, 8, 6), (0.1, 8, 0), (0, 9, 3)])
def test_noise_is_told_apart_from_a_change(compare, shift, samples, reused):
    rng = np.random.default_rng(0)

    def run(shift, samples):
        problem = Problem(SPACE, lambda config: config["x"] ** 2 + shift + rng.normal(0, 0.1))
        return compare(problem, lambda space, seed: bodiag.generator("tpe", space, seed, n_samples=samples), trials=40)

    run(0, 8)
    again = run(shift, samples)
    assert (again.reused, "is noisy" in str(again)) == (reused, bool(reused))


def test_failures_and_choices_that_are_objects_are_no_change(compare):
    space = Space(Choice("layers", [(8,), (8, 8), None]), Choice("act", [np.tanh, np.sin]), SPACE["x"])
    problem = Problem(space, lambda config: config["act"](config["x"]) + len(config["layers"] + (1,)))
    assert [compare(problem, "tpe").reused for _ in range(2)] == [0, 6]


def test_a_full_disk_is_named_and_leaves_only_whole_runs(tmp_path, monkeypatch):
    replace, room = Path.replace, iter(range(3))

    def filling(draft, target):
        if target.suffix == ".json" and next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", filling)
    with pytest.raises(InputError, match=r"no space left on device\..* 3 of 8 runs are kept"):
        bodiag.compare(BOWL, [Sampler], 4, 5, jobs=1, out=tmp_path)
    assert [len(bodiag.load(file)) for file in tmp_path.rglob("*.jsonl")] == [5, 5, 5]
    assert not list(tmp_path.rglob("*.draft"))


def test_a_constraint_keeps_trials_from_being_best_and_a_new_one_is_a_change(compare):
    def limited(least):
        return Problem(SPACE, lambda config: {"value": config["x"], "feasible": config["x"] >= least})

    first, again, changed = (compare(limited(least), "tpe") for least in (0, 0, 0.5))
    assert (again.reused, changed.reused) == (6, 0)
    assert without_timing(first.to_dict()) == without_timing(again.to_dict())
    assert all(seed.best >= 0 and seed.regret >= 0 for found in again.problems[0].generators for seed in found.seeds)
