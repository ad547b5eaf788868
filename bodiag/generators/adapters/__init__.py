"""Other libraries' optimisers as generators. Each library is an optional extra, imported on first use."""

from bodiag.generators.adapters.hyperopt_tpe import HyperoptTPE
from bodiag.generators.adapters.optuna_sampler import OptunaCMAES, OptunaTPE, from_optuna
from bodiag.generators.adapters.smac3 import SMAC3

__all__ = ["SMAC3", "HyperoptTPE", "OptunaCMAES", "OptunaTPE", "from_optuna"]
