"""One run of an optimiser on a tiny problem, and its record."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from bodiag import engine, generators
from bodiag.checks.landscapes import LOWEST, Bowl, Branches
from bodiag.generators.registry import Generator, GeneratorLike, accepts
from bodiag.problems import Problem
from bodiag.run import Run
from bodiag.space import Array, Choice, Config, Space, is_number
from bodiag.trials import Trial

#: The length that every optimiser is told to expect. A shorter run is cut off, so it is the start of a longer one.
HORIZON = 200
BATCH = 8
USUAL_HASH_SEED = 1
FAILING_SHARE = 0.3
_TOLD_ON_FAILURE = {"nan": math.nan, "inf": math.inf, "high": 1.0}


class OutOfSpace(Exception):
    """`ask` returned something other than a config of the space."""


@dataclass(frozen=True)
class Experiment:
    """What to run.

    Attributes:
        landscape: The problem.
        seed: The optimiser's seed.
        trials: How many trials to run. It is always told to expect `HORIZON`.
        scale: The optimiser is told `scale * loss + shift`.
        shift: See `scale`.
        failures: What it is told of a failed trial: NaN, infinity or a high loss. If given, trials fail on the 30% of
            the unit square that is farthest from the optimum in x, and close to the first trial.
        order: "plain" answers each ask at once. "batches" asks eight times and then tells in reverse. "crossed" tells
            the same losses in the same order, but with the configs in the order asked. "lagged" keeps up to three
            trials pending, and never tells the newest.
        hash_seed: If given, the suite uses a new process with this PYTHONHASHSEED, and a short run comes first.
    """

    landscape: Bowl | Branches
    seed: int
    trials: int = HORIZON
    scale: float = 1.0
    shift: float = 0.0
    failures: Literal["nan", "inf", "high"] | None = None
    order: Literal["plain", "batches", "crossed", "lagged"] = "plain"
    hash_seed: int | None = None

    @property
    def plain(self) -> bool:
        """Whether it asks nothing unusual of an optimiser."""
        return (self.scale, self.shift, self.failures, self.order) == (1, 0, None, "plain")

    def but(self, **changes: Any) -> "Experiment":
        """The same, with `changes` to its fields."""
        return dataclasses.replace(self, **changes)

    @property
    def bowl(self) -> Bowl:
        """The landscape, where it is known to be a bowl."""
        assert isinstance(self.landscape, Bowl)
        return self.landscape

    def mirrored(self) -> "Experiment":
        """The same with the optimum on the other side of the last parameter."""
        *others, last = self.bowl.at
        return self.but(landscape=Bowl(self.bowl.space, (*others, round(1 - last, 4))))

    def run(self, generator: GeneratorLike, **options: Any) -> "Trace":
        """Run `generator` with `options` in this process, where a debugger can follow. Its errors come through."""
        return Trace(self, tuple(self.play(self.build(generator, options))))

    def build(self, generator: GeneratorLike, options: Mapping[str, Any]) -> Generator:
        """An optimiser for this experiment, from `generator` and its `options`."""
        return generators.generator(generator, self.landscape.space, self.seed, HORIZON, **options)

    def play(self, optimiser: Generator) -> Iterator[Trial]:
        """The trials of `optimiser` as they end, with the landscape's own losses."""
        space = self.landscape.space
        problem, watched = Problem(space, self._objective()), _Watched(optimiser, self)
        loop = engine.search(problem, watched, self.trials) if self.order == "plain" else self._jumble(problem, watched)
        for trial in loop:  # values of inactive parameters are harmless, and dropped
            yield trial._replace(config={p.name: _plain(trial.config[p.name]) for p in space.active(trial.config)})

    def _objective(self) -> Callable[[Config], float]:
        if self.failures is None:
            return self.landscape
        bowl, tried = self.bowl, []

        def failing(config: Config) -> float:
            tried.append(point := (config["x"], config["y"]))
            far_side = (1 - point[0] if bowl.at[0] < 0.5 else point[0]) < FAILING_SHARE
            return math.nan if far_side or math.dist(point, tried[0]) < 0.05 else bowl(config)

        return failing

    def _jumble(self, problem: Problem, watched: "_Watched") -> Iterator[Trial]:
        asked: list[tuple[Config, Config, str | None]] = []
        group, ahead = (2, 1) if self.order == "lagged" else (BATCH, 0)
        for start in range(0, self.trials, group):
            while len(asked) < min(start + group + ahead, self.trials):
                config = watched.ask()
                asked.append((config, dict(config), watched.phase))
            due = asked[start : start + group]
            for (oldest, _, _), (config, copy, phase) in zip(due, reversed(due), strict=True):
                loss, error = engine.evaluate(problem, copy)
                watched.tell(oldest if self.order == "crossed" else config, loss)
                yield Trial(copy, loss, phase, error)


class _Watched:
    """Stands between the loop and the optimiser, to vet each proposal and to distort each loss."""

    def __init__(self, optimiser: Any, experiment: Experiment) -> None:
        self._optimiser, self._experiment, self._asks = optimiser, experiment, 0
        self._extras = {"cost": 1.0} if accepts(optimiser.tell, "cost") else {}

    @property
    def phase(self) -> str | None:
        phase = getattr(self._optimiser, "phase", None)
        return phase if isinstance(phase, str) and phase in ("warmup", "model") else None

    def ask(self) -> Config:
        config = self._optimiser.ask()
        if fault := _stray(self._experiment.landscape.space, config):
            raise OutOfSpace(f"At trial {self._asks}, {fault}.")
        self._asks += 1
        return config

    def tell(self, config: Config, loss: float) -> None:
        e = self._experiment
        told = _TOLD_ON_FAILURE[e.failures] if e.failures and math.isnan(loss) else e.scale * loss + e.shift
        self._optimiser.tell(config, told, **self._extras)


def _stray(space: Space, config: object) -> str | None:
    """Why this is no config of the space, if it is not."""
    if not isinstance(config, Mapping):
        return f"ask() returned {config!r:.80}, which is not a dict"
    for p in space.active(config):
        if p.name not in config:
            return f"ask() gave no value for the active parameter {p.name!r}"
        value = _plain(config[p.name])
        # A space forgives a rounding error beyond a bound, but a learner that checks its arguments does not.
        if value not in p or not (isinstance(p, Choice) or p.low <= value <= p.high):
            if isinstance(p, Choice):
                reason = f"not among {list(p.choices)}"
            elif not is_number(value) or value != value:
                reason = "not a number"
            elif p.low <= value <= p.high:
                reason = f"off the steps of {p.step:g} from {p.low:g}"
            else:
                reason = f"outside [{p.low:g}, {p.high:g}]"
            return f"ask() gave {p.name} = {value!r:.80}, which is {reason}"
    return None


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


@dataclass(frozen=True)
class Fault:
    """Why a run ended early.

    Attributes:
        kind: It declined the space, refused its options, left the space, raised or died, or gave no answer.
        message: What happened, in words.
        traceback: Where, if that is known.
    """

    kind: Literal["unsupported", "refused", "stray", "crash", "hang"]
    message: str
    traceback: str = ""


@dataclass(frozen=True, eq=False)
class Trace:
    """What an experiment gave.

    Attributes:
        experiment: What was run.
        trials: Those that ended, with the landscape's own losses.
        fault: Why it ended early, if it did.
    """

    experiment: Experiment
    trials: tuple[Trial, ...]
    fault: Fault | None = None

    @cached_property
    def configs(self) -> list[Config]:
        """Each trial's configuration."""
        return [trial.config for trial in self.trials]

    @cached_property
    def losses(self) -> Array:
        """Each trial's loss; NaN where it failed."""
        return np.array([trial.value for trial in self.trials])

    @cached_property
    def units(self) -> Array:
        """The trials in the unit cube, a row each."""
        space = self.experiment.landscape.space
        return space.encode(space.to_values(self.configs))

    @property
    def late(self) -> slice:
        """The second half of the trials."""
        return slice(len(self.trials) // 2, None)

    @property
    def last_third(self) -> slice:
        """The last third of the trials."""
        return slice(len(self.trials) * 2 // 3, None)

    @cached_property
    def rarity(self) -> Array:
        """On a bowl of two parameters, the chance that a random trial beats each of these."""
        return self.experiment.bowl.rarity(self.units)

    @cached_property
    def gain(self) -> float:
        """How many times rarer its best tenth of trials are than random search's: 1 is no better than random."""
        best = np.sort(self.rarity)[: max(len(self.trials) // 10, 1)]
        by_chance = (np.arange(len(best)) + 0.5) / len(self.trials)
        return float(np.exp(np.log(by_chance / best).mean()))

    @cached_property
    def late_gain(self) -> float:
        """The same for all trials of its second half. It stays high in a search that stalls near the optimum."""
        return float(np.exp(-np.log(self.rarity[self.late]).mean() - 1))

    def values(self, name: str) -> list[Any]:
        """The parameter `name`, over the trials in which it was active."""
        return [config[name] for config in self.configs if name in config]

    def first(self, count: int) -> "Trace":
        """The trace that a run of only `count` trials would give."""
        return Trace(self.experiment.but(trials=count), self.trials[:count])

    def to_run(self, name: str = "check") -> Run:
        """The run as the optimiser was told it, called `name`, to diagnose or to save."""
        e = self.experiment
        best = e.landscape.optimum_config
        return Run.of(
            [trial._replace(value=e.scale * trial.value + e.shift) for trial in self.trials],
            name=name,
            seed=e.seed,
            space=e.landscape.space,
            optimum=e.scale * LOWEST + e.shift if (e.scale > 0 and e.landscape(best) < LOWEST + 1e-9) else None,
            optimum_config=best if e.scale > 0 else None,
        )
