"""A search space from what a source declares, cut down to what its trials bear out."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from bodiag.columns import Column
from bodiag.errors import InputError
from bodiag.space import Choice, Parameter, Space, is_number


def declared(convert: Callable[[Any], Parameter | None], entries: Iterable[Any]) -> list[Parameter]:
    """Convert each entry. One that bodiag cannot express is left out, and its column is judged by its values."""
    parameters = []
    for entry in entries:
        with suppress(InputError):
            parameters.append(convert(entry))
    return [parameter for parameter in parameters if parameter is not None]


def space_of(parameters: Iterable[Parameter], columns: Mapping[str, Column]) -> Space | None:
    """The parameters that have a column and describe it, with the conditions that the trials obey."""
    kept = {p.name: p for p in parameters if p.name in columns and _describes(p, columns[p.name])}
    if not kept:
        return None
    for name, p in kept.items():
        when = {
            parent: values
            for parent, values in (p.when or {}).items()
            if parent in kept and _obeys(columns[name], columns[parent], kept[parent], values)
        }
        kept[name] = dataclasses.replace(p, when=when)
    return Space(*kept.values())


def _describes(p: Parameter, column: Column) -> bool:
    seen = np.unique(column.data[~np.isnan(column.data)])
    if isinstance(p, Choice):
        return all((n if column.labels is None else column.labels[int(n)]) in p for n in seen.tolist())
    # A value out of bounds is the optimiser's fault, and for the verdict to find; but a log scale cannot hold zero.
    return column.labels is None and not (p.log and (seen <= 0).any())


def _obeys(child: Column, parent: Column, declaration: Parameter, values: Any) -> bool:
    """Whether the child has a value only where the parent has one of `values`."""
    if declaration.levels == np.inf or not all(value in declaration for value in values):
        return False
    return bool(_takes(parent, values)[~np.isnan(child.data)].all())


def _takes(column: Column, values: Any) -> Any:
    """Which rows have one of `values`."""
    if column.labels is None:
        return np.isin(column.data, [value for value in values if is_number(value)])
    return np.isin(column.data, [code for code, label in enumerate(column.labels) if label in values])
