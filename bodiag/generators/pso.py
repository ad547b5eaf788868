"""Particle swarms: the plain one, and the improved one that restarts when it stagnates."""

import math
from typing import ClassVar

from bodiag.generators.options import SWITCH, Option, Presets, document_options
from bodiag.generators.swarm import ITERATIONS, PAPER, SWARM_OPTIONS, Swarm
from bodiag.space import Array

_OPTIONS = (
    *SWARM_OPTIONS,
    Option("c1", 1.5, "The pull towards a particle's own best.", (), float, 0, 4),
    Option("c2", 1.8, "The pull towards the swarm's best.", (), float, 0, 4),
    Option("v_max", 0.2, "The longest step, as a share of each range.", (), float, 1e-6, 1),
)
#: The paper's v_max = 0.5 is a twentieth of a weight's range.
_PAPER = {**PAPER, "c1": 1.612, "c2": 1.612, "v_max": 0.05}


@document_options
class Pso(Swarm):
    """The generator "pso-plain", a particle swarm (Kennedy and Eberhart, 1995).

    Each particle keeps some of its velocity, and is pulled towards its own best point and the swarm's.

    Args:
        space: The parameters to search.
        seed: The same seed, told the same losses, asks for the same configurations.
        trials: The run's length, by which it sizes itself and calms down. None assumes 200.
        **options: Any of the options below, as keywords.
    """

    OPTIONS: ClassVar[tuple[Option, ...]] = (
        *_OPTIONS,
        Option("w", 0.5, "Inertia: the share of its velocity that a particle keeps.", (), float, 0, 1),
    )
    PRESETS: ClassVar[Presets] = {"paper": {**_PAPER, "w": 0.9}}

    def _prepare(self) -> None:
        self._velocities, self._inertia = self._launch(), self.settings.w

    def _launch(self) -> Array:
        """v = v_min + r(v_max − v_min)"""
        return self._rng.uniform(-self.settings.v_max, self.settings.v_max, self._positions.shape)

    def _move(self, leader: int) -> Array:
        """v ← wv + c₁r₁(pbest − x) + c₂r₂(gbest − x), clipped; x ← x + v"""
        s, x = self.settings, self._positions
        r1, r2 = self._rng.random((2, *x.shape))
        pull = s.c1 * r1 * (self._bests - x) + s.c2 * r2 * (self._bests[leader] - x)
        self._velocities = (pull + self._velocities * (self._inertia or 0)).clip(-s.v_max, s.v_max)
        return x + self._velocities


@document_options
class ImprovedPso(Pso):
    """The generator "pso": a particle swarm that restarts when it stagnates.

    After `patience` iterations without progress, it lowers its inertia and scatters every particle but the best.

    Args:
        space: The parameters to search.
        seed: The same seed, told the same losses, asks for the same configurations.
        trials: The run's length, by which it sizes itself and calms down. None assumes 200.
        **options: Any of the options below, as keywords.
    """

    OPTIONS = (
        *_OPTIONS,
        ITERATIONS,
        Option("w_max", 0.55, "Inertia at the start.", (), float, 0, 1),
        Option("w_min", 0.35, "The inertia that restarts work down to.", (), float, 0, 1),
        Option(
            "patience", None, "Stagnant iterations before a restart (K). None suits it to the run.", (None,), int, 1
        ),
        Option("epsilon", 0.0, "An iteration is stagnant unless the best loss falls by more than this.", (), float, 0),
        Option("perturb_best", False, "At a restart, also move the best particle a little off its best.", SWITCH),
    )
    PRESETS: ClassVar[Presets] = {
        "paper": {**_PAPER, "iterations": 100, "patience": 5, "w_max": 0.9, "w_min": 0.4, "epsilon": 1e-4}
    }

    def _prepare(self) -> None:
        self._velocities, self._inertia = self._launch(), self.settings.w_max
        self._patience = self.settings.patience or min(max(self._trials // (6 * self._size), 2), 8)
        self._stagnant, self._previous_best = 0, math.inf

    def _move(self, leader: int) -> Array:
        s, best = self.settings, self._losses[leader]
        self._stagnant = 0 if self._previous_best - best > s.epsilon else self._stagnant + 1
        self._previous_best = best
        moved = super()._move(leader)
        if self._stagnant < self._patience:
            return moved
        self._stagnant, self._restart = 0, True
        self._inertia = s.w_max - (s.w_max - s.w_min) * self._progress() ** 2
        positions, velocities = self._scatter(), self._launch()
        # The best particle flies on: left where it is, it would only repeat a trial.
        positions[leader], velocities[leader] = moved[leader], self._velocities[leader]
        if s.perturb_best:
            positions[leader] = self._bests[leader] + 0.1 * s.rho * self._rng.uniform(-1, 1, len(self._space))
        self._velocities = velocities
        return positions
