"""Workers, clusters, and a folder that keeps runs through every kind of stop."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

import bodiag
from bodiag import InputError, Problem
from bodiag.experiments.parallel import run_tasks
from bodiag.processes import Cancelled
from tests.experiments.helpers import SPACE, Sampler, without_timing

MINE = """
import os, time, numpy as np
from scale import SCALE

class Mine:
    def __init__(self, space, seed, nap=0.0):
        self.space, self.rng = space, np.random.default_rng(seed + SCALE)
        with open(os.environ["STARTED"], "a") as log:
            print(os.getpid(), file=log)
        print("chatter")
        time.sleep(nap)

    def ask(self):
        return self.space.sample(self.rng, 1)[0]

    def tell(self, config, loss):
        pass
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A user's folder, with an optimiser that logs the process of each run that it starts."""
    home = tmp_path / "home"
    home.mkdir()
    (home / "mine.py").write_text(MINE)
    (home / "scale.py").write_text("SCALE = 7\n")
    monkeypatch.setenv("STARTED", str(tmp_path / "started"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.chdir(home)
    return home


def started():
    log = Path(os.environ["STARTED"])
    return [int(pid) for pid in log.read_text().split()] if log.exists() else []


def start(*flags, nap=0.0):
    command = [
        "compare",
        "--problem",
        "sphere",
        "--generator",
        f"mine:Mine nap={nap}",
        "--seeds",
        "6",
        "--trials",
        "12",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    return subprocess.Popen([sys.executable, "-m", "bodiag", *command, "--json", *flags], **pipes)


def result_of(process):
    out, errors = process.communicate(timeout=180)
    assert process.returncode == 0, errors
    return without_timing(json.loads(out))


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("it never happened")


def kept(folder):
    return list(folder.glob("out/sphere/Mine*/seed-*.jsonl"))


def test_a_killed_worker_changes_nothing(folder):
    alone = result_of(start("--jobs", "1", nap=0.2))
    process = start("--jobs", "2", nap=0.2)
    wait_until(lambda: len(started()) > 7)
    assert started()[-1] != process.pid
    os.kill(started()[-1], signal.SIGKILL)
    assert result_of(process) == alone


@pytest.fixture
def cluster(folder, tmp_path):
    """A scheduler's address, its process, and two workers' by their ids. None of them can import `mine`."""
    about = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def dask(*words):
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *words, *local, "--scheduler-file", about]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        scheduler = dask("scheduler", "--port", "0")
        workers = [dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        wait_until(lambda: about.exists() and about.read_text().endswith("}"))
        yield json.loads(about.read_text())["address"], scheduler, {worker.pid: worker for worker in workers}


def test_a_dask_cluster_gives_the_same_with_a_worker_killed_midway(cluster):
    address, scheduler, workers = cluster
    alone = result_of(start("--jobs", "1", nap=0.3))
    process = start("--scheduler", address, nap=0.3)
    wait_until(lambda: len(started()) > 7 or process.poll() is not None)
    workers[started()[-1]].kill()
    assert result_of(process) == alone
    assert set(started()[6:]) == set(workers)

    before = len(started())
    process = start("--scheduler", address, nap=2)
    wait_until(lambda: len(started()) > before)
    scheduler.kill()
    errors = process.communicate(timeout=120)[1]
    assert process.returncode == 2 and "was lost" in errors and "Traceback" not in errors, errors


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_command_keeps_its_runs_and_goes_on_from_them(folder, stop):
    process = start("--jobs", "2", "--out", "out", nap=0.4)
    wait_until(lambda: len(kept(folder)) >= 2)
    children = psutil.Process(process.pid).children()
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)  # a terminal sends Ctrl-C to all of them
    errors = process.communicate(timeout=60)[1]
    wait_until(lambda: not any(c.is_running() and c.status() != psutil.STATUS_ZOMBIE for c in children))
    if stop == signal.SIGINT:
        assert process.returncode == 130 and "of 12 runs are kept in out" in errors and "Traceback" not in errors
    before, finished = len(started()), len(kept(folder))
    assert finished < 6
    result_of(start("--jobs", "1", "--out", "out", nap=0.4))
    assert len(started()) - before == 6 - finished + 1  # and one repeat


def test_kept_runs_are_reused_until_a_file_that_the_generator_reads_changes(folder):
    (folder / "scale.py").write_text("SCALE = int(open('scale.txt').read())")
    (folder / "scale.txt").write_text("7")
    first = result_of(start("--out", "out"))
    (folder / "mine.py").write_text(f"# A comment changes nothing.\n{MINE}")
    kept(folder)[0].write_text(kept(folder)[0].read_text()[:900])
    out, errors = start("--out", "out").communicate()
    assert without_timing(json.loads(out)) == first and json.loads(out)["timing"]["reused"] == 11
    assert "Reused 11 of 12 runs from out." in errors
    assert len(started()) == 6 + 1 + 1  # one repeat, and the run that was cut short
    (folder / "scale.txt").write_text("8")
    out, errors = start("--out", "out").communicate()
    assert without_timing(json.loads(out)) == result_of(start()) != first
    assert "Reused 6 of 12" in errors and "it now proposes other trials" in errors


def test_a_script_s_own_classes_reach_workers(folder):
    script = f"""{MINE}
import bodiag
problem = bodiag.Problem(bodiag.Space(bodiag.Float("x", 0, 1)), lambda config: config["x"])
one, two = (bodiag.compare(problem, [Mine], 3, 5, jobs=jobs).headline for jobs in (1, 2))
assert one == two
"""
    (folder / "script.py").write_text(script)
    subprocess.run([sys.executable, "script.py"], check=True, capture_output=True)
    assert started()[0] not in started()[3:]


def nap(seconds, poll):
    time.sleep(seconds)
    return os.getpid()


def test_workers_join_only_when_enough_work_is_left():
    def processes(tasks):
        seen = set()
        run_tasks(tasks, lambda index, pid: seen.add(pid))
        return seen

    assert processes([(nap, 0)] * 20) == {os.getpid()}
    many = processes([(nap, 0.5)] * 6)
    assert os.getpid() in many and (len(many) > 1 or os.cpu_count() == 1)


def test_what_cannot_be_sent_or_keeps_crashing_is_explained():
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent to another process"):
        bodiag.compare(Problem(SPACE, lambda config: lock.locked()), [Sampler], 2, 2, jobs=2)
    with pytest.raises(InputError, match="died twice"):
        run_tasks([(lambda code, poll: os._exit(code), 1)], print, jobs=2)
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        run_tasks([(nap, 0)], print, scheduler="nonsense://address")
    with pytest.raises(InputError, match="either jobs or a scheduler"):
        run_tasks([], print, jobs=2, scheduler="tcp://127.0.0.1:1")


def test_cancelling_stops_busy_workers_and_leaves_no_thread_behind():
    threads, seen, load = set(threading.enumerate()), [], bytes(10**6)
    tasks = [(lambda seconds, poll: load and nap(seconds, poll), 600 * bool(i)) for i in range(20)]
    with pytest.raises(Cancelled):
        run_tasks(tasks, lambda index, pid: seen.append(pid), 2, None, seen.__len__)
    wait_until(lambda: set(threading.enumerate()) <= threads)
    assert len(seen) == 1 and not psutil.pid_exists(seen[0])


def test_overlapping_calls_limit_threads_and_leave_the_limits_as_they_were():
    script = """
import threading, numpy
from threadpoolctl import threadpool_info
from bodiag.experiments.parallel import run_tasks

def limit():
    return threadpool_info()[0]["num_threads"]

def first_task(*ignored):
    second.start()
    inside.wait()
    return limit()

inside, first_done, seen, before = threading.Event(), threading.Event(), {}, limit()
second = threading.Thread(target=run_tasks, args=([(lambda *_: (inside.set(), first_done.wait()), 0)], print, 1))
run_tasks([(first_task, 0)], seen.__setitem__, jobs=1)
first_done.set()
second.join()
assert (seen, limit()) == ({0: 1}, before)
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"OPENBLAS_NUM_THREADS": "2"}, check=True)
