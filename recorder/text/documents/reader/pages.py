"""Reads each page of a PDF or a picture as a reader sees it."""

import hashlib
import io
import math
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from typing import Any, Literal, NamedTuple

import pypdfium2 as pdfium
from PIL import ExifTags, Image, ImageOps
from pypdfium2 import raw

from recorder.text.documents.printed.lines import raise_marks, turn_vertical_writing
from recorder.text.documents.printed.pieces import Piece, pieces_of
from recorder.text.documents.printed.words import DrawnRule, Word
from recorder.text.documents.reader import ocr
from recorder.text.documents.reader.annotations import added_by, annotations_of, set_on_lines
from recorder.text.documents.reader.artwork import artwork_of
from recorder.text.documents.reader.glyphs import TextLayer
from recorder.text.documents.reader.ink import Pictures, mark_hidden
from recorder.text.documents.reader.page import PdfPage, bounds
from recorder.text.documents.reader.rules import mark_struck, rules_of
from recorder.text.documents.reader.tags import tags_of
from recorder.text.documents.scans import is_ocr_installed
from recorder.text.geometry import PIXELS_PER_POINT, Area

Scan = Literal["layer", "recognised", "no_engine", "past_limit"]
PICTURE_FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "WEBP", "BMP", "AVIF")
MAX_PAGE_POINTS = 7200
MAX_PICTURE_PIXELS = 80_000_000
# A scanned page may have a few typed words too, such as a stamp or a page number.
_FEW_WORDS = 40
_SIDEWAYS = (5, 6, 7, 8)  # as Exif numbers them


class TooLargeError(Exception):
    pass


class PageReading(NamedTuple):
    pieces: list[Piece]
    scan: Scan | None
    """What became of the words in the page's pictures, if it is a scan."""
    pixels_sha256: str | None
    """Of a scan, since it can change in what is not read as words."""


class Recogniser:
    """Has pictures recognised, up to a number of them."""

    def __init__(self, most: int) -> None:
        self._left = most

    def next_scan(self) -> Scan:
        if not is_ocr_installed():
            return "no_engine"
        self._left -= 1
        return "recognised" if self._left >= 0 else "past_limit"


class PdfFile:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._document = self._open()
        self.pages, self.title = len(self._document), self._document.get_metadata_value("Title")

    def _open(self) -> pdfium.PdfDocument:
        document = pdfium.PdfDocument(self._data)
        document.init_forms()
        if document.formenv:  # the tint of a viewer's fields is no part of the file
            raw.FPDF_RemoveFormFieldHighlight(document.formenv.raw)
        return document

    @cached_property
    def _copy(self) -> pdfium.PdfDocument:
        return self._open()

    def size(self, index: int) -> tuple[int, int]:
        """Of its picture."""
        width, height = self._document.get_page_size(index)
        return math.ceil(width * PIXELS_PER_POINT), math.ceil(height * PIXELS_PER_POINT)

    def picture(self, index: int) -> Image.Image:
        with closing(self._document[index]) as page:
            if max(page.get_size()) > MAX_PAGE_POINTS:
                raise TooLargeError(
                    f"page {index + 1} is too large to draw: over {MAX_PAGE_POINTS} points on a side"
                )
            picture: Image.Image = page.render(PIXELS_PER_POINT).to_pil()
            return picture

    def artwork(self) -> Iterator[dict[str, Any]]:
        for index in range(self.pages):
            with closing(self._document[index]) as opened:
                yield from artwork_of(PdfPage(opened))

    def read(self, index: int, recogniser: Recogniser) -> PageReading:
        with closing(self._document[index]) as opened:
            page = PdfPage(opened)
            layer = TextLayer(page, tags_of(opened.raw))
            quick, close = Pictures(page, 1, in_colour=False), Pictures(page, 2, in_colour=True)
            words = mark_hidden([*layer.words()], layer, quick, close)
            rules, added, strokes = rules_of(page.objects), list[Word](), list[DrawnRule]()
            if annotations := annotations_of(page):
                angle = words[0].angle if words else 0
                added, strokes = added_by(annotations, page, self._copy, index, angle)
            words = mark_struck(words, layer, rules + strokes, quick.has_marks)
            turn_vertical_writing(words)
            raise_marks(words)
            words, scan = _with_scanned_words(words, page, quick, recogniser)
            if added:
                words = set_on_lines(added, words) + added
            return PageReading(pieces_of(words, rules, page.area), scan, scan and _digest(quick.background))


def _with_scanned_words(
    words: list[Word], page: PdfPage, pictures: Pictures, recogniser: Recogniser
) -> tuple[list[Word], Scan | None]:
    images = [
        bounds(drawn).within(page.area) for drawn in page.objects if drawn.kind == raw.FPDF_PAGEOBJ_IMAGE
    ]
    images = [image for image in images if image.width > 0 and image.height > 0]
    share = sum(image.width * image.height for image in images) / (page.area.width * page.area.height)
    shown = [word for word in words if not word.hidden]
    behind = [
        word for word in words if word.hidden and any(_overlap(word.box, image) > 0.5 for image in images)
    ]
    # A scanner puts what it read, unseen, where the picture has the words. Blank paper has none.
    layer = [word for word in behind if pictures.has_marks(word.box)]
    is_inkless = bool(behind) and all(
        raw.FPDFTextObj_GetTextRenderMode(text.handle) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
        for text in page.texts.values()
    )
    if (
        layer
        and len(layer) >= 0.6 * len(behind)
        and (is_inkless or (share > 0.5 and len(layer) > len(shown)))
    ):
        for word in layer:
            word.hidden, word.machine_read, word.bold = False, True, False
        return words, "layer"
    is_drawn = not shown and len(page.objects) > len(page.texts) + 20  # letters may be drawn as outlines
    is_scan = share > (0.5 if shown else 0.02) and len(shown) < _FEW_WORDS
    if not (is_scan or is_drawn) or not pictures.has_marks(page.area):
        return words, None
    if (scan := recogniser.next_scan()) == "recognised":
        large = Pictures(page, ocr.LONGEST_SIDE / max(page.area.width, page.area.height), in_colour=True)
        words = words + ocr.recognise(large.background, large.scale)
    return words, scan


def _digest(picture: Image.Image) -> str:
    return hashlib.sha256(picture.tobytes()).hexdigest()


def _overlap(box: Area, other: Area) -> float:
    shared = box.within(other)
    return max(shared.width, 0) * max(shared.height, 0) / (box.width * box.height or 1)


class PictureFile:
    """A picture is one page, measured like a PDF's in units of two pixels. A TIFF file may have several."""

    def __init__(self, data: bytes) -> None:
        Image.MAX_IMAGE_PIXELS = None  # the limit is checked for each page, with a clearer message
        self._file = Image.open(io.BytesIO(data), formats=PICTURE_FORMATS)
        self.pages, self.title = getattr(self._file, "n_frames", 1) if self._file.format == "TIFF" else 1, ""

    def _turn_to(self, index: int) -> None:
        self._file.seek(index)
        if self._file.width * self._file.height > MAX_PICTURE_PIXELS:
            raise TooLargeError(f"it has more than {MAX_PICTURE_PIXELS:,} pixels")

    def size(self, index: int) -> tuple[int, int]:
        """Of its picture, which is upright."""
        self._turn_to(index)
        # Pillow gives a TIFF file's size upright already.
        orientation = (
            None if self._file.format == "TIFF" else self._file.getexif().get(ExifTags.Base.Orientation)
        )
        width, height = self._file.size
        return (height, width) if orientation in _SIDEWAYS else (width, height)

    def picture(self, index: int) -> Image.Image:
        self._turn_to(index)
        picture = ImageOps.exif_transpose(self._file).convert("RGBA")
        return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")

    def read(self, index: int, recogniser: Recogniser) -> PageReading:
        picture, scan = self.picture(index), recogniser.next_scan()
        words = ocr.recognise(picture, PIXELS_PER_POINT) if scan == "recognised" else []
        area = Area(0, 0, picture.width / PIXELS_PER_POINT, picture.height / PIXELS_PER_POINT)
        return PageReading(pieces_of(words, [], area), scan, _digest(picture))
