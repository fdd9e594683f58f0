"""A PDF page as PDFium gives it: its objects, and the way from their coordinates to the page as shown."""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from recorder.text.documents.printed.words import around
from recorder.text.geometry import Area

Matrix = tuple[float, float, float, float, float, float]


class Drawn(NamedTuple):
    """A text, path or image of the page."""

    handle: Any
    address: int
    kind: int
    matrix: Matrix
    """From the coordinates of the page or form that holds it to the page as shown."""
    content_id: int
    """Its number in the structure tree, or -1."""


def address_of(handle: Any) -> int:
    return ctypes.addressof(handle.contents)


def moved(matrix: Matrix, x: float, y: float) -> tuple[float, float]:
    a, b, c, d, e, f = matrix
    return a * x + c * y + e, b * x + d * y + f


def moved_area(matrix: Matrix, left: float, top: float, right: float, bottom: float) -> Area:
    a, b, c, d, e, f = matrix
    if not b and not c and a > 0 > d and left <= right and bottom <= top:  # as on nearly every page
        return Area(a * left + e, d * top + f, a * right + e, d * bottom + f)
    return around([moved(matrix, x, y) for x in (left, right) for y in (top, bottom)])


def own_matrix(handle: Any, outer: Matrix) -> Matrix:
    """From an object's own coordinates to the page as shown."""
    raw.FPDFPageObj_GetMatrix(handle, own := raw.FS_MATRIX())
    linear = (*outer[:4], 0.0, 0.0)
    return (*moved(linear, own.a, own.b), *moved(linear, own.c, own.d), *moved(outer, own.e, own.f))


def bounds(drawn: Drawn) -> Area:
    sides = [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(drawn.handle, *sides)
    return moved_area(drawn.matrix, *(side.value for side in sides))


class PdfPage:
    def __init__(self, page: pdfium.PdfPage, only_last_object: bool = False) -> None:
        self.page = page
        self.area = Area(0, 0, *page.get_size())
        left, bottom, right, top = page.get_bbox()
        turns: dict[int, Matrix] = {
            0: (1, 0, 0, -1, -left, top),
            90: (0, 1, 1, 0, -bottom, -left),
            180: (-1, 0, 0, 1, right, -bottom),
            270: (0, -1, -1, 0, top, right),
        }
        self.matrix = turns[page.get_rotation()]
        count = raw.FPDFPage_CountObjects(page.raw)
        indexes = range(count)[-1:] if only_last_object else range(count)
        self.objects = [*self._within([raw.FPDFPage_GetObject(page.raw, n) for n in indexes], self.matrix)]
        self.texts = {drawn.address: drawn for drawn in self.objects if drawn.kind == raw.FPDF_PAGEOBJ_TEXT}

    def _within(self, handles: list[Any], matrix: Matrix, outer_id: int = -1) -> Iterator[Drawn]:
        for handle in handles:
            kind = raw.FPDFPageObj_GetType(handle)
            content_id = outer_id if outer_id >= 0 else raw.FPDFPageObj_GetMarkedContentID(handle)
            if kind == raw.FPDF_PAGEOBJ_FORM:
                count = raw.FPDFFormObj_CountObjects(handle)
                inner = [raw.FPDFFormObj_GetObject(handle, index) for index in range(count)]
                yield from self._within(inner, own_matrix(handle, matrix), content_id)
            else:
                yield Drawn(handle, address_of(handle), kind, matrix, content_id)
