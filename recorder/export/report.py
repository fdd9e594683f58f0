"""The report for a lawyer or an auditor: one HTML file that loads nothing and runs nothing."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from recorder.catalogue import Catalogue
from recorder.export.bundle import Bundle
from recorder.files.templates import data_url, jpeg, template
from recorder.model.base import current_actor, now
from recorder.model.errors import NotFoundError
from recorder.model.evidence import Capture, Evidence
from recorder.model.passage import Anchoring, Passage, Reattachment
from recorder.model.version import SOFTWARE
from recorder.quoting.content import picture
from recorder.quoting.proof import proof_picture
from recorder.store.keys import fingerprint

MAX_CAPTURES_PICTURED = 200
MAX_STRIPS = 6
_STRIP_WIDTH = 1280
_NAMES = {
    "http_fetch": "Served text",
    "rendered_dom": "Rendered page",
    "screenshot": "Screenshot",
    "print_pdf": "Print PDF",
}


def _strips(catalogue: Catalogue, screenshot: Evidence) -> tuple[list[str], int]:
    """The screenshot in pieces that fit a sheet of paper, and how many of its rows they show."""
    assert screenshot.picture
    width = screenshot.picture.width
    rows = max(int(1.25 * width), 1600)
    height = min(screenshot.picture.height, MAX_STRIPS * rows)
    whole, strips = picture(catalogue.store, screenshot, (0, 0, width, height)), []
    for top in range(0, height, rows):
        strip = whole.crop((0, top, width, min(top + rows, height)))
        strip.thumbnail((_STRIP_WIDTH, rows))
        strips.append(data_url(jpeg(strip)))
    return strips, height


def _pages(catalogue: Catalogue, capture_ids: Sequence[str]) -> Iterator[dict[str, Any]]:
    chosen = set(capture_ids)

    def quote(anchoring: Anchoring) -> dict[str, Any]:
        try:
            crop = data_url(proof_picture(catalogue, anchoring), "image/png")
        except NotFoundError:
            crop = None
        return {"anchoring": anchoring, "crop": crop, "passage": catalogue.one(anchoring.passage_id, Passage)}

    for capture_id in capture_ids:
        capture = catalogue.one(capture_id, Capture)
        sql = "SELECT entry_id FROM anchorings WHERE capture_id = ? AND entry_id != passage_id ORDER BY rowid"
        checks = {
            check.passage_id: check
            for check in (catalogue.one(i, Reattachment) for i in catalogue.ids(sql, capture_id))
        }
        earlier = [
            c
            for c in checks.values()
            if catalogue.one(c.passage_id, Passage).capture_id in chosen - {capture_id}
        ]
        screenshot = capture.evidence.get("screenshot") if len(capture_ids) <= MAX_CAPTURES_PICTURED else None
        strips, shown = _strips(catalogue, screenshot) if screenshot else ([], 0)
        quotes = [quote(anchoring) for anchoring in (*catalogue.passages(capture_id), *earlier)]
        yield {"capture": capture, "quotes": quotes, "strips": strips, "shown": shown}


def report(catalogue: Catalogue, bundle: Bundle, capture_ids: Sequence[str]) -> Iterator[bytes]:
    pieces = template(Path(__file__).with_name("report.html")).generate(
        bundle=bundle,
        count=len(capture_ids),
        contents=(catalogue.one(capture_id, Capture) for capture_id in capture_ids),
        pages=_pages(catalogue, capture_ids),
        names=_NAMES,
        exported_at=now(),
        exported_by=current_actor(),
        software=SOFTWARE,
        key=fingerprint(catalogue.store.key.public),
    )
    return (piece.encode() for piece in pieces)
