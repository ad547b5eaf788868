import json
import re
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

import bodiag
from bodiag.cli import main
from bodiag.ui.launch import APP

SAMPLES = APP / "sample_runs"
SLOW = """
import random, time
class Slow:
    def __init__(self, space, seed): self.space, self.random = space, random.Random(seed)
    def ask(self):
        print("chatter")
        time.sleep(0.01)
        return {p.name: self.random.uniform(p.low, p.high) for p in self.space}
    def tell(self, config, loss): pass
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def command(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def start(*words, **popen):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-m", "bodiag", *words], **pipes, **popen)


@pytest.mark.parametrize("generator", ["random", "gp", "smac", "tpe", "pso", "pso-plain", "qpso"])
def test_run_saves_what_the_library_makes_and_diagnose_reads_it(generator):
    assert command("run", "--generator", generator, "--trials", 40, "--seed", 3, "--out", "run.jsonl").exit_code == 0
    printed = json.loads(command("diagnose", "run.jsonl", "--json").stdout)
    expected = bodiag.diagnose(bodiag.optimize("digits", generator, 40, 3)).to_dict()
    assert all(printed[key] == expected[key] for key in ("best", "converges", "correct", "findings", "best_metrics"))


def test_settings_reach_the_generator():
    command("run", "--generator", "smac", "--trials", 12, "--set", "min_points_in_model=7", "--set",
            "loss_transformer=None", "--out", "run.jsonl")  # fmt: skip
    run = bodiag.load("run.jsonl")
    assert run.options == {"min_points_in_model": 7, "loss_transformer": None}
    assert (run.phases == "warmup").sum() == 7


def test_a_file_is_replaced_only_with_force_and_never_by_a_run_that_cannot_start(folder):
    (folder / "run.jsonl").write_text("mine")
    refused = command("run", "--out", "run.jsonl")
    assert (refused.exit_code, "--force" in refused.stderr) == (2, True)
    assert command("run", "--out", "run.jsonl", "--force", "--set", "nonsense=1").exit_code == 2
    assert (folder / "run.jsonl").read_text() == "mine"
    assert command("run", "--out", "run.jsonl", "--force").exit_code == 0
    assert len(bodiag.load("run.jsonl")) == 100


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("diagnoze", "Did you mean 'diagnose'"),
        ("diagnose missing.db", "missing.db"),
        ("diagnose x --minimize --maximize", "not both"),
        ("run --problem digit", "Did you mean 'digits'"),
        ("run --set xi", "key=value"),
        ("run --set seed=3", "not an option"),
        ("run --set n_sample=3", "Did you mean 'n_samples'"),
        ("run --generator nowhere:Class", "Cannot load"),
        ("run --out no/folder/run.jsonl", "run.jsonl"),
        ("run --trials 0", "trials must be"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_creates_nothing(folder, words, message):
    result = command(*words.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not list(folder.iterdir())


def test_strict_fails_on_a_no():
    statuses = [
        command("diagnose", SAMPLES / f"{name}.jsonl", "--strict").exit_code for name in ("sound", "trapped", "random")
    ]
    assert statuses == [0, 1, 1]
    assert command("diagnose", SAMPLES / "trapped.jsonl").exit_code == 0


def test_one_bad_file_does_not_cost_the_others_their_verdicts():
    result = command("diagnose", SAMPLES / "sound.jsonl", "missing.csv", SAMPLES / "trapped.jsonl", "--json")
    assert [json.loads(line)["correct"]["answer"] for line in result.stdout.splitlines()] == ["yes", "no"]
    assert (result.exit_code, "missing.csv" in result.stderr) == (2, True)


def test_an_open_direction_names_the_flags_that_settle_it(folder):
    (folder / "run.csv").write_text("number,value,params_x,state\n0,1,5,COMPLETE\n1,2,6,COMPLETE\n")
    assert "--minimize or --maximize" in command("diagnose", "run.csv").stderr
    assert json.loads(command("diagnose", "run.csv", "--maximize", "--json").stdout)["best"]["value"] == 2
    assert json.loads(command("diagnose", "--minimize", "run.csv", "--json").stdout)["best"]["value"] == 1


def test_a_report_replaces_an_earlier_report_but_no_other_file(folder):
    (folder / "run.jsonl").write_bytes(saved := (SAMPLES / "sound.jsonl").read_bytes())
    (folder / "notes.html").write_text("mine")
    targets = [["a.html"], ["a.html"], ["notes.html"], ["run.jsonl", "--force"]]
    assert [command("diagnose", "run.jsonl", "--html", *target).exit_code for target in targets] == [0, 0, 2, 2]
    assert ((folder / "notes.html").read_text(), (folder / "run.jsonl").read_bytes()) == ("mine", saved)


def test_markup_and_control_codes_in_names_stay_text(folder):
    (folder / "run.csv").write_text("trial,loss,[bold]x[/bold] :smile:\n0,1,a\x1b[2Jb\n1,2,[/c]\n")
    printed = command("diagnose", "run.csv").stdout
    assert r"[bold]x[/bold] :smile: = a\x1b[2Jb" in printed
    assert "\x1b" not in printed


def test_json_holds_nothing_that_a_users_class_prints(folder):
    (folder / "slow.py").write_text(SLOW + "import os; os.write(1, b'imported')")
    out, err = start("run", "--problem", "sphere", "--generator", "slow:Slow", "--trials", "3", "--json").communicate()
    assert (json.loads(out)["trials"], "chatter" in err) == (3, True)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_keeps_its_trials(folder, name):
    (folder / "slow.py").write_text(SLOW)
    words = "run --problem sphere --generator slow:Slow --trials 4000 --out run.jsonl"
    process = start(*words.split(), preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while process.poll() is None and sum(path.read_text().count("\n") for path in folder.glob("run.jsonl")) < 12:
        time.sleep(0.02)
    process.send_signal(getattr(signal, name))
    err = process.communicate()[1]
    assert 10 <= len(bodiag.load("run.jsonl")) < 4000
    if name == "SIGINT":
        assert (process.returncode, err.splitlines()[-1]) == (
            130,
            "Stopped. The trials that finished are in run.jsonl.",
        )


def test_a_full_disk_is_explained_and_keeps_the_trials_so_far():
    resource = pytest.importorskip("resource")
    words = "run --problem sphere --trials 1000 --out run.jsonl"
    process = start(*words.split(), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)))
    err = process.communicate()[1]
    kept = len(bodiag.load("run.jsonl"))
    assert (process.returncode, "Traceback" in err) == (2, False)
    assert kept > 10
    assert re.search(rf"\b{kept} ", err)


def test_list_names_problems_generators_and_options():
    printed = command("run", "--list").stdout
    assert all(word in printed for word in ("two-wells", "qpso", "fill_deactivated_value"))


def test_a_generator_that_crashes_is_located_and_its_trials_are_kept(folder):
    (folder / "frail.py").write_text(SLOW.replace("loss): pass", "loss): assert loss < 60, 'too high'"))
    result = command("run", "--problem", "sphere", "--generator", "frail:Slow", "--out", "run.jsonl")
    assert (result.exit_code, "crashed at line 9 of frail.py: AssertionError: too high" in result.stderr) == (2, True)
    assert (bodiag.load("run.jsonl").values < 60).all()


def test_details_wait_for_verbose_and_a_finding_can_fail_the_command():
    pruned, trapped = SAMPLES / "pruned.jsonl", SAMPLES / "trapped.jsonl"
    brief, full = command("diagnose", pruned).stdout, command("diagnose", pruned, "--verbose").stdout
    assert all(
        words in brief for words in ("more trials gain", "lucky", "stopped early", "tolerance", "parameters matter")
    )
    assert ("Inferred:" in brief, "Inferred:" in full, "Read as" in full) == (False, True, True)
    assert command("diagnose", trapped, "--fail-on", "seed-reused,branch-dropped").exit_code == 1
    assert command("diagnose", trapped, "--fail-on", "seed-reused").exit_code == 0
    typo = command("diagnose", trapped, "--fail-on", "seed-reuse")
    assert (typo.exit_code, "Did you mean 'seed-reused'" in typo.output) == (2, True)
    assert command("diagnose", pruned, "--holdout", "nothing").exit_code == 2
