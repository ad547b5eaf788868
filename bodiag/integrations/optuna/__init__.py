"""bodiag inside an Optuna study."""

from bodiag.integrations.optuna.sampler import Sampler
from bodiag.integrations.optuna.stopping import StopWhenConverged

__all__ = ["Sampler", "StopWhenConverged"]
