"""The front page, and searching."""

from collections.abc import Iterable
from itertools import islice

from datasette.utils.asgi import Response
from pydantic import BaseModel, Field
from pydantic_core import from_json

from recorder.catalogue import is_id
from recorder.history.observations import observe
from recorder.model.errors import InputError, NotFoundError
from recorder.model.validation import validated
from recorder.provenance.superseded import superseded
from recorder.store.queries import captures, facts, sources
from recorder.web.context import Context
from recorder.web.tables import page_of, timeline_of

_LISTED = 5
_RECENT = 12


class _Query(BaseModel):
    query: str = Field(max_length=2000)
    limit: int = Field(10, ge=1, le=100)


def home(context: Context) -> Response:
    index, tracker, most = context.index, context.archive.tracker, _LISTED + 1
    # A fact's own passage is attended to by reviewing the fact.
    changed = (quote for quote in tracker.changed_quotes() if not facts.read_from(index, quote.passage_id, 1))
    lists: dict[str, tuple[set[str], Iterable[object]]] = {
        "changed_quotes": ({"passages", "anchorings"}, changed),
        "unchecked_sources": ({"sources", "checks"}, sources.unchecked(index, most)),
        "facts_awaiting_review": ({"facts", "reviews"}, facts.awaiting_review(index, most)),
        "stale_answers": ({"answers", "claims", "citations", "passages", "anchorings"}, superseded(tracker)),
    }
    attention = {
        view: [*islice(rows, most)] if needed <= context.tables else []
        for view, (needed, rows) in lists.items()
    }
    recent = [
        (
            summary,
            captures.screenshot_of(index, observe(context.catalogue.store, summary.capture_id).holder_id),
        )
        for summary in context.archive.list(limit=_RECENT)
    ]
    return context.page("home.html", recent=recent, attention=attention, listed=_LISTED)


def nowhere(_: Context) -> Response:
    raise NotFoundError("There is no page at this address.")


def search(context: Context) -> Response:
    words = context.request.args.get("q", "").strip()
    if words.lower().startswith(("http://", "https://")):
        return Response.redirect(timeline_of(words, context.base))
    if is_id(words) and (page := page_of(words.lower(), context.base)):
        return Response.redirect(page)
    only_current = bool(context.request.args.get("current")) and {"sources", "checks"} <= context.tables
    hits = context.archive.search(words, limit=20, current=only_current) if words else []
    return context.page("search.html", words=words, hits=hits, only_current=only_current)


def search_json(context: Context) -> Response:
    """A list of objects with `snippet` and `uri`, as hosted grounding services ask of a search API."""
    arguments = context.request.args
    try:
        given = (
            from_json(context.body)
            if context.body
            else {"query": arguments.get("q", ""), "limit": arguments.get("limit", 10)}
        )
    except ValueError as error:
        raise InputError(f"The request is not valid JSON: {error}.") from None
    asked = validated(_Query, given, "The request")
    fields = {"snippet", "chunk_id", "capture_id", "title", "captured_at"}
    hits = context.archive.search(asked.query, limit=asked.limit, current=True)
    return Response.json(
        [
            hit.model_dump(mode="json", include=fields) | {"uri": hit.url, "section": str(hit.locator)}
            for hit in hits
        ]
    )
