"""One visitor's runs, and the sidebar that picks among them. The pick carries across pages and into the address."""

from dataclasses import dataclass, field

import streamlit as st

from bodiag.diagnostics import Diagnosis
from bodiag.errors import InputError
from bodiag.formats import Ambiguous
from bodiag.problems import PROBLEMS, Problem, problem
from bodiag.run import Run
from bodiag.text import distinct
from bodiag.ui import forms, new_run, show
from bodiag.ui.launch import APP, LAUNCH, SAMPLES
from bodiag.ui.sources import Recipe, Saved

KEPT = 8  # runs that a visitor has added; older ones drop off


@dataclass
class _Shelf:
    given: dict[str, Saved]  # from the command line, then the samples
    chosen: str
    added: dict[str, Saved | Recipe] = field(default_factory=dict)
    uploads: int = 0

    @property
    def entries(self) -> dict[str, Saved | Recipe]:
        return {**dict(reversed(self.added.items())), **self.given}

    def add(self, entry: Saved | Recipe) -> None:
        if isinstance(entry, Recipe):
            self.chosen = entry.address
        else:
            self.chosen = entry.label = distinct([*self.entries, entry.label])[-1]
        self.added = dict([*self.added.items(), (self.chosen, entry)][-KEPT:])


def _shelf() -> _Shelf:
    if "shelf" not in st.session_state:
        given: dict[str, Saved] = {}
        for path in LAUNCH.paths:
            name = distinct([*SAMPLES, *given, path.resolve().name])[-1]
            given[name] = Saved(name, path, dict(LAUNCH.settings), followed=True)
        given |= {name: Saved(label, APP / "sample_runs" / f"{name}.jsonl") for name, label in SAMPLES.items()}
        st.session_state.shelf = shelf = _Shelf(given, next(iter(given)))
        if (address := st.query_params.get("run")) in given:
            shelf.chosen = address
        elif address:
            try:
                shelf.add(Recipe.parse(address))
            except InputError as error:
                show.note(str(error), "warn", "That link could not be followed, so here is another run")
    return st.session_state.shelf


def open_run(run: Run, best_known: float | None = None) -> None:
    """Go to the diagnosis of this run."""
    _shelf().add(Saved(run.name, run, {"best_known": best_known}))
    st.switch_page(APP / "pages" / "diagnose.py")


def sample(name: str) -> Diagnosis:
    return _shelf().given[name].read().diagnosis


def problem_of(run: Run) -> str | Problem | None:
    """The chosen run's problem, where its objective can be called."""
    entry = _shelf().entries[_shelf().chosen]
    if isinstance(entry, Recipe):
        return entry.problem
    return run.problem if run.problem in PROBLEMS and problem(run.problem).space == run.space else None


def chosen_run() -> Diagnosis:
    """Draw the sidebar, and return the diagnosis of the chosen run. The page stops here while a question is open."""
    shelf = _shelf()
    with st.sidebar:
        _picker(shelf)
    entry = shelf.entries[shelf.chosen]
    if shelf.chosen in shelf.given or (isinstance(entry, Recipe) and isinstance(entry.problem, str)):
        st.query_params["run"] = shelf.chosen
    else:
        st.query_params.pop("run", None)
    if isinstance(entry, Saved):
        return _open(entry, shelf.chosen)
    diagnosis = entry.make()
    if len(diagnosis.run) < entry.trials:
        show.note(f"Stopped after {len(diagnosis.run):,} of {entry.trials:,} trials. These are the ones that finished.")
    return diagnosis


def _picker(shelf: _Shelf) -> None:
    def pick() -> None:
        shelf.chosen = st.session_state["picked run"]

    def upload() -> None:
        if files := forms.take_upload(st.session_state[f"upload-{shelf.uploads}"]):
            shelf.add(Saved(min(files).partition("/")[0], files))
            shelf.uploads += 1  # a new key empties the box, so that each drop is one run

    labels = {key: entry.label for key, entry in shelf.entries.items()}
    st.session_state["picked run"] = shelf.chosen
    st.selectbox("Run", labels, format_func=labels.__getitem__, key="picked run", on_change=pick)
    if st.button("Start a new run", icon=":material/play_arrow:", width="stretch"):
        new_run.dialog(shelf.add)
    st.file_uploader(
        "Or open your own",
        accept_multiple_files="directory" if st.session_state.get("folder") else True,
        key=f"upload-{shelf.uploads}",
        on_change=upload,
        help="A run of bodiag, Optuna, SMAC3, scikit-learn, hyperopt, Ray Tune, W&B, MLflow, Ax, bayes_opt, HpBandSter "
        "or Keras Tuner, a plain table, or a zip of a folder. Files dropped together count as one run.",
    )
    st.toggle("It is a folder", key="folder")


def _open(entry: Saved, key: str) -> Diagnosis:
    try:
        diagnosis, choices = entry.read()
    except Ambiguous as question:
        show.title(entry.label, "The file does not settle everything, and a wrong guess would give a wrong verdict.")
        if (answer := forms.ask(question, f"ask-{key}-{entry.settings}")) is not None:
            entry.settings[question.setting] = answer
            st.rerun()
        st.stop()
    finally:
        if entry.followed:  # a file that cannot be read yet may be readable in a moment
            with st.sidebar:
                _follow(entry)
    if key not in SAMPLES and not isinstance(entry.source, Run):
        with st.sidebar:
            _overrule(entry, diagnosis, choices, f"read-{key}-{entry.settings}")
    return diagnosis


@st.fragment(run_every=2)
def _follow(entry: Saved) -> None:
    if st.toggle("Follow the file as it grows", True, key="follow", persist_state="session") and entry.changed():
        st.rerun()


def _overrule(entry: Saved, diagnosis: Diagnosis, choices: dict[str, list[str]], key: str) -> None:
    """Show how the file was read, with controls to read it otherwise."""
    run = diagnosis.run
    show.caption(" ".join(run.reading))
    current = {
        "study": entry.settings.get("study"),
        "objective": entry.settings.get("objective", run.objective),
        "direction": run.direction,
        "parameters": run.parameters,
    }
    choices = {**choices, "direction": list(forms.DIRECTIONS)}
    with st.expander("Read it differently"), st.form(key, border=False):
        picked = {
            setting: forms.setting_widget(setting, choices[setting], now, f"{key}-{setting}")
            for setting, now in current.items()
            if len(choices.get(setting, ())) > 1
        }
        optimum = st.number_input("Best possible value, if known", value=entry.settings.get("optimum"), format="%g")
        if st.form_submit_button("Apply"):
            changed = {setting: value for setting, value in picked.items() if value and value != current[setting]}
            # Answers about one study or objective say nothing about another.
            stale = current if "study" in changed else ["direction", "parameters"] if "objective" in changed else []
            kept = {setting: value for setting, value in entry.settings.items() if setting not in stale}
            entry.settings = kept | changed | {"optimum": optimum}
            st.rerun()
