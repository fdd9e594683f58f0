"""Wraps all of Datasette: it answers only to its own names, and its CSV is whole and holds no formula."""

import csv
import io
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any
from urllib.parse import parse_qsl, urlencode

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


def guarded(
    application: Any, hosts: Sequence[str], datasette: Any
) -> Callable[[Any, Any, Send], Awaitable[None]]:
    names = {*_OWN_NAMES, *map(str.lower, hosts)}

    async def respond(scope: Any, receive: Any, send: Send) -> None:
        host = dict(scope.get("headers", ())).get(b"host", b"").decode("latin-1").lower()
        # A web page could otherwise read the archive by pointing a name of its own at this machine.
        if scope["type"] == "http" and re.sub(r":\d+$", "", host) not in names:
            await Response.text(
                "Unknown host name. Name others under `hosts` in the plugin's settings.", 403
            ).asgi_send(send)
        elif scope.get("path", "").endswith(".csv"):
            query = _for_every_row(scope, datasette.setting("allow_csv_stream"))
            most_rows = None if "_stream" in dict(query) else datasette.max_returned_rows
            scope = scope | {"query_string": urlencode(query).encode()}
            await application(scope, receive, _safely(send, True, most_rows, ("_header", "off") not in query))
        else:
            await application(scope, receive, _safely(send, is_csv=False))

    return respond


def _for_every_row(scope: Any, may_stream: bool) -> list[tuple[str, str]]:
    """Datasette's own CSV link gives one page of a table's rows."""
    query = parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)
    given, is_table = dict(query), scope["path"].count("/") > 1
    if (
        is_table
        and may_stream
        and given.get("_size", "max") == "max"
        and not given.keys() & {"_next", "_stream"}
    ):
        query.append(("_stream", "on"))
    if scope["path"].endswith("/pictures.csv") and "_col" not in given:  # a view's bytes have no address
        query.append(("_nocol", "png"))
    return query


def _safely(send: Send, is_csv: bool, most_rows: int | None = None, has_header: bool = True) -> Send:
    rows = -1 if has_header else 0

    async def sending(message: dict[str, Any]) -> None:
        nonlocal is_csv, rows
        if message["type"] == "http.response.start":
            types = (value for name, value in message["headers"] if name.lower() == b"content-type")
            is_csv &= message["status"] == 200 and next(types, b"").startswith((b"text/csv", b"text/plain"))
            message = message | {"headers": [*message["headers"], *_HEADERS]}
        elif is_csv and message.get("body"):
            text, rows = _inert_row(message["body"].decode()), rows + 1
            if rows == most_rows:
                text += f'"There may be more rows: one request gives at most {most_rows:,}."\r\n'
            message = message | {"body": text.encode()}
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
