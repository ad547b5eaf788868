"""Refuse requests from other web sites or without the token, name each visitor, and let pages fetch nothing outside."""

import ipaddress
import secrets
import socket
from contextlib import nullcontext
from urllib.parse import quote, urlencode, urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from bodiag.ui import visitor
from bodiag.ui.launch import LAUNCH

_POLICY = "img-src 'self' data: blob:; connect-src 'self' data: blob:; frame-ancestors 'self'"
_NO_TOKEN = "This dashboard is closed. Open the whole link that it printed when it started, which ends in ?token=…"


class Guard:
    """ASGI middleware before Streamlit's `app`, which would look up this machine's address on a foreign Origin."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        name = request.cookies.get(visitor.COOKIE)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = _POLICY
                if not name and headers.get("content-type", "").startswith("text/html"):
                    headers.append(
                        "Set-Cookie", f"{visitor.COOKIE}={visitor.new_name()}; Path=/; HttpOnly; SameSite=Lax"
                    )
            await send(message)

        if refusal := _refusal(request):
            await (PlainTextResponse(refusal, 403) if scope["type"] == "http" else WebSocketClose())(
                scope, receive, send
            )
        elif scope["type"] == "websocket":
            with visitor.connected(name) if name else nullcontext():
                await self._app(scope, receive, send)
        elif _is_token(request.query_params.get("token")):
            await _admitted(request)(scope, receive, send)
        else:
            await self._app(scope, receive, with_headers)


def _refusal(request: HTTPConnection) -> str | None:
    if not _welcome(request.headers):
        return "bodiag answers only at its own address."
    offered = request.query_params.get("token"), request.cookies.get(_token_cookie(request))
    return _NO_TOKEN if LAUNCH.token and not any(map(_is_token, offered)) else None


def _is_token(offered: str | None) -> bool:
    return bool(LAUNCH.token and offered and secrets.compare_digest(quote(offered), quote(LAUNCH.token)))


def _token_cookie(request: HTTPConnection) -> str:
    """A browser sends a machine's cookies to all its ports, and each may have a dashboard."""
    return f"bodiag-token-{request.scope['server'][1]}"


def _admitted(request: HTTPConnection) -> RedirectResponse:
    """Move the token from the address, which people show and share, into a cookie."""
    rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    response = RedirectResponse(f"/{quote(request.scope['path'].lstrip('/'))}{'?' * bool(rest)}{rest}", 303)
    response.set_cookie(_token_cookie(request), request.query_params["token"], httponly=True, samesite="lax")
    return response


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
