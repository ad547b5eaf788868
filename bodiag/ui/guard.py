"""Refuse requests that another web site makes a browser send, and stop pages from fetching anything outside."""

import ipaddress
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from bodiag.ui.launch import LAUNCH

_POLICY = "img-src 'self' data: blob:; connect-src 'self' data: blob:; frame-ancestors 'self'"


class Guard:
    """ASGI middleware before Streamlit's `app`, which would look up this machine's address on a foreign Origin."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        if scope["type"] == "lifespan" or _welcome(Headers(scope=scope)):
            await self._app(scope, receive, with_policy)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse("bodiag answers only at its own address.", 403)(scope, receive, send)


def _welcome(headers: Headers) -> bool:
    host, origin = headers.get("host", ""), headers.get("origin")
    try:
        return (origin is None or urlsplit(origin).netloc == host) and _ours(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


def _ours(name: str) -> bool:
    """Another site can point its own name at this machine, but it cannot make a browser send a bare address."""
    machine = socket.gethostname().lower()
    if name == "localhost" or (LAUNCH.host and name in (LAUNCH.host.lower(), machine, f"{machine}.local")):
        return True
    return ipaddress.ip_address(name).is_loopback or LAUNCH.host is not None
