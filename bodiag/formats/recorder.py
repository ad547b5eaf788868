"""Record a home-made loop."""

import math
import threading
import weakref
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

from bodiag.errors import InputError
from bodiag.formats.native import Writer
from bodiag.formats.settings import as_direction
from bodiag.run import Run
from bodiag.space import Space, is_number
from bodiag.trials import Trial


class Recorder:
    """Writes each trial of your own loop to a file that `load` and the dashboard open, even while it grows.

        recorder = Recorder("run.jsonl")
        recorder.add(config, loss)  # after each trial

    An existing file is replaced only with `force`. Threads may share a recorder, and it need not be closed.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        direction: str = "minimize",
        *,
        space: Space | None = None,
        optimum: float | None = None,
        force: bool = False,
    ) -> None:
        direction = as_direction(direction)
        if optimum is not None and not (is_number(optimum) and math.isfinite(optimum)):
            raise InputError(f"The optimum must be a finite number, not {optimum!r}.")
        objective = "loss" if direction == "minimize" else "value"
        header = Run.of(
            [], name=Path(path).stem, direction=direction, objective=objective, space=space, optimum=optimum
        )
        self._writer = Writer(path, header, force)
        self._lock = threading.Lock()
        self._finalizer = weakref.finalize(self, self._writer.close)

    def add(
        self,
        config: Mapping[str, Any],
        value: float | None,
        *,
        phase: Literal["warmup", "model"] | None = None,
        budget: float | None = None,
        seed: int | None = None,
        error: object = None,
    ) -> None:
        """Record one trial. A `value` of None or NaN makes it a failed one, and `error` says why."""
        if not isinstance(config, Mapping) or not all(isinstance(name, str) and name for name in config):
            raise InputError(f"A trial's config must be a dict from names to values, not {config!r}.")
        if phase not in (None, "warmup", "model"):
            raise InputError(f'A trial\'s phase must be "warmup" or "model", not {phase!r}.')
        number = _number("value", value)
        trial = Trial(dict(config), math.nan if number is None else number, phase, str(error) if error else None)
        with self._lock:
            if not self._finalizer.alive:
                raise InputError("This recorder is closed. Start a new one.")
            self._writer.add(trial, _number("budget", budget), _number("seed", seed))

    def close(self) -> None:
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _number(name: str, value: Any) -> float | None:
    try:
        return None if value is None else float(value)
    except (TypeError, ValueError):
        raise InputError(f"A trial's {name} must be a number, not {value!r}.") from None
