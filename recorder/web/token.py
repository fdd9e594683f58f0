"""Keeps the other users of this machine out of `recorder browse`, with a token as Jupyter does."""

import html
import secrets
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from datasette.utils.asgi import Response

from recorder.web.permission import MAY_ACT

Scope = dict[str, Any]
Application = Callable[[Scope, Any, Any], Awaitable[None]]
_REFUSAL = (
    "This archive needs a token. Open the address that `recorder browse` printed, which ends in ?token=...\n"
    "A program sends the token in a header: Authorization: Bearer TOKEN\n"
    "The token changes each time `recorder browse` starts, unless RECORDER_TOKEN sets it.\n"
)


class TokenGuard:
    """ASGI middleware that passes on only requests with the token, or with the cookie given for it."""

    def __init__(self, application: Application, token: str, port: int, may_act: bool = False) -> None:
        self._application = application
        self._may_act = may_act
        self._token = token
        # Browsers share a host's cookies among its ports. So each server names its own, and the value is
        # not the token, which may outlast the server.
        self._cookie_name = f"recorder-{port}"
        self._cookie_value = secrets.token_urlsafe(32)

    async def __call__(self, scope: Scope, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            await self._application(scope, receive, send)
        elif scope["type"] != "http":
            await send({"type": "websocket.close"})
        elif self._has_token_in_address(scope):
            await self._sign_in(scope).asgi_send(send)
        elif self._has_token_in_header(scope) or self._has_cookie(scope):
            await self._application(scope | {MAY_ACT: self._may_act}, receive, send)
        else:
            await Response.text(_REFUSAL, status=403).asgi_send(send)

    def _has_token_in_address(self, scope: Scope) -> bool:
        return any(name == "token" and _is_same(value, self._token) for name, value in _query(scope))

    def _has_token_in_header(self, scope: Scope) -> bool:
        scheme, _, given = _header(scope, b"authorization").partition(" ")
        return scheme.lower() in ("bearer", "token") and _is_same(given.strip(), self._token)

    def _has_cookie(self, scope: Scope) -> bool:
        # http.cookies gives up on the whole header when another local server has set an unusual cookie.
        cookies = (cookie.strip().partition("=") for cookie in _header(scope, b"cookie").split(";"))
        return any(
            name == self._cookie_name and _is_same(value, self._cookie_value) for name, _, value in cookies
        )

    def _sign_in(self, scope: Scope) -> Any:
        """Sets the cookie, and redirects to the same address without the token."""
        path = "/" + scope["raw_path"].decode("latin-1").lstrip("/\\")  # "//name" would be another host
        query = urlencode([(name, value) for name, value in _query(scope) if name != "token"])
        response = Response.redirect(
            f"{path}?{query}" if query else path, headers={"Cache-Control": "no-store"}
        )
        # A strict cookie would be withheld after the redirect from the file that `--open` uses.
        response.set_cookie(self._cookie_name, self._cookie_value, httponly=True, samesite="lax")
        return response


def _query(scope: Scope) -> list[tuple[str, str]]:
    return parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)


def _header(scope: Scope, name: bytes) -> str:
    return ";".join(value.decode(errors="replace") for key, value in scope["headers"] if key == name)


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def with_token(address: str, token: str) -> str:
    return f"{address}?token={quote(token, safe='')}"


@contextmanager
def redirect_file(address: str) -> Iterator[Path]:
    """A private page that leads to the address. Other users can read a browser's command line."""
    with tempfile.TemporaryDirectory(prefix="recorder-") as folder:
        file, target = Path(folder, "open.html"), html.escape(address)
        file.touch(0o600)
        file.write_text(
            f'<!doctype html><meta http-equiv="refresh" content="0; url={target}">'
            f'<title>Opening the evidence</title><a href="{target}">Open the evidence</a>'
        )
        yield file
