"""The text of a PDF or a picture, each word with its box, and pictures of its pages."""

from collections import defaultdict
from contextlib import closing
from itertools import groupby

from recorder.language.normalise import normalise
from recorder.model.base import sha256
from recorder.model.errors import LimitError
from recorder.model.text import Extracted, Layout, Outline
from recorder.text.documents import reading
from recorder.text.documents.printed.blocks import DocumentWriter
from recorder.text.documents.printed.pieces import CellPlace, Piece
from recorder.text.documents.scans import INSTALL_ADVICE, is_ocr_installed
from recorder.text.geometry import PIXELS_PER_POINT
from recorder.text.limits import MAX_CHARACTERS, within_limits

MAX_PAGES = 3000
MAX_WORDS = 3_000_000


def extract_pdf(data: bytes) -> Extracted:
    return _extract("pdf", data)


def extract_picture(data: bytes) -> Extracted:
    if not is_ocr_installed():
        return Extracted("", Outline(()), note=f"it is a picture. {INSTALL_ADVICE}", awaits_ocr=True)
    return _extract("picture", data)


def _extract(kind: reading.FileKind, data: bytes) -> Extracted:
    pages: list[list[Piece]] = []
    scans: dict[str | None, list[int]] = defaultdict(list)
    words, characters, pixels = 0, 0, ""
    with closing(reading.messages_of_reader(kind, data)) as messages:
        about = next(messages)
        if about["pages"] > MAX_PAGES:
            raise LimitError(f"the file has more than {MAX_PAGES:,} pages")
        for number, message in enumerate(messages, 1):
            pieces = [
                Piece._make((*fields, cell and CellPlace(*cell))) for *fields, cell in message["pieces"]
            ]
            words += sum(len(piece.flags) for piece in pieces)
            characters += sum(len(piece.words) - len(piece.flags) for piece in pieces)
            if words > MAX_WORDS or characters > MAX_CHARACTERS:
                raise LimitError(
                    f"the file has more than {MAX_WORDS:,} words or {MAX_CHARACTERS:,} characters"
                )
            pages.append(pieces)
            pixels += message["pixels"] or ""
            is_unread = message["scan"] in ("no_engine", "past_limit")
            scans[message["scan"] if pieces or is_unread else "blank"].append(number)
    document = DocumentWriter()
    blocks = Outline(within_limits(document.blocks(pages)))
    # Validating the runs would copy each of them.
    layout = Layout.model_construct(runs=tuple(document.runs), scale=float(PIXELS_PER_POINT))
    return Extracted(
        document.writer.text(),
        blocks,
        title=normalise(about["title"]) or None,
        layout=layout,
        note=_note(kind, scans),
        awaits_ocr=bool(scans["no_engine"]),
        scans_sha256=sha256(pixels.encode()) if pixels else None,
    )


def _note(kind: reading.FileKind, scans: dict[str | None, list[int]]) -> str | None:
    remarks = [
        (
            sorted(scans["layer"] + scans["recognised"]),
            "machine-read from a picture, so it may hold mistakes",
        ),
        (scans["blank"], "no text layer" if kind == "pdf" else "no words were recognised"),
        (scans["past_limit"], f"not read, since only {reading.MAX_SCANS} scanned pages of a file are"),
        (scans["no_engine"], f"a scan with no text layer. {INSTALL_ADVICE}"),
    ]
    return "; ".join(f"{_page_list(pages)}: {remark}" for pages, remark in remarks if pages) or None


def _page_list(pages: list[int]) -> str:
    stretches = [[page for _, page in group] for _, group in groupby(enumerate(pages), lambda p: p[1] - p[0])]
    listed = ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in stretches)
    return f"pages {listed}" if pages[1:] else f"page {listed}"


def render_page(data: bytes, number: int) -> bytes:
    """A page of a PDF or a picture as a PNG, in the pixels that its boxes are given in."""
    (message,) = reading.messages_of_reader(reading.kind_of(data), data, number)
    png: bytes = message["png"]
    return png
