import json
import os
import resource
import subprocess
import sys

import pytest
from click.testing import CliRunner

from bodiag.cli import main
from tests.experiments.helpers import branching_run

QUICK = ["--problem", "sphere", "--generator", "tpe,n_samples=8", "--seeds", "5", "--trials", "40", "--jobs", "1"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def command(*arguments):
    return CliRunner().invoke(main, ["compare", *arguments])


def test_it_prints_the_headline_first_and_writes_the_downloads(folder):
    for _ in range(2):  # its own earlier files are replaced
        result = command(*QUICK, "--csv", "runs.csv", "--html", "report.html")
        assert result.stdout.startswith("tpe n_samples=8 beats random search on sphere (5 seeds of 40 trials)")
    assert len((folder / "runs.csv").read_text().splitlines()) == 11
    assert result.stdout.splitlines()[0].partition(":")[0] in (folder / "report.html").read_text(encoding="utf-8")


def test_groups_of_files_are_read_with_the_direction_given():
    for seed in range(4):
        for label, settle in (("mine", "svm"), ("random", None)):
            frame = branching_run(seed + 10 * bool(settle), settle).to_frame().drop(columns=["state", "phase"])
            frame.assign(outcome=-frame.pop("loss")).to_csv(f"{label}-{seed}.csv", index=False)
    groups = ["--runs", "mine=mine-*.csv", "--runs", "random=random-*.csv", "--objective", "outcome"]
    assert "--maximize" in command(*groups).stderr
    [board] = json.loads(command(*groups, "--maximize", "--json").stdout)["problems"]
    assert (board["direction"], board["best_branch"], board["generators"][0]["wrong_branch"]) == (
        "maximize",
        "forest",
        4,
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--runs", "mine-*.csv"], "LABEL=GLOB"),
        (["--runs", "a=x*", "--runs", "b=y*"], "No file matches 'x*'"),
        (["--runs", "a=x*", "--generator", "tpe"], "--generator is for making new runs"),
        (["--optimum", "0"], "--optimum applies only to --runs"),
        (["--maximize"], "only to a problem that is read from a file"),
        (["--generator", "nowhere:Mine"], "Cannot load nowhere:Mine"),
        (["--jobs", "0"], "jobs must be a whole number"),
        ([*QUICK, "--csv", "mine.csv"], "bodiag did not write it"),
        ([*QUICK, "--html", "no/report.html"], "There is no folder"),
    ],
)
def test_bad_input_exits_with_2_and_a_way_out(folder, arguments, words):
    (folder / "mine.csv").write_text("x,loss\n")
    result = command(*arguments)
    assert (result.exit_code, result.stdout) == (2, "") and words in result.stderr
    assert (folder / "mine.csv").read_text() == "x,loss\n"


@pytest.mark.parametrize("flag", ["--csv", "--html"])
def test_a_failed_write_leaves_the_old_file(folder, flag):
    command(*QUICK, flag, "old")
    before = (folder / "old").read_bytes()
    done = subprocess.run(
        [sys.executable, "-m", "bodiag", "compare", *QUICK, flag, "old"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, (folder / "old").read_bytes()) == (2, before) and "old file is as it was" in done.stderr


@pytest.mark.parametrize("name", ["space", "kind", "self", "seed", "trials", "generator", "cancel"])
@pytest.mark.parametrize(
    "words", [["run", "--set", "{}=1"], ["check", "tpe", "--set", "{}=1"], ["compare", "--generator", "tpe {}=1"]]
)
def test_every_command_refuses_an_option_name_that_bodiag_uses(words, name):
    result = CliRunner().invoke(main, [word.format(name) for word in words])
    assert result.exit_code == 2 and f"{name} is not an option of a generator" in result.stderr
