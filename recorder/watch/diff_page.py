"""A difference as one HTML file, with the changed regions marked on both screenshots."""

from pathlib import Path

from PIL import ImageDraw

from recorder.catalogue import Catalogue
from recorder.files.templates import data_url, jpeg, template
from recorder.model.evidence import Capture, Evidence
from recorder.model.text import Box
from recorder.model.watch import Diff
from recorder.quoting.content import picture

MAX_ROWS = 12_000
MAX_STATES = 20
_MARGIN = 600
_RED, _GREEN = (200, 30, 30), (20, 130, 50)


def _marked(
    catalogue: Catalogue,
    screenshot: Evidence | None,
    boxes: list[Box],
    top: int,
    colour: tuple[int, int, int],
    state: int | None = None,
) -> str | None:
    if not (screenshot and screenshot.picture) or top >= screenshot.picture.height:
        return None
    image = picture(
        catalogue.store,
        screenshot,
        (0, top, screenshot.picture.width, min(screenshot.picture.height, top + MAX_ROWS)),
    )
    pen = ImageDraw.Draw(image, "RGBA")
    for box in (box for box in boxes if box.state == state):
        corners = box.x - 2, box.y - top - 1, box.x + box.width + 2, box.y + box.height - top + 1
        pen.rectangle(corners, fill=(*colour, 40), outline=colour, width=3)
    return data_url(jpeg(image))


def _marked_states(
    catalogue: Catalogue, capture_id: str, boxes: list[Box], colour: tuple[int, int, int]
) -> list[tuple[str, str | None]]:
    """The label and picture of each state that has changed text."""
    capture, numbers = catalogue.readable_capture(capture_id), {box.state for box in boxes}
    changed = [state for state in capture.states if state.number in numbers][:MAX_STATES]
    return [
        (state.label, _marked(catalogue, capture.screenshot(state.number), boxes, 0, colour, state.number))
        for state in changed
    ]


def diff_page(catalogue: Catalogue, diff: Diff) -> bytes:
    old, new = catalogue.one(diff.old_id, Capture), catalogue.one(diff.new_id, Capture)
    old_picture, new_picture = (
        catalogue.readable_capture(capture.id).evidence.get("screenshot") for capture in (old, new)
    )
    on_page = [change for change in diff.changes if not change.document]
    old_boxes = [box for change in on_page for box in change.old_boxes]
    new_boxes = [box for change in on_page for box in change.new_boxes]
    rows = [box.y for box in old_boxes + new_boxes if box.state is None] or [0]
    top = max(min(rows) - _MARGIN, 0) if max(rows) > MAX_ROWS - _MARGIN else 0
    sides = [
        ("Before", old, old_picture, _marked(catalogue, old_picture, old_boxes, top, _RED)),
        ("After", new, new_picture, _marked(catalogue, new_picture, new_boxes, top, _GREEN)),
    ]
    states = {
        "Before": _marked_states(catalogue, old.id, old_boxes, _RED),
        "After": _marked_states(catalogue, new.id, new_boxes, _GREEN),
    }
    page = template(Path(__file__).with_name("diff_page.html"))
    return page.render(diff=diff, sides=sides, states=states, top=top, most_rows=MAX_ROWS).encode()
