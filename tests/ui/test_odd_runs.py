"""Every page that shows the chosen run, on runs that break naive code."""

import dataclasses
import math

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import bodiag
from bodiag import Choice, Float, Problem, Space
from bodiag.report.diagnosis import diagnosis_report
from bodiag.trials import Curves
from bodiag.ui import launch
from bodiag.ui.launch import APP, LAUNCH, MAIN

LINE = Space(Float("x", 0, 1))
ODD_RUNS = {
    "one trial": lambda: bodiag.optimize("digits", "tpe", 1),
    "five trials": lambda: bodiag.optimize("digits", "smac", 5),
    "all failed": lambda: bodiag.optimize(Problem(bodiag.problem("digits").space, lambda c: math.nan), "tpe", 50),
    "constant loss": lambda: bodiag.optimize(Problem(LINE, lambda c: 0.0), "smac", 50),
    "one parameter": lambda: bodiag.optimize(Problem(LINE, lambda c: (c["x"] - 0.3) ** 2, 0), "tpe", 50),
    "one particle's line": lambda: bodiag.optimize(Problem(LINE, lambda c: c["x"]), "qpso", 50),
    "fifty parameters": lambda: bodiag.optimize("weights-iris", "pso", 300),
    "huge losses": lambda: bodiag.optimize(Problem(LINE, lambda c: 1e300 if c["x"] > 0.6 else -c["x"]), "tpe", 50),
    "many choices": lambda: bodiag.optimize(
        Problem(Space(Choice("c", [None, (1, 2), *map(str, range(40))])), lambda c: len(str(c))), "tpe", 60
    ),
    "maximised, with budgets, in no order": lambda: dataclasses.replace(
        bodiag.optimize("failing-bowl", "random", 60),
        direction="maximize",
        budgets=np.arange(60.0) % 3,
        order="unknown",
    ),
    "none feasible, with gaps in a second objective and in the curves": lambda: dataclasses.replace(
        bodiag.optimize("sphere", "tpe", 40),
        feasible=np.zeros(40, dtype=bool),
        other_values={"cost": np.full(40, np.nan)},
        other_objectives={"cost": "minimize"},
        curves=Curves.of([0, 0, 1], [1, 2, 2], [np.inf, 1.0, np.nan]),
        starts=np.zeros(40),
        ends=np.zeros(40),
    ),
    "six objectives": lambda: dataclasses.replace(
        bodiag.optimize("sphere", "tpe", 60),
        other_values={name: np.random.default_rng(i).random(60) * i for i, name in enumerate("abcde")},
        other_objectives=dict.fromkeys("abcde", "maximize"),
    ),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", ODD_RUNS)
def test_no_page_breaks_or_is_empty(kind, tmp_path, monkeypatch):
    (run := ODD_RUNS[kind]()).save(tmp_path / "run.jsonl")
    monkeypatch.setattr(LAUNCH, "paths", (tmp_path / "run.jsonl",))
    app = AppTest.from_file(MAIN, default_timeout=120).run()
    for name in ("budgets", "objectives"):
        app.switch_page(str(APP / "pages" / f"{name}.py")).run()
        assert not app.exception, name
        assert app.get("plotly_chart") or any("Open the sample" in button.label for button in app.button), name
    for name in ("diagnose", "warmup", "choices", "transforms", "inside"):
        app.switch_page(str(APP / "pages" / f"{name}.py")).run()
        assert not app.exception, name
        assert app.get("plotly_chart"), name
    assert "Does it converge?" in diagnosis_report([bodiag.diagnose(run)])


def test_no_upload_pushes_out_another():
    app = AppTest.from_file(MAIN, default_timeout=120).run()
    for i in range(10):
        app.file_uploader[0].upload(f"{i}.png", bytes(9)).run()
    assert app.selectbox[0].options[:10] == [f"{i}.png" for i in reversed(range(10))]


def test_a_tab_takes_no_more_uploads_once_it_holds_its_limit(monkeypatch):
    monkeypatch.setattr(launch, "ALONE", dataclasses.replace(launch.ALONE, upload_mb=1))
    app = AppTest.from_file(MAIN, default_timeout=120).run()
    for megabytes, full in ((5, False), (3, True)):
        app.file_uploader[0].upload("photo.png", bytes(megabytes * 2**20)).run()
        assert app.file_uploader[0].disabled == full
