"""An objective that looks results up instead of computing them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from bodiag.problems.base import Problem
from bodiag.space import Config, Space, is_number


class StoredResult(NamedTuple):
    """What one configuration scored when it was really run.

    Attributes:
        config: The configuration.
        loss: Its result; lower is better.
        seconds: What it cost.
        metrics: Its other results, by name.
    """

    config: Config
    loss: float
    seconds: float = 1.0
    metrics: Mapping[str, float] = {}


def cell(value: Any) -> str:
    """A `value` as the text that identifies it, so that 0.1 + 0.2 finds the row of 0.3."""
    return f"{value:.12g}" if type(value) in (int, float) or is_number(value) else str(value)


def key(config: Config) -> frozenset[tuple[str, str]]:
    """What identifies `config` in a dict, whatever the order of its parameters."""
    return frozenset(zip(config, map(cell, config.values()), strict=True))


@dataclass(frozen=True, eq=False)
class _Lookup:
    space: Space
    results: dict[frozenset[tuple[str, str]], StoredResult]

    def find(self, config: Config) -> StoredResult:
        found = self.results.get(key(config)) or self.results.get(
            key({p.name: config[p.name] for p in self.space.active(config)})  # some optimisers fill in inactive ones
        )
        if found is None:
            raise LookupError("The table has no row for this configuration.")
        return found

    def loss(self, config: Config) -> float:
        return self.find(config).loss

    def seconds(self, config: Config) -> float:
        return self.find(config).seconds

    def metrics(self, config: Config) -> Mapping[str, float]:
        return self.find(config).metrics


def lookup_problem(space: Space, results: Sequence[StoredResult], **about: Any) -> Problem:
    """The problem of finding the best of `results` in `space`. A configuration that has none is a failed trial.

    `about` gives further fields of the `Problem`, such as its name.
    """
    lookup = _Lookup(space, {key(result.config): result for result in results})
    best = min(results, key=lambda result: result.loss)
    return Problem(
        space, lookup.loss, best.loss, optimum_config=best.config, cost=lookup.seconds, metrics=lookup.metrics, **about
    )
