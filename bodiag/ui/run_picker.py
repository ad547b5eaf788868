"""The sidebar that picks among a visitor's runs. The pick is in the address, and carries from page to page."""

import streamlit as st

from bodiag.diagnostics import Diagnosis
from bodiag.errors import InputError
from bodiag.problems import PROBLEMS, Problem, problem
from bodiag.run import Run
from bodiag.text import abridged, distinct
from bodiag.ui import address, forms, new_run, reading_form, show, uploads, visitor
from bodiag.ui.launch import APP, LAUNCH, SAMPLES
from bodiag.ui.sources import RunSpec, SavedRun

MOST_UPLOADS = 50  # none is ever dropped, so one more is refused
MOST_REPEATABLE = 8  # runs that were started or opened from another page; older ones can be made again
_ABOUT_A_RUN = "step", "particle", "along", "parameter", "objective", "show", "x", "y"  # settings of pages

Source = SavedRun | RunSpec


def _sources() -> dict[str, Source]:
    """The visitor's own runs, the latest first; then those from the command line, and the samples."""
    who = visitor.current()
    if not who.given:
        given: dict[str, SavedRun] = {}
        for path in LAUNCH.paths:
            name = distinct([*SAMPLES, *given, path.resolve().name])[-1]
            given[name] = SavedRun(name, path, dict(LAUNCH.settings), followed=True)
        samples = {name: SavedRun(label, APP / "sample_runs" / f"{name}.jsonl") for name, label in SAMPLES.items()}
        who.given = given | samples
    return {**dict(reversed(who.added.items())), **who.given}


def _add(source: Source) -> str:
    """Keep `source` among the visitor's runs, and return its name in an address."""
    who = visitor.current()
    if source.uploaded and sum(each.uploaded for each in who.added.values()) >= MOST_UPLOADS:
        raise InputError(f"You can keep {MOST_UPLOADS} uploads here. Remove one to make room.")
    if isinstance(source, SavedRun):
        name = source.label = distinct([*_sources(), source.label])[-1]
    else:
        name = distinct([*_sources(), source.address])[-1] if source.uploaded else source.address
    added = {other: each for other, each in who.added.items() if other != name} | {name: source}
    old = [other for other, each in added.items() if not each.uploaded][:-MOST_REPEATABLE]
    who.added = {other: each for other, each in added.items() if other not in old}
    return name


def _choose(name: str | None) -> None:
    st.session_state.run = name
    address.write({**dict.fromkeys(_ABOUT_A_RUN), address.RUN: name})


def open_run(run: Run, best_known: float | None = None) -> None:
    """Go to the diagnosis of `run`, judged against the `best_known` value of other runs if there is one."""
    name = _add(SavedRun(run.name, run, {"best_known": best_known}))
    st.switch_page(APP / "pages" / "diagnose.py", query_params={address.RUN: name})


def sample(name: str) -> Diagnosis:
    """The diagnosis of the sample run of this `name`."""
    _sources()
    diagnosis = visitor.current().given[name].read().diagnosis
    assert diagnosis is not None
    return diagnosis


def chosen_source() -> Source:
    """Where the run that `chosen_run` returned comes from."""
    return _sources()[st.session_state.run]


def problem_of(run: Run) -> str | Problem | None:
    """The problem of `run`, which is the chosen one, or None if its objective cannot be called."""
    if isinstance(source := chosen_source(), RunSpec):
        return source.problem
    return run.problem if run.problem in PROBLEMS and problem(run.problem).space == run.space else None


def offer_sample(reason: str, name: str) -> None:
    """Give the `reason` why this page does not apply to the chosen run, and a button that opens the sample `name`."""
    show.note(reason)
    st.button(f"Open the sample “{SAMPLES[name]}”", on_click=_choose, args=(name,))


def chosen_run(sample: str | None = None) -> Diagnosis:
    """Draw the sidebar, and return the diagnosis of the chosen run. The page stops here while a question is open.

    A visitor who arrives on this page with no run of their own gets `sample`, if that names one.
    """
    sources, fault = _sources(), None
    first = sample if sample and not LAUNCH.paths else next(iter(visitor.current().given))
    name = st.query_params.get(address.RUN) or st.session_state.get("run") or first
    if name not in sources:
        try:
            name = _add(RunSpec.parse(name))
        except InputError as error:
            fault = str(error)
    _sidebar(None if fault else name)
    if fault:  # another run's verdict could be taken for this one's
        st.session_state.run = None
        show.note(f"{fault} Pick a run in the sidebar, or drop the file there.", "bad", "That link cannot be followed")
        show.end_page()
    st.session_state.run = name
    address.write({address.RUN: name})
    if isinstance(source := chosen_source(), SavedRun):
        return _open(source, name)
    diagnosis = source.make()
    if len(diagnosis.run) < source.trials:
        show.note(
            f"Stopped after {len(diagnosis.run):,} of {source.trials:,} trials. These are the ones that finished."
        )
    return diagnosis


def _sidebar(chosen: str | None) -> None:
    def remove() -> None:
        who = visitor.current()
        who.added = {name: each for name, each in who.added.items() if name != chosen}
        _choose(next(iter(_sources())))

    # A narrow window folds the sidebar away, and a newcomer would not find the box there.
    with st.container() if st.session_state.narrow and st.session_state.page == "diagnose" else st.sidebar:
        uploads.box(
            "**Drop your search's file here**",
            "run",
            lambda files: _choose(_add(SavedRun(min(files).partition("/")[0], files))),
            "directory" if st.session_state.get("folder") else True,
            "A run of bodiag, Optuna, SMAC3, scikit-learn, hyperopt, Ray Tune, W&B, MLflow, Ax, bayes_opt, HpBandSter, "
            "Keras Tuner and others; a table as CSV, Excel or Parquet; or a zip of a folder. Files dropped together "
            "count as one run.",
        )
        st.toggle("It is a folder", key="folder")
    sources = _sources()
    labels = dict(zip(sources, abridged(distinct(each.label for each in sources.values()), 32), strict=True))
    with st.sidebar:
        st.selectbox("Run", format_func=labels.__getitem__, **address.showing("run", chosen, _choose, labels))
        if forms.dialog_button("Start a new run", ":material/play_arrow:"):
            new_run.dialog(lambda spec: _choose(_add(spec)))
        if chosen in visitor.current().added:
            st.button("Remove this run", icon=":material/delete:", width="stretch", on_click=remove)


def _open(source: SavedRun, key: str) -> Diagnosis:
    loaded = source.read()
    if source.followed:  # a file that cannot be read yet may be readable in a moment
        with st.sidebar:
            _follow(source)
    if loaded.diagnosis is None:
        reading_form.ask(source, loaded.preview, key)
        show.end_page()
    if key not in SAMPLES and not isinstance(source.data, Run):
        with st.sidebar:
            show.caption(" ".join(loaded.diagnosis.run.reading))
            with st.expander("Read it differently"):
                reading_form.draw(source, loaded.preview, key)
    return loaded.diagnosis


@st.fragment(run_every=2)
def _follow(source: SavedRun) -> None:
    following = st.toggle("Follow the file as it grows", True, key="follow", persist_state="session")
    if following and not st.session_state.dialog and source.changed():
        st.rerun()
