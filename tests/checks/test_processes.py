"""bodiag.check with its real worker processes, and optimisers that misbehave in them."""

import importlib.util
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

import bodiag
from benchmarks.checks_families import Compass, OnePlusOne
from bodiag import InputError


@pytest.fixture(autouse=True)
def no_process_is_left():
    before = set(psutil.Process().children(recursive=True))
    yield
    assert set(psutil.Process().children(recursive=True)) <= before


def misbehaving(act):
    class Misbehaving(OnePlusOne):
        def ask(self):
            return act() if self.asked == 30 else super().ask()

    return Misbehaving


def spin():
    while True:
        pass


@pytest.mark.parametrize(
    ("act", "seen", "traceback"),
    [
        (lambda: 1 / 0, "At trial 30, it raised ZeroDivisionError", "1 / 0"),
        (lambda: sys.exit(3), "SystemExit: 3", "in ask"),
        (lambda: os._exit(7), "ended with status 7", ""),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "was killed", ""),
        (lambda: os._exit(5) if os.fork() else time.sleep(600), "ended with status 5", ""),
        (lambda: input(), "EOFError", "in ask"),
        (lambda: [0.5], "returned [0.5], which is not a dict", ""),
        (lambda: {}, "no value for the active parameter 'z'", ""),
        (lambda: {"z": threading.Lock()}, "not a number", ""),
        (spin, "no answer within the time limit", "in spin"),
    ],
)
def test_a_fault_gets_one_clear_result(act, seen, traceback):
    report = bodiag.check(misbehaving(act), jobs=2, timeout=2 if act is spin else 60)
    [failure] = report.failures
    assert failure.name == "in-space" and seen in failure.message and traceback in failure.traceback
    assert "worker.py" not in failure.traceback
    assert len(failure.run) == 30


def test_a_crash_in_one_check_spoils_no_other():
    class Fragile(Compass):
        def tell(self, config, loss):
            print("told", loss)
            os.write(1, b"noise")
            if loss != loss:
                os._exit(1)
            super().tell(config, loss)

    report = bodiag.check(Fragile, jobs=1)
    assert [result.name for result in report.failures] == ["failed-trials"]
    assert report["pending"].status == "pass"


def test_the_result_does_not_depend_on_jobs_and_counts_every_trial(tmp_path):
    tally = tmp_path / "asks"

    class Counting(Compass):
        def ask(self):
            with tally.open("a") as file:
                file.write(".")
            return super().ask()

    seen = []
    alone = bodiag.check(Counting, seed=3, jobs=1, progress=lambda done, total: seen.append((done, total)))
    assert tally.stat().st_size == alone.trials <= 8000
    assert seen == sorted(seen, key=lambda pair: pair[0]) and seen[-1] == (alone.trials, alone.trials)
    assert bodiag.check(Counting, seed=3, jobs=3).to_dict() == alone.to_dict()


@pytest.mark.parametrize("leak", ["string hashes", "class attribute"])
def test_a_run_that_depends_on_its_process_fails_seed(leak):
    class Leaky(OnePlusOne):
        built = 0

        def __init__(self, space, seed):
            Leaky.built += 1
            super().__init__(space, seed + (abs(hash("salt")) if leak == "string hashes" else Leaky.built))

    report = bodiag.check(Leaky, jobs=1)
    assert [result.name for result in report.failures] == ["seed"]
    hashing = leak == "string hashes"  # the suite's own processes all hash alike, so the other checks can go on
    assert ("PYTHONHASHSEED" in report["seed"].message) == hashing
    assert report["converges"].status == ("pass" if hashing else "skipped")


def test_cancelling_ends_a_busy_optimiser_and_is_no_pass():
    done = []
    sleeper = misbehaving(lambda: time.sleep(600))
    report = bodiag.check(sleeper, timeout=600, progress=lambda n, _: done.append(n), cancel=lambda: done[-1] >= 30)
    assert report.cancelled and not report.passed and not report.failures


def test_a_script_needs_no_main_guard(tmp_path):
    source = (Path(__file__).parents[2] / "examples" / "my_tpe.py").read_text()
    (tmp_path / "script.py").write_text(f"{source}\nimport bodiag\nprint(bodiag.check(MyTPE).failures[0].name)")
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("direction\n", "")


@pytest.mark.parametrize("name", ["loose", "json.loose"])
def test_a_module_that_is_on_no_path_is_sent_along(tmp_path, monkeypatch, name):
    (tmp_path / "loose.py").write_text(
        "class Loose:\n  def __init__(s, space, seed): pass\n  ask = tell = lambda s: 42"
    )
    spec = importlib.util.spec_from_file_location(name, tmp_path / "loose.py")
    monkeypatch.setitem(sys.modules, name, importlib.util.module_from_spec(spec))
    spec.loader.exec_module(sys.modules[name])
    assert "returned 42" in bodiag.check(sys.modules[name].Loose)["in-space"].message


def test_bad_input_is_refused():
    lock = threading.Lock()
    for generator, settings, words in [
        ("tpee", {}, "Did you mean 'tpe'"),
        ("tpe", {"gamm": 1}, "gamm"),
        ("tpe", {"jobs": 0}, "jobs"),
        ("tpe", {"timeout": -1}, "timeout"),
        (lambda: None, {}, "space, seed"),
        (lambda space, seed: object(), {}, "has no ask"),
        (lambda space, seed: lock, {}, "cannot be sent to another process"),
    ]:
        with pytest.raises(InputError, match=words):
            bodiag.check(generator, **settings)
