"""Judge whether a hyperparameter search converges, and whether it converges to the right place.

Names load on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bodiag.checks import check as check
    from bodiag.diagnostics import diagnose as diagnose
    from bodiag.diagnostics import verify as verify
    from bodiag.diagnostics.effects import effects as effects
    from bodiag.engine import optimize as optimize
    from bodiag.errors import InputError as InputError
    from bodiag.experiments.comparison import compare as compare
    from bodiag.experiments.comparison import compare_runs as compare_runs
    from bodiag.formats import Recorder as Recorder
    from bodiag.formats import load as load
    from bodiag.generators import generator as generator
    from bodiag.generators.adapters import from_optuna as from_optuna
    from bodiag.problems import Problem as Problem
    from bodiag.problems import problem as problem
    from bodiag.run import Run as Run
    from bodiag.space import Choice as Choice
    from bodiag.space import Float as Float
    from bodiag.space import Int as Int
    from bodiag.space import Space as Space

_HOMES = {
    "Choice": "space",
    "Float": "space",
    "InputError": "errors",
    "Int": "space",
    "Problem": "problems",
    "Recorder": "formats",
    "Run": "run",
    "Space": "space",
    "check": "checks",
    "compare": "experiments.comparison",
    "compare_runs": "experiments.comparison",
    "diagnose": "diagnostics",
    "effects": "diagnostics.effects",
    "from_optuna": "generators.adapters",
    "generator": "generators",
    "load": "formats",
    "optimize": "engine",
    "problem": "problems",
    "verify": "diagnostics",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bodiag' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"bodiag.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
