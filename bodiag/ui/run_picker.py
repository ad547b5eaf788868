"""One visitor's runs, and the sidebar that picks among them. The pick carries across pages and into the address."""

from dataclasses import dataclass, field

import streamlit as st

from bodiag.diagnostics import Diagnosis
from bodiag.errors import InputError
from bodiag.problems import PROBLEMS, Problem, problem
from bodiag.run import Run
from bodiag.text import distinct
from bodiag.ui import forms, new_run, reading_form, show
from bodiag.ui.launch import APP, LAUNCH, SAMPLES
from bodiag.ui.sources import RunSpec, SavedRun

KEPT = 8  # runs that a visitor has added; older ones drop off


@dataclass
class _VisitorRuns:
    given: dict[str, SavedRun]  # from the command line, then the samples
    chosen: str
    added: dict[str, SavedRun | RunSpec] = field(default_factory=dict)
    uploads: int = 0
    uploaded_bytes: int = 0  # Streamlit keeps every upload until the tab closes, so their sum is limited

    @property
    def sources(self) -> dict[str, SavedRun | RunSpec]:
        return {**dict(reversed(self.added.items())), **self.given}

    def add(self, source: SavedRun | RunSpec) -> None:
        if isinstance(source, RunSpec):
            self.chosen = source.address
        else:
            self.chosen = source.label = distinct([*self.sources, source.label])[-1]
        self.added = dict([*self.added.items(), (self.chosen, source)][-KEPT:])


def _visitor_runs(sample: str | None = None) -> _VisitorRuns:
    if "visitor_runs" not in st.session_state:
        given: dict[str, SavedRun] = {}
        for path in LAUNCH.paths:
            name = distinct([*SAMPLES, *given, path.resolve().name])[-1]
            given[name] = SavedRun(name, path, dict(LAUNCH.settings), followed=True)
        given |= {name: SavedRun(label, APP / "sample_runs" / f"{name}.jsonl") for name, label in SAMPLES.items()}
        st.session_state.visitor_runs = runs = _VisitorRuns(
            given, sample if sample and not LAUNCH.paths else next(iter(given))
        )
        if (address := st.query_params.get("run")) in given:
            runs.chosen = address
        elif address:
            try:
                runs.add(RunSpec.parse(address))
            except InputError as error:
                show.note(str(error), "warn", "That link could not be followed, so here is another run")
    return st.session_state.visitor_runs


def open_run(run: Run, best_known: float | None = None) -> None:
    """Go to the diagnosis of `run`, judged against the `best_known` value of other runs if there is one."""
    _visitor_runs().add(SavedRun(run.name, run, {"best_known": best_known}))
    st.switch_page(APP / "pages" / "diagnose.py")


def sample(name: str) -> Diagnosis:
    """The diagnosis of the sample run of this `name`."""
    diagnosis = _visitor_runs().given[name].read().diagnosis
    assert diagnosis is not None
    return diagnosis


def problem_of(run: Run) -> str | Problem | None:
    """The problem of `run`, which is the chosen one, or None if its objective cannot be called."""
    source = _visitor_runs().sources[_visitor_runs().chosen]
    if isinstance(source, RunSpec):
        return source.problem
    return run.problem if run.problem in PROBLEMS and problem(run.problem).space == run.space else None


def offer_sample(reason: str, name: str) -> None:
    """Give the `reason` why this page does not apply to the chosen run, and a button that opens the sample `name`."""
    runs = _visitor_runs()
    show.note(reason)
    st.button(f"Open the sample “{SAMPLES[name]}”", on_click=lambda: setattr(runs, "chosen", name))


def chosen_run(sample: str | None = None) -> Diagnosis:
    """Draw the sidebar, and return the diagnosis of the chosen run. The page stops here while a question is open.

    A visitor who arrives on this page with no run of their own gets `sample`, if that names one.
    """
    runs = _visitor_runs(sample)
    with st.sidebar:
        _sidebar(runs)
    source = runs.sources[runs.chosen]
    if runs.chosen in runs.given or (isinstance(source, RunSpec) and isinstance(source.problem, str)):
        st.query_params["run"] = runs.chosen
    else:
        st.query_params.pop("run", None)
    if isinstance(source, SavedRun):
        return _open(source, runs.chosen)
    diagnosis = source.make()
    if len(diagnosis.run) < source.trials:
        show.note(
            f"Stopped after {len(diagnosis.run):,} of {source.trials:,} trials. These are the ones that finished."
        )
    return diagnosis


def _sidebar(runs: _VisitorRuns) -> None:
    def pick() -> None:
        runs.chosen = st.session_state["picked run"]

    def upload() -> None:
        if files := forms.read_upload(st.session_state[f"upload-{runs.uploads}"]):
            runs.add(SavedRun(min(files).partition("/")[0], files))
            runs.uploads += 1  # a new key empties the box, so that each drop is one run
            runs.uploaded_bytes += sum(map(len, files.values()))

    labels = {key: source.label for key, source in runs.sources.items()}
    st.session_state["picked run"] = runs.chosen
    st.selectbox("Run", labels, format_func=labels.__getitem__, key="picked run", on_change=pick)
    if st.button("Start a new run", icon=":material/play_arrow:", width="stretch"):
        new_run.dialog(runs.add)
    if full := runs.uploaded_bytes >= (most_mb := KEPT * LAUNCH.limits.upload_mb) * 2**20:
        show.note(f"This tab holds {most_mb:,} MB of uploads. Reload the page to clear them and open more.", "warn")
    st.file_uploader(
        "Or open your own",
        accept_multiple_files="directory" if st.session_state.get("folder") else True,
        key=f"upload-{runs.uploads}",
        on_change=upload,
        disabled=full,
        help="A run of bodiag, Optuna, SMAC3, scikit-learn, hyperopt, Ray Tune, W&B, MLflow, Ax, bayes_opt, HpBandSter,"
        " Keras Tuner and others; a table as CSV, Excel or Parquet; or a zip of a folder. Files dropped together count "
        "as one run.",
    )
    st.toggle("It is a folder", key="folder")


def _open(source: SavedRun, key: str) -> Diagnosis:
    loaded = source.read()
    if source.followed:  # a file that cannot be read yet may be readable in a moment
        with st.sidebar:
            _follow(source)
    if loaded.diagnosis is None:
        reading_form.ask(source, loaded, key)
        st.stop()
    if key not in SAMPLES and not isinstance(source.data, Run):
        with st.sidebar:
            show.caption(" ".join(loaded.diagnosis.run.reading))
            with st.expander("Read it differently"):
                reading_form.draw(source, loaded, key)
    return loaded.diagnosis


@st.fragment(run_every=2)
def _follow(source: SavedRun) -> None:
    if st.toggle("Follow the file as it grows", True, key="follow", persist_state="session") and source.changed():
        st.rerun()
