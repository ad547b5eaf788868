"""Live objects, and storage that another process is writing."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import optuna
import pytest

import bodiag
from bodiag import Choice, InputError, Int
from bodiag.formats import Ambiguous, choices, fingerprint, limits
from tests.formats.runs import contents

DATABASE = Path(__file__).parent / "fixtures" / "optuna-5.1.0.db"
NAMED_CONSTRAINTS = hasattr(optuna.Trial, "set_constraint")
CONSTRAINT = "constraint:size" if NAMED_CONSTRAINTS else "constraint:0"
FRAME = ("number", "value", "datetime_start", "datetime_complete", "params", "user_attrs", "system_attrs", "state")


def snapshot(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def two_objectives(trial):
    x = trial.suggest_int("x", 0, 10 if trial.number < 4 else 20, step=2)
    trial.suggest_categorical("weight", [None, "balanced", True])
    excess = 1 if trial.number == 2 else -1
    if NAMED_CONSTRAINTS:
        trial.set_constraint("size", excess)
    else:  # as a sampler's `constraints_func` records it before Optuna 5
        trial.storage.set_trial_system_attr(trial._trial_id, "constraints", [excess])
    return x, -x


def storage_at(path):
    journal = optuna.storages.journal.JournalFileBackend
    return f"sqlite:///{path}" if path.suffix == ".db" else optuna.storages.JournalStorage(journal(str(path)))


def training(trial):
    x = trial.suggest_int("x", 0, 3)
    for step, value in enumerate([np.inf, x + 0.5, np.nan], 1):
        trial.report(value, 10 * step)
    trial.set_user_attr("test", x + 1)
    trial.set_user_attr("model", "7 layers")
    if x == 2:
        raise optuna.TrialPruned
    return x


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
@pytest.mark.parametrize("kind", ["db", "log"])
def test_a_study_keeps_its_curves_attributes_times_and_grid(tmp_path, kind):
    sampler = optuna.samplers.GridSampler({"x": range(4)}, seed=0)
    study = optuna.create_study(storage=storage_at(path := tmp_path / f"a.{kind}"), study_name="a", sampler=sampler)
    study.enqueue_trial({"x": 1})
    study.optimize(training, n_trials=4)
    run, live = bodiag.load(path), bodiag.load(study)
    assert contents(run, ["options"]) == contents(live, ["options"])
    assert (run.order, run.enqueued.tolist()) == ("grid", [True, False, False, False])
    assert repr(run.curve(0)) == "{10: inf, 20: 1.5, 30: nan}"
    assert {name: numbers.tolist() for name, numbers in run.metrics.items()} == {
        "test": [trial.user_attrs["test"] for trial in study.trials]
    }
    assert run.ends - run.starts == pytest.approx([t.duration.total_seconds() for t in study.trials], abs=1e-5)
    table = study.trials_dataframe(attrs=(*FRAME, "intermediate_values"))
    for source in (table, {"a.csv": table.to_csv().encode()}):
        again = bodiag.load(source, "minimize")
        assert (again.order, again.curve(0), again.parameters) == ("grid", {10: np.inf, 20: 1.5}, ["x"])
        assert (again.enqueued.tolist(), list(again.metrics)) == (run.enqueued.tolist(), ["test"])
        assert again.ends - again.starts == pytest.approx(run.ends - run.starts, abs=1e-5)

    copy = optuna.create_study(storage=storage_at(path := tmp_path / f"b.{kind}"), study_name="a")
    copy.add_trials(study.trials)
    assert contents(bodiag.load(path)) == contents(run)
    assert bodiag.load(copy).options == {"sampler": "TPESampler", "pruner": "MedianPruner", "n_startup_trials": 10}


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
@pytest.mark.parametrize("kind", ["db", "log"])
def test_storage_agrees_with_the_live_study(tmp_path, kind):
    storage = storage_at(path := tmp_path / f"studies.{kind}")
    for name in ("deleted", "other", "empty"):
        optuna.create_study(storage=storage, study_name=name).optimize(
            lambda t: t.suggest_float("y", 0, 1), name != "empty"
        )
    optuna.delete_study(study_name="deleted", storage=storage)
    sampler = optuna.samplers.RandomSampler(0)
    study = optuna.create_study(
        storage=storage, study_name="ours", directions=["minimize", "maximize"], sampler=sampler
    )
    study.set_metric_names(["size", "merit"])
    study.optimize(two_objectives, n_trials=6)
    study.add_trial(study.trials[0])
    study.ask()
    study.enqueue_trial({"x": 2})

    assert choices(path) == {"study": ["other", "ours"]}
    both = bodiag.load(path, study="ours")
    assert (both.objectives, both.other_objectives) == (["size", "merit"], {"merit": "maximize"})
    with pytest.raises(Ambiguous, match=r"--objective.*size and merit"):
        bodiag.load(path, "maximize", study="ours")
    run, live = bodiag.load(path, study="ours", objective="values_1"), bodiag.load(study, objective="merit")
    assert contents(run, ["space", "options"]) == contents(live, ["space", "options"])
    assert contents(run) == contents(both.select("merit"))
    assert run.states.tolist() == [*["complete"] * 7, "running", "waiting"]
    assert (np.flatnonzero(~run.feasible).tolist(), np.flatnonzero(run.enqueued).tolist()) == ([2], [8])
    assert run.metrics[CONSTRAINT][:3].tolist() == [-1, -1, 1]
    assert run.direction == "maximize"
    assert [run.config(row) for row in range(7)] == [trial.params for trial in study.trials[:7]]
    assert [*run.space] == [*live.space] == [Int("x", 0, 20, step=2), Choice("weight", [None, "balanced", True])]
    assert "range of x changed" in " ".join(run.reading)
    frame = bodiag.load(study.trials_dataframe(multi_index=True), "maximize", "merit")
    assert np.array_equal(frame.values, run.values, equal_nan=True)
    assert (frame.feasible.tolist(), list(frame.metrics)) == (run.feasible.tolist(), ["values_size", CONSTRAINT])


@pytest.mark.filterwarnings("ignore")
def test_a_samplers_list_of_constraints_is_read_from_a_study_and_its_table():
    sampler = optuna.samplers.TPESampler(seed=0, constraints_func=lambda trial: (-1.0, trial.number - 1.0))
    study = optuna.create_study(directions=["minimize", "maximize"], sampler=sampler)
    study.set_metric_names(["loss", "accuracy"])
    study.optimize(lambda trial: (trial.suggest_float("x", 0, 1), 0.5), n_trials=3)
    for source in (study, study.trials_dataframe(), {"a.csv": study.trials_dataframe().to_csv().encode()}):
        run = bodiag.load(source)
        assert (run.feasible.tolist(), run.metrics["constraint:1"].tolist()) == ([True, True, False], [-1, 0, 1])
        assert sorted([run.direction, *run.other_objectives.values()]) == ["maximize", "minimize"]


def test_attributes_that_each_trial_names_anew_do_not_fill_the_memory(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SPARSE_CELLS", 10_000)
    study, space = optuna.create_study(), {"x": optuna.distributions.IntDistribution(0, 300)}
    for i in range(300):
        attributes = {"test": i, f"score of {i}": 1}
        study.add_trial(optuna.create_trial(value=i, params={"x": i}, distributions=space, user_attrs=attributes))
    assert list(bodiag.load(study).metrics) == ["test"]


def test_hyperopt_trials():
    from hyperopt import Trials, fmin, hp, rand

    space = hp.choice("kind", [{"x": hp.uniform("x", 0, 1)}, {}])

    def objective(config):
        return {"loss": config.get("x", 2), "status": "ok", "size": 7, "model": object()}

    fmin(objective, space, rand.suggest, 10, trials=(trials := Trials()), rstate=np.random.default_rng(0))
    run = bodiag.load(trials)
    assert (run.values.tolist(), run.direction) == (trials.losses(), "minimize")
    assert ({name: set(numbers) for name, numbers in run.metrics.items()}, len(run.ends)) == ({"size": {7}}, 10)
    assert sorted(run.column("kind").labels) == [0, 1]
    assert np.isnan(run.column("x").data).tolist() == [loss == 2 for loss in trials.losses()]


def test_a_scikit_learn_search_knows_its_scorer_and_its_kind():
    from sklearn.datasets import load_iris
    from sklearn.model_selection import RandomizedSearchCV
    from sklearn.tree import DecisionTreeClassifier

    scoring, space = ["accuracy", "neg_log_loss"], {"max_depth": [1, 2, 3, None]}
    search = RandomizedSearchCV(DecisionTreeClassifier(), space, n_iter=4, scoring=scoring, refit="neg_log_loss", cv=2)
    with pytest.raises(InputError, match="not been fitted"):
        bodiag.load(search)
    run = bodiag.load(search.fit(*load_iris(return_X_y=True)))
    assert (run.order, run.direction, run.values.max()) == ("random", "maximize", search.best_score_)
    assert run.config(search.best_index_) == search.best_params_
    for name in ("split1_test_neg_log_loss", "mean_test_accuracy", "mean_fit_time"):
        assert run.metrics[name].tolist() == search.cv_results_[name].tolist()


ADD_TRIAL = "INSERT INTO trials (number, study_id, state) VALUES (99, 1, 'RUNNING')"


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
@pytest.mark.parametrize("writer", ["writing", "killed", "done"])
def test_reading_a_database_sees_what_is_committed_and_touches_nothing(tmp_path, mode, writer):
    path = Path(shutil.copy(DATABASE, tmp_path / "study #1?.db"))
    before = fingerprint(path)
    # Too much to cache, so that uncommitted changes reach the disk where the writer dies.
    spill = "db.execute('CREATE TABLE t AS SELECT zeroblob(9000000)')" if writer == "killed" else ""
    code = f"""
import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute("PRAGMA journal_mode = {mode}")
db.execute({ADD_TRIAL!r})
db.commit()
db.execute({ADD_TRIAL!r})
{spill}
print(flush=True)
input()
db.close()
"""
    with subprocess.Popen([sys.executable, "-c", code, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        if writer == "killed":
            process.kill()
        if writer != "writing":
            process.communicate(b"\n")
        files = snapshot(tmp_path)
        assert len(bodiag.load(path)) == 15
        assert snapshot(tmp_path) == files
        assert fingerprint(path) == fingerprint(path) != before
        process.kill()


def test_a_mistyped_path_creates_nothing(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        bodiag.load(f"sqlite:///{tmp_path}/studdy.db")
    assert not list(tmp_path.iterdir())


def test_an_endless_view_is_not_run(tmp_path):
    path = shutil.copy(DATABASE, tmp_path)
    with closing(sqlite3.connect(path)) as db:
        endless = "WITH RECURSIVE n(study_id) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT * FROM n"
        db.executescript(f"DROP TABLE trials; CREATE VIEW trials AS {endless}")
    with pytest.raises(InputError, match="neither Optuna's"):
        bodiag.load(path)


def test_a_folders_fingerprint_follows_its_trials(tmp_path):
    seen = {fingerprint(tmp_path / "run")}
    (tmp_path / "run" / "trial_0").mkdir(parents=True)
    for text in ("{", "{}"):
        (tmp_path / "run" / "trial_0" / "trial.json").write_text(text)
        seen.add(fingerprint(tmp_path / "run"))
    assert len(seen) == 3
