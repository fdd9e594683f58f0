"""Serves index.db with Datasette."""

import socket
import webbrowser
from pathlib import Path
from typing import Any

import uvicorn
from datasette.app import Datasette
from datasette.utils.asgi import Response

from recorder.cli.shared import warn
from recorder.model.errors import InputError

_TABLES = {
    "captures": {
        "sort_desc": "captured_at",
        "facets": ["outcome", "host", "case_label"],
        "label_column": "url",
    },
    "blocks": {"fts_table": "blocks_fts", "fts_pk": "id", "description": "Searchable text; see also chunks."},
    "payloads": {"hidden": True},
    "blocks_fts": {"hidden": True},
}


def serve(index: Path, port: int, opens: bool) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port} ({error}). Choose another with --port.") from None
    port = listener.getsockname()[1]
    metadata = {"title": "Recorded evidence", "databases": {index.stem: {"tables": _TABLES}}}
    datasette = Datasette([str(index)], metadata=metadata).app()
    own_names = {f"{name}:{port}".encode() for name in ("127.0.0.1", "localhost")}

    async def application(scope: Any, receive: Any, send: Any) -> None:
        # A web page could otherwise read the archive by pointing a name of its own at this machine.
        if scope["type"] == "http" and dict(scope["headers"]).get(b"host") not in own_names:
            await Response.text("Unknown host name.", status=403).asgi_send(send)
        else:
            await datasette(scope, receive, send)

    warn(f"Browse the evidence at http://127.0.0.1:{port}/{index.stem}/captures (Ctrl-C stops).")
    if opens:
        webbrowser.open(f"http://127.0.0.1:{port}/{index.stem}/captures")
    uvicorn.Server(uvicorn.Config(application, log_level="warning")).run([listener])
