"""Wraps all of Datasette: it answers only to its own names, and no cell of its CSV is a formula."""

import csv
import io
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from datasette.utils.asgi import Response

from recorder.files.spreadsheets import inert

_OWN_NAMES = ("127.0.0.1", "localhost", "[::1]")
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_NUMBER = re.compile(r"-\d+(?:\.\d+)?")
Send = Callable[[dict[str, Any]], Awaitable[None]]


def guarded(application: Any, hosts: Sequence[str]) -> Callable[[Any, Any, Send], Awaitable[None]]:
    names = {*_OWN_NAMES, *map(str.lower, hosts)}

    async def respond(scope: Any, receive: Any, send: Send) -> None:
        host = dict(scope.get("headers", ())).get(b"host", b"").decode("latin-1").lower()
        # A web page could otherwise read the archive by pointing a name of its own at this machine.
        if scope["type"] == "http" and re.sub(r":\d+$", "", host) not in names:
            await Response.text(
                "Unknown host name. Name others under `hosts` in the plugin's settings.", 403
            ).asgi_send(send)
        else:
            await application(scope, receive, _safely(send, is_csv=scope.get("path", "").endswith(".csv")))

    return respond


def _safely(send: Send, is_csv: bool) -> Send:
    async def sending(message: dict[str, Any]) -> None:
        nonlocal is_csv
        if message["type"] == "http.response.start":
            types = (value for name, value in message["headers"] if name.lower() == b"content-type")
            is_csv &= message["status"] == 200 and next(types, b"").startswith((b"text/csv", b"text/plain"))
            message = message | {"headers": [*message["headers"], *_HEADERS]}
        elif is_csv and message.get("body"):
            message = message | {"body": _inert_row(message["body"].decode()).encode()}
        await send(message)

    return sending


def _inert_row(line: str) -> str:
    """Datasette sends a row at a time."""
    csv.field_size_limit(max(csv.field_size_limit(), len(line)))
    rows = (
        [cell if _NUMBER.fullmatch(cell) else inert(cell) for cell in row]
        for row in csv.reader(io.StringIO(line, newline=""))
    )
    csv.writer(written := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(rows)
    return written.getvalue()
