"""The quantum-behaved particle swarm."""

from typing import ClassVar

from bodiag.generators.options import Option, Presets, document_options
from bodiag.generators.swarm import ITERATIONS, PAPER, SWARM_OPTIONS, Swarm
from bodiag.space import Array


@document_options
class Qpso(Swarm):
    """The generator "qpso", a quantum-behaved particle swarm (Sun et al., 2004).

    Particles have no velocity: each lands at random around a point between its own best and the swarm's.

    Args:
        space: The parameters to search.
        seed: The same seed, told the same losses, asks for the same configurations.
        trials: The run's length, by which it sizes itself and calms down. None assumes 200.
        **options: Any of the options below, as keywords.
    """

    OPTIONS = (
        *SWARM_OPTIONS,
        ITERATIONS,
        Option("beta_max", 0.9, "How widely particles land at the start.", (), float, 0.01, 2),
        Option("beta_min", 0.5, "How widely they land at the end.", (), float, 0.01, 2),
    )
    PRESETS: ClassVar[Presets] = {"paper": {**PAPER, "beta_max": 1.0, "beta_min": 0.5}}

    def _move(self, leader: int) -> Array:
        """x = φ·pbest + (1 − φ)·gbest ± β|m − x|·ln(1/u), where m is the mean pbest. ±ln(1/u) is a Laplace draw."""
        s, x = self.settings, self._positions
        beta = s.beta_max - (s.beta_max - s.beta_min) * self._progress()
        phi = self._rng.random(x.shape)
        attractors = phi * self._bests + (1 - phi) * self._bests[leader]
        return attractors + beta * abs(self._bests.mean(axis=0) - x) * self._rng.laplace(size=x.shape)
