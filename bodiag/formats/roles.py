"""What a column can be for: the words that `roles=`, `--role` and the dashboard's form share."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from bodiag import text
from bodiag.columns import Column
from bodiag.errors import InputError, unknown
from bodiag.formats.names import key

Role = Literal[
    "objective", "minimize", "maximize", "parameter", "metric", "ignored",
    "number", "name", "state", "phase", "error", "feasible", "constraint", "budget", "seed", "seconds", "start", "end",
    "study", "generation", "step", "fold", "measure", "enqueued", "counter", "curve", "grid",
]  # fmt: skip
Roles = dict[str, Role]

#: The roles that a user can give, and what each means. Readers also find a row counter, a curve's point and a grid's.
ROLES: dict[Role, str] = {
    "objective": "the result to judge",
    "minimize": "an objective; lower is better",
    "maximize": "an objective; higher is better",
    "parameter": "a setting that was searched",
    "metric": "another result",
    "ignored": "left out",
    "number": "the order of trials",
    "name": "what a trial is called",
    "state": "complete, failed or pruned",
    "phase": "warm-up or model",
    "error": "why a trial failed",
    "feasible": "whether constraints held",
    "constraint": "broken above zero",
    "budget": "the best comes from the highest",
    "seed": "configurations recur over it",
    "seconds": "how long a trial took",
    "start": "when a trial started",
    "end": "when a trial ended",
    "study": "tells searches apart",
    "generation": "a round of several trials",
    "step": "a row for each epoch of a trial",
    "fold": "a row for each fold of a trial",
    "measure": "a row for each metric, named here",
    "enqueued": "filled if picked by hand",
}
OBJECTIVES: tuple[Role, ...] = ("objective", "minimize", "maximize")


class ColumnRole(NamedTuple):
    """How one column was read.

    Attributes:
        name: The column's name.
        role: What it is taken for.
        examples: A few of its values, as text.
        doubt: What makes that role a guess; empty if nothing does.
    """

    name: str
    role: Role
    examples: str
    doubt: str = ""


def examples(column: Column) -> str:
    """The first few different values of `column`, as text."""
    rows = np.flatnonzero(~np.isnan(column.data))[:200]
    firsts = np.sort(np.unique(column.data[rows], return_index=True)[1])[:3]
    return ", ".join(text.value(column.value(row))[:30] for row in rows[firsts])


def having(roles: Mapping[str, Role], *wanted: Role) -> list[str]:
    """The columns whose entry in `roles` is one of those `wanted`."""
    return [name for name, role in roles.items() if role in wanted]


def checked(roles: object) -> Roles:
    """The `roles` that a user gave, or an `InputError` if they are not a dict from columns to `ROLES`."""
    if not isinstance(roles, Mapping):
        raise InputError('Give the roles as a dict, such as {"minutes": "metric"}.')
    for role in roles.values():
        if str(role) not in ROLES:
            raise unknown("role", role, ROLES)
    return {str(name): role for name, role in roles.items()}


def spelled(wanted: str, names: Iterable[str]) -> str | None:
    """The one of `names` that is `wanted`, as it is or in another letter case."""
    alike = [name for name in names if key(name) == key(wanted)]
    return wanted if wanted in alike else alike[0] if len(alike) == 1 else None
