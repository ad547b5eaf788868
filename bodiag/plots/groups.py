"""A run's trials sorted into a few named, coloured groups by one parameter."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bodiag import text
from bodiag.columns import Column
from bodiag.diagnostics import Diagnosis
from bodiag.plots.theme import NEUTRAL, PALETTE, colours
from bodiag.space import Choice

MAX_GROUPS = len(PALETTE)
RANGES = ("#E3C13B", "#4FBF8B", "#2A8FBD", "#A0509A")  # from low values to high


@dataclass(frozen=True, eq=False)
class TrialGroup:
    """Trials that a chart draws alike.

    Attributes:
        name: What the legend calls them.
        colour: Their colour, in hex.
        rows: Which of the run's trials they are.
    """

    name: str
    colour: str
    rows: NDArray[np.bool_]


def split_parameter(diagnosis: Diagnosis) -> str | None:
    """The parameter to split the trials of `diagnosis` by: the top-level choice, else the one that shifted most."""
    encoded = diagnosis.encoded
    if encoded.branch is not None or not diagnosis.run.columns:
        return encoded.branch
    return parameters_by_shift(diagnosis)[0]


def parameters_by_shift(diagnosis: Diagnosis) -> list[str]:
    """The parameters of `diagnosis`, those whose values moved most from the early to the late trials first."""
    encoded, names = diagnosis.encoded, diagnosis.run.parameters

    def shares(rows: NDArray[np.intp], j: int) -> NDArray[np.float64]:
        return np.histogram(encoded.unit[rows, j], bins=5, range=(0, 1))[0] / max(len(rows), 1)

    moved = [np.abs(shares(encoded.late, j) - shares(encoded.early, j)).sum() for j in range(len(names))]
    return [names[j] for j in np.argsort(np.negative(moved), kind="stable")]


def groups(diagnosis: Diagnosis, name: str | None) -> list[TrialGroup]:
    """Sort the trials of `diagnosis` by the parameter `name`; None puts them all in one group.

    Returns:
        A group for each value, or for each quarter of a number's range; then the trials in which it was inactive.
    """
    run = diagnosis.run
    if name is None:
        return [TrialGroup("all trials", PALETTE[0], np.ones(len(run), dtype=bool))]
    inactive = np.isnan(run.column(name).data)
    found = _by_value(diagnosis, name) if few_values(run.column(name)) else _by_range(diagnosis, name)
    return [*found, TrialGroup("inactive", NEUTRAL, inactive)] if inactive.any() else found


def few_values(column: Column) -> bool:
    """Whether `column` is drawn value by value, and not in ranges."""
    return column.labels is not None or len(np.unique(column.data[~np.isnan(column.data)])) <= MAX_GROUPS


def _by_value(diagnosis: Diagnosis, name: str) -> list[TrialGroup]:
    run = diagnosis.run
    column = run.column(name)
    codes, firsts, counts = np.unique(column.data, return_index=True, return_counts=True)
    kept = [i for i in np.argsort(-counts, kind="stable") if not np.isnan(codes[i])]
    values = {codes[i]: column.value(firsts[i]) for i in sorted(kept[:MAX_GROUPS])}
    declared = run.space[name] if run.space and name in run.space else None
    untried = declared.choices if isinstance(declared, Choice) and len(declared.choices) <= MAX_GROUPS else ()
    colour = colours(map(text.value, [*values.values(), *untried]))
    found = [TrialGroup(text.value(v), colour[text.value(v)], column.data == code) for code, v in values.items()]
    if column.labels is not None:
        found.sort(key=lambda group: group.name)
    if rest := kept[MAX_GROUPS:]:
        found.append(TrialGroup(text.count(len(rest), "other value"), "#B8BEC8", np.isin(column.data, codes[rest])))
    return found


def _by_range(diagnosis: Diagnosis, name: str) -> list[TrialGroup]:
    data = diagnosis.run.column(name).data
    unit = diagnosis.encoded.unit[:, diagnosis.run.parameters.index(name)]
    quarter = np.clip(np.floor(unit * len(RANGES)), 0, len(RANGES) - 1)
    return [
        TrialGroup(f"{text.number(data[rows].min(), 3)} to {text.number(data[rows].max(), 3)}", colour, rows)
        for i, colour in enumerate(RANGES)
        if (rows := quarter == i).any()
    ]
