"""An optimiser with a planted fault, to show what a failing check looks like."""

import math

from bodiag.generators import generator
from bodiag.space import Config, Space


class FaultyTPE:
    """The built-in TPE on `space` with `seed`, behind a common slip: a failed trial is recorded as a loss of 0."""

    def __init__(self, space: Space, seed: int) -> None:
        self._tpe = generator("tpe", space, seed)

    def ask(self) -> Config:
        """The next configuration."""
        return self._tpe.ask()

    def tell(self, config: Config, loss: float) -> None:
        """Record the `loss` of `config`, with the fault."""
        self._tpe.tell(config, 0.0 if math.isnan(loss) else loss)
