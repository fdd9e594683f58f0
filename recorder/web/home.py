"""The front page, which is the inbox, and the way from each item to its evidence."""

from urllib.parse import urlencode

from datasette.utils.asgi import Response

from recorder.history.observations import observe
from recorder.model.base import Entry
from recorder.model.errors import NotFoundError
from recorder.model.team import InboxItem
from recorder.store.dataset import Dataset
from recorder.store.queries import captures, cases
from recorder.web.context import Context
from recorder.web.tables import page_of, timeline_of

_LISTED = 8
_LISTED_ALONE = 100
_RECENT = 12


def home(context: Context) -> Response:
    store, only = context.catalogue.store, context.request.args.get("kind")
    has_inbox = not isinstance(store, Dataset)
    items = context.archive.inbox() if has_inbox and store.folder.is_archive() else []
    by_kind: dict[str, list[InboxItem]] = {}
    for item in items:
        by_kind.setdefault(item.kind, []).append(item)
    visible = {kind: own for kind, own in by_kind.items() if context.may_see(kind)}
    recent = [
        (summary, captures.screenshot_of(context.index, observe(store, summary.capture_id).holder_id))
        for summary in context.archive.list(limit=_RECENT)
    ]
    return context.page(
        "home.html",
        recent=recent,
        has_inbox=has_inbox,
        inbox=visible,
        is_partial=not context.may_see("stale_answer"),
        only=only if only in visible else None,
        start=context.start if only in visible else 0,
        listed=_LISTED_ALONE if only in visible else _LISTED,
        # Where the archive lies is nothing for a mere visitor to know.
        folder=str(store.folder.path.resolve()) if context.actor else store.folder.path.name,
    )


def item(context: Context) -> Response:
    if (found := context.item(context.request.url_vars["item"])) is None:
        raise NotFoundError("That is no longer in the inbox.")
    query = urlencode({"item": found.id})
    if found.kind == "damage" or not context.catalogue.if_sound(found.subject_id, Entry):
        return context.page("item.html", item=found)
    if found.kind == "quote":
        return Response.redirect(f"{context.base}/lost/{found.subject_id}?{query}")
    if page := page_of(found.subject_id, context.base):
        return Response.redirect(f"{page}?{query}")
    return Response.redirect(f"{timeline_of(found.url or '', context.base)}&{query}")


def all_cases(context: Context) -> Response:
    return context.page(
        "cases.html",
        cases=cases.sizes(context.index),
        holds={hold.case: hold for hold in context.archive.holds()} if "holds" in context.tables else {},
    )


def nowhere(_: Context) -> Response:
    raise NotFoundError("There is no page at this address.")
