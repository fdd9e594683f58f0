"""Peak memory of capturing each type of text at its limits, and of reading a large spreadsheet back.

    python benchmarks/memory.py [--cap MB] [--seconds] [WORD...]

Each command runs with its address space capped (RLIMIT_AS, so on Linux). WORD chooses cases by name.
"""

import argparse
import os
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path

from timing import BIN, peak_memory

from recorder import Archive, verify
from recorder.text.documents.pdf import MAX_PAGES, MAX_WORDS
from recorder.text.html.size import MAX_ELEMENTS
from recorder.text.limits import MAX_BLOCKS, MAX_CHARACTERS, MAX_LABEL_CHARACTERS

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from loopback import Reply, Site


def calls(first_tons: int = 0) -> str:
    """A port's ship calls: 70,000 rows of 8 columns, in 2 MB."""
    rows = (
        f"2026-03-{n % 28 + 1:02},B{n % 250},{n % 89 if n else first_tons},{n % 12},{n % 7},{n % 997},"
        f"{n % 3},{n % 19}"
        for n in range(70_000)
    )
    return "\n".join(["day,berth,tons,hours,crew,dues,class,quay", *rows])


def filled(pattern: str, count: int) -> str:
    """`count` repeats of a pattern, whose {} are filled with letters up to the limit on a text's length."""
    room = MAX_CHARACTERS // count - len(pattern.replace("{}", ""))
    return pattern.replace("{}", "x" * (room // pattern.count("{}"))) * count


def pdf(pages: int, words: int) -> bytes:
    """Every other word begins a paragraph. All pages share one compressed stream."""
    lines = (
        f"BT /F 1 Tf {n // 250 % 70 * 8} {800 - n % 250 * 3} Td (word word) Tj ET" for n in range(words // 2)
    )
    stream = zlib.compress("\n".join(lines).encode())
    kids = " ".join(f"{5 + n} 0 R" for n in range(pages))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {pages}>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        b"<</Length %d/Filter/FlateDecode>>stream\n%b\nendstream" % (len(stream), stream),
    ]
    page = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>/Contents 4 0 R>>"
    numbered = enumerate([*objects, *[page] * pages], 1)
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % (number, content) for number, content in numbered)
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"


def long_headers() -> str:
    header = "h" * (MAX_LABEL_CHARACTERS // MAX_BLOCKS - 7)
    return f"{header},{header}\n" + "".join(f"{n},1\n" for n in range(MAX_BLOCKS // 2 - 1))


CSV, HTML, JSON, PDF, PLAIN = "text/csv", "text/html", "application/json", "application/pdf", "text/plain"
CASES: dict[str, tuple[str, Callable[[], str | bytes]]] = {
    "CSV, 70,000 rows": (CSV, calls),
    "CSV, most cells": (CSV, lambda: filled("{},{}\n", MAX_BLOCKS // 2)),
    "CSV, most cells and longest headers": (CSV, long_headers),
    "plain, most paragraphs": (PLAIN, lambda: filled("{}\n\n", MAX_BLOCKS)),
    "plain, most words": (PLAIN, lambda: "ab " * (MAX_CHARACTERS // 3)),
    "JSON, most objects": (JSON, lambda: filled('{"a":"{}"},', MAX_BLOCKS)),
    "XML, most lines": ("application/xml", lambda: "<a/>\n" * (MAX_CHARACTERS // 5)),
    "HTML, most paragraphs": (HTML, lambda: filled("<p>{}", MAX_ELEMENTS)),
    "HTML, most cells": (HTML, lambda: "<table>" + filled("<tr>" + "<td>{}" * 20, MAX_ELEMENTS // 21 - 1)),
    "PDF, most pages and words": (PDF, lambda: pdf(MAX_PAGES, MAX_WORDS // MAX_PAGES)),
    "past the limit: CSV": (CSV, lambda: "1,2\n" * (MAX_CHARACTERS // 4)),
    "past the limit: plain": (PLAIN, lambda: "a\n\n" * (MAX_CHARACTERS // 3)),
    "past the limit: JSON": (JSON, lambda: "{}" * (MAX_CHARACTERS // 2)),
    "past the limit: HTML": (HTML, lambda: "<p>a" * (MAX_CHARACTERS // 4)),
    "past the limit: PDF": (PDF, lambda: pdf(1, 4 * MAX_WORDS)),
}


def report(name: str, options: argparse.Namespace, *arguments: object) -> None:
    start = time.perf_counter()
    capped = ("sh", "-c", f'ulimit -v {options.cap * 1024} && exec "$@"', "sh")
    peak = peak_memory(*capped, BIN / "recorder", *arguments)
    seconds = f"{time.perf_counter() - start:6.1f} s" if options.seconds else ""
    print(f"{name:40}{peak:6.0f} MB{seconds}", end="  ", flush=True)


def capture(name: str, site: Site, folder: Path, options: argparse.Namespace) -> None:
    media_type, body = CASES[name]
    url = site.add(Reply(body(), media_type), "/file")
    report(name, options, "capture", url, "--mode", "http_fetch", "--archive", folder)
    with Archive(folder) as archive:
        recorded = archive.get(url)  # raises if nothing was recorded
    print(recorded.outcome, *recorded.reasons)


def read_back(site: Site, folder: Path, options: argparse.Namespace) -> None:
    with Archive(folder) as archive:
        for tons in (0, 12345):
            archive.capture(url := site.add(Reply(calls(tons), CSV), "/calls.csv"), ["http_fetch"])
    commands = {
        "text": ("text", url),
        "search": ("search", "12345"),
        "cite": ("cite", url, "B0,12345"),
        "diff": ("diff", url),
        "verify": ("verify",),
        "reindex": ("reindex",),
    }
    for ending in ("wacz", "html", "db"):
        commands[f"export .{ending}"] = ("export", url, "--output", folder.with_name(f"export.{ending}"))
    for name, arguments in commands.items():
        report(f"read back: {name}", options, *arguments, "--archive", folder)
        print()
    if not verify(folder).ok:
        sys.exit("the archive does not verify")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap", type=int, default=3000, help="in MB")
    parser.add_argument("--seconds", action="store_true", help="also print how long each command took")
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    for name in (*CASES, "read back"):
        if options.words and not any(word in name for word in options.words):
            continue
        with Site() as site, tempfile.TemporaryDirectory() as scratch:
            os.environ["RECORDER_HOME"] = str(Path(scratch, "home"))
            if name in CASES:
                capture(name, site, Path(scratch, "archive"), options)
            else:
                read_back(site, Path(scratch, "archive"), options)


if __name__ == "__main__":
    main()
