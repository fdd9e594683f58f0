"""The picture around a quote, with the quote highlighted. The stored screenshot is only read."""

import io
from itertools import groupby

from PIL import Image, ImageChops, ImageDraw, ImageFont

from recorder.catalogue import Catalogue
from recorder.model.errors import NotFoundError
from recorder.model.evidence import Evidence
from recorder.model.passage import Anchoring
from recorder.model.text import Box
from recorder.quoting.content import content, picture
from recorder.quoting.pictures import picture_with

_MARGIN = 70
_LEAST_WIDTH = 960
_TALLEST = 8000
_TINT, _OUTLINE = (255, 236, 130), (230, 120, 0)
_WARNING_COLOUR, _WARNING_HEIGHT, _DASH = (163, 22, 15), 52, 8
_WARNINGS = {
    "covered": "COVERED: something is drawn over the quoted words.\nThey lie beneath the dashed outline.",
    "clipped": "CUT OFF: not all of the quoted words are in this picture.",
}


def proof_picture(catalogue: Catalogue, anchoring: Anchoring) -> bytes:
    placed = next((attachment for attachment in anchoring.attachments.values() if attachment.boxes), None)
    if placed is None:
        why = " ".join(anchoring.notes) or "Its capture has no screenshot that shows it."
        raise NotFoundError(f"There is no picture of {anchoring.passage_id}. {why}")
    evidence = catalogue.evidence(placed.evidence_id)
    groups = [[*boxes] for _, boxes in groupby(placed.boxes, lambda box: (box.page, box.state))]
    is_covered = placed.visibility == "covered"
    crops = [
        _crop(catalogue, picture_with(catalogue, evidence, boxes[0]), boxes, is_covered) for boxes in groups
    ]
    if warning := _WARNINGS.get(placed.visibility or ""):
        crops.insert(0, _warning(warning, max(crop.width for crop in crops)))
    gap = 12
    size = max(crop.width for crop in crops), sum(crop.height + gap for crop in crops) - gap
    sheet, top = Image.new("RGB", size, "gray"), 0
    for crop in crops:
        sheet.paste(crop, (0, top))
        top += crop.height + gap
    sheet.save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def _warning(words: str, width: int) -> Image.Image:
    """A strip above the picture, so that the warning goes wherever the picture is copied."""
    font = ImageFont.load_default(16)
    needed = max(round(font.getlength(line)) for line in words.splitlines()) + 24
    strip = Image.new("RGB", (max(width, needed), _WARNING_HEIGHT), _WARNING_COLOUR)
    ImageDraw.Draw(strip).text((12, _WARNING_HEIGHT / 2), words, fill="white", font=font, anchor="lm")
    return strip


def _outline(image: Image.Image, corners: tuple[int, int, int, int]) -> None:
    left, top, right, bottom = corners
    pen = ImageDraw.Draw(image)
    pen.rectangle(corners, outline="white", width=2)
    for x in range(left, right, 2 * _DASH):
        for y in (top, bottom - 1):
            pen.rectangle((x, y, min(x + _DASH, right), y + 1), fill=_WARNING_COLOUR)
    for x in (left, right - 1):
        pen.rectangle((x, top, x + 1, bottom), fill=_WARNING_COLOUR)


def _crop(catalogue: Catalogue, evidence: Evidence, boxes: list[Box], is_covered: bool) -> Image.Image:
    if evidence.picture:
        area = _around(boxes, evidence.picture.width, evidence.picture.height)
        image = picture(catalogue.store, evidence, area)
    else:
        from recorder.text.documents.pdf import render_page

        page = Image.open(io.BytesIO(render_page(content(catalogue.store, evidence), boxes[0].page or 1)))
        area = _around(boxes, *page.size)
        image = page.convert("RGB").crop(area)
    corners = [
        (b.x - area[0], b.y - area[1], b.x + b.width - area[0], b.y + b.height - area[1]) for b in boxes
    ]
    if is_covered:  # a highlight would mark the words that lie on top
        for corner in corners:
            _outline(image, corner)
        return image
    tint = Image.new("RGB", image.size, "white")
    for corner in corners:
        ImageDraw.Draw(tint).rectangle(corner, fill=_TINT)
    # Like a marker pen, multiplying leaves the letters as dark as they were. The line shows on dark pages.
    image = ImageChops.multiply(image, tint)
    for left, _, right, bottom in corners:
        ImageDraw.Draw(image).line((left, bottom, right, bottom), fill=_OUTLINE, width=2)
    return image


def _around(boxes: list[Box], width: int, height: int) -> tuple[int, int, int, int]:
    left, right = min(box.x for box in boxes), max(box.x + box.width for box in boxes)
    top, bottom = min(box.y for box in boxes), max(box.y + box.height for box in boxes)
    span = min(max(right - left + 2 * _MARGIN, _LEAST_WIDTH), width)
    left = min(max((left + right - span) // 2, 0), width - span)
    top = min(max(top - _MARGIN, 0), height - 1)
    return left, top, left + span, min(bottom + _MARGIN, height, top + _TALLEST)
