"""The front page, and searching."""

from datasette.utils.asgi import Response
from pydantic import BaseModel, Field
from pydantic_core import from_json

from recorder.catalogue import is_id
from recorder.model.errors import InputError, NotFoundError
from recorder.model.validation import validated
from recorder.web.context import Context
from recorder.web.tables import page_of, timeline_of

_LISTED = 5
_RECENT = """
SELECT *, (SELECT evidence_id FROM evidence WHERE evidence.capture_id = captures.capture_id
           AND mode = 'screenshot' AND NOT untouched) AS screenshot
FROM captures ORDER BY captured_at DESC LIMIT 12
"""
# A fact's own passage is attended to by reviewing the fact.
_ATTENTION = {
    "changed_quotes": (
        {"passages", "anchorings"},
        (
            "WHERE NOT EXISTS (SELECT 1 FROM facts WHERE facts.passage_id = changed_quotes.passage_id) "
            "ORDER BY number DESC"
        ),
    ),
    "unchecked_sources": ({"sources", "checks"}, ""),
    "facts_awaiting_review": ({"facts", "reviews"}, ""),
    "stale_answers": ({"answers", "claims", "citations", "passages", "anchorings"}, "ORDER BY number DESC"),
}


class _Query(BaseModel):
    query: str = Field(max_length=2000)
    limit: int = Field(10, ge=1, le=100)


def home(context: Context) -> Response:
    attention = {
        view: context.query(f"SELECT * FROM {view} {rest} LIMIT {_LISTED + 1}")
        if needed <= context.tables
        else []
        for view, (needed, rest) in _ATTENTION.items()
    }
    return context.page("home.html", recent=context.query(_RECENT), attention=attention, listed=_LISTED)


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
