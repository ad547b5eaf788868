"""hyperopt's TPE as a generator."""

import math
from typing import Any

import numpy as np

from bodiag.generators.adapters.common import from_code, indexed, require, to_code
from bodiag.generators.pending import Pending
from bodiag.space import Choice, Config, Int, Parameter, Space


class HyperoptTPE:
    """The generator "hyperopt": `hyperopt.tpe.suggest` with its defaults.

    Args:
        space: The parameters to search.
        seed: The same seed, told the same losses, asks for the same configurations.

    Attributes:
        history: hyperopt's `Trials`.
    """

    def __init__(self, space: Space, seed: int) -> None:
        self._hyperopt = hyperopt = require("hyperopt", "hyperopt")
        self._domain = hyperopt.Domain(None, _graph(hyperopt, space))
        self.history = hyperopt.Trials()
        self._space, self._rng = space, np.random.default_rng(seed)
        self._pending: Pending[dict[str, Any]] = Pending(space)

    def ask(self) -> Config:
        """The configuration that hyperopt suggests next."""
        ids, seed = self.history.new_trial_ids(1), int(self._rng.integers(2**31 - 1))
        self.history.insert_trial_docs(self._hyperopt.tpe.suggest(ids, self._domain, self.history, seed, verbose=False))
        self.history.refresh()
        record = self.history.trials[-1]
        drawn = record["misc"]["vals"]
        config = {p.name: from_code(p, _rounded(p, drawn[p.name][0])) for p in self._space if drawn[p.name]}
        self._pending.add(config, self._space.to_values([config])[0], record)
        return config

    def tell(self, config: Config, loss: float) -> None:
        """Record the `loss` of a `config` that was asked for. NaN is told as a trial with `STATUS_FAIL`."""
        result = {"status": "fail"} if math.isnan(loss) else {"status": "ok", "loss": loss}
        self._pending.take(config).update(state=self._hyperopt.JOB_STATE_DONE, result=result)


def _rounded(p: Parameter, code: float) -> float:
    """A draw on the very edge of a quantised range may round to one level beyond it."""
    return min(max(code, 0), p.levels - 1) if indexed(p) else code


def _graph(hyperopt: Any, space: Space) -> dict[str, Any]:
    """One node a parameter. `switch` evaluates only the arm that it picks, so an inactive parameter is never drawn."""
    scope = hyperopt.pyll.scope
    nodes: dict[str, Any] = {}
    for p in space:
        node = _distribution(hyperopt.hp, p)
        for parent, values in (p.when or {}).items():
            hits = sum(scope.eq(nodes[parent], to_code(space[parent], value)) for value in values)
            node = scope.switch(scope.int(hits), None, node)
        nodes[p.name] = node
    return nodes


def _distribution(hp: Any, p: Parameter) -> Any:
    if p.levels == 1 or (isinstance(p, Choice) and not p.ordered):
        return hp.randint(p.name, int(p.levels))
    if isinstance(p, Choice) or indexed(p):
        return hp.quniform(p.name, -0.5, p.levels - 0.5, 1)
    if isinstance(p, Int):
        low, high = p.low - 0.4999, p.high + 0.4999
        return hp.qloguniform(p.name, math.log(low), math.log(high), 1) if p.log else hp.quniform(p.name, low, high, 1)
    return hp.loguniform(p.name, math.log(p.low), math.log(p.high)) if p.log else hp.uniform(p.name, p.low, p.high)
