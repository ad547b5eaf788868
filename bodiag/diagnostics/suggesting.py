"""Configurations worth trying next, for a run whose objective is not at hand."""

import warnings
from typing import Any

from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.challengers import ChallengerSearch
from bodiag.diagnostics.diagnosis import Diagnosis
from bodiag.diagnostics.judging import diagnose
from bodiag.errors import whole_number
from bodiag.space import Config, Float, Int, Space
from bodiag.structure.axes import read_axis
from bodiag.structure.spaces import infer_space

MAX_TRIALS = 1000
NOTHING_LEFT = "There is nothing to suggest: no trial completed, nothing varies, or every configuration has been tried."


def suggestions(run: Any, count: int = 10) -> list[Config]:
    """Untried configurations outside the region where a run settled, chosen as `verify` chooses its trials.

    Args:
        run: A diagnosis, or anything that `diagnose` takes.
        count: How many to give at most.

    Returns:
        Different configurations that obey the run's conditions, the most promising first. For a grid, they lie
        between its values. If there are none, a warning says why.
    """
    count = whole_number("count", count, 1, MAX_TRIALS)
    analysis = (run if isinstance(run, Diagnosis) else diagnose(run)).analysis
    configs: list[Config] = []
    if analysis is not None and analysis.encoded.varies.any():
        challengers = ChallengerSearch(analysis, search_space(analysis), seed=0)
        while len(configs) < count and (config := challengers.ask()) is not None:
            configs.append(config)
            challengers.tell(None)
    if not configs:
        warnings.warn(NOTHING_LEFT, stacklevel=2)
    return configs


def search_space(analysis: Analysis) -> Space:
    """The space that the run spans. A grid has used up its lists of numbers, so they become ranges."""
    run, space = analysis.run, infer_space(analysis.run)
    if analysis.order != "grid":
        return space
    parameters, parents = {p.name: p for p in space}, {parent for p in space for parent in p.when or ()}
    for column in run.columns:
        axis = read_axis(column, None)[0]
        if not axis.categorical and axis.low < axis.high and column.name not in parents:
            kind: Any = Int if column.integer else Float
            when = parameters[column.name].when
            parameters[column.name] = kind(column.name, axis.low, axis.high, log=axis.log, when=when)
    return Space(*parameters.values())
