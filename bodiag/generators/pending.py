"""Asks that still await their tell."""

import math
from collections.abc import Mapping
from typing import Generic, TypeVar

import numpy as np

from bodiag.errors import InputError
from bodiag.space import Array, Config, Space

Handle = TypeVar("Handle")


class Pending(Generic[Handle]):
    """Finds the ask that a told config of `space` answers, be it the very dict that was handed out or a copy."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._asks: dict[int, tuple[Config, Array, Handle]] = {}  # holding the dict keeps its id from being reused

    def add(self, config: Config, values: Array, handle: Handle) -> None:
        """Remember that `config`, with this row of `values`, was asked for, and the `handle` to return for it."""
        self._asks[id(config)] = (config, values, handle)

    def handles(self) -> list[Handle]:
        """The handle of each ask that awaits its tell, oldest first."""
        return [handle for _, _, handle in self._asks.values()]

    def pop(self, config: Config) -> Handle | None:
        """Forget the oldest ask for `config`, and return its handle; None if there is none."""
        if (ask := self._asks.get(id(config))) and ask[0] is config:  # after unpickling, the ids are stale
            return self._asks.pop(id(config))[2]
        for key, (asked, _, _) in self._asks.items():
            if asked == config:
                return self._asks.pop(key)[2]
        # The caller may have changed the dict that it was given.
        told = values_of(self._space, config)
        for key, (_, values, _) in self._asks.items():
            if np.allclose(values, told, rtol=1e-12, atol=0, equal_nan=True):
                return self._asks.pop(key)[2]
        return None

    def take(self, config: Config) -> Handle:
        """`pop` for a generator that learns only from its own asks: any other `config` is an `InputError`."""
        if (handle := self.pop(config)) is None:
            raise InputError(f"tell() takes a config that ask() gave and that has no result yet, not {config!r}.")
        return handle


def values_of(space: Space, config: Config) -> Array:
    """The row of values of a `config` that came from outside; `InputError` unless it lies in `space`."""
    if not isinstance(config, Mapping):
        raise InputError(f"tell() takes the dict that ask() returned and then its loss, not {config!r}.")
    active = space.active(config)
    for p in active:
        if p.name not in config or config[p.name] not in p:
            found = f"is {config[p.name]!r}" if p.name in config else "is missing"
            raise InputError(f"This config is not in the space: {p.name!r} {found}, but the space has {p}.")
    return space.to_values([{p.name: config[p.name] for p in active}])[0]


def ranked_loss(loss: float | None) -> float:
    """A told `loss`, with every kind of failure as +∞, which sorts last."""
    try:
        return float(loss) if loss is not None and math.isfinite(loss) else math.inf
    except TypeError:
        raise InputError(f"A loss must be a number, or NaN for a failed trial, not {loss!r}.") from None
