"""The `bodiag` command. Each subcommand imports what it needs when it runs, so that `--help` answers at once."""

from bodiag.cli.group import main

__all__ = ["main"]
