"""The front page, and searching."""

from datasette.utils.asgi import Response
from pydantic import BaseModel, Field
from pydantic_core import from_json

from recorder.catalogue import is_id
from recorder.model.errors import InputError, NotFoundError
from recorder.model.validation import validated
from recorder.web.context import Visit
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
        {"passages", "standings"},
        (
            "WHERE NOT EXISTS (SELECT 1 FROM facts WHERE facts.passage_id = changed_quotes.passage_id) "
            "ORDER BY number DESC"
        ),
    ),
    "unchecked_sources": ({"sources", "checks"}, ""),
    "facts_awaiting_review": ({"facts", "reviews"}, ""),
    "stale_answers": ({"answers", "claims", "citations", "passages", "standings"}, "ORDER BY number DESC"),
}


class _Query(BaseModel):
    query: str = Field(max_length=2000)
    limit: int = Field(10, ge=1, le=100)


def home(visit: Visit) -> Response:
    attention = {
        view: visit.query(f"SELECT * FROM {view} {rest} LIMIT {_LISTED + 1}")
        if needed <= visit.tables
        else []
        for view, (needed, rest) in _ATTENTION.items()
    }
    return visit.page("home.html", recent=visit.query(_RECENT), attention=attention, listed=_LISTED)


def nowhere(_: Visit) -> Response:
    raise NotFoundError("There is no page at this address.")


def search(visit: Visit) -> Response:
    words = visit.request.args.get("q", "").strip()
    if words.lower().startswith(("http://", "https://")):
        return Response.redirect(timeline_of(words, visit.base))
    if is_id(words) and (page := page_of(words.lower(), visit.base)):
        return Response.redirect(page)
    only_current = bool(visit.request.args.get("current")) and {"sources", "checks"} <= visit.tables
    hits = visit.archive.search(words, limit=20, current=only_current) if words else []
    return visit.page("search.html", words=words, hits=hits, only_current=only_current)


def search_json(visit: Visit) -> Response:
    """A list of objects with `snippet` and `uri`, as hosted grounding services ask of a search API."""
    arguments = visit.request.args
    try:
        given = (
            from_json(visit.body)
            if visit.body
            else {"query": arguments.get("q", ""), "limit": arguments.get("limit", 10)}
        )
    except ValueError as error:
        raise InputError(f"The request is not valid JSON: {error}.") from None
    asked = validated(_Query, given, "The request")
    fields = {"snippet", "chunk_id", "capture_id", "title", "captured_at"}
    hits = visit.archive.search(asked.query, limit=asked.limit, current=True)
    return Response.json(
        [
            hit.model_dump(mode="json", include=fields) | {"uri": hit.url, "section": str(hit.locator)}
            for hit in hits
        ]
    )
