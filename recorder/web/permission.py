"""Which tables a page draws on, who may act through the pages, and whether a request is truly theirs."""

import os
from typing import Any
from urllib.parse import urlsplit

from recorder.model.base import current_actor
from recorder.store.dataset import Dataset
from recorder.store.store import Store

OF_PAGES = ("captures", "evidence", "texts", "blocks")
OF_SOURCES = ("sources", "checks")
OF_QUOTES = (*OF_PAGES, "passages", "anchorings")
OF_FACTS = (*OF_QUOTES, *OF_SOURCES, "facts", "families", "reviews")
OF_ANSWERS = (*OF_FACTS, "answers", "claims", "citations")
EVERYTHING = (*OF_ANSWERS, "notes", "labels", "holds", "acknowledgements")
PERMISSION = "recorder-act"
MAY_ACT = "recorder.may_act"
"""In a request's scope: it came with the token of `browse`, and whether that serves an archive to act on."""


async def actor_name(datasette: Any, request: Any, database: str, store: Store) -> str | None:
    """The name to record for the visitor. None if they may only read."""
    is_writable = datasette.get_database(database).is_mutable and os.access(store.folder.path, os.W_OK)
    if isinstance(store, Dataset) or not is_writable:
        return None
    if MAY_ACT in request.scope:
        return (current_actor() or "an unnamed user") if request.scope[MAY_ACT] else None
    # Every record says who made it, so no rule can let a visitor without a name act.
    name = (request.actor or {}).get("id")
    if name is None or not await datasette.permission_allowed(request.actor, PERMISSION, database):
        return None
    return str(name)


def is_from_another_site(request: Any) -> bool:
    """Datasette's own CSRF token is not enough: a server on another port of this host can read its cookie."""
    if site := request.headers.get("sec-fetch-site"):
        return bool(site != "same-origin")
    origin = request.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc != request.headers.get("host")
