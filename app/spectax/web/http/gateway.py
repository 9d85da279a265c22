"""What every request passes through: its id, the path prefix, access, headers and the log."""

import logging
import re
import secrets
import time
from collections.abc import Awaitable, Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from spectax.model.errors import InputError
from spectax.web.http import metrics
from spectax.web.http.access import admit, caller
from spectax.web.http.bodies import limited_body
from spectax.web.site import site_of

HEADERS = {
    # Plotly sets styles inline, and draws heat maps as data: images.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
_REQUEST_ID = re.compile(r"(?!.*spx_)[\w-]{1,64}", re.ASCII)
_log = logging.getLogger("spectax")


class Gateway:
    def __init__(
        self, app: ASGIApp, on_error: Callable[[Request, Exception], Awaitable[Response]]
    ) -> None:
        self._app, self._on_error = app, on_error

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, status = time.perf_counter(), 0
        request = _routed(scope)

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                added = {**HEADERS, "X-Request-ID": request.state.id}
                if site_of(request).settings.private or caller(request):
                    # Back shows a stored page without asking, even after signing out.
                    added["Cache-Control"] = "no-store"
                for name, value in added.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            if "\0" in scope["path"] or b"%00" in scope["query_string"]:
                raise InputError("address", "holds a NUL character")
            await admit(request)
            body = limited_body(request.scope, receive, site_of(request).settings)
            await self._app(request.scope, body, send_with_headers)
        except Exception as error:
            if status:
                raise
            response = await self._on_error(request, error)
            await response(request.scope, receive, send_with_headers)
        finally:
            _account(request, scope["method"], status, time.perf_counter() - began)


def _routed(scope: Scope) -> Request:
    """The request as the routes know it, whether or not a proxy took the prefix off."""
    request = Request({**scope, "state": {}})
    prefix, path = site_of(request).prefix, scope["path"]
    if prefix and f"{path}/".startswith(f"{prefix}/"):
        request.scope["path"] = path.removeprefix(prefix) or "/"
    if scope["method"] == "HEAD":
        # The server leaves the body out.
        request.scope["method"] = "GET"
    given = request.headers.get("x-request-id", "")
    request.state.id = given if _REQUEST_ID.fullmatch(given) else secrets.token_hex(8)
    return request


def _account(request: Request, method: str, status: int, seconds: float) -> None:
    # The route's pattern, not the address: a slug is a secret, and a query can hold anything.
    route = getattr(request.scope.get("route"), "path", "other")
    metrics.count_request(method, route, status, seconds)
    token = caller(request)
    _log.info(
        "request=%s %s %s %d %.1fms by=%s",
        *(request.state.id, method, route, status, seconds * 1000, token.id if token else "-"),
    )
