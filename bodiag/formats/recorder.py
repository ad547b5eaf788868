"""Record a home-made loop."""

import math
import threading
import weakref
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

from bodiag import reported
from bodiag.errors import InputError
from bodiag.formats.writer import Writer
from bodiag.run import Run, as_direction
from bodiag.space import Space, is_number


class Recorder:
    """Writes each trial of your own loop to a file that `load` and the dashboard open, even while it grows.

        recorder = Recorder("run.jsonl")
        recorder.add(config, loss)  # after each trial

    Threads may share a recorder, and it need not be closed.

    Args:
        path: The file to write.
        direction: "minimize" or "maximize".
        objective: What to call the value. By default "loss", or "value" if it is maximised.
        other_objectives: "minimize" or "maximize" for each name that `add` gets in `other_values`.
        space: The parameters' ranges and conditions.
        optimum: The best value possible, where it is known.
        force: Whether to replace an existing file, which happens at the first trial. A recorder that is still writing
            that file moves its trials to `<name>.replaced.jsonl`, and warns.

    Raises:
        InputError: An argument is wrong, or the file exists or cannot be written.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        direction: str = "minimize",
        *,
        objective: str | None = None,
        other_objectives: Mapping[str, str] | None = None,
        space: Space | None = None,
        optimum: float | None = None,
        force: bool = False,
    ) -> None:
        direction = as_direction(direction)
        if optimum is not None and not (is_number(optimum) and math.isfinite(optimum)):
            raise InputError(f"The optimum must be a finite number, not {optimum!r}.")
        objective = objective or ("loss" if direction == "minimize" else "value")
        self._others = reported.other_directions(objective, other_objectives or {})
        goals = {"direction": direction, "objective": objective, "other_objectives": self._others}
        self._writer = Writer(path, Run.of([], name=Path(path).stem, space=space, optimum=optimum, **goals), force)
        self._lock = threading.Lock()
        weakref.finalize(self, self._writer.close)

    def add(self, config: Mapping[str, Any], value: float | None, **details: Any) -> None:
        """Record one trial.

        Args:
            config: The value of each active parameter.
            value: The result. None or NaN makes it a failed trial.
            **details: Any of the keywords below.

        Keyword Args:
            other_values: The results in the other objectives, by name.
            metrics: Other numbers by name, such as a test score.
            folds: The score of each fold. They become the metrics fold0, fold1, ...
            curve: The intermediate values: a dict by step, or a list, whose steps count from 0.
            feasible: False if the trial broke a constraint.
            enqueued: True if a person picked the configuration.
            state: "pruned" if it was stopped early; or "complete" or "failed".
            phase: "warmup" or "model".
            budget: Its fidelity, such as the number of epochs.
            seed: Its seed, if configurations are repeated over seeds.
            start: When it started: a datetime, or seconds since 1970.
            end: When it ended, likewise.
            error: Why it failed.

        Raises:
            InputError: An argument is wrong, the recorder is closed, or the file cannot be written.
        """
        if not isinstance(config, Mapping) or not all(isinstance(name, str) and name for name in config):
            raise InputError(f"A trial's config must be a dict from names to values, not {config!r}.")
        reported.check_keys(result := {"value": value, **details}, self._others)
        trial = reported.trial_of(dict(config), result)
        with self._lock:
            self._writer.add(trial)
            self._writer.replace_old()

    def close(self) -> None:
        """Close the file. No trial can be added after this."""
        with self._lock:
            self._writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
