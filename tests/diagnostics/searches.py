"""Small runs whose right verdict is known from how they are made."""

import dataclasses
import math

import numpy as np

import bodiag
from bodiag import Choice, Float, Problem, Run, Space
from bodiag.trials import Trial

SQUARE = Space(Float("x", 0, 1), Float("y", 0, 1))


def bowl(config):
    return (config["x"] - 0.3) ** 2 + (config["y"] - 0.6) ** 2


def run_of(configs, loss=bowl, **fields):
    return Run.of([Trial(config, loss(config)) for config in configs], **fields)


def closing_in(centre=(0.3, 0.6), count=100, seed=0, rate=0.96):
    """Ten uniform points, then points ever closer to `centre`."""
    rng = np.random.default_rng(seed)
    pull = rate ** np.maximum(np.arange(count) - 9, 0)[:, None]
    points = centre + (rng.random((count, 2)) - centre) * pull
    return [{"x": x, "y": y} for x, y in points.tolist()]


def uniform(count=100, seed=0):
    return closing_in(count=count, seed=seed, rate=1)


def bare(run):
    """The run as a plain table would give it."""
    unknown = dict.fromkeys(("space", "optimum", "tolerance", "optimum_config", "generator"))
    return dataclasses.replace(run, phases=np.full(len(run), ""), options={}, **unknown)


def two_branches(deep_floor):
    """`easy` bottoms out at 0.2. `deep` is usually far worse, and bottoms out at `deep_floor`."""
    own = [Float(name, 0, 1, when={"algo": "deep"}) for name in "uvw"]
    space = Space(Choice("algo", ["easy", "deep"]), Float("x", 0, 1, when={"algo": "easy"}), *own)

    def loss(config):
        if config["algo"] == "easy":
            return 0.2 + (config["x"] - 0.4) ** 2
        return deep_floor + 1 - math.exp(-4 * sum((config[name] - 0.7) ** 2 for name in "uvw"))

    return Problem(space, loss)


def stays_easy(problem, warmup=14, extra=()):
    """A random start, any `extra` configurations, then only the easy branch."""
    start = problem.space.sample(np.random.default_rng(3), warmup)
    rest = [{"algo": "easy", "x": config["x"]} for config in closing_in((0.4, 0), 80)[10:]]
    return run_of([*start, *extra, *rest], problem.objective)


def answers(run, *optimum, **known):
    diagnosis = bodiag.diagnose(run, *optimum, **known)
    return diagnosis.converges.answer, diagnosis.correct.answer


def codes(run):
    return [finding.code for finding in bodiag.diagnose(run).findings]
