"""The controls of the Compare page, and the comparison that they ask for."""

from typing import Any

import streamlit as st

from bodiag.experiments.comparison import Comparison, compare
from bodiag.experiments.comparison.labels import BASELINE
from bodiag.generators.registry import GeneratorLike
from bodiag.problems import PROBLEMS
from bodiag.settings import format_settings, parse_generator
from bodiag.ui import address, edits, forms, jobs, saved_groups, show, visitor
from bodiag.ui.launch import LAUNCH

SAMPLE: dict[str, Any] = {"problems": ("digits",), "names": ("tpe", "pso"), "seeds": 20, "trials": 100}
MAX_GENERATORS = 8


def chosen_comparison() -> Comparison | None:
    """Draw the sidebar, and return its comparison; None if that was cancelled or a question is open."""
    sources = ["Generators", "Saved runs"]
    source = address.one_of("of", sources)
    st.sidebar.radio("Compare", horizontal=True, **address.bound("of", source, sources))
    if source == "Generators":
        with st.sidebar:
            settings = _generator_controls()
        return _run(**settings)
    with st.sidebar:
        groups = saved_groups.controls()
    if len(groups) > 1:
        return saved_groups.compared(groups)
    show.note("Drop two or more groups of runs in the sidebar, a file for each seed. Until then, here is a sample.")
    return _run(**SAMPLE)


def _generator_controls() -> dict[str, Any]:
    first = [*LAUNCH.classes, "tpe"][:MAX_GENERATORS] if LAUNCH.classes else SAMPLE["names"]
    problems = address.several("Problems", "problem", PROBLEMS, SAMPLE["problems"])
    names = address.several(
        "Generators",
        "generator",
        _offered_names(),
        first,
        max_selections=MAX_GENERATORS,
        accept_new_options=True,
        help="Random search always takes part. You can also type one with options: tpe n_samples=500",
    )
    if forms.dialog_button("Add one with options", ":material/add:", len(names) >= MAX_GENERATORS):
        _add_generator(names)
    seeds = address.number("Seeds", "seeds", 1, 1000, 20, 5)
    trials = address.number("Trials a run", "trials", 1, LAUNCH.limits.trials, 100, 50)
    return {"problems": tuple(problems), "names": tuple(names), "seeds": seeds, "trials": trials}


def _offered_names() -> list[str]:
    return [name for name in LAUNCH.generators if name != BASELINE]


@st.dialog("Add a generator with options", width="large", on_dismiss=forms.close_dialog)
def _add_generator(names: list[str]) -> None:
    draft = visitor.current().drafts.setdefault("add a generator", {"generator": _offered_names()[0]})
    name = st.selectbox("Start from", **forms.drafted(draft, "generator", _offered_names()))
    options = forms.drafted_options(draft, name, expanded=True)
    if st.button("Add", type="primary") and options is not None:
        address.write({"generator": list(dict.fromkeys([*names, " ".join([name, *format_settings(options)])]))})
        forms.close_dialog()
        st.rerun()


def _offered(spec: str) -> tuple[GeneratorLike, dict[str, Any]]:
    name, options = parse_generator(spec)
    return LAUNCH.offered(name, options), options


def _run(problems: tuple[str, ...], names: tuple[str, ...], seeds: int, trials: int) -> Comparison | None:
    if not problems or not names:
        show.note("Pick a problem and a generator in the sidebar. Until then, here is a sample.")
        return _run(**SAMPLE)
    for name in names:
        _offered(name)
    runs = (len(names) + 1) * seeds
    LAUNCH.limits.require(trials, runs * len(problems))
    if slow := [name for name in problems if PROBLEMS[name].trains]:
        LAUNCH.limits.require(trials, runs * len(slow), slow[0])

    def work(progress: jobs.Progress, cancel: Any) -> Comparison:
        generators = {name: _offered(name) for name in names}
        return compare(
            problems, generators, seeds, trials, jobs=LAUNCH.limits.processes, progress=progress, cancel=cancel
        )

    # A large result is kept for its visitor alone, so that the shared cache stays small.
    small = runs * len(problems) * trials <= 20_000
    used = [parse_generator(name)[0] for name in names]
    return edits.compute(used, "Comparing", (problems, names, seeds, trials), work, shared=small)
