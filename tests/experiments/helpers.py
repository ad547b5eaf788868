"""Optimisers and runs with known behaviour."""

import numpy as np

from bodiag import Choice, Float, Problem, Run, Space
from bodiag.trials import Trial

SPACE = Space(Float("x", -1, 1))
BOWL = Problem(SPACE, lambda config: config["x"] ** 2, optimum=0, name="bowl")


class Sampler:
    """Random search over [low, high], on seeds moved by `offset`."""

    def __init__(self, space, seed, low=-1.0, high=1.0, offset=1000):
        self.rng, self.low, self.high = np.random.default_rng(seed + offset), low, high

    def ask(self):
        return {"x": self.rng.uniform(self.low, self.high)}

    def tell(self, config, loss):
        pass


def without_timing(value):
    if isinstance(value, dict):
        return {key: without_timing(item) for key, item in value.items() if key != "timing"}
    return [without_timing(item) for item in value] if isinstance(value, list) else value


def run_of(values, **fields):
    return Run.of([Trial({"x": float(i)}, value) for i, value in enumerate(values)], **fields)


def branching_run(seed, settle=None, trials=80):
    """Random trials over three branches, of which `forest` is best; after 20 of them it may settle in one."""
    rng = np.random.default_rng(seed)
    floors = {"svm": 0.2, "linear": 0.3, "forest": 0.0}
    space = Space(Choice("algo", list(floors)), *(Float(name, 0, 1, when={"algo": name}) for name in floors))
    done = []
    for trial in range(trials):
        [config] = space.sample(rng, 1)
        if settle and trial >= 20:
            config = {"algo": settle, settle: float(np.clip(rng.normal(0.6, 2 / trial), 0, 1))}
        done.append(Trial(config, floors[config["algo"]] + abs(config[config["algo"]] - 0.6)))
    return Run.of(done, name=f"run-{seed}")
