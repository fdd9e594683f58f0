"""A page's timeline, and two of its versions side by side."""

from contextlib import suppress
from itertools import dropwhile, islice
from typing import Any

from datasette.utils.asgi import Response

from recorder.catalogue import UNREADABLE
from recorder.history.pages import PageHistory
from recorder.model.errors import NotFoundError
from recorder.model.evidence import Capture
from recorder.model.url_secrets import without_secrets
from recorder.model.urls import without_userinfo
from recorder.model.watch import Check
from recorder.store.queries import inbox, sources
from recorder.text.panes import Highlight, Pane, pane
from recorder.watch.registry import source_of
from recorder.watch.timeline import all_captures, timeline_entry
from recorder.web.context import Context

PAGE_SIZE = 50
MOST_CHANGES = 300


def timeline(context: Context) -> Response:
    catalogue, arguments = context.catalogue, context.request.args
    try:
        history = catalogue.history(context.argument("url"))
    except NotFoundError:
        history = _uncaptured_source(context)
    source = source_of(catalogue, history.page) if "sources" in context.tables else None
    captures = all_captures(history)
    if start := arguments.get("start"):
        captures = dropwhile(lambda seen: seen.capture_id != start, captures)
    listed = [*islice(captures, PAGE_SIZE + 1)]
    shown = {seen.capture_id: seen for seen in listed[:PAGE_SIZE]}
    versions = (seen.capture_id for seen in listed if seen.is_version)
    chosen = {side: arguments.get(side) or next(versions, None) for side in ("new", "old")}
    # What was chosen on another page stays in view, so that any two can be compared.
    for capture_id in filter(None, chosen.values()):
        seen = catalogue.observation(capture_id)
        shown.setdefault(seen.capture_id, seen)
    title_id = next((seen.capture_id for seen in history.versions()), None)
    newest_first = sorted(shown.values(), key=lambda seen: seen.rank, reverse=True)
    return context.page(
        "timeline.html",
        url=history.page,
        title=catalogue.capture(title_id).title if title_id else None,
        entries=[timeline_entry(catalogue, history, seen) for seen in newest_first],
        chosen=chosen,
        source=source,
        subjects=[source.id] if source else [],
        older=listed[PAGE_SIZE].capture_id if len(listed) > PAGE_SIZE else None,
        check=sources.last_check_of_page(context.index, history.page, None)
        if "checks" in context.tables
        else None,
    )


def _uncaptured_source(context: Context) -> PageHistory:
    url = context.argument("url")
    is_address = url.startswith(("http://", "https://"))
    if not (is_address and "sources" in context.tables and source_of(context.catalogue, url)):
        raise NotFoundError(f"There is no capture of {without_secrets(without_userinfo(url))}.")
    return PageHistory(context.catalogue.store, url)


def compare(context: Context) -> Response:
    return _comparison(context, context.argument("old"), context.argument("new"))


def check(context: Context) -> Response:
    """What a check found, with its notes, and who acknowledged it."""
    found = context.catalogue.one(context.request.url_vars["id"], Check)
    may_see = "acknowledgements" in context.tables
    about = {
        "check": found,
        "acknowledged": inbox.acknowledgement(context.index, found.id) if may_see else None,
        "subjects": [found.id],
        "item_id": found.id,
    }
    if found.previous_id and found.new_capture_id:
        with suppress(*UNREADABLE):  # the check must stay open to signing off when a capture is lost
            return _comparison(context, found.previous_id, found.new_capture_id, **about)
    return context.page("compare.html", 200, diff=None, passage=None, **about)


def lost_quote(context: Context) -> Response:
    """A quote's own capture beside the one that decides how it stands now."""
    passage = context.catalogue.passage(context.request.url_vars["id"])
    status = context.archive.tracker.status(passage)
    about = {"passage": passage, "quote_status": status, "subjects": [passage.id]}
    with suppress(*UNREADABLE):
        return _comparison(context, passage.capture_id, status.decided_in.capture_id, **about)
    return context.page("compare.html", 200, diff=None, check=None, **about)


def _comparison(context: Context, old_id: str, new_id: str, **about: Any) -> Response:
    catalogue = context.catalogue
    diff = context.archive.diff(old_id, new_id)
    old, new = catalogue.observation(diff.old_id), catalogue.observation(diff.new_id)
    on_page = [change for change in diff.changes[:MOST_CHANGES] if not change.document]
    marked = (
        ("Before", old, [(change.old_boxes, change.old_chunk_id) for change in on_page]),
        ("After", new, [(change.new_boxes, change.new_chunk_id) for change in on_page]),
    )
    sides = []
    for name, seen, places in marked:
        holder = catalogue.capture(seen.holder_id)
        boxes = [box for own_boxes, _ in places for box in own_boxes]
        text_pane = _pane(context, holder, diff.mode, [chunk_id for _, chunk_id in places])
        sides.append((name, seen, holder, boxes, text_pane))
    about = {"check": None, "passage": None} | about
    return context.page("compare.html", diff=diff, most=MOST_CHANGES, sides=sides, **about)


def _pane(context: Context, capture: Capture, mode: str | None, chunk_ids: list[str | None]) -> Pane | None:
    texts = context.archive.tracker.attacher.texts(capture.evidence)
    if (text := next((text for own, text in texts.items() if mode in (own, None)), None)) is None:
        return None
    page, marks = context.catalogue.page(text), []
    for chunk_id in dict.fromkeys(filter(None, chunk_ids)):
        block = page.blocks[int(chunk_id.rpartition(".")[2]) - 1]
        # A change names a row by its first cell.
        row = page.units[page.units_of(block.start, block.end)[0]] if block.kind == "cell" else block
        marks.append(Highlight(row.start, row.end, "change"))
    return pane(page, marks)
