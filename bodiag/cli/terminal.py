"""What the commands share: output in which users' text stays text, progress bars, files, and users' classes."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import click

from bodiag.errors import InputError
from bodiag.files import write_whole

if TYPE_CHECKING:
    from rich.console import Console

    from bodiag.generators.registry import GeneratorLike

#: The dashboard's tones as terminal styles.
TONES = {"good": "bold green", "warn": "bold yellow", "bad": "bold red", "info": "bold blue", "plain": "bold"}
REPORT_START = '<meta name="generator" content="bodiag">'
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(words: object) -> str:
    """Text with its control characters spelled out, so that a file cannot steer the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(words))


def console(stderr: bool = False) -> Console:
    """A console that reads no markup in what it prints."""
    from rich.console import Console

    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=piped, width=160 if piped else None
    )


def say(*parts: str | tuple[str, str], indent: int = 0, stderr: bool = False) -> None:
    """Print one wrapped paragraph. A part is text, or (text, style) with a tone or a Rich style."""
    from rich.text import Text

    pairs = [(part, "") if isinstance(part, str) else part for part in parts]
    line = Text.assemble(*((printable(words), TONES.get(style, style)) for words, style in pairs))
    out = console(stderr)
    for wrapped in [line] if out.soft_wrap else line.wrap(out, min(out.width, 110) - indent):
        out.print(" " * indent, wrapped, sep="", soft_wrap=True)


def table(header: Sequence[str], rows: Iterable[Sequence[str | tuple[str, str]]]) -> None:
    """Print a table whose cells are like the parts of `say`."""
    from rich import box
    from rich.table import Column, Table
    from rich.text import Text

    grid = Table(*(Column(printable(name), overflow="fold") for name in header), box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        pairs = [(cell, "") if isinstance(cell, str) else cell for cell in row]
        grid.add_row(*(Text(printable(words), TONES.get(style, style)) for words, style in pairs))
    console().print(grid, soft_wrap=False)


def print_json(record: dict[str, Any]) -> None:
    """One object on one line of standard output."""
    click.echo(json.dumps(record, allow_nan=False, default=str))


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Keep users' code, and the libraries and programs that it calls, out of our standard output."""
    sys.stdout.flush()
    ours = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(ours, 1)
        os.close(ours)


@contextmanager
def progress(what: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on standard error, and its `progress(done, total)`. Meanwhile, what users' code prints goes there too."""
    from rich import progress as bars

    out = console(stderr=True)
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.MofNCompleteColumn()
    bar = bars.Progress(*columns, bars.TimeElapsedColumn(), console=out, transient=True, disable=not out.is_terminal)
    with bar, _stdout_to_stderr():
        task = bar.add_task(printable(what), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def load_generator(name: str) -> GeneratorLike:
    """A built-in's name as it is, or the class that `module:Class` names, found from the current folder."""
    if ":" not in name:
        return name
    module, _, attribute = name.rpartition(":")
    path = Path(module if module.endswith(".py") else "module")
    sys.path.insert(0, str(path.parent.resolve()))
    try:
        with _stdout_to_stderr():
            return resolve_name(f"{path.stem if path.suffix else module}:{attribute}")
    except (Exception, SystemExit) as error:
        raise InputError(
            f"Cannot load {name} ({type(error).__name__}: {error}). "
            "Give module:Class, for a module that can be imported from the current folder."
        ) from None


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags that settle how a file is read. They arrive as the keywords of `bodiag.load`."""

    def names(ctx: click.Context, option: click.Parameter, value: str | None) -> list[str] | None:
        return None if value is None else [name.strip() for name in value.split(",") if name.strip()]

    def direction(ctx: click.Context, option: click.Parameter, given: bool) -> None:
        if given and ctx.params.get("direction"):
            raise click.UsageError("Give either --minimize or --maximize, not both.")
        ctx.params["direction"] = option.name if given else ctx.params.get("direction")

    def roles(ctx: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str] | None:
        if wrong := [pair for pair in pairs if "=" not in pair]:
            raise click.BadParameter(f"write {wrong[0]!r} as COLUMN=ROLE, such as minutes=metric.")
        return {name.strip(): role.strip().lower() for name, _, role in (p.rpartition("=") for p in pairs)} or None

    about = "What a column is for: parameter, metric, ignored, budget, seed, fold, step, study...; repeatable."
    flag: dict[str, Any] = {"is_flag": True, "expose_value": False, "callback": direction}
    for option in (
        click.option("--role", "roles", multiple=True, metavar="COLUMN=ROLE", callback=roles, help=about),
        click.option("--study", metavar="NAME", help="Which study, in a file that holds several."),
        click.option("--parameters", metavar="A,B", callback=names, help="The columns that are parameters."),
        click.option("--objective", metavar="COLUMN", help="The column that was optimised."),
        click.option("--maximize", help="Higher values are better.", **flag),
        click.option("--minimize", help="Lower values are better.", **flag),
    ):
        command = option(command)
    return command


def require_free(path: Path | None, mark: str, force: bool) -> None:
    """Refuse to write over any file but an earlier output, which has `mark` near its start."""
    if path and not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write {path.name} in.")
    if path and path.exists() and not force:
        with path.open("rb") as file:
            if mark.encode() not in file.read(500):
                raise InputError(f"{path} exists and bodiag did not write it. Choose another name, or add --force.")


def write_report(path: Path, html: str, force: bool = False) -> None:
    """Write an HTML report. Without `force`, it replaces an earlier report but no other file."""
    require_free(path, REPORT_START, force)
    write_whole(path, [html.encode(errors="backslashreplace")])
    say(f"Wrote {path}", stderr=True)
