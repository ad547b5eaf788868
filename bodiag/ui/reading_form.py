"""The one form that shows how a file is read, column by column, and can overrule it. No error takes it away."""

import math
import re
from typing import Any

import streamlit as st

from bodiag.formats import ROLES, Ambiguous
from bodiag.formats.loading import Preview
from bodiag.formats.roles import OBJECTIVES, ColumnRole, Role
from bodiag.ui import show
from bodiag.ui.forms import DIRECTIONS
from bodiag.ui.sources import SavedRun

MOST_COLUMNS = 48  # that have a control at once; the others can be picked by name
_FIRST: tuple[Role, ...] = ("objective", "parameter", "metric")


def ask(source: SavedRun, loaded: Preview, key: str) -> None:
    """Fill the page with the question or error that `source` gave when it was `loaded`, and the form under it.

    `key` tells this run's controls from those of others.
    """
    error = loaded.error
    if isinstance(error, Ambiguous):
        show.title(source.label, "The file does not settle everything, and a wrong guess would give a wrong verdict.")
        show.note(error.question, "warn", "One question before the verdict")
        show.caption("Each column is filled in with its likeliest role. Change what is wrong or missing, and apply.")
    else:
        show.title(source.label, "It cannot be read as it stands.")
        show.note(str(error), "bad")
    if loaded.columns or len(loaded.choices.get("study", ())) > 1:
        draw(source, loaded, key)
    if source.settings and not isinstance(error, Ambiguous) and st.button("Forget my answers"):
        source.settings = {}
        st.rerun()


def draw(source: SavedRun, loaded: Preview, key: str) -> None:
    """Draw the form for `source` as it was `loaded`. Applying it changes the source's settings. `key` is as above."""
    settings, run = source.settings, loaded.run
    key = f"read-{key}-{settings}-{[column[:2] for column in loaded.columns]}"
    columns = _listed(loaded.columns, key)
    goals = [column.name for column in loaded.columns if column.role == "objective"]
    now = {"study": settings.get("study"), "objective": settings.get("objective")}
    now["direction"] = loaded.direction or settings.get("direction")
    picked = dict(now)
    with st.form(key, border=False):
        if len(studies := loaded.choices.get("study", [])) > 1:
            picked["study"] = _menu("Study", studies, now["study"], f"{key}-study")
        if len(goals) > 1:
            picked["objective"] = _menu("Judge one objective alone", goals, now["objective"], f"{key}-alone")
        if loaded.columns and not (run and len(run.objectives) > 1):
            at = list(DIRECTIONS).index(now["direction"]) if now["direction"] in DIRECTIONS else None
            picked["direction"] = st.radio(
                "Direction", DIRECTIONS, at, DIRECTIONS.__getitem__, key=f"{key}-way", horizontal=True
            )
        with st.container(horizontal=True, gap="small"):
            roles = {column.name: _role_menu(column, settings, f"{key}-role-{column.name}") for column in columns}
        before = typed = "" if settings.get("optimum") is None else str(settings["optimum"])
        if run:
            typed = st.text_input("Best possible value, if known", before, key=f"{key}-best").strip()
        beside = st.container()
        if st.form_submit_button("Apply", type="secondary" if run else "primary"):
            if typed and not _is_finite(typed):
                with beside:
                    show.note(f"Write a number, such as 0.95, or nothing; not {typed!r}.", "bad")
                return
            changed = {setting: value for setting, value in picked.items() if value != now[setting]}
            answers = _answered(settings, loaded, changed, roles)
            moved = {name for name, role in roles.items() if role in OBJECTIVES} != set(goals) & roles.keys()
            stale = run is not None and typed == before and bool(changed or moved)  # it was another result's optimum
            source.settings = answers | {"optimum": float(typed) if typed and not stale else None}
            st.rerun()


def _is_finite(words: str) -> bool:
    try:
        return math.isfinite(float(words))
    except ValueError:
        return False


def _listed(columns: list[ColumnRole], key: str) -> list[ColumnRole]:
    """In a wide table, those in doubt, the objective and the parameters come first."""
    if len(columns) <= MOST_COLUMNS:
        return columns
    ranked = sorted(columns, key=lambda c: (not c.doubt, _FIRST.index(c.role) if c.role in _FIRST else len(_FIRST)))
    rest = [column.name for column in ranked[MOST_COLUMNS:]]
    hidden = set(rest) - set(st.multiselect(f"Show some of {len(rest):,} more columns", rest, key=f"{key}-more"))
    return [column for column in columns if column.name not in hidden]


def _menu(label: str, options: list[str], current: str | None, key: str) -> str | None:
    return (
        st.selectbox(label, options, options.index(current) if current in options else None, key=key, width=520)
        or current
    )


def _role_now(column: ColumnRole, settings: dict[str, Any]) -> Role:
    """What the visitor has asked for, even if the reading failed before it got there."""
    return (settings.get("roles") or {}).get(column.name, column.role)


def _role_menu(column: ColumnRole, settings: dict[str, Any], key: str) -> Role:
    role = _role_now(column, settings)
    options = list(dict.fromkeys([*ROLES, role]))
    with st.container(width=230, gap="xxsmall", border=bool(column.doubt)):
        picked = st.selectbox(_as_code(column.name), options, options.index(role), _described, key=key)
        show.caption(column.examples or "empty")
        if column.doubt:
            show.caption(f"A guess: it {column.doubt}.")
    return picked


def _described(role: Role) -> str:
    return f"{role}: {ROLES[role]}" if role in ROLES and role not in (*_FIRST, "ignored") else role


def _as_code(name: str) -> str:
    """A label is Markdown, except inside a fence that is longer than any in the `name`."""
    fence = "`" * (max(map(len, re.findall("`+", name)), default=0) + 1)
    return f"**{fence} {' '.join(name.split())[:80]} {fence}**"


def _answered(
    settings: dict[str, Any], loaded: Preview, changed: dict[str, Any], picked: dict[str, Role]
) -> dict[str, Any]:
    """The `settings` once the visitor has `changed` some, and has `picked` these roles or let them stand."""
    if "study" in changed and settings.get("study"):  # answers about one study say nothing about another
        return {"study": changed["study"]}
    shown, given = {column.name: column for column in loaded.columns}, settings.get("roles") or {}
    moved = {name: role for name, role in picked.items() if role != _role_now(shown[name], settings)}
    asked = loaded.error.setting if isinstance(loaded.error, Ambiguous) else None
    accepted = {"objective": ["objective"], "parameters": ["parameter"]}.get(asked or "", [])
    kept = {name: column.role for name, column in shown.items() if column.doubt or column.role in accepted}
    settings = dict(settings)
    if moved and settings.pop("parameters", None):  # from the command line; roles take their place
        kept |= {name: c.role for name, c in shown.items() if c.role in ("parameter", "metric", "ignored")}
    if any(role in OBJECTIVES or shown[name].role == "objective" for name, role in moved.items()):
        others = [name for name, column in shown.items() if column.role == "objective" and name not in moved]
        replaced = len(others) == 1 and "objective" in moved.values()
        kept |= dict.fromkeys(others, "metric" if replaced else "objective")
        given = {name: role for name, role in given.items() if not (replaced and name in others)}
        settings |= {"objective": None, "direction": None}
    return settings | changed | {"roles": (kept | given | moved) or None}
