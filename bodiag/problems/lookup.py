"""An objective that looks results up instead of computing them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from bodiag.problems.base import Problem
from bodiag.space import Config, Space, is_number


class Result(NamedTuple):
    config: Config
    loss: float
    seconds: float = 1.0
    metrics: Mapping[str, float] = {}


def cell(value: Any) -> str:
    """A value as the text that identifies it, so that 0.1 + 0.2 finds the row of 0.3."""
    return f"{value:.12g}" if type(value) in (int, float) or is_number(value) else str(value)


def key(config: Config) -> frozenset[tuple[str, str]]:
    return frozenset(zip(config, map(cell, config.values()), strict=True))


@dataclass(frozen=True, eq=False)
class _Lookup:
    space: Space
    results: dict[frozenset[tuple[str, str]], Result]

    def find(self, config: Config) -> Result:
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


def lookup_problem(space: Space, results: Sequence[Result], **about: Any) -> Problem:
    """The problem of finding the best of `results`. A configuration that has none is a failed trial."""
    lookup = _Lookup(space, {key(result.config): result for result in results})
    best = min(results, key=lambda result: result.loss)
    return Problem(
        space, lookup.loss, best.loss, optimum_config=best.config, cost=lookup.seconds, metrics=lookup.metrics, **about
    )
