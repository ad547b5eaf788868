"""bodiag's own format, its CSV export and the recorder."""

import csv
import dataclasses
import io
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bodiag
from bodiag import InputError, Recorder, Run
from bodiag.formats import Ambiguous, dumps, export_csv, load_upload, to_csv
from bodiag.trials import FIELDS, Trial
from tests.formats.runs import contents, full_run, named_run, wide_run

VERSION_1 = Path(__file__).parent / "fixtures" / "version-1.jsonl"


def test_a_run_saved_in_version_1_opens_whole():
    assert contents(bodiag.load(VERSION_1)) == contents(full_run())


def test_a_version_1_export_opens_whole():
    assert contents(bodiag.load(VERSION_1.with_suffix(".csv")), ["notes"]) == contents(full_run(), ["notes"])


def test_a_run_saved_in_version_2_opens_whole():
    assert contents(bodiag.load(VERSION_1.with_name("version-2.jsonl"))) == contents(wide_run())


@pytest.mark.parametrize("run", [named_run(), wide_run().select("size")], ids=["whole", "selected"])
def test_every_field_survives_saving(tmp_path, run):
    run.save(path := tmp_path / "run.jsonl")
    assert path.read_bytes() == dumps(run)
    assert contents(bodiag.load(path)) == contents(run)
    assert "A note." in bodiag.load(path).reading


def test_the_run_that_tests_saving_uses_every_field():
    assert {key for record in named_run().records() for key in record} == {"config", *FIELDS}


def test_naming_an_objective_selects_it():
    for source in (wide_run(), {"run.jsonl": dumps(wide_run())}, {"run.csv": export_csv(wide_run())}):
        assert contents(bodiag.load(source, objective="size")) == contents(wide_run().select("size"))


def test_fields_that_only_late_trials_have_stay_with_them():
    late = {"metrics": {"m": 1.0}, "curve": {1: 2}, "feasible": False, "budget": 3, "state": "pruned"}
    run = Run.of(
        [Trial({"x": i}, 1.0, *(("model", "no", None, late) if i % 4100 == 4099 else ())) for i in range(12_345)]
    )
    assert contents(load_upload({"run.jsonl": dumps(run)})) == contents(run)


def test_a_run_written_as_it_goes_equals_the_one_returned(tmp_path):
    run = bodiag.optimize("digits", "random", trials=30, out=tmp_path / "run.jsonl")
    assert contents(bodiag.load(tmp_path / "run.jsonl")) == contents(run)


def test_a_column_may_change_kind_late_in_a_long_run():
    cells = [*range(4500), "auto", None, 2**70]
    run = Run.of([Trial({"x": cell} | ({"late": 1} if i > 3000 else {}), 1.0) for i, cell in enumerate(cells)])
    assert contents(load_upload({"run.jsonl": dumps(run)})) == contents(run)


def test_other_objects_become_their_text():
    run = Run.of([Trial({"f": max, "n": np.int64(3), "a": np.array([1, 2])}, np.float32(0.5))])
    assert load_upload({"run.jsonl": dumps(run)}).config(0) == {"f": str(max), "n": 3, "a": [1, 2]}


def test_a_file_cut_anywhere_keeps_its_whole_trials():
    data = VERSION_1.read_bytes()
    for end in range(data.index(b'{"trial":2'), data.index(b'{"best'), 7):
        whole = (data[: end + 1]).count(b"\n") - 1
        assert len(load_upload({"run.jsonl": data[:end]})) == whole


def test_a_broken_line_in_the_middle_is_named():
    with pytest.raises(InputError, match="Line 3 "):
        load_upload({"run.jsonl": VERSION_1.read_bytes().replace(b'{"trial":2', b'{"tri')})


def test_a_newer_version_asks_for_an_upgrade():
    with pytest.raises(InputError, match=r"version 3.*Upgrade"):
        load_upload({"run.jsonl": VERSION_1.read_bytes().replace(b'"version":1', b'"version":3')})


def test_an_optimum_must_be_finite(tmp_path):
    with pytest.raises(InputError, match="inf for optimum"):
        load_upload({"run.jsonl": VERSION_1.read_bytes().replace(b'"optimum":0.8', b'"optimum":Infinity')})
    with pytest.raises(InputError, match="finite"):
        Recorder(tmp_path / "run.jsonl", optimum=math.inf)


def test_an_existing_file_is_replaced_only_with_force(tmp_path):
    (path := tmp_path / "run.jsonl").write_text("old")
    for write in (full_run().save, Recorder):
        with pytest.raises(InputError, match="--force"):
            write(path)
    assert path.read_text() == "old"
    full_run().save(path, force=True)
    assert [len(bodiag.load(file)) for file in tmp_path.iterdir()] == [6]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"folder does not exist\. Nothing was saved"):
        full_run().save(tmp_path / "nowhere" / "run.jsonl")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_keeps_finished_trials_and_old_files(tmp_path):
    (tmp_path / "old.jsonl").write_text("old")
    code = """
import resource, bodiag
run = bodiag.optimize("two-wells", "random", trials=200)
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
for write in (lambda: bodiag.optimize("two-wells", "random", out="new.jsonl"), lambda: run.save("old.jsonl", True)):
    try:
        write()
    except bodiag.InputError as error:
        print(error)
"""
    said = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout
    assert f"keeps the first {len(bodiag.load(tmp_path / 'new.jsonl'))} trials" in said
    assert "The old file is as it was" in said
    assert (tmp_path / "old.jsonl").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_the_export_opens_as_the_same_run_even_when_sorted():
    header, *rows = csv.reader(io.StringIO(export_csv(named_run()).decode("utf-8-sig")))
    csv.writer(file := io.StringIO(), delimiter=";").writerows([header, *reversed(rows)])
    for data in (export_csv(named_run()), file.getvalue().encode()):
        assert contents(load_upload({"run.csv": data})) == contents(named_run())


def test_a_maximised_runs_frame_is_never_read_upside_down():
    run = dataclasses.replace(bodiag.optimize("two-wells", "random", trials=10), direction="maximize")
    assert bodiag.load(run.to_frame()).direction == "maximize"
    with pytest.raises(Ambiguous, match="--maximize"):
        load_upload({"run.csv": to_csv(run.to_frame(details=True))})


@pytest.mark.parametrize("seed", range(40))
def test_a_frames_csv_never_gives_another_best(seed):
    rng = np.random.default_rng(seed)
    name = str(rng.choice(["x", "budget", "Seed", "feasible", "value", "loss", "fidelity", "params_x"]))
    extras = {
        "direction": "maximize",
        "feasible": rng.random(24) < 0.5,
        "budgets": rng.choice([1.0, 3.0], 24),
        "seeds": np.arange(24.0) % 2,
        "other_objectives": {"size": "maximize"},
    }
    fields = {field: value for field, value in extras.items() if rng.random() < 0.5}
    if "other_objectives" in fields:
        fields["other_values"] = {"size": rng.random(24)}
    run = Run.of([Trial({name: i // 2 % 3, "y": i // 6 / 7}, rng.random()) for i in range(24)], **fields)
    files, answers = {"run.csv": run.to_frame().to_csv().encode()}, {}
    right = {"direction": run.direction, "objective": "loss" if run.sign > 0 else "value"}
    for _ in range(3):
        try:
            again = load_upload(files, **answers)
        except Ambiguous as question:
            answers[question.setting] = right[question.setting]
    best, expected = (bodiag.diagnose(each.select(each.objective)).best for each in (again, run))
    assert (best.trial, best.value, len(again.parameters)) == (expected.trial, expected.value, 2)
    assert list(again.other_objectives.values()) == list(run.other_objectives.values())


def test_formulas_stay_text_and_negative_numbers_stay_numbers():
    frame = pd.DataFrame({"=A1": ["=1+1", " @x", "-2+3", -4, None, "\t=1"], "n": -1.5})
    rows = list(csv.reader(io.StringIO(to_csv(frame).decode("utf-8-sig"))))
    assert [row[0] for row in rows] == ["'=A1", "'=1+1", "' @x", "'-2+3", "-4", "", "'\t=1"]
    assert rows[1][1] == "-1.5"


def test_the_recorder_writes_a_run_that_opens_while_it_grows(tmp_path):
    recorder = Recorder(path := tmp_path / "mine.jsonl", "maximize", optimum=1.0)
    recorder.add({"x": 0.5}, 0.25, phase="warmup", budget=3)
    assert len(bodiag.load(path)) == 1
    recorder.add({"x": 0.7, "kind": "b"}, None, error=ValueError("diverged"))
    run = bodiag.load(path)
    assert (run.name, run.direction, run.optimum, run.errors) == ("mine", "maximize", 1.0, {1: "diverged"})
    assert (run.states.tolist(), run.budgets[0], math.isnan(run.budgets[1])) == (["complete", "failed"], 3, True)


def test_the_recorder_takes_every_field(tmp_path):
    with Recorder(path := tmp_path / "run.jsonl", objective="error", other_objectives={"speed": "max"}) as recorder:
        times = {"start": datetime(2027, 1, 1, tzinfo=UTC), "end": 1.8e9}
        recorder.add({"x": 1}, 0.5, metrics={"test": 0.6}, folds=np.array([0.4, 0.6]), enqueued=True, **times)
        assert bodiag.load(path).objectives == ["error", "speed"]
        recorder.add({"x": 2}, 0.1, other_values={"speed": 3}, feasible=np.False_, curve=[0.3, 0.1])
        recorder.add({"x": 3}, 0.9, state="pruned", curve={5: 0.9})
    run = bodiag.load(path)
    assert {name: numbers[0] for name, numbers in run.metrics.items()} == {"test": 0.6, "fold0": 0.4, "fold1": 0.6}
    assert (run.starts[0], run.ends[0], run.enqueued.tolist()) == (1798761600, 1.8e9, [True, False, False])
    assert (run.states.tolist(), run.feasible.tolist()) == (["complete", "complete", "pruned"], [True, False, True])
    assert [run.curve(row) for row in range(3)] == [{}, {0: 0.3, 1: 0.1}, {5: 0.9}]
    assert (run.select("speed").values[1], run.select("speed").direction) == (3, "maximize")


@pytest.mark.parametrize(
    ("details", "message"),
    [
        ({"metric": {"a": 1}}, "Did you mean 'metrics'"),
        ({"metrics": [1]}, "metrics must be a dict"),
        ({"feasible": "no"}, "feasible must be True or False"),
        ({"state": "running"}, "state must be"),
        ({"other_values": {"size": 1}}, "'size' needs a direction"),
    ],
)
def test_the_recorder_names_a_wrong_keyword(tmp_path, details, message):
    with Recorder(tmp_path / "run.jsonl") as recorder, pytest.raises(InputError, match=message):
        recorder.add({"x": 1}, 1, **details)


def test_a_forced_recorder_replaces_the_old_file_at_its_first_trial(tmp_path):
    (path := tmp_path / "run.jsonl").write_text("old")
    Recorder(path, force=True).close()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    with Recorder(path, force=True) as recorder:
        for value in (1, 2):
            recorder.add({"x": 1}, value)
            assert [len(bodiag.load(file)) for file in tmp_path.iterdir()] == [value]


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be replaced there")
def test_two_recorders_of_one_file_both_keep_their_trials(tmp_path):
    with Recorder(path := tmp_path / "run.jsonl") as first, Recorder(path, force=True) as second:
        first.add({"x": 1}, 1)
        second.add({"y": 1}, 10)
        with pytest.warns(UserWarning, match=r"goes on in .*run\.replaced\.jsonl"):
            first.add({"x": 2}, 2)
        second.add({"y": 2}, 20)
        first.add({"x": 3}, 3)
    found = {file.name: bodiag.load(file).values.tolist() for file in tmp_path.iterdir()}
    assert found == {"run.jsonl": [10, 20], "run.replaced.jsonl": [1, 2, 3]}


def test_threads_may_share_a_recorder(tmp_path):
    with Recorder(tmp_path / "run.jsonl") as recorder, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: recorder.add({"x": i}, i), range(200)))
    assert bodiag.load(tmp_path / "run.jsonl").numbers.tolist() == list(range(200))
    with pytest.raises(InputError, match="closed"):
        recorder.add({"x": 1}, 1)


@pytest.mark.parametrize(("config", "value"), [([0.5], 1), ({1: 2}, 1), ({"x": 1}, "low")])
def test_the_recorder_refuses_what_is_not_a_trial(tmp_path, config, value):
    with Recorder(tmp_path / "run.jsonl") as recorder, pytest.raises(InputError):
        recorder.add(config, value)
