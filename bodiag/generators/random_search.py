"""Random search."""

import numpy as np

from bodiag.space import Config, Space


class RandomSearch:
    """The generator "random": uniform draws that ignore every result. An optimiser must beat it.

    Args:
        space: The parameters to search, each drawn on its own scale.
        seed: The same seed gives the same draws.
    """

    phase = "warmup"

    def __init__(self, space: Space, seed: int) -> None:
        self._space, self._rng = space, np.random.default_rng(seed)
        self._drawn: list[Config] = []

    def ask(self) -> Config:
        """The next configuration: a value for each active parameter."""
        if not self._drawn:
            self._drawn = self._space.sample(self._rng, 64)[::-1]
        return self._drawn.pop()

    def tell(self, config: Config, loss: float) -> None:
        """Ignore the `loss` of `config`."""
