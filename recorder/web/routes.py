"""Which address leads to which page, and what a visitor must be allowed to see."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from datasette.utils.asgi import Forbidden, Response

from recorder.model.errors import InputError, LimitError, NotFoundError, QuoteError, RecorderError
from recorder.web import actions, answers, captures, facts, files, home, memento, search, versions
from recorder.web.context import Context, Viewer
from recorder.web.permission import (
    EVERYTHING,
    OF_ANSWERS,
    OF_FACTS,
    OF_PAGES,
    OF_QUOTES,
    OF_SOURCES,
    actor_name,
    is_from_another_site,
)
from recorder.web.tables import page_of

MAX_BODY_BYTES = 100_000
_ID = r"(?P<id>[a-z]{2,3}_[0-9a-f]{1,20})"


class Endpoint(NamedTuple):
    path: str
    view: Callable[[Context], Response]
    tables: tuple[str, ...]


_ENDPOINTS = (
    Endpoint("home", home.home, OF_PAGES),
    Endpoint(r"inbox/(?P<item>[a-z]{3}_[0-9a-f-]{1,40})", home.item, OF_PAGES),
    Endpoint("cases", home.all_cases, (*OF_PAGES, "labels")),
    # An action may export or describe anything, so it is only for those who may see everything.
    Endpoint(f"act/(?P<action>{'|'.join(actions.ACTIONS)})", actions.act, EVERYTHING),
    Endpoint("search", search.search, OF_PAGES),
    Endpoint(r"search\.json", search.search_json, (*OF_PAGES, *OF_SOURCES)),
    Endpoint(f"capture/{_ID}", captures.capture, OF_PAGES),
    Endpoint(f"passage/{_ID}", captures.passage, OF_QUOTES),
    Endpoint("timeline", versions.timeline, OF_PAGES),
    Endpoint("compare", versions.compare, OF_PAGES),
    Endpoint(f"check/{_ID}", versions.check, (*OF_PAGES, *OF_SOURCES)),
    Endpoint(f"lost/{_ID}", versions.lost_quote, OF_QUOTES),
    Endpoint("facts", facts.all_facts, OF_FACTS),
    Endpoint(f"fact/{_ID}", facts.fact, OF_FACTS),
    Endpoint(f"answer/{_ID}", answers.answer, OF_ANSWERS),
    Endpoint(f"download/{_ID}", files.download, OF_PAGES),
    Endpoint(f"text/{_ID}", files.text, OF_PAGES),
    Endpoint(rf"tile/{_ID}/(?P<number>\d{{1,4}})", files.tile, OF_PAGES),
    Endpoint(rf"page/{_ID}/(?P<number>[1-9]\d{{0,3}})", files.page, OF_PAGES),
    Endpoint(f"thumbnail/{_ID}", files.thumbnail, OF_PAGES),
    Endpoint(f"proof/{_ID}", files.proof, OF_QUOTES),
    Endpoint(r"assets/(?P<name>style\.css|script\.js)", files.asset, ()),
    Endpoint("timegate/.+", memento.timegate, OF_PAGES),
    Endpoint("timemap/.+", memento.timemap, OF_PAGES),
    Endpoint(f"memento/{_ID}", memento.memento, OF_PAGES),
    Endpoint(".*", home.nowhere, ()),
)


def routes(
    datasette: Any, name: str, archive: Viewer, is_alone: bool
) -> list[tuple[str, Callable[..., Awaitable[Response]]]]:
    database = datasette.urls.database(name)
    prefix = re.escape("/" + database.removeprefix(datasette.setting("base_url")))

    def handler(endpoint: Endpoint) -> Callable[..., Awaitable[Response]]:
        async def handle(request: Any) -> Response:
            tables = await _visible(datasette, request.actor, name)
            if not tables or not tables.issuperset(endpoint.tables):
                raise Forbidden("view-table")
            actor = None
            if tables.issuperset(EVERYTHING):
                actor = await actor_name(datasette, request, name, archive.catalogue.store)
            if refusal := _refusal(endpoint, request, actor):
                return refusal
            if (body := await _body(request)) is None:
                return Response.text(f"A request has at most {MAX_BODY_BYTES:,} bytes.", 413)
            return await asyncio.to_thread(
                _respond, endpoint, Context(archive, request, database, tables, body, actor)
            )

        return handle

    async def to_own_page(request: Any) -> Response:
        return Response.redirect(page_of(request.url_vars["id"], f"{database}/-") or database)

    found = [(f"^{prefix}/-/{endpoint.path}$", handler(endpoint)) for endpoint in _ENDPOINTS]
    # Datasette links each row to a page of its own; for these tables ours says more.
    found.append((rf"^{prefix}/(?:captures|passages|facts|answers)/{_ID}$", to_own_page))
    if is_alone:
        found.append(("^/$", handler(_ENDPOINTS[0])))
    return found


def _refusal(endpoint: Endpoint, request: Any, actor: str | None) -> Response | None:
    if endpoint.view is not actions.act:
        is_search_request = request.method == "POST" and endpoint.view is search.search_json
        if request.method in ("GET", "HEAD") or is_search_request:
            return None
        return Response.text("This page only reads.", 405, {"Allow": "GET, HEAD"})
    if request.method != "POST":
        return Response.text("An action is sent from its form.", 405, {"Allow": "POST"})
    if is_from_another_site(request):
        return Response.text("Another site cannot act on this archive.", 403)
    if actor is None:
        return Response.text(
            "You may only read this archive. Run `recorder browse` on its folder to act.", 403
        )
    return None


async def _visible(datasette: Any, actor: Any, database: str) -> frozenset[str]:
    visible = set()
    for table in (*EVERYTHING, "commits"):
        try:
            await datasette.ensure_permissions(
                actor, [("view-table", (database, table)), ("view-database", database), "view-instance"]
            )
        except Forbidden:
            continue
        visible.add(table)
    return frozenset(visible)


async def _body(request: Any) -> bytes | None:
    body, has_more = b"", request.method == "POST"
    while has_more and len(body) <= MAX_BODY_BYTES:
        message = await request.receive()
        body, has_more = body + message.get("body", b""), message.get("more_body", False)
    return body if len(body) <= MAX_BODY_BYTES else None


def _respond(endpoint: Endpoint, context: Context) -> Response:
    try:
        return endpoint.view(context)
    except RecorderError as error:
        is_bad_input = isinstance(error, InputError | QuoteError | LimitError)
        status = 404 if isinstance(error, NotFoundError) else 400 if is_bad_input else 500
        # Where the archive lies on this machine is nothing for a visitor to know.
        message = str(error).replace(str(context.catalogue.store.folder.path), "the archive")
        if endpoint.view is search.search_json:
            return Response.json({"error": message}, status)
        return context.page("error.html", status, message=message, was_action=endpoint.view is actions.act)
