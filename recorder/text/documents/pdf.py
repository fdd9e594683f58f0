"""The text of a PDF, each word with its box, and pictures of its pages."""

import ctypes
import io
import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium

from recorder.language.normalise import normalise
from recorder.model.errors import InputError, LimitError
from recorder.model.text import Block, Extracted, Layout, Locator, Run
from recorder.text.writer import TextWriter

MAX_PAGES = 3000
MAX_PAGE_POINTS = 7200
PIXELS_PER_POINT = 2
_PRECISION = 10
_PDFIUM_LOCK = threading.Lock()  # the library is not thread-safe
# PDFium marks a hyphen that ends a line with U+FFFE or U+0002, and joins the lines.
_WORD = re.compile("[^\\s\ufffe\x02]+[\ufffe\x02]?")
_Rectangle = tuple[float, float, float, float]


@contextmanager
def _opened(data: bytes) -> Iterator[pdfium.PdfDocument]:
    with _PDFIUM_LOCK:
        try:
            with closing(pdfium.PdfDocument(data)) as document:
                yield document
        except pdfium.PdfiumError as error:
            raise InputError(f"the PDF cannot be read: {error}") from None


def extract_pdf(data: bytes) -> Extracted:
    writer, blocks, runs, blank_pages = TextWriter(), [], [], []

    def end_block(page: int) -> None:
        if span := writer.end_block():
            blocks.append(Block(start=span[0], end=span[1], locator=Locator(page=page)))

    with _opened(data) as document:
        if len(document) > MAX_PAGES:
            raise LimitError(f"the PDF has more than {MAX_PAGES:,} pages")
        for number in range(1, len(document) + 1):
            previous = None
            with closing(document[number - 1]) as page:
                for word, new_line, box in _words(page):
                    if previous and new_line and _starts_paragraph(previous, box):
                        end_block(number)
                    elif new_line:
                        writer.break_line()
                    if span := writer.write(word):
                        runs.append(Run(*span, *box, page=number))
                    previous = box
            end_block(number)
            if previous is None:
                blank_pages.append(number)
        title = normalise(document.get_metadata_value("Title")) or None
    note = None
    if not blocks:
        note = "the PDF has no text layer (it is probably a scan), so it cannot be quoted"
    elif blank_pages:
        note = f"these pages of the PDF have no text layer: {', '.join(map(str, blank_pages))}"
    layout = Layout(runs=tuple(runs), scale=PIXELS_PER_POINT)
    return Extracted(writer.text(), tuple(blocks), title=title, layout=layout, note=note)


def _starts_paragraph(previous: _Rectangle, word: _Rectangle) -> bool:
    drop, line_height = word[1] - previous[1], max(word[3], previous[3])
    return drop > 1.5 * line_height or drop < -line_height


def _words(page: pdfium.PdfPage) -> Iterator[tuple[str, bool, _Rectangle]]:
    """Each word with the space before it, whether it starts a line, and its box on the page as shown."""
    width, height = (round(side * _PRECISION) for side in page.get_size())
    x, y = ctypes.c_int(), ctypes.c_int()

    def shown(left: float, top: float) -> tuple[float, float]:  # applies the page's rotation and crop
        pdfium.raw.FPDF_PageToDevice(page, 0, 0, width, height, 0, left, top, x, y)
        return x.value / _PRECISION, y.value / _PRECISION

    with closing(page.get_textpage()) as characters:
        code_of = pdfium.raw.FPDFText_GetUnicode
        handle = characters.raw
        text = "".join(chr(min(code_of(handle, i), 0x10FFFF)) for i in range(characters.count_chars()))
        end = 0
        for word in _WORD.finditer(text):
            first = characters.get_charbox(word.start(), loose=True)
            last = characters.get_charbox(word.end() - 1, loose=True)
            x0, y0 = shown(min(first[0], last[0]), max(first[3], last[3]))
            x1, y1 = shown(max(first[2], last[2]), min(first[1], last[1]))
            box = min(x0, x1), min(y0, y1), round(abs(x1 - x0), 1), round(abs(y1 - y0), 1)
            space, end = text[end : word.start()], word.end()
            hyphenated = word[0][-1] in "\ufffe\x02"
            letters = word[0][:-1] + "-" if hyphenated else word[0]
            # Characters outside the basic plane arrive as two surrogates.
            letters = letters.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            follows_hyphen = not space and word.start() > 0
            yield space + letters, "\n" in space or follows_hyphen, box


def render_page(data: bytes, number: int) -> bytes:
    """A page as a PNG, in the pixels that its boxes are given in."""
    with _opened(data) as document, closing(document[number - 1]) as page:
        if max(page.get_size()) > MAX_PAGE_POINTS:
            raise LimitError(f"Page {number} is too large to draw: over {MAX_PAGE_POINTS} points on a side.")
        png = io.BytesIO()
        page.render(scale=PIXELS_PER_POINT).to_pil().save(png, "PNG")
        return png.getvalue()
