"""`bodiag compare`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bodiag.cli import terminal
from bodiag.errors import InputError
from bodiag.files import write_whole

if TYPE_CHECKING:
    from bodiag.experiments.comparison import Comparison

_PATH = click.Path(path_type=Path, dir_okay=False)


@click.command("compare")
@click.option("--problem", "problems", multiple=True, metavar="NAME",
              help="A built-in's name or a table of results; repeatable.  [default: digits]")  # fmt: skip
@click.option("--target", metavar="COLUMN", help="Treat each --problem file as a data set, and predict this column.")
@click.option("--generator", "generators", multiple=True, metavar='"NAME KEY=VALUE..."',
              help="A name or module:Class, then its options; repeatable.  [default: tpe and smac]")  # fmt: skip
@click.option("--seeds", type=int, metavar="N", help="Runs of each generator on each problem.  [default: 20]")
@click.option("--trials", type=int, metavar="N", help="Trials in a run.  [default: 100; for --runs, the shortest]")
@click.option("--jobs", type=int, metavar="N", help="Processes to use.  [default: all cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
@click.option("--out", type=click.Path(path_type=Path, file_okay=False), metavar="FOLDER",
              help="Keep finished runs here. The same command then goes on from them.")  # fmt: skip
@click.option("--runs", multiple=True, metavar="LABEL=GLOB", help="A group of saved runs; give two or more.")
@click.option("--baseline", metavar="LABEL", help="The group to hold the others against.  [default: random]")
@click.option("--optimum", type=float, metavar="V", help="The best value possible, for --runs.")
@terminal.reading_options
@click.option("--json", "as_json", is_flag=True, help="Print the comparison as one line of JSON.")
@click.option("--csv", type=_PATH, help="Write a row for each run.")
@click.option("--html", type=_PATH, help="Write a report that opens offline.")
@click.option("--force", is_flag=True, help="Let --csv and --html replace files that bodiag did not write.")
def command(
    runs: tuple[str, ...], as_json: bool, csv: Path | None, html: Path | None, force: bool, **flags: Any
) -> None:
    """Compare generators, or groups of saved runs, over many seeds.

    Random search joins any generators as the baseline.

    \b
      bodiag compare --problem digits --generator tpe --generator smac
      bodiag compare --generator my_tpe:MyTPE --generator "tpe n_samples=500" --out runs
      bodiag compare --runs 'mine=runs/mine-*.csv' --runs 'random=runs/random-*.csv'
    """
    from bodiag.experiments.comparison.tables import CSV_START, to_csv

    given = {name: value for name, value in flags.items() if value not in (None, ())}
    for path, mark in ((csv, CSV_START), (html, terminal.REPORT_START)):
        terminal.require_free(path, mark, force)
    with terminal.progress("Runs") as progress:
        comparison = _saved(runs, **given) if runs else _fresh(progress=progress, **given)
    if as_json:
        terminal.print_json(comparison.to_dict())
    else:
        _print(comparison)
    for note in comparison.reuse_notes:
        terminal.say(note, stderr=as_json)
    if csv:
        write_whole(csv, [to_csv(comparison)])
        terminal.say(f"Wrote {csv}", stderr=True)
    if html:
        from bodiag.report.comparison import comparison_report

        terminal.write_report(html, comparison_report(comparison), force)


def _refuse(flags: dict[str, Any], names: Sequence[str], why: str) -> None:
    for name in names:
        if name in flags:
            raise InputError(f"--{name if name in ('seeds', 'jobs') else name.removesuffix('s')} {why}.")


def _saved(runs: Sequence[str], **flags: Any) -> Comparison:
    from bodiag.experiments.comparison import compare_runs

    running = ("problems", "target", "generators", "seeds", "scheduler", "out")
    _refuse(flags, running, "is for making new runs, and cannot go with --runs")
    groups: dict[str, list[str]] = {}
    for group in runs:
        label, equals, pattern = group.partition("=")
        if not (label and equals and pattern):
            raise InputError(f"Write a group as LABEL=GLOB, such as --runs 'mine=runs/mine-*.csv', not {group!r}.")
        groups.setdefault(label, []).append(pattern)
    return compare_runs(groups, **flags)


def _fresh(
    problems: Sequence[str] = ("digits",), generators: Sequence[str] = ("tpe", "smac"), **flags: Any
) -> Comparison:
    import bodiag
    from bodiag.problems import PROBLEMS
    from bodiag.settings import parse_generator

    _refuse(flags, ("baseline", "optimum"), "applies only to --runs")
    reading = {name: flags.pop(name, None) for name in ("target", "direction", "objective", "parameters", "study")}
    has_files = not set(problems) <= set(PROBLEMS)
    tasks = [bodiag.problem(name, **({} if has_files and name in PROBLEMS else reading)) for name in problems]
    kinds = [(terminal.load_generator(name), options) for name, options in map(parse_generator, generators)]
    return bodiag.compare(tasks, kinds, **flags)


def _print(comparison: Comparison) -> None:
    from bodiag.experiments.comparison.tables import generators_table, pairs_table

    terminal.say((comparison.headline, "bold"))
    for part in comparison.problems:
        terminal.say("")
        for label in comparison.ranking:
            terminal.say(part.generator(label).summary)
        terminal.table(*generators_table(comparison, part))
    terminal.table(*pairs_table(comparison.pairs))
    for note in comparison.notes:
        terminal.say((note, "dim"))
