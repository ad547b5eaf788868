import math
import subprocess
import sys

import pytest

import bodiag
from bodiag import Choice, Float, InputError, Int, Problem, Space
from bodiag.engine import evaluate
from tests.formats.runs import contents

LINE = Space(Float("x", 0, 1))


class Counter:
    """Asks for 0, 0.1, 0.2... in one reused dict, and keeps what it is told."""

    def __init__(self, space, seed):
        self.config, self.told = {"x": -0.1}, []
        Counter.latest = self

    def ask(self):
        self.config["x"] = round(self.config["x"] + 0.1, 1)
        return self.config

    def tell(self, config, loss):
        self.told.append(loss)


def test_failed_trials_keep_their_reason_and_the_run_goes_on():
    results = iter([lambda: 1 / 0, lambda: math.nan, lambda: math.inf, lambda: None, lambda: 0.5])
    frame = bodiag.optimize(Problem(LINE, lambda config: next(results)()), Counter, 5).to_frame(details=True)
    assert list(frame.state) == ["failed"] * 4 + ["complete"]
    assert [reason.split()[0] for reason in frame.error[:4]] == ["ZeroDivisionError:", "The", "The", "TypeError:"]
    assert [math.isnan(loss) for loss in Counter.latest.told] == [True] * 4 + [False]


def test_neither_objective_nor_generator_can_change_the_record():
    run = bodiag.optimize(Problem(LINE, lambda config: config.pop("x")), Counter, 3)
    assert list(run.to_frame().x) == list(run.to_frame().loss) == [0, 0.1, 0.2]


def test_length_and_cost_reach_generators_that_take_them():
    seen = {}

    class Curious(Counter):
        def __init__(self, space, seed, trials):
            super().__init__(space, seed)
            seen["trials"] = trials

        def tell(self, config, loss, cost):
            seen["cost"] = cost

    bodiag.optimize(Problem(LINE, lambda config: 0, cost=lambda config: 7.0), Curious, 3)
    assert seen == {"trials": 3, "cost": 7.0}


def test_progress_and_cancel():
    calls = []
    run = bodiag.optimize("sphere", "tpe", 50, progress=lambda *c: calls.append(c), cancel=lambda: len(calls) == 3)
    assert (len(run), calls) == (3, [(1, 50), (2, 50), (3, 50)])


def test_an_interrupted_run_keeps_its_finished_trials(tmp_path):
    def objective(config):
        if config["x"] > 0.35:
            raise KeyboardInterrupt
        return config["x"]

    with pytest.raises(KeyboardInterrupt):
        bodiag.optimize(Problem(LINE, objective), Counter, 10, out=tmp_path / "run.jsonl")
    assert list(bodiag.load(tmp_path / "run.jsonl").values) == [0, 0.1, 0.2, 0.3]


@pytest.mark.parametrize("stop", [RuntimeError, KeyboardInterrupt])
@pytest.mark.parametrize("finished", [0, 3])
def test_a_forced_run_that_crashes_loses_neither_run(tmp_path, stop, finished):
    class Crashing(Counter):
        def ask(self):
            if len(self.told) == finished:
                raise stop
            return super().ask()

    (path := tmp_path / "run.jsonl").write_text("old")
    for beside in ("run.partial.jsonl", "run.partial-2.jsonl"):
        with pytest.raises(stop) as raised:
            bodiag.optimize(Problem(LINE, lambda config: config["x"]), Crashing, 9, out=path, force=True)
        assert path.read_text() == "old"
        if finished:
            assert beside in raised.value.__notes__[0]
            assert len(bodiag.load(tmp_path / beside)) == finished
    assert len(list(tmp_path.iterdir())) == (3 if finished else 1)


def test_a_forced_run_that_ends_takes_the_old_files_place(tmp_path):
    (path := tmp_path / "run.jsonl").write_text("old")
    bodiag.optimize("sphere", "random", 5, out=path, force=True)
    assert [len(bodiag.load(file)) for file in tmp_path.iterdir()] == [5]


def test_an_objective_may_return_a_dict(tmp_path):
    results = [
        {"value": 0.5, "other_values": {"size": 7}, "folds": [0.4, 0.6]},
        {"value": 0.1, "feasible": False},
        {"value": 0.2, "state": "pruned", "curve": [0.2]},
        {"value": None, "metrics": {"seconds": 2}},
        {"value": 0.0, "metrics": {"test": "high"}},
        0.7,
    ]
    problem = Problem(
        LINE,
        lambda config: results[round(10 * config["x"])],
        other_objectives={"size": "minimize"},
        metrics=lambda config: {"x": config["x"]},
    )
    run = bodiag.optimize(problem, Counter, 6, out=tmp_path / "run.jsonl")
    assert repr(Counter.latest.told) == "[0.5, nan, nan, nan, nan, 0.7]"
    assert run.states.tolist() == ["complete", "complete", "pruned", "failed", "failed", "complete"]
    assert (run.values[:3].tolist(), run.feasible[1], run.curve(2)) == ([0.5, 0.1, 0.2], False, {0: 0.2})
    assert (run.objectives, run.metrics["fold1"][0], run.metrics["seconds"][3]) == (["loss", "size"], 0.6, 2)
    assert (list(run.errors), run.best_metrics) == ([3, 4], {"x": 0})
    assert contents(bodiag.load(tmp_path / "run.jsonl")) == contents(run)
    assert [evaluate(problem, {"x": x})[1] for x in (0, 0.1)] == [None, "It broke a constraint."]


@pytest.mark.parametrize(("result", "message"), [({"loss": 1}, "Choose from: value"), ({}, 'needs a "value"')])
def test_a_dict_with_the_wrong_keys_ends_the_run_at_once(result, message):
    with pytest.raises(InputError, match=message):
        bodiag.optimize(Problem(LINE, lambda config: result), Counter, 3)


def test_the_frame_has_phases_then_parameters_and_renames_clashes():
    space = Space(Choice("loss", ["hinge", None]), Int("param_loss", 1, 3), Float("trial", 0, 1))
    run = bodiag.optimize(Problem(space, lambda config: config["trial"]), "tpe", 12, min_points_in_model=5)
    frame = run.to_frame()
    assert list(frame) == ["trial", "loss", "state", "phase", "param_param_loss", "param_loss", "param_trial"]
    assert list(frame.phase) == ["warmup"] * 5 + ["model"] * 7
    assert run.parameters == ["loss", "param_loss", "trial"]


def test_configs_come_back_as_they_were_asked():
    space = Space(Choice("a", [1, 0.5]), Choice("b", [None, True, 1, (2, 3)]), Int("n", 1, 9, when={"b": None}))
    asked = []
    run = bodiag.optimize(Problem(space, lambda config: asked.append(config) or 0), "random", 40)
    assert repr([run.config(row) for row in range(40)]) == repr(asked)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("digit", "tpe"), "Did you mean 'digits'"),
        (("digits", "tep"), "no generator"),
        (("digits", "tpe", 0), "trials must be"),
        (("digits", "tpe", 10, -1), "seed must be"),
        ((lambda config: 0, "tpe"), "bodiag.Problem"),
    ],
)
def test_bad_arguments_name_the_way_out(arguments, message):
    with pytest.raises(InputError, match=message):
        bodiag.optimize(*arguments)


def test_an_unsupported_space_is_bad_input():
    def floats_only(space, seed):
        raise NotImplementedError("floats only")

    with pytest.raises(InputError, match="floats only"):
        bodiag.optimize("digits", floats_only)


def test_running_and_judging_load_no_heavy_library():
    code = "import bodiag, sys; bodiag.diagnose(bodiag.optimize('digits', 'tpe')); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "bodiag.diagnostics" in loaded
    assert not {"streamlit", "plotly", "sklearn", "pandas"} & set(loaded)
