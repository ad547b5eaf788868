"""A run that uses every field, and a way to compare runs."""

import dataclasses
import math

import numpy as np

from bodiag import Choice, Float, Int, Run, Space
from bodiag.trials import Curves, Trial


def full_run():
    """What fixtures/version-1.jsonl holds. Neither may ever change."""
    space = Space(
        Choice("layers", [(64, 32), (8,), None, "=wide", True]),
        Float("rate", 1e-5, 1, log=True, when={"layers": [(64, 32), None]}),
        Float("größe", 0, 1, step=0.25),
        Int("loss", 1, 9, step=2),
        Choice("depth", [1, 4, math.inf, 2**70], ordered=True),
    )
    base = {"größe": 0.25, "loss": 3}
    trials = [
        Trial({"layers": (64, 32), "rate": 1 / 3, **base, "depth": 1}, 0.1 + 0.2, "warmup", None, {"inertia": 0.9}),
        Trial({"layers": None, "rate": 1e-5, **base, "depth": math.inf}, -math.inf, "warmup"),
        Trial({"layers": "=wide", **base, "depth": 2**70}, math.nan, "model", 'ValueError: "no",\nreally'),
        Trial({"layers": True, "größe": 1.0, "loss": 9, "depth": 4}, -2.5, "model", None, {"inertia": math.inf}),
        Trial({"layers": (8,), **base, "depth": 4}, 0.75),
        Trial({}, math.nan),
    ]
    return Run.of(
        trials,
        states=np.array(["complete", "complete", "failed", "pruned", "complete", "waiting"]),
        numbers=np.array([1, 2, 3, 5, 8, 13]),
        budgets=np.array([1, 1, 3, 3, 9, math.nan]),
        seeds=np.array([0, 1, 0, 1, 0, 1.0]),
        direction="maximize",
        objective="accuracy",
        order="manual",
        space=space,
        optimum=0.8,
        tolerance=0.01,
        optimum_config={"layers": (8,), "depth": math.inf},
        best_metrics={"test accuracy": 0.7},
        name="Every field",
        problem="by hand",
        generator="tpe",
        options={"bw_method": "scott", "weights": {1: 2.0}, "$tuple": [1]},
        seed=2**64,
        planned=100,
        reading=("A note.",),
    )


def wide_run():
    """What fixtures/version-2.jsonl holds: `full_run` with the fields that version 2 added. Neither may ever change."""
    numbers = np.array([0.5, math.inf, math.nan, -1, 2, math.nan])
    return dataclasses.replace(
        full_run(),
        other_objectives={"size": "minimize", "a: b": "maximize"},
        other_values={"size": numbers, "a: b": -numbers},
        metrics={"test": numbers / 3, "=fold0": numbers + 1},
        feasible=np.arange(6) != 4,
        enqueued=np.arange(6) == 0,
        curves=Curves.of([0, 0, 3], [1, 2.5, 0], [0.1, math.inf, math.nan]),
        starts=1.8e9 + np.array([0.1, 1, 2, 3, 4, math.nan]),
        ends=1.8e9 + np.array([1, 2, 3, 4, 5.25, math.nan]),
    )


def named_run():
    """`wide_run` with names for some trials."""
    return dataclasses.replace(wide_run(), names={0: "exp-56", 3: "=best, so far"})


def contents(run, without=()):
    """Every field as text, which tells 1 from 1.0 and from True, and makes NaN equal to itself."""
    fields = {field.name: getattr(run, field.name) for field in dataclasses.fields(run)}
    fields["columns"] = [(column.name, [column.value(row) for row in range(len(run))]) for column in run.columns]
    for named in ("notes", "metrics", "other_values"):
        fields[named] = {name: numbers.tolist() for name, numbers in sorted(fields[named].items())}
    fields["curves"] = [run.curve(row) for row in range(len(run))]
    plain = {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in fields.items()}
    return {name: repr(value) for name, value in plain.items() if name not in ("reading", *without)}
