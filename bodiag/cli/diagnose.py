"""`bodiag diagnose`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bodiag.cli import terminal
from bodiag.errors import InputError, unknown

if TYPE_CHECKING:
    from bodiag.diagnostics import Diagnosis


@click.command("diagnose")
@click.argument("paths", nargs=-1, required=True)
@terminal.reading_options
@click.option("--optimum", type=float, metavar="V", help="The best possible value, if you know it.")
@click.option("--holdout", metavar="METRIC", help="The metric that holds a test score, to check for overtuning.")
@click.option("--verbose", is_flag=True, help="Also say how the source was read, and what was inferred.")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each run, and nothing else.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a report that opens offline.")
@click.option("--force", is_flag=True, help="Let --html replace a file that is not a report.")
@click.option("--strict", is_flag=True, help='Exit with status 1 if a verdict is "no".')
@click.option("--fail-on", multiple=True, metavar="CODE", help="Exit with status 1 on this finding. May be repeated.")
def command(
    paths: tuple[str, ...],
    optimum: float | None,
    holdout: str | None,
    verbose: bool,
    as_json: bool,
    html: Path | None,
    force: bool,
    strict: bool,
    fail_on: tuple[str, ...],
    **read: Any,
) -> None:
    """Judge saved runs: do they converge, and correctly?

    PATHS are bodiag's own runs, plain tables, or files and folders of Optuna, SMAC3, scikit-learn, hyperopt, Ray Tune,
    W&B, MLflow, Ax, bayes_opt, HpBandSter or Keras Tuner. If a file leaves something open, the message names the flag
    that settles it.
    """
    import bodiag
    from bodiag.diagnostics.findings import CODES

    codes = {code.strip() for given in fail_on for code in given.split(",")}
    if strangers := sorted(codes - set(CODES)):
        raise unknown("finding", strangers[0], CODES)
    if html is not None and html.exists() and any(Path(path).exists() and html.samefile(path) for path in paths):
        raise InputError(f"--html names {html}, which is being read. Choose another name.")
    diagnoses: list[Diagnosis] = []
    unread = []
    for path in paths:
        try:
            diagnosis = bodiag.diagnose(bodiag.load(path, **read), optimum=optimum, holdout=holdout)
        except InputError as error:  # the other files still get their verdicts
            unread.append(str(error))
            continue
        if as_json:
            terminal.print_json({"path": path, **diagnosis.to_dict()})
        else:
            click.echo("\n" * bool(diagnoses), nl=False)
            print_diagnosis(diagnosis, verbose)
        diagnoses.append(diagnosis)
    if html is not None and diagnoses:
        from bodiag.report.diagnosis import diagnosis_report

        terminal.write_report(html, diagnosis_report(diagnoses), force)
    if unread:
        raise InputError("\n".join(dict.fromkeys(unread)))
    wrong = any("no" in (d.converges.answer, d.correct.answer) for d in diagnoses)
    if (strict and wrong) or codes & {finding.code for d in diagnoses for finding in d.findings}:
        raise SystemExit(1)


def print_diagnosis(diagnosis: Diagnosis, verbose: bool = False) -> None:
    """Print `diagnosis`; with `verbose`, also how its source was read and what was inferred."""
    from bodiag import effects, summary

    terminal.say((diagnosis.run.name, "bold"))
    terminal.say((summary.overview(diagnosis), "dim"))
    for heading, answer, tone, lines in summary.paragraphs(diagnosis, verbose, effects(diagnosis).summary):
        terminal.say((f"\n{heading}{' ' * bool(heading and answer)}", "bold"), (answer, tone))
        for line in lines:
            terminal.say(line, indent=2)
