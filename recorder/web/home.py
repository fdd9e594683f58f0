"""The front page."""

from collections.abc import Iterable
from itertools import islice

from datasette.utils.asgi import Response

from recorder.history.observations import observe
from recorder.model.errors import NotFoundError
from recorder.provenance.superseded import superseded
from recorder.store.queries import captures, facts, sources
from recorder.web.context import Context

_LISTED = 5
_RECENT = 12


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
