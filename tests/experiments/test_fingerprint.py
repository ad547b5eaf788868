import os
import subprocess
import sys

import pytest

import bodiag
from bodiag.experiments.comparison.fingerprint import fingerprint

SOURCE = """
import dataclasses, enum, functools, logging, threading
import numpy as np
import pandas as pd

LOG, LOCK, NAMES = logging.getLogger("mine"), threading.Lock(), {"alpha", "beta", "gamma"}
DATA, FRAME = np.arange(5000), pd.DataFrame({"a": [1.5, 2.5], "b": ["u", "v"]})

class Kind(enum.Enum):
    GREEDY = 11

@dataclasses.dataclass
class Settings:
    width: float = 0.25

@functools.lru_cache
def helper(x, power=2):
    return [x**power * 3 for _ in NAMES]

class Base:
    @property
    def size(self):
        return 17

class Mine(Base):
    RATE = 0.5

    def ask(self):
        with LOCK:
            LOG.debug(Kind.GREEDY)
            return helper(DATA), FRAME, Settings(), super().size

def unrelated():
    return 99
"""


def of(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return fingerprint(namespace["Mine"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.5\n", "0.6\n"),
        ("* 3", "+ 3"),
        ("power=2", "power=4"),
        ("return 17", "return 18"),
        ("5000", "5001"),
        ("2.5", "2.6"),
        ('"v"', '"w"'),
        ("gamma", "delta"),
        ("0.25", "0.26"),
        ("= 11", "= 12"),
    ],
)
def test_whatever_the_class_reaches_changes_it(old, new):
    assert of(SOURCE.replace(old, new)) != of(SOURCE)


@pytest.mark.parametrize("name", ["digits", "iris", "sphere"])
def test_using_a_problem_does_not_change_it(name):
    problem = bodiag.problem(name)
    before = fingerprint(problem)
    bodiag.optimize(problem, "tpe", 4)
    assert fingerprint(problem) == before


def test_it_ignores_the_process_the_layout_and_unrelated_code():
    def elsewhere(source, hash_seed):
        script = f"{source}\nimport bodiag.experiments.comparison.fingerprint as f\nprint(f.fingerprint(Mine))"
        env = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, check=True).stdout

    assert elsewhere(SOURCE, "1") == elsewhere("# a comment\n" + SOURCE.replace("99", "100"), "2")
