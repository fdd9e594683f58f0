"""Reads a file on standard input, and writes one message after another to standard output.

The arguments are `pdf` or `picture`, the most bytes of memory, the most scans to recognise, the width of a
preview or 0 for full size, and the pages to draw, or none to read them all. Each message is its length in
four bytes and then a marshalled dictionary: {"png"} or {"jpeg"} for a page drawn, or {"pages", "title",
"sizes"} and then {"pieces", "scan", "pixels"} a page, or {"error", "is_limit"}. With `artwork` in place of
`pdf`, the messages are those of artwork.py.
"""

import gc
import io
import marshal
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pypdfium2 as pdfium
from PIL.Image import Image

from recorder.text.documents.printed.pieces import Piece
from recorder.text.documents.reader.pages import PdfFile, PictureFile, Recogniser, TooLargeError

_MOST_MEASURED = 3000
_TALLEST_PREVIEW = 8000


def _messages(
    kind: str, data: bytes, most_scans: int, width: int, pages: list[int]
) -> Iterator[dict[str, Any]]:
    try:
        if kind == "artwork":
            yield from PdfFile(data).artwork()
            return
        file = PdfFile(data) if kind == "pdf" else PictureFile(data)
        if pages:
            yield from (_drawn(file.picture(page - 1), width) for page in pages)
            return
        sizes = [file.size(index) for index in range(min(file.pages, _MOST_MEASURED))]
        yield {"pages": file.pages, "title": file.title, "sizes": sizes}
        recogniser = Recogniser(most_scans)
        for index in range(file.pages):
            pieces, scan, pixels = file.read(index, recogniser)
            yield {"pieces": [*map(_packed, pieces)], "scan": scan, "pixels": pixels}
    except TooLargeError as error:
        yield {"error": str(error), "is_limit": True}
    except MemoryError:
        yield {"error": "there was not enough memory", "is_limit": True}
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        yield {"error": "it is protected by a password" if is_locked else str(error), "is_limit": False}
    except Exception as error:  # decoders raise errors of many kinds for a damaged file
        yield {"error": f"{type(error).__name__}: {str(error).partition(' <')[0][:200]}", "is_limit": False}


def _drawn(picture: Image, width: int) -> dict[str, bytes]:
    if not width:
        picture.save(png := io.BytesIO(), "PNG", compress_level=3)
        return {"png": png.getvalue()}
    picture.thumbnail((width, _TALLEST_PREVIEW))
    picture.convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return {"jpeg": jpeg.getvalue()}


def _packed(piece: Piece) -> tuple[Any, ...]:
    return (*piece[:-1], piece.cell and tuple(piece.cell))


def _limit_resources(most_bytes: int) -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError):  # a lower limit is in force already, or the system takes none
            resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def main(kind: str, most_bytes: str, most_scans: str, width: str, *pages: str) -> None:
    _limit_resources(int(most_bytes))
    gc.set_threshold(50_000)  # a page makes many objects, and few cycles
    # What a library prints must not get among the messages.
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)
        for message in _messages(
            kind, sys.stdin.buffer.read(), int(most_scans), int(width), [*map(int, pages)]
        ):
            packed = marshal.dumps(message)
            output.write(len(packed).to_bytes(4) + packed)
            output.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
