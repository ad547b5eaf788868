"""The subcommands, the default among them, and how errors end a command."""

import errno
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

from bodiag.cli.terminal import printable
from bodiag.errors import InputError, unknown

#: Each is `command` in the module of its name.
COMMANDS = ("dashboard", "diagnose", "run", "check", "compare", "lessons")


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return resolve_name(f"bodiag.cli.{name}:command") if name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else "-"
        if first in (*COMMANDS, *ctx.help_option_names, "--version"):
            return super().parse_args(ctx, args)
        if first.isalpha() and not Path(first).exists():
            raise _BadInput(printable(str(unknown("command or file", first, COMMANDS))))
        return super().parse_args(ctx, ["dashboard", *args])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _BadInput(printable(" ".join([str(error), *getattr(error, "__notes__", ())]))) from None
        except OSError as error:
            if error.errno == errno.EPIPE:  # click ends quietly when the reader of a pipe has gone
                raise
            raise _BadInput(printable(f"{error.filename or 'Cannot go on'}: {error.strerror or error}.")) from None
        except KeyboardInterrupt as stop:
            click.echo(printable(" ".join(["\nStopped.", *getattr(stop, "__notes__", ())])), err=True)
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="bodiag", prog_name="bodiag")
def main() -> None:
    """Judge a hyperparameter search: does it converge, and does it converge to the right place?

    \b
      bodiag                      open the dashboard on a sample
      bodiag study.db             open it on your own run
      bodiag diagnose study.db    the verdicts, in the terminal
      bodiag check my_tpe:MyTPE   test your own optimiser

    Exit status: 0 done; 1 a check failed or, with --strict, a verdict was "no"; 2 bad input.
    """
