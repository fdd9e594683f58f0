"""Runs Datasette on loopback for `recorder browse`."""

import os
import socket
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import uvicorn
from datasette.app import Datasette

from recorder.model.errors import InputError, StorageError
from recorder.store.dataset import open_store


def application(path: Path) -> Datasette:
    """`path` is an archive's folder, its index, or an exported dataset."""
    with closing(open_store(path)) as store:
        store.index.head()  # opening it brings it level with the records
        file = path if path.is_file() else store.folder.index
        is_frozen = file.parent.exists() and not os.access(file.parent, os.W_OK)
        if not file.exists() and not is_frozen:
            store.create()  # an empty index, in which the first capture will appear
    if is_frozen and not file.exists():
        raise StorageError(f"{path} has no index, and cannot be written to. Browse a copy of it.")
    files = {"immutables" if is_frozen else "files": [str(file)]}
    # Suggesting facets reads every column of a table.
    return Datasette(
        **files, settings={"suggest_facets": False, "sql_time_limit_ms": 5000, "facet_time_limit_ms": 1000}
    )


def serve(path: Path, port: int, announce: Callable[[str], None]) -> None:
    datasette = application(path)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port} ({error.strerror}). Choose another with --port."
        ) from None
    # Accepted sockets inherit this; without it, each reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(uvicorn.Config(datasette.app(), log_level="warning"))
    announce(f"http://127.0.0.1:{listener.getsockname()[1]}/")
    server.run([listener])
