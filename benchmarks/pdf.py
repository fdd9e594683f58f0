"""Time and memory of capturing a PDF of 500 pages. The goal is under 10 s and 500 MB.

python benchmarks/pdf.py [PAGES | FILE]
"""

import os
import random
import sys
import tempfile
import time
from pathlib import Path

from timing import BIN, peak_memory
from workbook import cpu_seconds

from recorder import Archive

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from loopback import Reply, Site
from pdfs import line, pdf

WORDS = (
    "the a of ship must pay dues on each call at any berth unless its master has given notice in time".split()
)


def page(number: int) -> list[str]:
    """About 600 words: a running head, a heading, two columns, a ruled table and the page's number."""
    chance = random.Random(number)
    drawn = [line(60, 805, "Harbour regulations", 8), line(60, 760, f"Article {number}", 14, "B")]
    for x in (60, 310):
        drawn += [line(x, 735 - 12 * row, " ".join(chance.choices(WORDS, k=9)), 10) for row in range(32)]
    rows = [("Berth", "Tons", "Dues"), *((f"Quay {n}", n * number, chance.randrange(999)) for n in range(10))]
    for row, cells in enumerate(rows):
        for column, words in enumerate(cells):
            x, y = 60 + 150 * column, 300 - 18 * row
            drawn += [line(x + 4, y + 5, words, 10), f"{x} {y} 150 18 re S"]
    return [*drawn, line(290, 35, number, 8)]


def main() -> None:
    given = sys.argv[1] if sys.argv[1:] else "500"
    data = pdf(*map(page, range(1, int(given) + 1))) if given.isdecimal() else Path(given).read_bytes()
    with Site() as site, tempfile.TemporaryDirectory() as scratch:
        os.environ["RECORDER_HOME"] = str(Path(scratch, "home"))
        url, folder = site.add(Reply(data, "application/pdf")), Path(scratch, "archive")
        start, cpu_start = time.perf_counter(), cpu_seconds()
        peak = peak_memory(BIN / "recorder", "capture", url, "--archive", folder)
        seconds, cpu = time.perf_counter() - start, cpu_seconds() - cpu_start
        with Archive(folder) as archive:
            words = len(archive.text(url).split())
            if given.isdecimal() and archive.cite(url, f"Article {given}").locator.page != int(given):
                sys.exit("the last page is not in the text")
        print(f"{words:,} words: {seconds:.1f} s, {cpu:.1f} CPU s, {peak:.0f} MB in the largest process")


if __name__ == "__main__":
    main()
