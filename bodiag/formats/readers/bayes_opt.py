"""The state that bayes_opt 3 saves. The log of earlier versions is a table: see `tables.dialects`."""

from typing import Any

import numpy as np

from bodiag.columns import Column
from bodiag.errors import InputError
from bodiag.formats import limits, spaces
from bodiag.formats.source import Described, checked_run
from bodiag.space import Array, Float


def is_state(document: Any) -> bool:
    """Whether a JSON `document` is such a state."""
    return isinstance(document, dict) and {"keys", "params", "target", "pbounds"} <= document.keys()


def read_state(state: dict[str, Any]) -> Described:
    """The run in a saved `state`."""
    reading = []
    if not state["target"]:
        raise InputError("It holds no trials yet.")
    limits.check_shape(len(state["params"]), len(state["params"][0]))
    points = np.array(state["params"], dtype=float)
    columns, bounds, start = {}, [], 0
    for position, name in enumerate(state["keys"]):
        spare = points.shape[1] - start - (len(state["keys"]) - position)
        width = _one_hot_width(points[:, start : start + spare + 1])
        if width > 1:
            columns[name] = Column.of(name, points[:, start : start + width].argmax(axis=1).tolist()).labelled()
            reading.append(f"The choices of {name} are saved without names, so they are numbered.")
        else:
            columns[name] = Column(name, points[:, start])
            if start == position:  # after a choice, bayes_opt saves the bounds of the wrong column
                bounds.append((name, *state["pbounds"][name]))
        start += width
    if start != points.shape[1]:
        raise InputError("Its points do not line up with its keys. Pass the optimiser's `res` to bodiag.load instead.")
    constraints = np.array(state.get("constraint_values") or [], dtype=float).reshape(len(points), -1)
    if constraints.size:
        reading.append("The constraint's limits are not saved, so the best trial may break them.")
    run = checked_run(
        columns,
        spaces.declared(lambda entry: Float(*entry), bounds),
        generator="bayes_opt",
        objective="target",
        direction="maximize",
        values=list(state["target"]),
        states=["complete"] * len(points),
        metrics={f"constraint:{index}": amounts for index, amounts in enumerate(constraints.T)},
    )
    return Described("bayes_opt's saved state", run, reading)


def _one_hot_width(block: Array) -> int:
    """How many leading columns spell one choice: a single 1 in each row, among 0s."""
    binary = np.logical_and.accumulate(np.isin(block, (0, 1)).all(axis=0))
    whole = np.flatnonzero(binary & (block.cumsum(axis=1) == 1).all(axis=0))
    return int(whole[-1]) + 1 if len(whole) else 1
