"""Pictures of the pages of a PDF or a picture file, small enough to put on a web page."""

import base64
import re
from collections.abc import Iterator, Sequence
from contextlib import closing

from recorder.model.errors import LimitError
from recorder.text.documents.reading import kind_of, messages_of_reader

PREVIEW_WIDTH = 1200
MAX_SVG_BYTES = 2_000_000
_SVG_TAG = re.compile(rb"<svg\b[^>]{0,5000}")
_VIEW_BOX = re.compile(rb"""viewBox=["'][-\d. ,]*?(\d{1,6})(?:\.\d*)?[ ,]+(\d{1,6})(?:\.\d*)?\s*["']""")


def page_sizes(data: bytes) -> tuple[int, list[tuple[int, int]]]:
    """How many pages there are, and the size of the first ones in the pixels that boxes are given in."""
    with closing(messages_of_reader(kind_of(data), data)) as messages:
        about = next(messages)
    return about["pages"], about["sizes"]


def page_previews(data: bytes, numbers: Sequence[int]) -> Iterator[bytes]:
    """Each page as a JPEG. It is drawn by another process, so the file's own bytes never reach a browser."""
    for message in messages_of_reader(kind_of(data), data, *numbers, width=PREVIEW_WIDTH):
        yield message["jpeg"]


def svg_size(data: bytes) -> tuple[int, int]:
    if len(data) > MAX_SVG_BYTES:
        raise LimitError(f"the drawing is larger than {MAX_SVG_BYTES:,} bytes")
    tag = _SVG_TAG.search(data)
    box = tag and _VIEW_BOX.search(tag[0])
    shape = int(box[2]) / int(box[1]) if box and int(box[1]) else 0.75
    return PREVIEW_WIDTH, round(PREVIEW_WIDTH * min(max(shape, 0.1), 4))


def inert_svg(data: bytes) -> bytes:
    """A drawing of ours with the file as its picture. A picture runs and loads nothing, even if opened."""
    width, height = svg_size(data)
    address = f"data:image/svg+xml;base64,{base64.b64encode(data).decode()}"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}"><image width="100%" height="100%" href="{address}"/></svg>'
    ).encode()
