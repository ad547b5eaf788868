"""Start Streamlit on app.py, with safe settings."""

import socket
import threading
import time
import tomllib
import webbrowser
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlencode

import click
from streamlit.web.cli import main as streamlit

from bodiag.errors import InputError
from bodiag.ui.launch import APP, LAUNCH

LOOPBACK = "127.0.0.1"


def serve(port: int | None, browse: bool) -> None:
    """Serve until stopped, on `port` or else the first free one from 8501. With `browse`, open a browser on it."""
    host = LAUNCH.host
    address = host or LOOPBACK
    port = _free_port(address, [port] if port else range(8501, 8601))
    local = LOOPBACK if address in ("0.0.0.0", "::") else address
    threading.Thread(target=_announce, args=(local, port, host, browse), daemon=True).start()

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
        flags = [f"--{key}={str(value).lower()}" for key, value in options.items()]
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
    key = f"/?{urlencode({'token': LAUNCH.token})}" if LAUNCH.token else ""
    url = f"http://{f'[{address}]' if ':' in address else address}:{port}{key}"
    click.echo(f"bodiag is at {url}  (Ctrl-C stops it)")
    if host is not None:
        link = url if address == host else f"http://{socket.gethostname()}:{port}{key}"
        click.echo(f"Anyone on the network who has this link can open it, with the runs that you named: {link}")
    if browse:
        webbrowser.open(url)
