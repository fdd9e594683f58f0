"""The text of a PDF, each word with its box, and pictures of its pages."""

import io
import json
import os
import subprocess
import sys
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from recorder.language.normalise import normalise
from recorder.model.errors import InputError, LimitError
from recorder.model.text import Block, Extracted, Layout, Outline, Run
from recorder.text.limits import MAX_CHARACTERS, check_spare_memory, within_limits
from recorder.text.writer import TextWriter

MAX_PAGES = 3000
MAX_WORDS = 3_000_000
MAX_READER_BYTES = 2_000_000_000
MAX_PAGE_POINTS = 7200
PIXELS_PER_POINT = 2
_PDFIUM_LOCK = threading.Lock()  # the library is not thread-safe


def extract_pdf(data: bytes) -> Extracted:
    writer, runs = TextWriter(), list[Run]()
    with closing(_messages_of_reader(data)) as messages:
        about = next(messages)
        if about["pages"] > MAX_PAGES:
            raise LimitError(f"the PDF has more than {MAX_PAGES:,} pages")
        blocks = Outline(within_limits(_paragraphs(messages, writer, runs)))
    blank_pages = sorted({*range(1, about["pages"] + 1)} - {run.page for run in runs})
    note = None
    if not blocks:
        note = "the PDF has no text layer (it is probably a scan), so it cannot be quoted"
    elif blank_pages:
        note = f"these pages of the PDF have no text layer: {', '.join(map(str, blank_pages))}"
    # Validating the runs would copy each of them.
    layout = Layout.model_construct(runs=tuple(runs), scale=float(PIXELS_PER_POINT))
    return Extracted(writer.text(), blocks, title=normalise(about["title"]) or None, layout=layout, note=note)


def _messages_of_reader(data: bytes) -> Generator[dict[str, Any], None, None]:
    """What pdf_words.py prints. It ends in an error unless that program read the whole file."""
    # Without -P, the files beside the program could be imported in place of libraries.
    command = [sys.executable, "-P", str(Path(__file__).with_name("pdf_words.py")), str(MAX_READER_BYTES)]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    try:
        reader = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            start_new_session=True,  # or Ctrl-C would stop it, and be recorded as a fault of the file
        )
    except OSError as error:
        raise InputError(f"the PDF reader could not start: {error.strerror}") from None
    with reader:
        assert reader.stdin and reader.stdout
        try:
            with suppress(OSError), reader.stdin:  # if the reader has died, its status says so below
                reader.stdin.write(data)
            for line in reader.stdout:
                if not line.endswith(b"\n"):  # it died while printing
                    break
                if "error" in (message := json.loads(line)):
                    raise InputError(f"the PDF cannot be read: {message['error']}")
                check_spare_memory()
                yield message
            if status := reader.wait():
                raise LimitError(
                    f"the PDF reader stopped (status {status}), as it does without enough memory"
                )
        finally:
            reader.kill()


def _paragraphs(messages: Iterable[dict[str, Any]], writer: TextWriter, runs: list[Run]) -> Iterator[Block]:
    """Gives each word to `writer` and its box to `runs`, and yields each paragraph as it ends."""
    for page, stretches in groupby(messages, itemgetter("page")):
        previous = None
        for word, starts_line, box in (word for stretch in stretches for word in stretch["words"]):
            if previous and starts_line and _starts_paragraph(previous, box):
                if span := writer.end_block():
                    yield Block(*span, page=page)
            elif starts_line:
                writer.break_line()
            if span := writer.write(word):
                x, y, width, height = box
                runs.append(Run(*span, x, y, width, height, page=page))
            if len(runs) > MAX_WORDS or writer.length > MAX_CHARACTERS:
                raise LimitError(
                    f"the PDF has more than {MAX_WORDS:,} words or {MAX_CHARACTERS:,} characters"
                )
            previous = box
        if span := writer.end_block():
            yield Block(*span, page=page)


def _starts_paragraph(previous: list[float], word: list[float]) -> bool:
    """Each box is its left, top, width and height."""
    drop, line_height = word[1] - previous[1], max(word[3], previous[3])
    return drop > 1.5 * line_height or drop < -line_height


def render_page(data: bytes, number: int) -> bytes:
    """A page as a PNG, in the pixels that its boxes are given in."""
    import pypdfium2 as pdfium

    try:
        with (
            _PDFIUM_LOCK,
            closing(pdfium.PdfDocument(data)) as document,
            closing(document[number - 1]) as page,
        ):
            if max(page.get_size()) > MAX_PAGE_POINTS:
                raise LimitError(
                    f"Page {number} is too large to draw: over {MAX_PAGE_POINTS} points on a side."
                )
            page.render(scale=PIXELS_PER_POINT).to_pil().save(png := io.BytesIO(), "PNG")
            return png.getvalue()
    except pdfium.PdfiumError as error:
        raise InputError(f"the PDF cannot be read: {error}") from None
