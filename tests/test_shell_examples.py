"""The manual's `bodiag` commands run as they are written, in a folder with the files that they name."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest

import bodiag
from bodiag.cli import main

ROOT = Path(__file__).parents[1]
#: These would need a cluster, or rewrite the package's own files. They are parsed, like those that start a server.
NOT_RUN = ("--scheduler", "--rebuild")


def commands():
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        for block in re.findall(r"^```sh\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL):
            folder = "."
            for program, *words in filter(None, (shlex.split(line, comments=True) for line in block.splitlines())):
                if program == "cd":
                    folder = words[0]
                elif program == "bodiag":
                    yield pytest.param(folder, words, id=f"{page.name}: {' '.join(words)}")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shell")
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copy(ROOT / "examples" / "my_tpe.py", folder)
    (folder / "my_module.py").write_text("from my_tpe import MyTPE as MyClass\n")
    (folder / "runs" / "smac3_output").mkdir(parents=True)
    for seed in range(3):
        for label, generator in (("mine", "tpe"), ("random", "random")):
            bodiag.optimize("sphere", generator, 30, seed).to_frame().to_csv(folder / "runs" / f"{label}-{seed}.csv")
    for file, name in [("study.db", "one"), *(("studies.db", f"{kind}-{i}") for kind in ("tpe", "cma") for i in "01")]:
        study = optuna.create_study(storage=f"sqlite:///{folder / file}", study_name=name)
        study.optimize(lambda trial: trial.suggest_float("x", -1, 1) ** 2, n_trials=16)
    grid = pd.DataFrame([(rate, depth) for rate in (0.01, 0.1, 1) for depth in range(1, 6)], columns=["rate", "depth"])
    grid.assign(loss=grid.rate * grid.depth).to_csv(folder / "results.csv", index=False)
    grid.assign(score=grid.rate * grid.depth).to_csv(folder / "search.csv", index=False)
    ages = np.arange(60)
    pd.DataFrame({"age": ages * 7 % 60, "visits": ages % 5, "churned": ages % 5 > 1}).to_csv(
        folder / "customers.csv", index=False
    )
    return folder


@pytest.mark.parametrize(("folder", "words"), list(commands()))
def test_a_command_of_the_manual_runs(folder, words, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "here") / folder)
    context = main.make_context("bodiag", ["dashboard"])
    name = words[0] if words and words[0] in main.list_commands(context) else "dashboard"
    if name == "dashboard" or set(NOT_RUN) & set(words):
        main.get_command(context, name).make_context(name, words[words[:1] == [name] :])
        return
    short = ["--seeds", "2", "--trials", "12"] if name == "compare" and "--problem" in words else []
    done = subprocess.run([sys.executable, "-m", "bodiag", *words, *short], capture_output=True, text=True)
    assert done.returncode in ((0, 1) if name == "check" else (0,)), done.stderr
    assert "Traceback" not in done.stderr
    assert done.stdout
