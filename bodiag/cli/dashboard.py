"""`bodiag dashboard`."""

import socket
import threading
import time
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from bodiag.cli import terminal
from bodiag.errors import InputError

LOOPBACK = "127.0.0.1"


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
    --host.
    """
    from streamlit.web.cli import main as streamlit

    from bodiag.generators import options_of
    from bodiag.ui.launch import APP, LAUNCH

    LAUNCH.paths, LAUNCH.host = paths, host
    LAUNCH.settings = {name: value for name, value in read.items() if value is not None}
    LAUNCH.classes = {name: terminal.load_generator(name) for name in classes}
    for kind in LAUNCH.classes.values():
        options_of(kind)  # refuses what is no generator
    address = host or LOOPBACK
    port = _free_port(address, [port] if port else range(8501, 8601))
    local = LOOPBACK if address in ("0.0.0.0", "::") else address
    threading.Thread(target=_announce, args=(local, port, host, not no_browser), daemon=True).start()

    # Flags, because the environment would override the file.
    file = tomllib.loads((APP / ".streamlit" / "config.toml").read_text(encoding="utf-8"))
    options = {f"{part}.{key}": value for part in ("server", "browser", "client") for key, value in file[part].items()}
    options |= {
        "server.address": address,
        "server.port": port,
        "server.allowedHosts": "*",  # the guard decides
        "server.maxUploadSize": LAUNCH.limits.upload_mb,
        "logger.hideWelcomeMessage": True,  # to print it, Streamlit may ask an outside service for this address
        "logger.level": "warning",
    }
    with suppress(click.Abort):  # Ctrl-C is the usual way to end a server
        flags = [f"--{key}={value}" for key, value in options.items()]
        streamlit(["run", str(APP / "app.py"), *flags], standalone_mode=False)


def _free_port(address: str, ports: Iterable[int]) -> int:
    for port in ports:
        try:
            socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET).close()
        except OSError as error:
            reason = (error.strerror or "").partition(" (")[0].lower()
        else:
            return port
    raise InputError(f"Cannot listen on {address}, port {port}: {reason}. Choose another --port or --host.")


def _announce(address: str, port: int, host: str | None, browse: bool) -> None:
    """Once the server answers, say where, and open the browser."""
    while True:
        with suppress(OSError), socket.create_connection((address, port), timeout=1):
            break
        time.sleep(0.05)
    url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
    click.echo(f"bodiag is at {url}  (Ctrl-C stops it)")
    if host is not None:
        visitors = url if address == host else f"http://{socket.gethostname()}:{port} or this machine's address"
        click.echo(f"Anyone on the network can open it, with the runs that you named, at {visitors}")
    if browse:
        import webbrowser

        webbrowser.open(url)
