"""What the three swarms share: particles in the unit cube, their bests, and one move per iteration."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bodiag.errors import InputError
from bodiag.generators.options import Option, Presets, resolve
from bodiag.generators.pending import Pending, ranked_loss, values_of
from bodiag.generators.registry import Notes
from bodiag.space import Array, Config, Space, reflect

#: The run's length where the caller gives none.
ASSUMED_TRIALS = 200
_NUDGES = (0.3, 0.5, 0.5, 0.7, 1, 1, 1.5, 2, 3, 0)  # in levels; after the last, a repeat stands

SWARM_OPTIONS = (
    Option("preset", None, "'paper' is the published set-up for network weights in [-5, 5].", (None, "paper")),
    Option("particles", None, "How many particles. None sizes the swarm to the run's length.", (None,), int, 2, 10_000),
    Option(
        "experience",
        None,
        "A point to start around, such as last time's best. None starts anywhere.",
        (None, "centre"),
        point=True,
    ),
    Option("rho", 0.1, "How far from `experience` particles start, as a share of each range.", (), float, 1e-6, 1),
)
ITERATIONS = Option(
    "iterations", None, "The iterations over which the swarm calms down. None is the whole run.", (None,), int, 1
)
#: The paper's ρ = 1 is a tenth of a weight's range, and its experience vector is near zero.
PAPER = {"particles": 30, "experience": "centre", "rho": 0.1}


@dataclass(frozen=True, eq=False)
class SwarmExplanation:
    """The swarm as it stood when the latest ask's iteration began. Points are rows of the unit cube.

    Attributes:
        iteration: How many times the swarm had moved.
        particle: The row of `positions` that was asked.
        positions: Where each particle was.
        personal_bests: The best point that each had seen.
        personal_losses: The loss there; infinite until a particle has a finite one.
        global_best: The best of those points; None until there is a finite loss.
        inertia: The share of its velocity that a particle kept; None for QPSO.
        restart: Whether this iteration scattered the particles afresh.
    """

    iteration: int
    particle: int
    positions: Array
    personal_bests: Array
    personal_losses: Array
    global_best: Array | None
    inertia: float | None
    restart: bool


class Swarm(ABC):
    """Hands out one iteration's positions, then moves on with whatever results it has; late ones still count.

    Args:
        space: The parameters to search.
        seed: The seed of all its random draws.
        trials: The run's length. None assumes 200.
        **options: Values for the subclass's `OPTIONS`.

    Attributes:
        settings: Every option's value.
        phase: "warmup" until the swarm first moves by a result, and then "model".
        notes: The latest ask's `iteration`, `restart` and, where there is one, `inertia`.
    """

    OPTIONS: ClassVar[tuple[Option, ...]]
    PRESETS: ClassVar[Presets]

    def __init__(self, space: Space, seed: int = 0, trials: int | None = None, **options: Any) -> None:
        self.settings = resolve(self.OPTIONS, self.PRESETS, options)
        self._space, self._rng = space, np.random.default_rng(seed)
        self._trials = trials or ASSUMED_TRIALS
        self._size = self.settings.particles or min(max(round(0.8 * math.sqrt(self._trials)), 4), 30)
        self._experience = _experience(space, self.settings.experience)
        self._positions = self._scatter()
        self._bests, self._losses = self._positions.copy(), [math.inf] * self._size
        self._pending: Pending[tuple[int, Array]] = Pending(space)
        self._seen: set[bytes] | None = set() if np.isfinite(space.levels).any() else None
        self._iteration, self._particle = 0, -1
        self._inertia: float | None = None
        self._restart = False
        self._prepare()
        self.phase = "warmup"
        self._begin()

    def _prepare(self) -> None:  # noqa: B027
        """Set up whatever else the particles carry."""

    @abstractmethod
    def _move(self, leader: int) -> Array:
        """The next positions, which may lie outside the cube. `leader` holds the global best."""

    def ask(self) -> Config:
        """The next particle's position as a configuration. After the last particle, the swarm moves."""
        self._particle += 1
        if self._particle == self._size:
            self._advance()
        particle = self._particle
        config = self._configs[particle]
        self._pending.add(config, self._values[particle], (particle, self._positions))
        return config

    def tell(self, config: Config, loss: float) -> None:
        """Learn the `loss` of `config`; NaN is a failure. A config that was not asked for is an `InputError`."""
        loss = ranked_loss(loss)
        if (handle := self._pending.pop(config)) is None:
            raise InputError("A swarm can only be told a config that it asked for, once. Start it from `experience`.")
        particle, positions = handle
        if loss < self._losses[particle]:
            self._losses[particle], self._bests[particle] = loss, positions[particle]

    def explain(self) -> SwarmExplanation:
        """The state behind the latest ask."""
        bests, losses = self._moved_by
        return SwarmExplanation(
            iteration=self._iteration,
            particle=max(self._particle, 0),
            positions=self._positions.copy(),
            personal_bests=bests.copy(),
            personal_losses=np.array(losses),
            global_best=bests[np.argmin(losses)].copy() if min(losses) < math.inf else None,
            inertia=self._inertia,
            restart=self._restart,
        )

    def _advance(self) -> None:
        self._iteration, self._particle, self._restart = self._iteration + 1, 0, False
        best = min(self._losses)
        if best == math.inf:  # nothing to steer by yet
            self._positions = self._scatter()
        else:
            self.phase, leader = "model", self._losses.index(best)
            if math.inf in self._losses:  # a particle that has only failed has nowhere of its own to return to
                self._bests[np.isinf(self._losses)] = self._bests[leader]
            moved = self._move(leader)
            # Stopping half-way to a wall, and not on it, keeps particles from piling up on one point.
            self._positions = np.where((moved < 0) | (moved > 1), (self._positions + (moved > 1)) / 2, moved)
        self._begin()

    def _begin(self) -> None:
        self._values = self._space.decode(self._positions)
        if self._seen is not None:
            self._avoid_repeats(self._seen)
        self._configs = self._space.to_configs(self._values)
        self._moved_by = self._bests.copy(), self._losses.copy()
        self.notes = Notes(iteration=self._iteration, restart=int(self._restart))
        if self._inertia is not None:
            self.notes["inertia"] = self._inertia

    def _avoid_repeats(self, seen: set[bytes]) -> None:
        """Nudge each particle that has landed on a configuration already tried, further each time, but not for ever."""
        waiting = list(range(self._size))
        for reach in _NUDGES:
            repeats = []
            for particle in waiting:
                if (key := self._values[particle].tobytes()) in seen:
                    repeats.append(particle)
                seen.add(key)
            if not (waiting := repeats) or not reach:
                return
            nudges = self._rng.normal(0, reach / self._space.levels, (len(waiting), len(self._space)))
            self._positions[waiting] = reflect(self._positions[waiting] + nudges)
            self._values[waiting] = self._space.decode(self._positions[waiting])

    def _scatter(self) -> Array:
        """Fresh positions: x = e + ρR, reflected into the cube; uniform where there is no experience."""
        uniform = self._rng.random((self._size, len(self._space)))
        near = reflect(self._experience + self.settings.rho * (2 * uniform - 1))
        return np.where(np.isnan(near), uniform, near)

    def _progress(self) -> float:
        """t/T."""
        return min(self._iteration / (self.settings.iterations or math.ceil(self._trials / self._size)), 1.0)


def _experience(space: Space, given: Any) -> Array:
    """The experience vector as a unit row, NaN where it says nothing."""
    if given is None or isinstance(given, str):
        return np.full(len(space), np.nan if given is None else 0.5)
    if isinstance(given, Mapping):
        return space.encode(values_of(space, dict(given))[None])[0]
    row = np.array([x if isinstance(x, float | int | np.number) else -1 for x in given], dtype=float)
    if len(row) != len(space) or not ((row >= 0) & (row <= 1)).all():
        raise InputError(f"experience must be a config, or {len(space)} numbers from 0 to 1, one for each parameter.")
    return row
