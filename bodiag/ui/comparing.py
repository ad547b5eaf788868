"""The controls of the Compare page, and the comparison that they ask for."""

from typing import Any

import streamlit as st

from bodiag.errors import InputError
from bodiag.experiments.comparison import Comparison, compare, compare_runs
from bodiag.experiments.comparison.labels import BASELINE
from bodiag.formats import Ambiguous, load
from bodiag.generators.registry import GeneratorLike
from bodiag.problems import PROBLEMS
from bodiag.settings import format_settings, parse_generator
from bodiag.text import distinct
from bodiag.ui import forms, jobs, show
from bodiag.ui.launch import LAUNCH

SAMPLE = {"problems": ("digits",), "names": ("tpe", "pso"), "seeds": 20, "trials": 100}
MAX_GENERATORS = 8
_BOUND: dict[str, Any] = {"bind": "query-params", "persist_state": "session"}


def chosen_comparison() -> Comparison | None:
    """Draw the sidebar, and return its comparison; None if that was cancelled or a question is open."""
    if st.sidebar.radio("Compare", ["Generators", "Saved runs"], horizontal=True, key="of", **_BOUND) == "Generators":
        with st.sidebar:
            settings = _generator_controls()
        return _run(**settings)
    with st.sidebar:
        groups = _upload_controls()
    if len(groups) > 1:
        return _read(groups)
    show.note("Drop two or more groups of runs in the sidebar, a file for each seed. Until then, here is a sample.")
    return _run(**SAMPLE)  # type: ignore[arg-type]


def _generator_controls() -> dict[str, Any]:
    first = [*LAUNCH.classes, "tpe"][:MAX_GENERATORS] if LAUNCH.classes else SAMPLE["names"]
    problems = st.multiselect("Problems", list(PROBLEMS), SAMPLE["problems"], key="problem", **_BOUND)
    names = st.multiselect(
        "Generators",
        [name for name in LAUNCH.generators if name != BASELINE],
        first,
        max_selections=MAX_GENERATORS,
        accept_new_options=True,
        help="Random search always takes part. You can also type one with options: tpe n_samples=500",
        key="generator",
        **_BOUND,
    )
    if st.button("Add one with options", icon=":material/add:", width="stretch", disabled=len(names) >= MAX_GENERATORS):
        _add_generator()
    seeds = st.number_input("Seeds", 1, 1000, 20, 5, key="seeds", **_BOUND)
    trials = st.number_input("Trials a run", 1, LAUNCH.limits.trials, 100, 50, key="trials", **_BOUND)
    return {"problems": tuple(problems), "names": tuple(names), "seeds": seeds, "trials": trials}


@st.dialog("Add a generator with options", width="large")
def _add_generator() -> None:
    name = st.selectbox("Start from", [name for name in LAUNCH.generators if name != BASELINE], key="adding")
    try:
        spec = " ".join([name, *format_settings(forms.option_widgets(LAUNCH.generators[name], f"adding-{name}"))])
    except InputError as error:
        show.note(str(error), "bad")
        return

    def add() -> None:
        st.session_state.generator = list(dict.fromkeys([*st.session_state.generator, spec]))

    if st.button("Add", type="primary", on_click=add):
        st.rerun()


def _offered(spec: str) -> tuple[GeneratorLike, dict[str, Any]]:
    name, options = parse_generator(spec)
    return LAUNCH.offered(name, options), options


def _run(problems: tuple[str, ...], names: tuple[str, ...], seeds: int, trials: int) -> Comparison | None:
    if not problems or not names:
        show.note("Pick a problem and a generator in the sidebar. Until then, here is a sample.")
        return _run(**SAMPLE)  # type: ignore[arg-type]
    generators = {name: _offered(name) for name in names}
    runs = (len(names) + 1) * seeds
    LAUNCH.limits.require(trials, runs * len(problems))
    if slow := [name for name in problems if PROBLEMS[name].trains]:
        LAUNCH.limits.require(trials, runs * len(slow), slow[0])

    def work(progress: jobs.Progress, cancel: Any) -> Comparison:
        return compare(
            problems, generators, seeds, trials, jobs=LAUNCH.limits.processes, progress=progress, cancel=cancel
        )

    # A large result is kept for its visitor alone, so that the shared cache stays small.
    small = runs * len(problems) * trials <= 20_000
    return jobs.compute("Comparing", (problems, names, seeds, trials), work, shared=small)


def _upload_controls() -> dict[str, list[Any]]:
    labels, uploads = [], []
    for i in range(st.number_input("Groups", 2, MAX_GENERATORS, key="groups")):
        with st.container(border=True):
            usual = ("mine", BASELINE)[i] if i < 2 else f"group {i + 1}"
            labels.append(st.text_input(f"Name of group {i + 1}", usual, key=f"label-{i}").strip() or usual)
            uploads.append(
                st.file_uploader("Its runs, a file for each seed", accept_multiple_files=True, key=f"runs-{i}")
            )
    show.caption("A group named random is the baseline. For a run that is a folder, give a zip.")
    return {label: files for label, files in zip(distinct(labels), uploads, strict=True) if files}


def _read(groups: dict[str, list[Any]]) -> Comparison | None:
    files = tuple(file.file_id for group in groups.values() for file in group)
    if st.session_state.get("answers for") != files:  # answers about other files say nothing about these
        st.session_state["answers for"], st.session_state.answers = files, {}
    answers = dict(st.session_state.answers)

    def work(progress: jobs.Progress, cancel: Any) -> Comparison:
        runs = {label: [load(forms.read_upload([f]), **answers) for f in group] for label, group in groups.items()}
        return compare_runs(runs, jobs=LAUNCH.limits.processes, cancel=cancel)

    try:
        return jobs.compute("Reading the runs", (files, tuple(groups), repr(answers)), work)
    except Ambiguous as question:
        if (answer := forms.ask(question, f"groups-{hash(files)}-{answers}")) is not None:
            st.session_state.answers[question.setting] = answer
            st.rerun()
        return None
