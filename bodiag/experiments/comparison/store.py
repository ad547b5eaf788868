"""A folder of finished runs from which a comparison goes on, and the test of whether they still hold."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, count
from os import PathLike
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np

from bodiag.engine import optimize
from bodiag.errors import InputError
from bodiag.experiments.comparison.runs import RunPlan, TimedRun
from bodiag.experiments.parallel import Poll
from bodiag.experiments.repeating import same_config
from bodiag.files import write_whole
from bodiag.formats import load
from bodiag.generators import generator_name
from bodiag.run import Run
from bodiag.space import Array
from bodiag.stats import binomial_p_value, rank_test

#: What a repeat shows: that all is as it was, exactly or within the objective's noise; or which of the two changed.
Repeat = Literal["same", "noisy", "generator", "objective"]
_SPARE_SECONDS = 1.0  # of the objective's time, for the trials of further runs
_LEAST_SECONDS = 1e-5  # that the loop takes for a trial
_ALPHA = 0.001  # a false alarm costs all the runs
_ROUNDING = 1e-9  # two machines may differ in the last digits


class Store:
    """The runs of one plan, in `out/problem/generator-key/seed-N.jsonl`. The key is a digest of their settings.

    Args:
        out: The comparison's folder.
        plan: What makes the runs.

    Attributes:
        folder: Where they are.
        runs: Those that were whole when it was opened, by seed.
    """

    def __init__(self, out: str | PathLike[str], plan: RunPlan) -> None:
        p, g = plan.problem, plan.generator
        settings = p.name, list(p.space), p.measure, p.optimum, p.tolerance, p.optimum_config, plan.trials
        described = ascii([*settings, g.label, generator_name(g.kind), sorted(g.shown_options.items())])
        key = hashlib.sha256(re.sub(r" at 0x\w+", "", described).encode()).hexdigest()[:12]
        self.folder, self.runs = Path(out, _slug(p.name), f"{_slug(g.label)}-{key}"), dict[int, TimedRun]()
        try:
            (self.folder / ".timing").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot keep runs in {out}: {error.strerror}. Name a folder that can be written."
            ) from None
        for file in sorted(self.folder.glob("seed-*.jsonl")):
            with suppress(OSError, ValueError, TypeError):
                run = dataclasses.replace(load(file), reading=())
                if len(run) == plan.trials and run.seed is not None and file == self._files(run.seed)[0]:
                    self.runs[run.seed] = TimedRun(run, dict(json.loads(self._files(run.seed)[1].read_bytes())))

    def write(self, seed: int, timed: TimedRun) -> None:
        """Keep `timed` as the run of `seed`."""
        file, timing = self._files(seed)
        write_whole(timing, [json.dumps(timed.timing).encode()])
        timed.run.save(file, force=True)

    def set_aside(self) -> Path:
        """Move the runs of all seeds to a new folder under `out/outdated`, and return that."""
        places = (self.folder.parents[1] / "outdated" / str(n) / self.folder.parent.name for n in count(1))
        place = next(each for each in places if not (each / self.folder.name).exists())
        place.mkdir(parents=True, exist_ok=True)
        self.runs, moved = {}, self.folder.rename(place / self.folder.name)
        (self.folder / ".timing").mkdir(parents=True)
        return moved

    def _files(self, seed: int) -> tuple[Path, Path]:
        return self.folder / f"seed-{seed}.jsonl", self.folder / ".timing" / f"seed-{seed}.json"

    def sample(self) -> list[Run]:
        """The runs for `repeat`: the first, and as many more as a quick objective allows."""
        kept = list(self.runs.values())
        spent = accumulate(max(each.objective_seconds, _LEAST_SECONDS * len(each.run)) for each in kept)
        return [each.run for each, total in zip(kept, spent, strict=True) if each is kept[0] or total < _SPARE_SECONDS]


def repeat(plan: RunPlan, runs: Sequence[Run], poll: Poll) -> Repeat:
    """Test whether saved runs are what their plan gives now.

    The generator is told the first run's saved losses, so that noise cannot lead it astray, and must propose the same
    trials. Then the objective is evaluated at the trials of all the runs, and once more if a result differs.

    Args:
        plan: What made them.
        runs: One or more of its runs.
        poll: Called after each trial.
    """
    first, space, told = runs[0], plan.problem.space, iter(runs[0].losses.tolist())
    problem = dataclasses.replace(plan.problem, metrics=None)
    again = plan.run(dataclasses.replace(problem, objective=lambda config: next(told)), first.seed or 0, poll)
    trials = [(again.config(row), first.losses[row]) for row in range(len(first))]
    if not all(same_config(config, first.config(row)) for row, (config, _) in enumerate(trials)):
        return "generator"
    # A file holds a choice that is a tuple or an object in another form, which the objective may not take.
    others = ((run.config(row), run.losses[row]) for run in runs[1:] for row in range(len(run)))
    trials += [(c, loss) for c, loss in others if all(name in space and c[name] in space[name] for name in c)]

    def evaluated() -> Array:
        configs = (config for config, _ in trials)
        scripted: Any = SimpleNamespace(ask=lambda: next(configs), tell=lambda config, loss: None)
        return optimize(problem, lambda space, seed: scripted, len(trials), progress=lambda *counts: poll()).losses

    saved, now = np.array([loss for _, loss in trials]), evaluated()
    if not (changes := _gaps(saved, now)).any():
        return "same"
    noise = _gaps(evaluated(), now)
    higher, lower = int(np.sum(changes > 0)), int(np.sum(changes < 0))
    wider, shifted = rank_test(abs(noise), abs(changes)).p_lower, binomial_p_value(max(higher, lower), higher + lower)
    return "noisy" if noise.any() and min(wider, shifted) > _ALPHA else "objective"


def _gaps(one: Array, other: Array) -> Array:
    """`one - other`, where a failure is worse than any loss."""
    gaps = np.select([np.isnan(one), np.isnan(other)], [np.inf, -np.inf], one - other)
    return np.where(np.isclose(one, other, rtol=_ROUNDING, atol=0, equal_nan=True), 0, gaps)


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_=]+", "-", name).strip("-")[:60] or "unnamed"
