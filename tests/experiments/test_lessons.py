import dataclasses
import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

import bodiag
from bodiag.cli import main
from bodiag.experiments.lessons import (
    COURSE,
    Alike,
    Claim,
    Differs,
    Higher,
    Lower,
    Mostly,
    Setting,
    measures,
    measuring,
)
from bodiag.experiments.lessons.measures import BEST, Measure
from bodiag.experiments.lessons.registry import LESSONS, lesson
from bodiag.experiments.lessons.settings import LATER_TPE
from bodiag.plots.lessons import outcome_charts, plot_preview
from scripts import claims_table

A, B = Setting("A", "tpe"), Setting("B", "random")
YES = Measure("is so", bool, yes_or_no=True)
NOISE = np.random.default_rng(0).normal(size=(2, 30))


def status(rule, a, b=None):
    return rule.apply(lambda measure, setting: np.array(a if setting is A else b, dtype=float)).status


def command(*arguments):
    return CliRunner().invoke(main, ["lessons", *arguments])


def test_most_seeds_means_more_than_a_coin_would_give():
    found = [status(Mostly(YES, A), np.arange(30) < hits) for hits in (20, 19, 11, 10)]
    assert found == ["holds", "not shown", "not shown", "contradicted"]


def test_a_difference_must_be_shown_and_in_the_direction_claimed():
    kinds = [kind(BEST, A, B) for kind in (Lower, Higher, Differs)]
    assert [status(rule, NOISE[0], NOISE[1] + 2) for rule in kinds] == ["holds", "contradicted", "holds"]
    assert {status(rule, NOISE[0], NOISE[0][::-1]) for rule in kinds} == {"not shown"}


def test_alike_needs_more_than_finding_no_difference():
    rule = Alike(BEST, A, B, margin=1)
    assert status(rule, NOISE[0], NOISE[0][::-1]) == "holds"
    assert status(rule, 10 * NOISE[0], 10 * NOISE[0][::-1]) == "not shown"
    assert status(rule, NOISE[0], NOISE[1] + 3) == "contradicted"


def test_a_claims_outcome_follows_from_its_rules():
    def outcome(*rules):
        return Claim("X", COURSE, "", list(rules)).judge(lambda _, s: np.full(30, s is A), "x", 30).outcome

    true, false = Mostly(YES, A), Mostly(YES, B)
    assert [outcome(true, true), outcome(true, false), outcome(false)] == ["reproduces", "partly", "does not reproduce"]


def test_watching_a_generator_reads_its_state_and_changes_nothing():
    setting = LATER_TPE.but("wide", bw_method=1.0, n_samples=300).on("digits", 60)
    run = setting.run(3)
    assert run.values.tolist() == bodiag.optimize("digits", "tpe", 60, 3, **setting.options).values.tolist()
    assert measures.WIDE_KERNELS.of(run) and not measures.WIDE_KERNELS.of(setting.but("", bw_method=0.1).run(3))
    assert measures.DUPLICATES.of(setting.but("", n_samples=5000).run(3)) > measures.DUPLICATES.of(run)
    assert measures.SPREAD.of(run.take([0] * 30)) == 0 < measures.SPREAD.of(run) < 1


def test_every_claim_has_a_stored_outcome_over_enough_seeds():
    claims = [json.loads(line) for line in command("--json").stdout.splitlines()]
    names = [claim["claim"] for claim in claims]
    assert {f"C{n}" for n in range(1, 19)} <= set(names) and len(set(names)) == len(names)
    assert all(claim["seeds"] >= 20 and claim["rules"] for claim in claims)


def test_the_table_in_the_docs_is_the_stored_one():
    assert claims_table.table() in claims_table.PAGE.read_text(encoding="utf-8"), "run scripts/claims_table.py"


@pytest.mark.parametrize("name", LESSONS)
def test_a_lessons_charts_show_its_stored_figures(name):
    results = measuring.stored(lesson(name))
    assert results.lesson.name == name
    first = results.lesson.settings[0]
    best = outcome_charts(results, first.problem)[-1].figure.data[0].x
    assert len(best) == len(results.seeds)
    preview = results.previews[first.key]
    line = plot_preview(preview, [preview], "", "loss").figure.data[-1].y
    assert line[-1] == pytest.approx(results.values(BEST, first)[results.seeds.index(results.example)], rel=1e-3)


def test_the_stored_figures_are_what_the_code_gives():
    results = measuring.stored(lesson("loss-scaling"))
    setting = results.lesson.settings[1]
    losses = [np.nan if loss is None else loss for loss in results.previews[setting.key].losses]
    assert setting.run(results.example).losses[:20] == pytest.approx(losses[:20], rel=1e-3), "rebuild the lessons"


def test_results_of_a_changed_setting_are_not_shown():
    old = lesson("converging-wrongly")
    changed = dataclasses.replace(old, settings=[*old.settings[:2], old.settings[2].but("Sound SMAC", n_trees=3)])
    assert measuring.stored(old) and measuring.stored(changed) is None


@pytest.fixture
def small_course(tmp_path, monkeypatch):
    """A copy of the stored results, and a first lesson that is quick to measure."""
    monkeypatch.setattr(measuring, "RESULTS", shutil.copytree(measuring.RESULTS, tmp_path / "results"))
    near, far = (Setting(name, name, problem="sphere", trials=40) for name in ("tpe", "random"))
    claim = Claim("C19", COURSE, "TPE wins.", [Lower(BEST, near, far)])
    quick = dataclasses.replace(lesson("converging"), settings=[near, far], claims=[claim])
    monkeypatch.setattr("bodiag.experiments.lessons.course.converging.LESSON", quick)
    return measuring.RESULTS


def test_rebuilding_one_lesson_measures_it_and_keeps_the_others(small_course):
    before = {file.name: file.read_bytes() for file in small_course.iterdir()}
    assert "bodiag lessons converging --rebuild" in command("converging").stderr
    claim = json.loads(command("c19", "--rebuild", "--jobs", "1", "--json").stdout)
    mean = np.mean([bodiag.optimize("sphere", "tpe", 40, seed).losses.min() for seed in range(30)])
    assert (claim["outcome"], claim["rules"][0]["figures"]["mean"]) == ("reproduces", pytest.approx(mean, rel=1e-4))
    assert [f.name for f in small_course.iterdir() if f.read_bytes() != before[f.name]] == ["converging.json"]


def test_an_unwritable_package_and_an_unknown_name_are_explained(small_course, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, mode: False)
    for arguments, words in ((["--rebuild"], "cannot write"), (["weigths"], "Did you mean 'weights'")):
        result = command(*arguments)
        assert result.exit_code == 2 and words in result.stderr
