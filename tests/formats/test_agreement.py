"""The best trial and the order of trials are those that each tool itself gives."""

import json
import math
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest

import bodiag
from bodiag import InputError
from bodiag.diagnostics.effects.code import space_code
from bodiag.formats import limits, load_upload
from bodiag.plots.choices import value_summaries

FIXTURES = Path(__file__).parent / "fixtures"
RNG = np.random.default_rng(0)


def read(text, **settings):
    return load_upload({"table.csv": text.encode()}, **settings)


def ray_trial(number, losses, error=None, trial_id=None):
    trial_id = trial_id or f"{RNG.integers(2**31, 2**32):x}"
    folder, config = f"search/train_{trial_id}_{number}_lr=0.1_2026-01-31_12-00-00", {"lr": number / 100}
    fixed = {"trial_id": trial_id, "config": config, "date": "2026-01-31_12-30-00", "time_this_iter_s": 1}
    reports = [{"loss": loss, "training_iteration": i, **fixed} for i, loss in enumerate(losses, 1)]
    files = {"params.json": json.dumps(config), "result.json": "\n".join(map(json.dumps, reports))}
    files |= {"error.txt": f"Failure # 1 (occurred at 2026-01-31_{error})\nValueError"} if error else {}
    return {f"{folder}/{name}": text.encode() for name, text in files.items()}


def test_ray_ranks_by_the_last_report_and_orders_by_the_folders_counter():
    trials = [[3, 2, 1.5], [], [2, 0.01], [0.5, 0.4], [0.001], [0.6]]
    errors = {2: "12-10-00", 4: "12-10-00", 5: "12-31-00"}  # the second was tried again, and then reported
    files = {k: v for n, losses in enumerate(trials, 1) for k, v in ray_trial(n, losses, errors.get(n)).items()}
    run = load_upload(files)
    assert (run.numbers.tolist(), run.failed.tolist()) == ([1, 2, 3, 4, 5, 6], [n in (2, 5) for n in range(1, 7)])
    assert (bodiag.diagnose(run).best.value, run.budgets) == (0.01, None)


def test_ray_believes_the_status_that_it_saved():
    files = ray_trial(1, [0.2], "12-30-00", "0000000a") | ray_trial(2, [0.1], "12-10-00", "0000000b")
    saved = [
        [json.dumps({"trial_id": f"0000000{n}", "status": s}), "{}"] for n, s in (("a", "TERMINATED"), ("b", "ERROR"))
    ]
    files["search/experiment_state-2026.json"] = json.dumps({"trial_data": saved}).encode()
    assert load_upload(files).states.tolist() == ["complete", "failed"]


def test_one_ray_trials_progress_is_not_a_search():
    rows = "".join(f"{1 / n},{n},a1b2c_00000,1.5,{7 + n // 4}\n" for n in range(1, 9))
    with pytest.raises(InputError, match="one trial of Ray Tune"):
        read("loss,training_iteration,trial_id,time_this_iter_s,pid\n" + rows)


@pytest.mark.parametrize("second", [[], [[2, "hard", 0, None, math.inf, 1, 2, 0, 1, {}]]], ids=["rejected", "crashed"])
def test_a_smac_challenger_beats_the_incumbent_only_on_all_its_instances(second):
    rows = [
        [c, instance, 0, None, cost, 1, 1, 0, 1, {}]
        for c, instance, cost in ((1, "easy", 10), (1, "hard", 200), (2, "easy", 0.4))
    ]
    history = {"stats": {"submitted": 3}, "data": rows + second, "configs": {"1": {"kind": "a"}, "2": {"kind": "b"}}}
    diagnosis = bodiag.diagnose(load_upload({"runhistory.json": json.dumps(history).encode()}))
    assert (diagnosis.best.value, diagnosis.best.config) == (105, {"kind": "a"})
    assert [summary.name for summary in value_summaries(diagnosis, "kind") if summary.leads] == ["a"]


def test_optunas_grid_is_a_grid_in_every_form(tmp_path):
    backend = optuna.storages.journal.JournalFileBackend(str(tmp_path / "journal"))
    sampler = optuna.samplers.GridSampler({"x": [1, 2, 3], "y": [1, 2, 3]}, seed=0)
    study = optuna.create_study(storage=optuna.storages.JournalStorage(backend), sampler=sampler)
    study.optimize(lambda trial: trial.suggest_int("x", 1, 3) / trial.suggest_int("y", 1, 3), n_trials=7)
    for source in (study, tmp_path / "journal", study.trials_dataframe()):
        assert bodiag.load(source, "minimize").order == "grid"


def test_optunas_best_may_be_infinite():
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    study.optimize(lambda t: t.suggest_float("x", 0, 1) * (-math.inf if t.number == 20 else 1), n_trials=40)
    best = (diagnosis := bodiag.diagnose(study)).best
    assert "-inf at trial 20" in diagnosis._repr_html_()
    assert (best.trial, best.value, best.config) == (20, study.best_value, study.best_params)


def test_a_databases_address_may_have_options():
    assert len(bodiag.load(f"sqlite:///{FIXTURES / 'optuna-5.1.0.db'}?timeout=30")) == 14


def test_a_database_without_its_log_asks_for_it(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "live.db")) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE studies (study_id)")
        shutil.copy(path, tmp_path / "copy.db")
    with pytest.raises(InputError, match=r"copy\.db-wal"):
        bodiag.load(tmp_path / "copy.db")


def test_mlflow_leaves_out_the_parent_and_believes_optunas_tag():
    rows = [
        "c,FINISHED,2026-01-03,0.01,3,p,PRUNED",
        "b,FINISHED,2026-01-02,0.5,2,p,COMPLETE",
        "p,FINISHED,2026-01-01,0.5,,,",
    ]
    run = read(
        "\n".join(["run_id,status,start_time,metrics.loss,params.x,tags.mlflow.parentRunId,tags.state", *rows, ""])
    )
    assert (run.values.tolist(), run.states.tolist()) == ([0.5, 0.01], ["complete", "pruned"])


def test_the_export_from_wandbs_api_is_ordered_by_its_timestamps():
    summaries = [{"loss": n / 10, "_timestamp": 1.8e9 + 60 * n, "_runtime": 30} for n in (0, 2, 1, 3)]
    configs = [{"lr": x} for x in RNG.random(4).tolist()]
    run = read(pd.DataFrame({"summary": summaries, "config": configs, "name": list("abcd")}).to_csv())
    assert (run.generator, run.values.tolist(), run.parameters, run.names[1]) == (
        "wandb",
        [0, 0.1, 0.2, 0.3],
        ["lr"],
        "c",
    )
    assert "'name': 'loss'" in space_code(bodiag.Space(bodiag.Float("lr", 0, 1)), "wandb", run)


def test_ultralytics_log_marks_failed_trainings():
    lines = [
        {"iteration": n, "fitness": f, "hyperparameters": {"x": n}, "datasets": {"coco8": {"fitness": f}}}
        | ({} if f else {"failed_datasets": ["coco8"]})
        for n, f in ((1, 0.2), (2, 0.4), (3, 0.0))
    ]
    run = read("\n".join(map(json.dumps, lines)))
    assert (run.generator, bodiag.diagnose(run).best.config) == ("ultralytics", {"x": 2})
    assert run.failed.tolist() == [False, False, True]


def test_ultralytics_table_has_only_settings_beside_its_fitness():
    frame = pd.DataFrame(RNG.random((20, 3)), columns=["fitness", "lr0", "hsv_s"])
    assert read(frame.to_csv(index=False)).parameters == ["lr0", "hsv_s"]


def test_keras_tuner_keeps_a_curve_of_several_epochs(tmp_path):
    folder = shutil.copytree(FIXTURES / "keras_tuner-1.4.8", tmp_path / "project")
    file = sorted(folder.glob("*/trial.json"))[0]
    trial = json.loads(file.read_text())
    score = trial["score"]
    trial["metrics"]["metrics"]["merit"]["observations"] += [{"value": [score - 1, score - 3], "step": 1}]
    file.write_text(json.dumps(trial))
    run = bodiag.load(folder)
    assert (run.values[0], run.curve(0)) == (score, pytest.approx({0: score, 1: score - 2}))


def test_runs_of_different_measures_are_not_compared():
    frame = pd.DataFrame({"x": RNG.random(20), "mse": RNG.random(20)})
    rooted = frame.assign(rmse=frame.mse**0.5).drop(columns="mse")
    with pytest.raises(InputError, match=r"differ in their objective: mse .* and rmse"):
        bodiag.compare_runs({"a": bodiag.load(frame), "b": bodiag.load(rooted)})


def test_too_many_json_lines_are_refused_before_any_is_parsed(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TRIALS", 10)
    with pytest.raises(InputError, match="more than 10 trials"):
        load_upload({"a.jsonl": b'{"x": 1, "loss": 2}\n{"x": broken}\n' * 10})


def test_a_data_sets_index_is_no_feature_and_its_gaps_stay_numbers(tmp_path):
    from bodiag.formats import read_table

    labels = np.repeat(["a", "b"], 100)
    frame = pd.DataFrame({"noise": RNG.random(200), "label": labels})
    frame.to_csv(path := tmp_path / "data.csv")
    chance = bodiag.optimize(bodiag.problem(path, "label"), "random", 4, seed=0)
    frame.assign(signal=((labels == "a") + RNG.normal(0, 0.1, 200)).astype(object)).pipe(
        lambda f: f.assign(signal=f.signal.mask(f.index == 5, "NA"))
    ).to_csv(path, index=False)
    assert (np.nanmin(chance.values) > 0.25, read_table(path).signal.dtype.kind) == (True, "f")
