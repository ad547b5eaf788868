"""`bodiag dashboard`."""

import os
import secrets
from pathlib import Path
from typing import Any

import click

from bodiag.cli import terminal


@click.command("dashboard")
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--port", type=click.IntRange(1, 65535), help="The port.  [default: the first free one from 8501]")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option("--host", metavar="ADDRESS", help="Open it to a network, with limits for visitors: 0.0.0.0 for all.")
@click.option("--generator", "classes", multiple=True, metavar="MODULE:CLASS", help="Offer your own optimiser too.")
@terminal.reading_options
def command(
    paths: tuple[Path, ...], port: int | None, no_browser: bool, host: str | None, classes: tuple[str, ...], **read: Any
) -> None:
    """Open the dashboard (the default).

    It shows the runs in PATHS, and follows them while they grow. Only this machine can reach it, unless you give
    --host. Visitors then need the link that it prints, which holds a random token, or the one in $BODIAG_TOKEN.
    """
    from bodiag.ui.launch import LAUNCH
    from bodiag.ui.own_code import OwnCode
    from bodiag.ui.server import serve

    LAUNCH.paths, LAUNCH.host = paths, host
    LAUNCH.settings = {name: value for name, value in read.items() if value is not None}
    LAUNCH.code = OwnCode(classes, terminal.load_generator)
    if host is not None:
        LAUNCH.token = os.environ.get("BODIAG_TOKEN") or secrets.token_urlsafe(18)
    serve(port, browse=not no_browser)
