"""A page's timeline, and two of its versions side by side."""

from itertools import dropwhile, islice

from datasette.utils.asgi import Response

from recorder.model.evidence import Capture
from recorder.store.queries import sources
from recorder.text.panes import Highlight, Pane, pane
from recorder.watch.timeline import all_captures, timeline_entry
from recorder.web.context import Context

PAGE_SIZE = 50
MOST_CHANGES = 300


def timeline(context: Context) -> Response:
    catalogue, arguments = context.catalogue, context.request.args
    history = catalogue.history(context.argument("url"))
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
        older=listed[PAGE_SIZE].capture_id if len(listed) > PAGE_SIZE else None,
        check=sources.last_check_of_page(context.index, history.page, None)
        if "checks" in context.tables
        else None,
    )


def compare(context: Context) -> Response:
    catalogue = context.catalogue
    diff = context.archive.diff(context.argument("old"), context.argument("new"))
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
    return context.page("compare.html", diff=diff, most=MOST_CHANGES, sides=sides)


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
