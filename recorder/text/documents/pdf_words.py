"""A program that reads a PDF on standard input, and prints its words and their boxes as lines of JSON.

PDFium aborts when it runs out of memory, and a few kilobytes can ask it for gigabytes. In a process of its
own, that costs the text and not the capture. So that it starts quickly, it imports nothing of the recorder.

Its argument is the most memory to use, in bytes. It prints {"pages", "title"} and then {"page", "words"} for
each stretch of a page, or {"error"} if the file cannot be read.
"""

import ctypes
import json
import re
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice

import pypdfium2 as pdfium

_PRECISION = 10
_WORDS_IN_A_LINE = 5000
# PDFium marks a hyphen that ends a line with U+FFFE or U+0002, and joins the lines.
_WORD = re.compile("[^\\s\ufffe\x02]+[\ufffe\x02]?")


def _words(page: pdfium.PdfPage) -> Iterator[tuple[str, bool, tuple[float, float, float, float]]]:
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


def _messages(data: bytes) -> Iterator[dict[str, object]]:
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            yield {"pages": len(document), "title": document.get_metadata_value("Title")}
            for number in range(1, len(document) + 1):
                with closing(document[number - 1]) as page:
                    words = _words(page)
                    while stretch := list(islice(words, _WORDS_IN_A_LINE)):
                        yield {"page": number, "words": stretch}
    except (pdfium.PdfiumError, UnicodeError) as error:
        yield {"error": str(error)}


def _limit_memory(most_bytes: int) -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError):  # a lower limit is in force already, or the system takes none
            resource.setrlimit(resource.RLIMIT_AS, (most_bytes, most_bytes))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


if __name__ == "__main__":
    _limit_memory(int(sys.argv[1]))
    for message in _messages(sys.stdin.buffer.read()):
        print(json.dumps(message), flush=True)
