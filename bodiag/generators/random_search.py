"""Random search."""

import numpy as np

from bodiag.space import Config, Space


class RandomSearch:
    """Uniform draws that ignore every result: the baseline that an optimiser must beat."""

    phase = "warmup"

    def __init__(self, space: Space, seed: int) -> None:
        self._space, self._rng = space, np.random.default_rng(seed)
        self._drawn: list[Config] = []

    def ask(self) -> Config:
        if not self._drawn:
            self._drawn = self._space.sample(self._rng, 64)[::-1]
        return self._drawn.pop()

    def tell(self, config: Config, loss: float) -> None:
        pass
