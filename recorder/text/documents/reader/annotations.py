"""What annotations add to a page: filled form fields, ticks, typed notes and lines through words."""

import ctypes
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from recorder.text.documents.printed.words import DrawnRule, Word, word_in
from recorder.text.documents.reader.glyphs import TextLayer
from recorder.text.documents.reader.ink import Ink, cut_by_ink
from recorder.text.documents.reader.page import PdfPage, moved, moved_area
from recorder.text.documents.reader.rules import rules_of
from recorder.text.geometry import Area

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_SCALE = 2


class Annotation(NamedTuple):
    kind: int
    area: Area
    choice: str | None
    """What a tick box or a list says, which its letters do not."""
    strokes: list[DrawnRule]


def annotations_of(page: PdfPage) -> list[Annotation]:
    """Those that are shown, but for links."""
    found = []
    for index in range(raw.FPDFPage_GetAnnotCount(page.page.raw)):
        handle = raw.FPDFPage_GetAnnot(page.page.raw, index)
        kind = raw.FPDFAnnot_GetSubtype(handle)
        if (
            kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
            and not raw.FPDFAnnot_GetFlags(handle) & _NOT_SHOWN
        ):
            raw.FPDFAnnot_GetRect(handle, box := raw.FS_RECTF())
            area = moved_area(page.matrix, box.left, box.top, box.right, box.bottom)
            strokes = [*_strokes(handle, page)] if kind == raw.FPDF_ANNOT_STRIKEOUT else []
            found.append(Annotation(kind, area, _choice(handle, page.page.formenv), strokes))
        raw.FPDFPage_CloseAnnot(handle)
    return found


def _choice(handle: Any, form: Any) -> str | None:
    kind = raw.FPDFAnnot_GetFormFieldType(form.raw, handle) if form else None
    if kind in _BOXES:
        return "☒" if raw.FPDFAnnot_IsChecked(form.raw, handle) else "☐"
    if kind != raw.FPDF_FORMFIELD_LISTBOX:
        return None
    labels = []
    for index in range(raw.FPDFAnnot_GetOptionCount(form.raw, handle)):
        if raw.FPDFAnnot_IsOptionSelected(form.raw, handle, index):
            raw.FPDFAnnot_GetOptionLabel(form.raw, handle, index, label := (ctypes.c_ushort * 500)(), 1000)
            labels.append(bytes(label).decode("utf-16-le", "replace").rstrip("\0"))
    return ", ".join(labels)


def _strokes(handle: Any, page: PdfPage) -> Iterator[DrawnRule]:
    """A strike-out annotation names the four corners of each stretch of text."""
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(handle)):
        raw.FPDFAnnot_GetAttachmentPoints(handle, index, corners := raw.FS_QUADPOINTSF())
        xs = corners.x1, corners.x2, corners.x3, corners.x4
        middle = (corners.y1 + corners.y2 + corners.y3 + corners.y4) / 4
        yield DrawnRule(*moved(page.matrix, min(xs), middle), *moved(page.matrix, max(xs), middle))


def added_by(
    annotations: list[Annotation], page: PdfPage, copy: pdfium.PdfDocument, index: int, angle: int
) -> tuple[list[Word], list[DrawnRule]]:
    """The words and lines that the annotations draw, which may differ from the values that they hold.

    PDFium gives the text only of a page's own content. So in a `copy` of the file, they are made part of it.
    """
    with closing(copy[index]) as original:
        original.render(0.05)  # this makes the appearances that the file left to its viewer
        # Flattening forgets the boxes that a page inherits.
        original.set_mediabox(*page.page.get_bbox())
        original.set_cropbox(*page.page.get_bbox())
        is_flattened = raw.FPDFPage_Flatten(original.raw, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS
    choices = [annotation for annotation in annotations if annotation.choice is not None]
    words = [word_in(choice.area, choice.choice, 10, angle) for choice in choices if choice.choice]
    rules = [rule for annotation in annotations for rule in annotation.strokes]
    if not is_flattened:
        return words, rules
    with closing(copy[index]) as flattened:
        drawn = PdfPage(flattened, only_last_object=True)
        layer = TextLayer(drawn, {})
        typed = [word for word in layer.words() if not any(_is_in(word, choice.area) for choice in choices)]
        if typed:
            plain = page.page.render(_SCALE, draw_annots=False, may_draw_forms=False).to_pil()
            ink = Ink(page.page.render(_SCALE).to_pil(), plain, _SCALE)
            words += [part for word in typed for part in cut_by_ink(word, layer, ink)]
        lines = [
            a.area
            for a in annotations
            if a.kind in (raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_POLYLINE)
        ]
        rules += [
            rule for rule in rules_of(drawn.objects) if any(_holds(area, rule.x0, rule.y0) for area in lines)
        ]
    for word in words:
        word.token = -1 if word.token < 0 else -1 - word.token
    return words, rules


def _is_in(word: Word, area: Area) -> bool:
    return _holds(area, (word.box.left + word.box.right) / 2, (word.box.top + word.box.bottom) / 2)


def _holds(area: Area, x: float, y: float) -> bool:
    return area.left - 1 <= x <= area.right + 1 and area.top - 1 <= y <= area.bottom + 1


def set_on_lines(added: list[Word], own: list[Word]) -> list[Word]:
    """Puts a field's words on the line of its label. Returns the page's words, less the filled blanks."""
    for word in added:
        beside = [
            o for o in own if o.angle == word.angle and abs(o.baseline - word.baseline) < 0.6 * word.size
        ]
        if beside:
            label = min(beside, key=lambda other: max(other.left - word.right, word.left - other.right))
            word.baseline, word.size = label.baseline, label.size
    return [word for word in own if word.text.strip("_.…☐□") or not any(_touch(word, o) for o in added)]


def _touch(one: Word, other: Word) -> bool:
    shared = one.box.within(other.box)
    return min(shared.width, shared.height) > 1
