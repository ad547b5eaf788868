"""The state that bayes_opt 3 saves. The log of earlier versions is a table: see `dialects`."""

from typing import Any

import numpy as np

from bodiag.columns import Column
from bodiag.errors import InputError
from bodiag.formats import limits, spaces
from bodiag.formats.history import History, as_labels
from bodiag.formats.settings import Settings
from bodiag.run import Run
from bodiag.space import Array, Float


def is_state(document: Any) -> bool:
    return isinstance(document, dict) and {"keys", "params", "target", "pbounds"} <= document.keys()


def read_state(state: dict[str, Any], settings: Settings) -> Run:
    settings.identify("bayes_opt's saved state", "bayes_opt")
    if not state["target"]:
        raise InputError("It holds no trials yet.")
    limits.check_shape(len(state["params"]), len(state["params"][0]))
    points = np.array(state["params"], dtype=float)
    columns, bounds, start = {}, [], 0
    for position, name in enumerate(state["keys"]):
        spare = points.shape[1] - start - (len(state["keys"]) - position)
        width = _one_hot_width(points[:, start : start + spare + 1])
        if width > 1:
            columns[name] = as_labels(Column(name, points[:, start : start + width].argmax(axis=1) * 1.0, integer=True))
            settings.say(f"The choices of {name} are saved without names, so they are numbered.")
        else:
            columns[name] = Column(name, points[:, start])
            if start == position:  # after a choice, bayes_opt saves the bounds of the wrong column
                bounds.append((name, *state["pbounds"][name]))
        start += width
    if start != points.shape[1]:
        raise InputError("Its points do not line up with its keys. Pass the optimiser's `res` to bodiag.load instead.")
    if state.get("constraint_values"):
        settings.say("The constraint's limits are not saved, so the best trial may break them.")
    declared = spaces.declared(lambda entry: Float(*entry), bounds)
    states = ["complete"] * len(points)
    return History(columns, {"target": state["target"]}, ["maximize"], states, declared=declared).settle(settings)


def _one_hot_width(block: Array) -> int:
    """How many leading columns spell one choice: a single 1 in each row, among 0s."""
    binary = np.logical_and.accumulate(np.isin(block, (0, 1)).all(axis=0))
    whole = np.flatnonzero(binary & (block.cumsum(axis=1) == 1).all(axis=0))
    return int(whole[-1]) + 1 if len(whole) else 1
