"""The space that a run's trials span."""

import dataclasses
from typing import Any

import numpy as np

from bodiag.columns import Column
from bodiag.run import Run
from bodiag.space import Choice, Float, Int, Mask, Parameter, Space
from bodiag.structure.axes import read_axis
from bodiag.structure.conditions import parents_of


def infer_space(run: Run, tried_only: bool = False) -> Space:
    """A space with every parameter that has a value in some trial, and with the conditions that the trials obey.

    Args:
        run: A run in which some parameter has a value.
        tried_only: Whether to allow just the values that were tried, as a table of results needs. Otherwise a
            parameter keeps its declared range, or else spans its values.

    Returns:
        The space. Where a list of values has gaps that no parent explains, None is one of its values.
    """
    parents = parents_of(run)
    parameters = []
    for j, column in enumerate(run.columns):
        active = ~np.isnan(column.data)
        declared = run.space[column.name] if run.space and column.name in run.space and not tried_only else None
        if not active.any() and not declared:
            continue
        p = declared or _parameter(column, tried_only or j in parents.values())
        if j in parents.values() and p.levels == np.inf:
            p = _parameter(column, listed=True)
        if j in parents and not p.when:
            parent = run.columns[parents[j]]
            p = dataclasses.replace(p, when={parent.name: values} if (values := _values(parent, active)) else None)
        elif (tried_only or isinstance(p, Choice)) and not declared and not active.all() and None not in p:
            p = Choice(p.name, [*_values(column, active), None])
        parameters.append(p)
    return Space(*parameters)


def _parameter(column: Column, listed: bool) -> Parameter:
    """Evenly spaced values are a range in steps, and others an ordered list."""
    axis = read_axis(column, None)[0]
    kind: Any = Int if column.integer else Float
    if not (listed or axis.categorical or axis.levels is not None or axis.low == axis.high):
        return kind(column.name, axis.low, axis.high, log=axis.log)
    values = _values(column, ~np.isnan(column.data))
    steps = np.diff(values) if column.labels is None else np.zeros(0)
    if len(steps) and np.allclose(steps, steps[0], rtol=1e-9, atol=0):
        return kind(column.name, values[0], values[-1], step=float(f"{steps[0]:.12g}"))
    return Choice(column.name, values, ordered=column.labels is None)


def _values(column: Column, rows: Mask) -> list[Any]:
    there = np.flatnonzero(rows & ~np.isnan(column.data))
    return [column.value(row) for row in there[np.unique(column.data[there], return_index=True)[1]]]
