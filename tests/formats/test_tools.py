"""Files written by the real tools give the values that the tools themselves report."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import bodiag
from bodiag import Choice, Float, Int
from bodiag.formats import Ambiguous, export_csv, load_upload

FIXTURES = Path(__file__).parent / "fixtures"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())


def load(name):
    return bodiag.load(FIXTURES / name, **EXPECTED[name]["given"])


@pytest.mark.parametrize("name", EXPECTED)
def test_a_tools_file_gives_the_tools_own_values(name):
    right, run = EXPECTED[name], load(name)
    got = bodiag.diagnose(run).to_dict()
    assert (run.generator, sorted(run.parameters)) == (right["tool"], right["parameters"])
    assert [got[key] for key in ("direction", "trials", "completed")] == [
        right[key] for key in ("direction", "trials", "completed")
    ]
    assert got["best"]["value"] == (pytest.approx(right["best"], 1e-12) if "folds" in name else right["best"])
    assert run.reading[0].startswith("Read as ")


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith((".db", "0.log", "2.4.1", "halving.csv"))])
def test_an_export_gives_the_same_verdict(name):
    run = load(name)
    again = load_upload({"export.csv": export_csv(run)})
    before, after = (bodiag.diagnose(each).to_dict() | {"reading": None} for each in (run, again))
    assert after == before


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("optuna") and not name.endswith(".csv")])
def test_optuna_storage_gives_bounds_choices_and_states(name):
    run = load(name)
    assert run.space["rate"] == Float("rate", 1e-4, 1, log=True)
    assert run.space["batch"] == Choice("batch", [16, 32, 64])
    assert {run.config(row).get("batch") for row in range(len(run))} <= {None, 16, 32, 64}
    assert [run.states[3], run.states[5], run.values[7]] == ["failed", "pruned", -float("inf")]
    assert (run.name, run.curve(5), run.curve(4)) == ("bowl", {0: 99.0}, {})
    assert (run.ends > run.starts)[run.completed].all()


def test_smac_gives_conditions_warm_up_and_each_objective():
    run = load("smac-2.4.1")
    assert run.space["depth"] == Int("depth", 1, 8, when={"kind": "b"})
    assert run.phases[:4].tolist() == ["warmup"] * 3 + ["model"]  # although the first one's origin was overwritten
    sizes = bodiag.load(FIXTURES / "smac-2.4.1" / "runhistory.json", objective="size")
    assert sizes.values.tolist() == abs(run.column("x").data).tolist()
    assert bodiag.load(FIXTURES / "smac-2.4.1").objectives == ["error", "size"]
    assert ((run.ends - run.starts >= run.metrics["seconds"]) & (run.metrics["seconds"] > 0))[run.completed].all()


def write_smac(folder, rows, origins=None):
    folder.mkdir()
    configs = {"1": {"x": 0.1}, "2": {"x": 0.2}}
    (folder / "runhistory.json").write_text(
        json.dumps({"data": rows, "configs": configs, "config_origins": origins or {}})
    )
    return folder


def test_smac_1_rows(tmp_path):
    def row(config, seed, cost, status):
        return [[config, None, seed, 0.0], [cost, 1.0, {"__enum__": f"StatusType.{status}"}, 0.0, 1.0, {}]]

    rows = [row(1, 0, 0.5, "SUCCESS"), row(1, 1, 0.7, "SUCCESS"), row(2, 0, 2147483647.0, "CRASHED")]
    run = bodiag.load(write_smac(tmp_path / "run", rows, {"1": "Sobol", "2": "Local Search"}))
    assert run.states.tolist() == ["complete", "complete", "failed"]
    assert (run.seeds.tolist(), run.budgets, run.phases.tolist()) == ([0, 1, 0], None, ["warmup", "warmup", "model"])


def test_smac_2_list_rows_ignore_the_placeholder_cost(tmp_path):
    rows = [[1, None, 0, 3.0, 0.5, 1.0, 1, 0.0, 1.0, {}], [2, None, 0, 9.0, 2147483647.0, 0.0, 0, 0.0, 0.0, {}]]
    run = bodiag.load(write_smac(tmp_path / "run", rows))
    assert (run.states.tolist(), run.budgets.tolist()) == (["complete", "running"], [3, 9])
    assert run.completed.tolist() == [True, False]


@pytest.mark.parametrize("origin", ["Initial Design: Default configuration", "Local Search"])
def test_smacs_default_configuration_is_enqueued_even_if_its_origin_was_overwritten(tmp_path, origin):
    rows = [[config, None, 0, None, 0.5, 1.5, 1, 10.0, 12.0, {"test": {"f1": 0.9}, "note": "a"}] for config in (1, 2)]
    folder = write_smac(tmp_path / "run", rows, {"1": "Initial Design: Sobol", "2": origin})
    x = {"name": "x", "type": "uniform_float", "lower": 0, "upper": 1, "default_value": 0.2}
    (folder / "configspace.json").write_text(json.dumps({"hyperparameters": [x]}))
    run = bodiag.load(folder)
    assert (run.enqueued.tolist(), run.phases.tolist()) == ([False, True], ["warmup", "warmup"])
    assert {name: numbers[0] for name, numbers in run.metrics.items()} == {"seconds": 1.5, "test.f1": 0.9}
    assert (run.starts[0], run.ends[0]) == (10, 12)


@pytest.mark.parametrize(
    ("name", "metrics", "timed"),
    [
        ("sklearn-1.9.1-grid.csv", {"split0_test_score", "split1_test_score", "std_test_score"}, False),
        ("sklearn-1.9.1-halving.csv", {"split0_train_score", "mean_train_score"}, False),
        ("keras_tuner-1.4.8", {"loss"}, False),
        ("mlflow-3.19.0.csv", {"r2"}, True),
        ("hpbandster-0.7.4", set(), True),
        ("hyperopt-0.3.0-trials.csv", set(), True),
        ("optuna-0.19.0.csv", set(), True),
    ],
)
def test_other_results_and_times_are_kept(name, metrics, timed):
    run = load(name)
    assert metrics <= run.metrics.keys()
    assert (run.starts is not None and (run.ends >= run.starts)[run.completed].all()) == timed


@pytest.mark.parametrize(("column", "word"), [("generation_node", ""), ("generation_method", "Manual")])
def test_a_trial_attached_to_ax_by_hand_is_enqueued(column, word):
    text = f"trial_index,arm_name,{column},is_feasible,loss,x\n0,0_0,{word},True,2,1\n1,1_0,Sobol,False,1,2\n"
    run = load_upload({"ax.csv": text.encode()})
    assert (run.enqueued.tolist(), run.feasible.tolist(), run.completed.all()) == ([True, False], [True, False], True)


def test_lists_fixed_beforehand_are_described_as_such():
    orders = {kind: load(f"sklearn-1.9.1-{kind}.csv").order for kind in ("grid", "halving", "bayes")}
    assert orders == {"grid": "grid", "halving": "random", "bayes": "search"}


def test_an_empty_scikit_learn_cell_can_be_the_choice_none():
    assert set(load("sklearn-1.9.1-grid.csv").column("class_weight").labels) == {None, "balanced"}


def test_ax_marks_warm_up_and_reasons():
    run = load("ax-1.3.1.csv")
    assert (run.phases[0], run.phases[-1], run.errors) == ("warmup", "model", {3: "out of memory"})


def test_axs_snapshot_gives_the_space_constraints_and_warm_up():
    run = load("ax-1.3.1.zip")
    assert (run.space["rate"], run.feasible.tolist()) == (Float("rate", 1e-4, 1, log=True), [False, *[True] * 6])
    assert (run.phases[0], run.phases[-1]) == ("warmup", "model")


def test_axs_objective_in_older_and_other_forms():
    with zipfile.ZipFile(FIXTURES / "ax-1.3.1.zip") as archive:
        snapshot = json.loads(archive.read("snapshot.json").replace(b"mass", b"dry mass"))
    goal = snapshot["experiment"]["optimization_config"]
    for goal["objective"] in ({"expression": "dry mass"}, {"metric": {"name": "dry mass"}, "minimize": False}):
        run = bodiag.load(snapshot)
        assert (run.objective, run.direction, run.values[0]) == ("dry mass", "maximize", 10)
    goal["objective"] = {"expression": "dry mass - loss"}
    with pytest.raises(bodiag.InputError, match="sum of metrics"):
        bodiag.load(snapshot)


def test_in_axs_table_the_metrics_come_before_the_parameters():
    text = "trial_index,arm_name,generation_node,mass,loss,x\n0,0_0,Sobol,7,2,1\n1,1_0,Sobol,5,1,2\n"
    assert load_upload({"ax.csv": text.encode()}).parameters == ["x"]


def test_mlflow_is_put_oldest_first():
    assert load("mlflow-3.19.0.csv").states.tolist().index("failed") == 3


def test_keras_tuner_names_its_objective_and_conditions():
    run = load("keras_tuner-1.4.8")
    assert (run.objective, run.space["depth"].when) == ("merit", {"kind": ("b",)})


def test_bohb_warm_up_ends_at_its_first_guided_pick(tmp_path):
    picks = [False, False, True, False]
    configs = [[[0, 0, i], {"x": i / 10}, {"model_based_pick": pick}] for i, pick in enumerate(picks)]
    results = [[[0, 0, i], 1.0, {"submitted": i}, {"loss": 0.5, "info": {"test": i}}, None] for i in (1, 0, 2)]
    results.append([[0, 0, 3], 1.0, {"submitted": 3}, None, "Traceback\nValueError: no\n"])
    for name, lines in (("configs.json", configs), ("results.json", results)):
        (tmp_path / name).write_text("\n".join(map(json.dumps, lines)))
    run = bodiag.load(tmp_path)
    assert run.phases.tolist() == ["warmup", "warmup", "model", ""]
    assert run.metrics["test"][:3].tolist() == [0, 1, 2]
    assert (run.column("x").data.tolist(), run.errors) == ([0, 0.1, 0.2, 0.3], {3: "ValueError: no"})


def test_ray_gives_the_order_crashes_and_curves():
    folder, table = load("ray-2.61.0.zip"), load("ray-2.61.0.csv")
    assert (folder.numbers.tolist(), folder.numbers[folder.failed].tolist()) == ([1, 2, 3, 4, 5, 6], [3, 5, 6])
    assert np.delete(folder.values, 4).tolist() == table.values.tolist()  # the table lacks a trial with no report
    assert (list(folder.curve(1)), folder.curve(1)[2], folder.curve(4)) == ([1, 2], folder.values[1], {})


RAY_TABLE = b""",val_loss,timestamp,done,training_iteration,trial_id,time_total_s,pid,config/lr,config/net/depth,logdir
0,0.05,1100,True,9,9c1d2e3f,90.0,7,0.01,2,9c1d2e3f
1,0.1,1030,True,1,1e345678,10.0,8,0.02,3,1e345678
2,0.2,1090,True,9,00ab12cd,90.0,9,0.03,4,00ab12cd
"""


def test_ray_table_is_ordered_by_start_and_has_budgets():
    run = load_upload({"results.csv": RAY_TABLE})
    assert (run.generator, run.parameters) == ("ray", ["lr", "net/depth"])
    assert (run.values.tolist(), run.budgets.tolist()) == ([0.2, 0.05, 0.1], [9, 9, 1])
    assert run.metrics["seconds"].tolist() == [90, 90, 10]


WANDB_TABLE = b'''"Name","State","Created","Runtime","Sweep","lr","norm","iteration","val_acc"
"c-3","crashed","2026-01-03T05:00:00.000Z","5","","0.1","true","","0.99"
"b-2","finished","2026-01-02T05:00:00.000Z","7","","0.01","false","90","0.8"
"a-1","finished","2026-01-01T05:00:00.000Z","9","","0.001","true","90","0.7"'''


def test_wandb_asks_for_parameters_and_is_put_oldest_first():
    with pytest.raises(Ambiguous) as asked:
        load_upload({"export.csv": WANDB_TABLE})
    assert (asked.value.setting, asked.value.suggested[:2]) == ("parameters", ["lr", "norm"])
    run = load_upload({"export.csv": WANDB_TABLE}, parameters=["lr", "norm"])
    assert (run.values.tolist(), run.completed.tolist()) == ([0.7, 0.8, 0.99], [True, True, False])
    assert (run.metrics["iteration"][0], run.metrics["seconds"].tolist(), run.starts[0]) == (90, [9, 7, 5], 1767243600)
    assert (run.order, run.direction, run.config(1)) == ("manual", "maximize", {"lr": 0.01, "norm": False})


def test_a_folder_of_several_runs_asks_which(tmp_path):
    for seed in "01":
        shutil.copytree(FIXTURES / "smac-2.4.1", tmp_path / "bowl" / seed)
    with pytest.raises(Ambiguous) as asked:
        bodiag.load(tmp_path)
    assert asked.value.candidates == ["bowl/0", "bowl/1"]
    assert len(bodiag.load(tmp_path, study="bowl/1", objective="error")) == 14


def test_databases_and_own_files_need_no_heavy_import():
    paths = [str(FIXTURES / name) for name in ("optuna-5.1.0.db", "optuna-5.1.0.log", "version-1.jsonl")]
    code = f"import sys, bodiag; [*map(bodiag.load, {paths})]; print({{'pandas', 'optuna'}} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
