"""The Compare page's groups of uploaded runs."""

import hashlib
import os
import re
from collections import Counter
from functools import partial
from typing import Any

import streamlit as st

from bodiag import text
from bodiag.errors import InputError
from bodiag.experiments.comparison import Comparison, compare_runs
from bodiag.formats import Ambiguous, choices, load
from bodiag.ui import address, forms, jobs, show, uploads, visitor
from bodiag.ui.launch import LAUNCH
from bodiag.ui.visitor import UploadedGroup, UploadedRun

MOST_GROUPS = 8
_DIRECTIONS = {"": "As the files say", **forms.DIRECTIONS}


def controls() -> dict[str, list[UploadedRun]]:
    """Draw a box for each of the visitor's groups, and return the runs that count, by the name of their group."""
    who = visitor.current()
    stems = [_stem(group) for group in who.groups]
    usual = [stem if stem and stems.count(stem) == 1 else f"group {i}" for i, stem in enumerate(stems, 1)]
    for i, group in enumerate(who.groups):
        with st.container(border=True):
            _group_controls(group, i, usual[i])
    if len(who.groups) < MOST_GROUPS:
        st.button("Add a group", icon=":material/add:", on_click=lambda: who.groups.append(UploadedGroup()))
    show.caption("A group named random is the baseline. For a run that is a folder, give a zip.")
    if any(group.files for group in who.groups):
        direction = address.showing("direction", who.answers.get("direction") or "", _answer_direction, _DIRECTIONS)
        st.radio("Direction", format_func=_DIRECTIONS.__getitem__, **direction)
    if others := {setting: answer for setting, answer in who.answers.items() if setting != "direction"}:
        show.caption(f"Read with {text.config(others)}.")
        st.button("Forget my answers", on_click=who.answers.clear)
    labels = text.distinct(group.label.strip() or name for group, name in zip(who.groups, usual, strict=True))
    kept = ([run for name, run in group.runs.items() if name not in group.left_out] for group in who.groups)
    return {label: runs for label, runs in zip(labels, kept, strict=True) if runs}


def _answer_direction(direction: str) -> None:
    visitor.current().answers["direction"] = direction or None


def _stem(group: UploadedGroup) -> str:
    """What the names of its files begin with: "tpe" for tpe-seed1.csv and tpe-seed2.csv."""
    shared = os.path.commonprefix([name.rpartition(".")[0] for name in group.files])  # noqa: RUF071, RUF100
    return re.sub(r"([\W_]+(seed|run))?[\W\d_]*$", "", shared[:80])


def _group_controls(group: UploadedGroup, i: int, usual: str) -> None:
    def leave_out(kept: list[str]) -> None:
        group.left_out = group.runs.keys() - set(kept)

    def empty() -> None:
        visitor.current().groups[i] = UploadedGroup()
        visitor.current().answers.clear()  # they may have been about these files

    name = address.showing(f"label-{i}", group.label, partial(setattr, group, "label"))
    st.text_input(f"Name of group {i + 1}", placeholder=usual, **name)
    uploads.box("Its runs: a file or a study for each seed", f"group-{i}", partial(_add, group))
    if not group.files:
        return
    show.caption(f"{text.count(len(group.runs), 'run')} in {text.listed(group.files, 4)}")
    if any(run.study for run in group.runs.values()):
        short = dict(zip(group.runs, text.abridged(group.runs, 16), strict=True))
        kept = [name for name in group.runs if name not in group.left_out]
        menu = address.showing(f"studies-{i}", kept, leave_out, group.runs)
        st.multiselect("Studies that count", format_func=short.__getitem__, select_all=False, **menu)
    st.button("Remove its files", key=f"empty-{i}", on_click=empty)


def _add(group: UploadedGroup, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        if data not in group.files.values():
            name = uploads.distinct_files([*group.files, name])[-1]
            studies, digest = choices({name: data}).get("study", []), hashlib.sha256(data).digest()
            group.files[name] = data
            if len(studies) > 1:
                group.runs |= {f"{name}: {study}": UploadedRun(name, study, digest, data) for study in studies}
            else:
                group.runs[name] = UploadedRun(name, None, digest, data)


def compared(groups: dict[str, list[UploadedRun]]) -> Comparison | None:
    """The comparison of these `groups`; None if it was cancelled or a question is open."""
    uses = Counter(run for runs in groups.values() for run in runs)
    if twice := next((run for run, count in uses.items() if count > 1), None):
        both = text.listed(label for label, runs in groups.items() if twice in runs)
        what = f"The study {twice.study} of {twice.file}" if twice.study else twice.file
        raise InputError(f"{what} is in {both}. A run can stand in only one group: take it out of the others.")
    answers = dict(visitor.current().answers)

    def work(progress: jobs.Progress, cancel: Any) -> Comparison:
        runs = {
            label: [load({run.file: run.data}, study=run.study, **answers) for run in group]
            for label, group in groups.items()
        }
        return compare_runs(runs, objective=answers.get("objective"), jobs=LAUNCH.limits.processes, cancel=cancel)

    settings = tuple((label, *((run.digest, run.study) for run in runs)) for label, runs in groups.items())
    try:
        return jobs.compute("Reading the runs", (settings, repr(answers)), work)
    except Ambiguous as question:
        if (answer := forms.ask(question, f"groups-{hash(settings)}-{answers}")) is not None:
            visitor.current().answers[question.setting] = answer
            st.rerun()
        return None
