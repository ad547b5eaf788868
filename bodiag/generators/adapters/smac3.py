"""SMAC3's hyperparameter facade as a generator."""

import logging
import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from bodiag.generators.adapters.common import from_code, indexed, require, to_code
from bodiag.generators.pending import Pending
from bodiag.space import Choice, Config, Int, Parameter, Space


class SMAC3:
    """The generator "smac3": `HyperparameterOptimizationFacade` with its defaults, on a deterministic scenario.

    Args:
        space: The parameters to search.
        seed: The same seed, told the same losses, asks for the same configurations.
        trials: The run's length, by which SMAC3 sizes its initial design.

    Attributes:
        facade: SMAC3's own object.
    """

    def __init__(self, space: Space, seed: int, trials: int = 100) -> None:
        smac = require("smac", "smac3")
        if not (logger := logging.getLogger("smac")).level:
            logger.setLevel(logging.ERROR)
        with TemporaryDirectory() as folder:  # it writes its scenario at once, and later only when asked to
            scenario = smac.Scenario(
                _configuration_space(space),
                output_directory=Path(folder),
                deterministic=True,
                n_trials=trials,
                seed=seed % 2**31,
            )
            self.facade = smac.HyperparameterOptimizationFacade(scenario, logging_level=False, overwrite=True)
        self._space, self._rng = space, np.random.default_rng(seed)
        self._records = smac.runhistory
        self._exhausted = (StopIteration, smac.main.exceptions.ConfigurationSpaceExhaustedException)
        self._pending: Pending[Any] = Pending(space)
        self._losses: list[float] = []
        self._crashed: list[Any] = []

    def ask(self) -> Config:
        """The configuration that SMAC3 asks for next; a random one once it finds nothing new."""
        try:
            info = self.facade.ask()
            config = {p.name: from_code(p, info.config[p.name]) for p in self._space if p.name in info.config}
        except self._exhausted:  # SMAC3 stops when it finds nothing new, but a run has a fixed length
            info, config = False, self._space.sample(self._rng, 1)[0]
        self._pending.add(config, self._space.to_values([config])[0], info)
        return config

    def tell(self, config: Config, loss: float) -> None:
        """Record the `loss` of `config`. A failure is a crash at the worst loss so far, once there is one.

        SMAC3's own crash cost is infinite, and its forest cannot be fitted to that.
        """
        if not (info := self._pending.take(config)):
            return
        if math.isfinite(loss):
            self._losses.append(loss)
            self.facade.tell(info, self._records.TrialValue(loss), save=False)
        else:
            self._crashed.append(info)
        while self._crashed and self._losses:
            low, high = min(self._losses), max(self._losses)
            cost = high + 0.1 * (high - low or abs(high) or 1)
            value = self._records.TrialValue(cost, status=self._records.StatusType.CRASHED)
            self.facade.tell(self._crashed.pop(0), value, save=False)


def _configuration_space(space: Space) -> Any:
    cs = require("ConfigSpace", "smac3")
    built = cs.ConfigurationSpace()
    built.add([_hyperparameter(cs, p) for p in space])
    for p in space:
        conditions = [
            cs.InCondition(built[p.name], built[parent], [to_code(space[parent], value) for value in values])
            for parent, values in (p.when or {}).items()
        ]
        if conditions:
            built.add(cs.AndConjunction(*conditions) if len(conditions) > 1 else conditions[0])
    return built


def _hyperparameter(cs: Any, p: Parameter) -> Any:
    if p.levels == 1 or (isinstance(p, Choice) and not p.ordered):
        return cs.Categorical(p.name, list(range(int(p.levels))))
    if isinstance(p, Choice) or indexed(p):
        return cs.Integer(p.name, (0, int(p.levels) - 1))
    return (cs.Integer if isinstance(p, Int) else cs.Float)(p.name, (p.low, p.high), log=p.log)
