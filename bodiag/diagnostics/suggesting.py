"""Configurations worth trying next, for a run whose objective is not at hand."""

import numpy as np

from bodiag.columns import Column
from bodiag.diagnostics.challengers import ChallengerSearch
from bodiag.diagnostics.diagnosis import diagnose
from bodiag.diagnostics.encoding import EncodedRun
from bodiag.diagnostics.results import Diagnosis
from bodiag.diagnostics.stats import Mask
from bodiag.errors import whole_number
from bodiag.run import Run
from bodiag.space import Choice, Config, Float, Int, Parameter, Space

MAX_TRIALS = 1000


def suggestions(run: Run | Diagnosis, count: int = 10) -> list[Config]:
    """Up to `count` untried configurations outside the region where the run settled, the most promising first.

    They are chosen as `verify` chooses its trials. There are none if no trial completed or nothing varies.
    """
    count = whole_number("count", count, 1, MAX_TRIALS)
    analysis = (run if isinstance(run, Diagnosis) else diagnose(run)).analysis
    if analysis is None or not any(axis.varies for axis in analysis.encoded.axes):
        return []
    challengers = ChallengerSearch(analysis, space_of(analysis.run, analysis.encoded), seed=0)
    configs: list[Config] = []
    while len(configs) < count and (config := challengers.ask()) is not None:
        configs.append(config)
        challengers.tell(None)
    return configs


def space_of(run: Run, encoded: EncodedRun) -> Space:
    """The declared space if it covers every column; else one that spans the values tried."""
    if run.space and set(run.space.names) >= set(run.parameters):
        return run.space
    used = [j for j in range(len(run.columns)) if not np.isnan(encoded.unit[:, j]).all()]
    return Space(*(_parameter(run, encoded, j) for j in used))


def _parameter(run: Run, encoded: EncodedRun, j: int) -> Parameter:
    column, axis, when = run.columns[j], encoded.axes[j], None
    active = ~np.isnan(encoded.unit[:, j])
    if j in encoded.parents:
        parent = run.columns[encoded.parents[j]]
        when = {parent.name: values} if (values := _values(parent, active)) else None
    if axis.categorical or axis.levels is not None or j in encoded.parents.values() or axis.low == axis.high:
        return Choice(column.name, _values(column, active), ordered=not axis.categorical, when=when)
    if column.integer:
        return Int(column.name, round(axis.low), round(axis.high), log=axis.log, when=when)
    return Float(column.name, axis.low, axis.high, log=axis.log, when=when)


def _values(column: Column, rows: Mask) -> list[object]:
    there = np.flatnonzero(rows & ~np.isnan(column.data))
    return [column.value(row) for row in there[np.unique(column.data[there], return_index=True)[1]]]
