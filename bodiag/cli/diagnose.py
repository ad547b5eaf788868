"""`bodiag diagnose`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bodiag.cli import terminal
from bodiag.errors import InputError

if TYPE_CHECKING:
    from bodiag.diagnostics import Diagnosis


@click.command("diagnose")
@click.argument("paths", nargs=-1, required=True)
@terminal.reading_options
@click.option("--optimum", type=float, metavar="V", help="The best possible value, if you know it.")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each run, and nothing else.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a report that opens offline.")
@click.option("--force", is_flag=True, help="Let --html replace a file that is not a report.")
@click.option("--strict", is_flag=True, help='Exit with status 1 if a verdict is "no".')
def command(
    paths: tuple[str, ...],
    optimum: float | None,
    as_json: bool,
    html: Path | None,
    force: bool,
    strict: bool,
    **read: Any,
) -> None:
    """Judge saved runs: do they converge, and correctly?

    PATHS are bodiag's own runs, plain tables, or files and folders of Optuna, SMAC3, scikit-learn, hyperopt, Ray Tune,
    W&B, MLflow, Ax, bayes_opt, HpBandSter or Keras Tuner. If a file leaves something open, the message names the flag
    that settles it.
    """
    import bodiag

    if html is not None and html.exists() and any(Path(path).exists() and html.samefile(path) for path in paths):
        raise InputError(f"--html names {html}, which is being read. Choose another name.")
    diagnoses: list[Diagnosis] = []
    unread = []
    for path in paths:
        try:
            diagnosis = bodiag.diagnose(bodiag.load(path, **read), optimum=optimum)
        except InputError as error:  # the other files still get their verdicts
            unread.append(str(error))
            continue
        if as_json:
            terminal.print_json({"path": path, **diagnosis.to_dict()})
        else:
            click.echo("\n" * bool(diagnoses), nl=False)
            print_diagnosis(diagnosis)
        diagnoses.append(diagnosis)
    if html is not None and diagnoses:
        from bodiag.report.diagnosis import diagnosis_report

        terminal.write_report(html, diagnosis_report(diagnoses), force)
    if unread:
        raise InputError("\n".join(dict.fromkeys(unread)))
    if strict and any("no" in (d.converges.answer, d.correct.answer) for d in diagnoses):
        raise SystemExit(1)


def print_diagnosis(diagnosis: Diagnosis) -> None:
    from bodiag import summary, text

    say = terminal.say
    say((diagnosis.run.name, "bold"))
    say((summary.overview(diagnosis), "dim"))
    for question, answer, reason, tone in summary.answers(diagnosis):
        say(("\n" + question + " ", "bold"), (answer, tone))
        say(reason, indent=2)
    for finding in diagnosis.findings:
        say(("\n" + finding.title, "warn"))
        say(finding.message, indent=2)
        say(("What to change: ", "bold"), finding.fix, indent=2)
    say(("\nBest configuration: ", "bold"), summary.best_line(diagnosis))
    if diagnosis.best:
        say(text.config(diagnosis.best.config, most=24), indent=2)
    for title, sentences in (("Source", diagnosis.run.reading), ("Inferred", diagnosis.inferred)):
        if sentences:
            say((f"\n{title}: {' '.join(sentences)}", "dim"))
