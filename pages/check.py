"""Test an optimiser, and see the evidence for each check."""

from typing import Any

import streamlit as st

from bodiag import text
from bodiag.checks import CHECKS, CheckResult, check
from bodiag.checks.example import FaultyTPE
from bodiag.generators import options_of
from bodiag.plots.checks import check_charts
from bodiag.ui import address, edits, forms, run_picker, show
from bodiag.ui.launch import LAUNCH

EXAMPLE = "Example with a planted fault"
TONES = {"pass": "good", "warn": "warn", "fail": "bad", "skipped": "plain"}
MARKS = {"pass": ":green[✓]", "warn": ":orange[**!**]", "fail": ":red[**✗**]", "skipped": ":gray[–]"}


def explain(result: CheckResult) -> None:
    show.note(result.seen, TONES[result.status], f"{CHECKS[result.name].question} ({result.status})")
    for label, words in (("Expected", result.expected), ("Likely cause", result.cause)):
        if words:
            show.say(f"{label}: {words}")
    if result.traceback:
        st.code(result.traceback, language=None)
    show.charts(check_charts(result))
    if result.run and st.button("Diagnose this run", icon=":material/troubleshoot:"):
        run_picker.open_run(result.run)
    if result.reproduce:
        show.heading("To reproduce it")
        st.code(result.reproduce, language="python")


generators = {**LAUNCH.classes, EXAMPLE: FaultyTPE, **LAUNCH.generators}
with st.sidebar:
    name = address.select("Optimiser", "generator", generators, clears=["set", "check"])
    seed = address.number("Seed of the suite", "seed", 0, 10**6, 0)
    kind = generators[name]
    options: dict[str, Any] | None = {}
    if options_of(kind):
        typed, save = address.typed_options("set")
        with st.expander("Options", bool(typed)):
            options = forms.option_widgets(kind, name, typed, save, columns=1)
    show.caption("To check your own optimiser, name its class when you start the dashboard:")
    st.code("bodiag --generator my_module:MyClass", language=None, wrap_lines=True)

show.title("Check an optimiser", "Thirteen small experiments, each of which exposes one kind of fault.")
if options is None:
    show.note("An option in the sidebar needs correcting.", "warn")
    show.end_page()
report = edits.compute(
    [name],
    "Running the checks",
    (name, seed, repr(options)),
    lambda progress, cancel: check(
        kind, seed, jobs=LAUNCH.limits.processes, progress=progress, cancel=cancel, **(options or {})
    ),
    shared=True,
)
if report is None:
    show.end_page()

spent = text.count(report.trials, "trial")
about = " This example is a sound TPE that records a failed trial as a loss of 0." if name == EXAMPLE else ""
show.say(f"{report.generator} {'passed' if report.passed else 'failed'}: {report.tally}, in {spent}.{about}")
worst = min(report.checks, key=lambda result: ("fail", "warn", "pass", "skipped").index(result.status))
labels = {result.name: f"{MARKS[result.status]} {result.name}" for result in report.checks}
picked = address.pills("Check", "check", labels, worst.name)
explain(report[picked])
show.heading("All checks")
show.table(
    ["Check", "Result", "What was seen"], [(result.name, result.status, result.seen) for result in report.checks]
)
