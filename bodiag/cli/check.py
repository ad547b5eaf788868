"""`bodiag check`."""

from __future__ import annotations

import shlex
from itertools import count
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

import click

from bodiag.cli import terminal

if TYPE_CHECKING:
    from bodiag.checks import CheckReport, CheckResult

_TONES = {"pass": "good", "warn": "warn", "fail": "bad", "skipped": "dim"}


@click.command("check")
@click.argument("generator", metavar="MODULE:CLASS")
@click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="An option of the optimiser; repeatable.")
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same result.")
@click.option("--jobs", type=int, help="How many processes to use.  [default: one a core]")
@click.option("--timeout", default=20.0, show_default=True, help="Seconds after which a trial counts as hung.")
@click.option("--out", type=click.Path(path_type=Path, file_okay=False), metavar="FOLDER",
              help="Where to save a run of each failure.  [default: a new temporary folder]")  # fmt: skip
@click.option("--json", "as_json", is_flag=True, help="Print the result as one line of JSON.")
def command(
    generator: str, pairs: tuple[str, ...], seed: int, jobs: int | None, timeout: float, out: Path | None, as_json: bool
) -> None:
    """Test an optimiser for thirteen kinds of fault. Exits with 1 if it has one.

    MODULE:CLASS is found from the current folder. A built-in's or an adapter's name works too.

    \b
      bodiag check my_tpe:MyTPE
      bodiag check optuna-tpe --set n_startup_trials=20
    """
    from bodiag.checks import check
    from bodiag.generators.registry import refuse_reserved
    from bodiag.settings import parse_settings

    options = parse_settings(pairs)
    refuse_reserved(options, check)
    kind = terminal.load_generator(generator)
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)
    with terminal.progress("Trials") as progress:
        report = check(kind, seed, jobs=jobs, timeout=timeout, progress=progress, **options)
    saved = _save_runs(report, out)
    if as_json:
        record = report.to_dict()
        for entry in record["checks"]:
            entry["run"] = saved.get(entry["name"])
        terminal.print_json(record)
    else:
        _print(report, saved)
    if not report.passed:
        raise SystemExit(1)


def _save_runs(report: CheckReport, folder: Path | None) -> dict[str, str]:
    """Save each failure's run under a name that is still free."""
    saved = {}
    for result in report.failures:
        if result.run is not None:
            folder = folder or Path(mkdtemp(prefix="bodiag-check-"))
            names = (f"{result.name}{f'-{n}' if n > 1 else ''}.jsonl" for n in count(1))
            path = folder / next(name for name in names if not (folder / name).exists())
            result.run.save(path)
            saved[result.name] = str(path)
    return saved


def _print(report: CheckReport, saved: dict[str, str]) -> None:
    from bodiag import text
    from bodiag.checks import CHECKS

    for result in report.checks:
        about = result.seen if result.status == "skipped" else CHECKS[result.name].question
        terminal.say((f"{result.status:<9}", _TONES[result.status]), f"{result.name:<17}", (about, "dim"))
    for result in [*(result for result in report.checks if result.status == "warn"), *report.failures]:
        _explain(result, saved.get(result.name))
    terminal.say("")
    verdict = ("passed", "good") if report.passed else ("failed", "bad")
    terminal.say(f"{report.generator} ", verdict, f": {report.tally}, in {text.count(report.trials, 'trial')}.")


def _explain(result: CheckResult, path: str | None) -> None:
    terminal.say("")
    terminal.say((f"{result.status}: {result.name}", _TONES[result.status]))
    for label, words in (("Seen", result.seen), ("Expected", result.expected), ("Likely cause", result.cause)):
        if words:
            terminal.say((f"{label}: ", "plain"), words, indent=2)
    if result.status != "fail":
        return
    for label, lines in (("Its traceback", result.traceback), ("To reproduce", result.reproduce)):
        if lines:
            terminal.say((f"{label}:", "plain"), indent=2)
            for line in lines.splitlines():  # never wrapped, so that it can be pasted
                click.echo(f"    {terminal.printable(line)}".rstrip())
    if path:
        terminal.say(("To see the run: ", "plain"), f"bodiag {shlex.quote(path)}", indent=2)
