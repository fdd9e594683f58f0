"""A URL's timeline, and two of its versions side by side."""

from itertools import zip_longest

from datasette.utils.asgi import Response

from recorder.model.evidence import Capture
from recorder.web.context import Context
from recorder.web.panes import Mark, Pane, pane

PAGE_SIZE = 50
MOST_CHANGES = 300
_VERSIONS = """
SELECT *, (
    SELECT mode || texts.sha256 FROM evidence JOIN texts USING (evidence_id)
    WHERE evidence.capture_id = captures.capture_id AND NOT untouched ORDER BY mode DESC LIMIT 1
) AS words
FROM captures WHERE url = ?1 AND {which} ORDER BY captured_at DESC LIMIT ?3
"""
_LAST_CHECK = "SELECT * FROM checks WHERE url = ? ORDER BY rowid DESC LIMIT 1"


def timeline(context: Context) -> Response:
    url, arguments = context.catalogue.capture(context.argument("url")).url, context.request.args
    rows = context.query(
        _VERSIONS.format(which="captured_at < ?2"), url, arguments.get("before", "~"), PAGE_SIZE + 1
    )
    shown = [row for row in rows if row["outcome"] == "complete" and row["words"]]
    for row, earlier in zip_longest(shown, shown[1:]):
        # Texts of different modes say nothing about each other.
        is_comparable = earlier and earlier["words"][0] == row["words"][0]
        row |= {
            "earlier": earlier and earlier["capture_id"],
            "differs": earlier["words"] != row["words"] if is_comparable else None,
        }
    listed = {row["capture_id"] for row in rows[:PAGE_SIZE]}
    chosen = {
        side: arguments.get(side) or next((row["capture_id"] for row in shown[rank:]), None)
        for rank, side in enumerate(("new", "old"))
    }
    # What was chosen on an earlier page stays in view, so that any two can be compared.
    carried = [
        row
        for each in {*chosen.values()} - listed
        for row in context.query(_VERSIONS.format(which="capture_id = ?2"), url, each, 1)
    ]
    return context.page(
        "timeline.html",
        url=url,
        rows=sorted([*carried, *rows[:PAGE_SIZE]], key=lambda row: row["captured_at"], reverse=True),
        chosen=chosen,
        before=rows[PAGE_SIZE - 1]["captured_at"] if len(rows) > PAGE_SIZE else None,
        check=next(iter(context.query(_LAST_CHECK, url)), None) if "checks" in context.tables else None,
    )


def compare(context: Context) -> Response:
    pair = (context.catalogue.capture(context.argument(side)) for side in ("old", "new"))
    old, new = sorted(pair, key=lambda capture: capture.started_at)
    diff = context.archive.diff(old.id, new.id)
    changes = diff.changes[:MOST_CHANGES]
    sides = [
        (
            "Before",
            old,
            [box for each in changes for box in each.old_boxes],
            _pane(context, old, diff.mode, [each.old_chunk_id for each in changes]),
        ),
        (
            "After",
            new,
            [box for each in changes for box in each.new_boxes],
            _pane(context, new, diff.mode, [each.new_chunk_id for each in changes]),
        ),
    ]
    return context.page("compare.html", diff=diff, changes=changes, sides=sides)


def _pane(context: Context, capture: Capture, mode: str | None, chunk_ids: list[str | None]) -> Pane | None:
    texts = context.archive.tracker.attacher.texts(capture.evidence)
    if (text := next((text for own, text in texts.items() if mode in (own, None)), None)) is None:
        return None
    page, marks = context.catalogue.page(text), []
    for chunk_id in dict.fromkeys(filter(None, chunk_ids)):
        block = page.blocks[int(chunk_id.rpartition(".")[2]) - 1]
        # A change names a row by its first cell.
        row = page.units[page.units_of(block.start, block.end)[0]] if block.kind == "cell" else block
        marks.append(Mark(row.start, row.end, "change"))
    return pane(page, marks)
