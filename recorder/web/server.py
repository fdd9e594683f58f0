"""Runs Datasette on loopback for `recorder browse`."""

import os
import secrets
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

import uvicorn
from datasette.app import Datasette

from recorder.model.errors import InputError, StorageError
from recorder.store.copies import index_is_copied
from recorder.store.dataset import open_store
from recorder.store.index import Index
from recorder.web.token import TokenGuard, redirect_file, with_token


def application(path: Path) -> Datasette:
    """`path` is an archive's folder, its index, or an exported dataset."""
    with closing(open_store(path)) as store:
        head = store.index.head()  # opening it brings it level with the records
        file = path if path.is_file() else store.folder.index
        is_frozen = file.parent.exists() and not os.access(file.parent, os.W_OK)
        if not file.exists() and not is_frozen:
            store.create()  # an empty index, in which the first capture will appear
    if is_frozen and not file.exists():
        raise StorageError(f"{path} has no index, and cannot be written to. Browse a copy of it.")
    if (
        is_frozen
        and file == store.folder.index
        and index_is_copied(store.folder)
        and not _ends_at(file, head)
    ):
        raise StorageError(f"{path} needs a new index, and cannot be written to. Browse a copy of it.")
    # Suggesting facets reads every column of a table.
    settings = {
        "suggest_facets": False,
        "sql_time_limit_ms": 5000,
        "facet_time_limit_ms": 1000,
        "max_csv_mb": 0,
    }
    if is_frozen:
        return Datasette(immutables=[str(file)], settings=settings)
    return Datasette(files=[str(file)], settings=settings)


def _ends_at(file: Path, head: tuple[int, str | None]) -> bool:
    try:
        with closing(Index(file, frozen=True)) as index:
            return index.head() == head
    except StorageError:
        return False


def serve(
    path: Path,
    port: int,
    announce: Callable[[str], None],
    launch: Callable[[str], object] | None = None,
    may_act: bool = True,
) -> None:
    """Serves until interrupted, to those who have the token.

    `announce` is given the address to show to the user. `launch` is given a URL to open in a browser, which
    does not hold the token. Without `may_act`, the pages only read.
    """
    datasette = application(path)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port} ({error.strerror}). Choose another with --port."
        ) from None
    # Accepted sockets inherit this; without it, each reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    address = f"http://127.0.0.1:{port}/"
    fixed_token = os.environ.get("RECORDER_TOKEN", "").strip()
    token = fixed_token or secrets.token_urlsafe(32)
    guarded = TokenGuard(datasette.app(), token, port, may_act)
    server = uvicorn.Server(uvicorn.Config(guarded, log_level="warning"))
    # A fixed token is a lasting secret, which must stay out of logs.
    announce(f"{address}?token=$RECORDER_TOKEN" if fixed_token else with_token(address, token))
    with ExitStack() as stack:
        if launch:
            launch(stack.enter_context(redirect_file(with_token(address, token))).as_uri())
        server.run([listener])
