"""`bodiag run`."""

from pathlib import Path
from typing import Any

import click

from bodiag.cli import terminal
from bodiag.errors import InputError, crashed


def _list(ctx: click.Context, option: click.Parameter, wanted: bool) -> None:
    if not wanted:
        return
    from bodiag.generators import GENERATORS, options_of
    from bodiag.problems import PROBLEMS

    terminal.table(["Problem", ""], [(name, entry.summary) for name, entry in PROBLEMS.items()])
    terminal.table(["Generator", ""], [(name, entry[1]) for name, entry in GENERATORS.items()])
    for name in GENERATORS:
        try:
            options = options_of(name)
        except InputError:  # an adapter whose package is not installed
            continue
        if options:
            rows = [(o.name, str(o.default), ", ".join(map(str, o.choices)), o.help) for o in options]
            terminal.table([f"Option of {name}", "Default", "Choices", ""], rows)
    ctx.exit()


@click.command("run")
@click.option("--problem", default="digits", show_default=True, help="A built-in's name, or a table of results.")
@click.option("--target", metavar="COLUMN", help="Treat --problem as a data set, and predict this column.")
@click.option("--generator", default="tpe", show_default=True, help="smac, tpe, pso, pso-plain, qpso, random, "
              "an adapter, or module:Class.")  # fmt: skip
@click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="An option of the generator; repeatable.")
@click.option("--trials", default=100, show_default=True, help="How many configurations to try.")
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same run.")
@click.option("--out", type=click.Path(path_type=Path), help="Save the run here, a trial at a time.")
@click.option("--force", is_flag=True, help="Replace --out if it exists.")
@click.option("--json", "as_json", is_flag=True, help="Print the diagnosis as one line of JSON.")
@click.option("--list", is_flag=True, is_eager=True, expose_value=False, callback=_list,
              help="List the problems, the generators and their options.")  # fmt: skip
@terminal.reading_options
def command(
    problem: str,
    target: str | None,
    generator: str,
    pairs: tuple[str, ...],
    trials: int,
    seed: int,
    out: Path | None,
    force: bool,
    as_json: bool,
    **read: Any,
) -> None:
    """Run a generator on a problem, and judge the run.

    \b
      bodiag run --problem digits --generator smac --out run.jsonl
      bodiag run --generator smac --set preset=autoflow --set loss_transformer=none
    """
    import bodiag
    from bodiag.cli.diagnose import print_diagnosis
    from bodiag.generators.registry import refuse_reserved
    from bodiag.settings import parse_settings

    options = parse_settings(pairs)
    refuse_reserved(options, bodiag.optimize)
    if out is not None and out.exists() and Path(problem).exists() and out.samefile(problem):
        raise InputError(f"--out names {out}, which the problem is read from. Choose another name.")
    task, kind = bodiag.problem(problem, target, **read), terminal.load_generator(generator)
    with terminal.progress("Trials") as progress:
        try:
            run = bodiag.optimize(task, kind, trials, seed, out=out, force=force, progress=progress, **options)
        except InputError:
            raise
        except Exception as error:
            raise crashed(generator, error) from error
    diagnosis = bodiag.diagnose(run)
    if as_json:
        terminal.print_json(diagnosis.to_dict())
    else:
        print_diagnosis(diagnosis)
    if out is not None:
        terminal.say(f"\nSaved {out}. To see the evidence: bodiag {out}", stderr=True)
