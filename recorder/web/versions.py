"""A URL's timeline, and two of its versions side by side."""

from itertools import zip_longest

from datasette.utils.asgi import Response

from recorder.model.evidence import Capture
from recorder.web.context import Visit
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


def timeline(visit: Visit) -> Response:
    url, arguments = visit.catalogue.capture(visit.argument("url")).url, visit.request.args
    rows = visit.query(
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
        for row in visit.query(_VERSIONS.format(which="capture_id = ?2"), url, each, 1)
    ]
    return visit.page(
        "timeline.html",
        url=url,
        rows=sorted([*carried, *rows[:PAGE_SIZE]], key=lambda row: row["captured_at"], reverse=True),
        chosen=chosen,
        before=rows[PAGE_SIZE - 1]["captured_at"] if len(rows) > PAGE_SIZE else None,
        check=next(iter(visit.query(_LAST_CHECK, url)), None) if "checks" in visit.tables else None,
    )


def compare(visit: Visit) -> Response:
    pair = (visit.catalogue.capture(visit.argument(side)) for side in ("old", "new"))
    old, new = sorted(pair, key=lambda capture: capture.started_at)
    diff = visit.archive.diff(old.id, new.id)
    changes = diff.changes[:MOST_CHANGES]
    sides = [
        (
            "Before",
            old,
            [box for each in changes for box in each.old_boxes],
            _pane(visit, old, diff.mode, [each.old_chunk_id for each in changes]),
        ),
        (
            "After",
            new,
            [box for each in changes for box in each.new_boxes],
            _pane(visit, new, diff.mode, [each.new_chunk_id for each in changes]),
        ),
    ]
    return visit.page("compare.html", diff=diff, changes=changes, sides=sides)


def _pane(visit: Visit, capture: Capture, mode: str | None, chunk_ids: list[str | None]) -> Pane | None:
    texts = visit.archive.upkeep.attacher.texts(capture.evidence)
    if (text := next((text for own, text in texts.items() if mode in (own, None)), None)) is None:
        return None
    page, marks = visit.catalogue.page(text), []
    for chunk_id in dict.fromkeys(filter(None, chunk_ids)):
        block = page.blocks[int(chunk_id.rpartition(".")[2]) - 1]
        # A change names a row by its first cell.
        row = page.units[page.units_of(block.start, block.end)[0]] if block.kind == "cell" else block
        marks.append(Mark(row.start, row.end, "change"))
    return pane(page, marks)
