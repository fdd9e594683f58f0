"""Draws what a PDF page shows besides its words: all of it at once, and each picture or chart by itself."""

import ctypes
import hashlib
import math
from bisect import bisect
from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium
from PIL.Image import Image
from pypdfium2 import raw

from recorder.text.documents.printed.words import around
from recorder.text.documents.reader.ink import Pictures
from recorder.text.documents.reader.page import Drawn, PdfPage, bounds, moved, own_matrix
from recorder.text.geometry import Area

_SCALE = 2
_LONGER_SIDE = 800
_MOST_PIXELS = 12_000_000
# In points. A thinner shape is a rule, a smaller drawing is a bullet, and nearer shapes are one drawing.
_THINNEST, _SMALLEST, _NEAR = 4, 12, 20


def artwork_of(page: PdfPage) -> Iterator[dict[str, Any]]:
    """First {"layout", "figures", "picture"} for the page, and then {"picture"} for each figure."""
    boxes = [bounds(text) for text in page.texts.values()]
    places = sorted(tuple(map(round, box)) for box in (page.area, *boxes))
    figures = [*_figures(page, boxes)]
    is_plain = len(page.objects) == len(page.texts) and not raw.FPDFPage_GetAnnotCount(page.page.raw)
    yield {
        "layout": hashlib.sha256(repr(places).encode()).hexdigest(),
        "figures": len(figures),
        "picture": None if is_plain else _packed(Pictures(page, _SCALE, in_colour=True).background),
    }
    _show(page.objects, False)
    for members in figures:
        _show(members, True)
        yield {"picture": _packed(_drawn(page, members))}
        _show(members, False)


def _figures(page: PdfPage, words: list[Area]) -> Iterator[list[Drawn]]:
    """Each image, and each band of shapes. Rules and the boxes around words move with the words."""
    middles = sorted(((box.top + box.bottom) / 2, (box.left + box.right) / 2) for box in words)
    shapes: list[tuple[Area, Drawn]] = []
    table_rows: set[tuple[int, int]] = set()
    for drawn in page.objects:
        if drawn.kind == raw.FPDF_PAGEOBJ_TEXT:
            continue
        area = bounds(drawn).within(page.area)
        if min(area.width, area.height) <= _THINNEST:
            continue
        if drawn.kind == raw.FPDF_PAGEOBJ_IMAGE:
            yield [drawn]
        elif _holds_any(area, middles) and _is_box(drawn):
            table_rows.add((round(area.top), round(area.bottom)))
        else:
            shapes.append((area, drawn))
    bands: list[list[Drawn]] = []
    bottom = -math.inf
    for area, drawn in sorted(shapes, key=lambda shape: shape[0].top):
        if (round(area.top), round(area.bottom)) in table_rows:  # an empty cell
            continue
        if area.top > bottom + _NEAR:
            bands.append([])
        bands[-1].append(drawn)
        bottom = max(bottom, area.bottom)
    yield from (band for band in bands if _extent(band).width > _SMALLEST)


def _holds_any(area: Area, middles: list[tuple[float, float]]) -> bool:
    level = middles[bisect(middles, (area.top,)) : bisect(middles, (area.bottom,))]
    return any(area.left < x < area.right for _, x in level)


def _is_box(drawn: Drawn) -> bool:
    """Whether all its points lie on its edge, as they do with round corners too."""
    area, matrix = bounds(drawn), own_matrix(drawn.handle, drawn.matrix)
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(raw.FPDFPath_CountSegments(drawn.handle)):
        raw.FPDFPathSegment_GetPoint(raw.FPDFPath_GetPathSegment(drawn.handle, index), x, y)
        across, down = moved(matrix, x.value, y.value)
        if min(across - area.left, area.right - across, down - area.top, area.bottom - down) > _THINNEST:
            return False
    return True


def _extent(members: list[Drawn]) -> Area:
    return around([corner for area in map(bounds, members) for corner in (area[:2], area[2:])])


def _show(objects: list[Drawn], is_shown: bool) -> None:
    for drawn in objects:
        raw.FPDFPageObj_SetIsActive(drawn.handle, is_shown)


def _canvas(members: list[Drawn], area: Area) -> tuple[int, int]:
    """An image's own size in pixels, or a set length for a drawing's longer side."""
    width, height, scale = area.width, area.height, _LONGER_SIDE / max(area.width, area.height)
    across, down = ctypes.c_uint(), ctypes.c_uint()
    if raw.FPDFImageObj_GetImagePixelSize(members[0].handle, across, down) and across.value * down.value:
        a, b, *_ = own_matrix(members[0].handle, members[0].matrix)
        width, height = (across.value, down.value) if abs(a) >= abs(b) else (down.value, across.value)
        scale = min(1, math.sqrt(_MOST_PIXELS / (width * height)))
    return max(round(width * scale), 1), max(round(height * scale), 1)


def _drawn(page: PdfPage, members: list[Drawn]) -> Image:
    """From its own corner, so that a figure has the same pixels wherever it stands and however large."""
    area = _extent(members).within(page.area)
    width, height = _canvas(members, area)
    bitmap = pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR)
    bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
    # A hundredth of a pixel inwards, or rounding would decide on which pixel an image begins and ends.
    across, down = (width - 0.02) / area.width, (height - 0.02) / area.height
    matrix = raw.FS_MATRIX(across, 0, 0, down, 0.01 - area.left * across, 0.01 - area.top * down)
    raw.FPDF_RenderPageBitmapWithMatrix(
        bitmap.raw, page.page.raw, matrix, raw.FS_RECTF(0, 0, width, height), 0
    )
    picture: Image = bitmap.to_pil()
    return picture


def _packed(picture: Image) -> tuple[tuple[int, int], bytes]:
    return picture.size, picture.convert("RGB").tobytes()
