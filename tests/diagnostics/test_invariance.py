"""Without a known optimum, a diagnosis depends on neither the loss's units nor the parameters' names and order."""

import dataclasses
import json

import numpy as np
import pytest

import bodiag
from bodiag import Float, Run, Space
from bodiag.columns import Column
from bodiag.diagnostics import suggestions
from bodiag.plots.evidence import evidence_charts
from bodiag.trials import Trial
from tests.diagnostics.searches import bare, bowl, closing_in, run_of, uniform

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def outcome(run):
    found = bodiag.diagnose(run)
    tests = found.converges.tests + found.correct.tests
    words = found.converges.answer, found.correct.answer, found.advice.action, found.advice.since
    return (*words, [finding.code for finding in found.findings]), [test.statistic for test in tests]


def disguised(column, name, rng):
    if column.labels is None:
        return dataclasses.replace(column, name=name)
    codes = rng.permutation(len(column.labels))
    data = np.where(np.isnan(column.data), np.nan, codes[np.nan_to_num(column.data).astype(int)])
    return Column(name, data, tuple(f"label {i}" for i in range(len(codes))))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("generator", ["tpe", "qpso", "random"])
@pytest.mark.parametrize("problem", ["digits", "rosenbrock", "failing-bowl"])
def test_invariance(problem, generator, seed):
    run, rng = bare(bodiag.optimize(problem, generator, 80, seed)), np.random.default_rng(seed)
    columns = [disguised(run.columns[j], f"p{i}", rng) for i, j in enumerate(rng.permutation(len(run.columns)))]
    words, statistics = outcome(run)
    for changes in (
        {"values": run.values * 1e-9},
        {"values": run.values * 1e6 + 3e7},
        {"values": 1 - run.values, "direction": "maximize"},
        {"columns": tuple(columns)},
    ):
        other = outcome(dataclasses.replace(run, **changes))
        assert other == (words, pytest.approx(statistics, abs=1e-4))


def wide(config, count):
    return {f"p{j}": (config["x"] * (j + 1)) % 1 for j in range(count)}


POINTS = closing_in()
ODD_RUNS = {
    "empty": Run.of([]),
    "one trial": run_of(POINTS[:1]),
    "five trials": run_of(POINTS[:5]),
    "fifteen trials": run_of(closing_in(count=15, rate=0.1)),
    "all failed": run_of(POINTS, lambda config: np.nan),
    "one completed": run_of(POINTS, lambda config: 1.0 if config is POINTS[2] else np.nan),
    "constant loss": run_of(POINTS, lambda config: 1.0),
    "two losses": run_of(POINTS, lambda config: float(bowl(config) > 0.2)),
    "no parameters": Run.of([Trial({}, float(i)) for i in range(40)]),
    "one configuration": Run.of([Trial({"x": 1}, float(i % 7)) for i in range(40)]),
    "stuck": run_of(POINTS[:10] + POINTS[-1:] * 60),
    "one parameter": Run.of([Trial({"x": config["x"]}, bowl(config)) for config in POINTS]),
    "one switch": Run.of([Trial({"on": i > 9 or i % 2 == 0}, float(i % 3)) for i in range(60)]),
    "fifty parameters": Run.of([Trial(wide(config, 50), bowl(config)) for config in POINTS]),
    "huge values": run_of(POINTS, lambda config: 1.7e308 if config["x"] > 0.5 else -1.7e308 * (1 - bowl(config))),
    "huge parameters": Run.of([Trial({"x": (2 * c["x"] - 1) * 1e300, "y": c["y"]}, bowl(c)) for c in POINTS]),
    "infinite parameters": Run.of([Trial({"x": np.inf if c["x"] > 0.6 else c["x"]}, bowl(c)) for c in POINTS]),
    "text": Run.of([Trial(config | {"id": f"<run {i}>"}, bowl(config)) for i, config in enumerate(POINTS)]),
    "gaps": Run.of([Trial(config if i % 3 else {"x": config["x"]}, bowl(config)) for i, config in enumerate(POINTS)]),
    "every state": run_of(POINTS, states=np.resize(["complete", "pruned", "running", "failed", "waiting"], 100)),
    "late ones running": run_of(POINTS, states=np.repeat(["complete", "running"], [20, 80])),
    "outside a partial space": run_of(POINTS, space=Space(Float("x", 0.4, 0.5, log=True), Float("z", 0, 1))),
    "a budget each": run_of(POINTS, budgets=np.arange(100.0)),
    "long": run_of(uniform(3000)),
}


@pytest.mark.parametrize("optimum", [None, 0.0])
@pytest.mark.parametrize("name", ODD_RUNS)
@pytest.mark.filterwarnings("ignore:There is nothing to suggest")
def test_odd_runs_get_words_and_charts(name, optimum):
    diagnosis = bodiag.diagnose(ODD_RUNS[name], optimum)
    result = json.loads(json.dumps(diagnosis.to_dict(), allow_nan=False))
    sentences = [result[part]["reason"] for part in ("converges", "correct", "advice")]
    sentences += [finding["message"] for finding in result["findings"]]
    assert not {"nan", "inf"} & {word.strip(".,-%") for sentence in sentences for word in sentence.split()}
    assert result["correct"]["answer"] != "yes" or optimum is not None
    tests = diagnosis.converges.tests + diagnosis.correct.tests
    assert [chart.key for chart in evidence_charts(diagnosis)] == [test.chart for test in tests]
    assert len(suggestions(diagnosis, 2)) <= 2
    assert diagnosis.advice.reason.split()[0] in repr(diagnosis)
    assert diagnosis.plot().layout.xaxis.title.text


@pytest.mark.parametrize("name", ["empty", "five trials", "all failed", "constant loss", "no parameters"])
def test_no_evidence_gives_no_ruling(name):
    assert bodiag.diagnose(ODD_RUNS[name]).correct.answer == "undecided"
