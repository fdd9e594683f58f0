"""The search page, and its form for programs."""

import re
from contextlib import suppress
from urllib.parse import urlencode

from datasette.utils.asgi import Response
from pydantic import BaseModel, Field
from pydantic_core import from_json

from recorder.catalogue import is_id
from recorder.model.errors import InputError, NotFoundError
from recorder.model.text import Chunk, Hit, SearchPage, Text
from recorder.model.validation import validated
from recorder.text.panes import Highlight
from recorder.web.context import Context
from recorder.web.tables import page_of, timeline_of

_HITS_PER_PAGE = 20
_MOST_SKIPPED = 100_000
# Fewer hexadecimal digits than this may as well be a year or a word.
_SHORT_ID = 8
_WITHOUT_SCHEME = re.compile(r"(?:localhost|[^\s/:@]+\.[^\s/:@]+)(?::\d+)?(?:[/?#]\S*)?")
_SPAN = re.compile(r"(\d{1,9})-(\d{1,9})")
_TABLES = {"psg": "passages", "fct": "facts", "ans": "answers", "dec": "answers"}


class _Paging(BaseModel):
    offset: int = Field(0, ge=0, le=_MOST_SKIPPED)


class _Request(_Paging):
    query: str = Field(max_length=2000)
    limit: int = Field(10, ge=1, le=100)


def search(context: Context) -> Response:
    arguments = context.request.args
    words = arguments.get("q", "").strip()
    is_plainly_id = is_id(words) and ("_" in words or len(words) >= _SHORT_ID)
    if target := _page_of_url(context, words) or (is_plainly_id and _page_of_id(context, words)):
        return Response.redirect(target)
    offset = validated(_Paging, {"offset": arguments.get("offset", 0)}, "The request").offset
    only_current = bool(arguments.get("current")) and {"sources", "checks"} <= context.tables
    found = SearchPage()
    if words:
        found = context.archive.search_page(words, limit=_HITS_PER_PAGE, current=only_current, offset=offset)
    if not found.total and is_id(words) and (target := _page_of_id(context, words)):
        return Response.redirect(target)

    def at(start: int) -> str:
        current = {"current": 1} if only_current else {}
        return f"{context.base}/search?{urlencode({'q': words, **current, 'offset': start})}"

    return context.page(
        "search.html",
        words=words,
        found=found,
        offset=offset,
        hits=[(hit, _page_of_chunk(context, hit)) for hit in found.hits],
        only_current=only_current,
        previous=at(max(min(offset, found.total) - _HITS_PER_PAGE, 0)) if offset else None,
        following=at(found.next_offset) if found.next_offset else None,
    )


def _page_of_url(context: Context, typed: str) -> str | None:
    if typed.lower().startswith(("http://", "https://")):
        return timeline_of(typed, context.base)
    if _WITHOUT_SCHEME.fullmatch(typed):
        for start in ("https://", "http://", "https://www.", "http://www."):
            with suppress(NotFoundError):
                context.catalogue.history(start + typed)
                return timeline_of(start + typed, context.base)
    return None


def _page_of_id(context: Context, typed: str) -> str | None:
    try:
        found = context.catalogue.get(typed)
    except NotFoundError:
        if "_" in typed and re.fullmatch(r"[a-z]+_[0-9a-f.]{4,}", typed.lower()):
            raise
        return None
    if isinstance(found, Chunk):
        return _page_of_chunk(context, found)
    own_id = getattr(found, "claim_id", None) or getattr(found, "id", "")
    if _TABLES.get(own_id[:3], "captures") not in context.tables:
        return None
    if page := page_of(own_id, context.base):
        return page
    is_of_capture = isinstance(found, Text) or hasattr(found, "capture_id")
    return page_of(context.catalogue.capture(typed).id, context.base) if is_of_capture else None


def _page_of_chunk(context: Context, chunk: Chunk) -> str:
    spans = (chunk.matches if isinstance(chunk, Hit) else ()) or [(chunk.start, chunk.end)]
    words = ",".join(f"{start}-{end}" for start, end in spans)
    return f"{page_of(chunk.capture_id, context.base)}?chunk={chunk.chunk_id}&words={words}#{chunk.chunk_id}"


def found_words(context: Context, text: Text | None) -> list[Highlight]:
    """The words that a hit's link names, if they are in this text."""
    arguments = context.request.args
    if not text or arguments.get("chunk", "").rpartition(".")[0] != text.text_id:
        return []
    spans = _SPAN.findall(arguments.get("words", "")[:500])
    return [Highlight(int(start), min(int(end), int(start) + 5000), "words") for start, end in spans]


def search_json(context: Context) -> Response:
    """A list of objects with `snippet` and `uri`, as hosted grounding services ask of a search API."""
    arguments = context.request.args
    in_address = {name: arguments[name] for name in ("limit", "offset") if name in arguments}
    try:
        given = from_json(context.body) if context.body else {"query": arguments.get("q", ""), **in_address}
    except ValueError as error:
        raise InputError(f"The request is not valid JSON: {error}.") from None
    asked = validated(_Request, given, "The request")
    found = context.archive.search_page(asked.query, limit=asked.limit, current=True, offset=asked.offset)
    headers = {"X-Total-Count": str(found.total), "X-Total-Count-Exact": str(found.is_total_exact).lower()}
    if found.next_offset:
        following = urlencode({"q": asked.query, "limit": asked.limit, "offset": found.next_offset})
        headers["Link"] = f'<{context.base}/search.json?{following}>; rel="next"'
    fields = {"snippet", "chunk_id", "capture_id", "title", "captured_at", "warning", "missing_words"}
    hits = [
        hit.model_dump(mode="json", include=fields) | {"uri": hit.url, "section": str(hit.locator)}
        for hit in found.hits
    ]
    return Response.json(hits, headers=headers)
