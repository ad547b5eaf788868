"""From a run to the parameters that matter, and the space to search next."""

from bodiag.diagnostics.effects.code import TOOLS
from bodiag.diagnostics.effects.estimating import effects
from bodiag.diagnostics.effects.results import EffectCurve, Effects, ParameterEffect

__all__ = ["TOOLS", "EffectCurve", "Effects", "ParameterEffect", "effects"]
