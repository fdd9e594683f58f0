"""Time and memory of capturing a workbook of 50,000 rows. The goal is under 10 s and 500 MB.

python benchmarks/workbook.py [ROWS]
"""

import os
import resource
import sys
import tempfile
import time
from pathlib import Path

from timing import BIN, peak_memory

from recorder import Archive

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from loopback import Reply, Site
from office_files import ods, xlsx

HEADER = ("Day", "Ship", "Berth", "Tons", "Dues", "Rebate", "Crew", "Cargo")
CARGOES = ("grain", "timber", "steel", "salt")


def calls_xlsx(count: int) -> bytes:
    """A port's ship calls, with shared strings, dates, amounts and percentages."""
    strings = [*CARGOES, *(f"Ship {n}" for n in range(count))]
    rows = (
        f'<row r="{n + 2}"><c r="A{n + 2}" s="1"><v>{46000 + n % 365}</v></c>'
        f'<c r="B{n + 2}" t="s"><v>{n + 4}</v></c><c r="C{n + 2}"><v>{n % 250}</v></c>'
        f'<c r="D{n + 2}"><v>{n * 7 % 9973}</v></c><c r="E{n + 2}" s="2"><v>{n * 1.37:.2f}</v></c>'
        f'<c r="F{n + 2}" s="3"><v>{n % 200 / 1000}</v></c><c r="G{n + 2}"><v>{n % 31}</v></c>'
        f'<c r="H{n + 2}" t="s"><v>{n % 4}</v></c></row>'
        for n in range(count)
    )
    header = "".join(f'<c t="inlineStr"><is><t>{name}</t></is></c>' for name in HEADER)
    sheet = f"<sheetData><row>{header}</row>{''.join(rows)}</sheetData>"
    return xlsx({"Calls": sheet}, formats=["d mmm yyyy", "#,##0.00 [$€-407]", "0.0%"], strings=strings)


def calls_ods(count: int) -> bytes:
    calls = (
        (
            f"2026-03-{n % 28 + 1:02}",
            f"Ship {n}",
            n % 250,
            n * 7 % 9973,
            n * 137,
            n % 200,
            n % 31,
            CARGOES[n % 4],
        )
        for n in range(count)
    )
    return ods({"Calls": [HEADER, *calls]})


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 50_000
    for name, make in (("xlsx", calls_xlsx), ("ods", calls_ods)):
        with Site() as site, tempfile.TemporaryDirectory() as scratch:
            os.environ["RECORDER_HOME"] = str(Path(scratch, "home"))
            url, folder = site.add(Reply(make(count), "application/octet-stream")), Path(scratch, "archive")
            start, cpu_start = time.perf_counter(), cpu_seconds()
            peak = peak_memory(BIN / "recorder", "capture", url, "--archive", folder)
            seconds, cpu = time.perf_counter() - start, cpu_seconds() - cpu_start
            with Archive(folder) as archive:
                if f"Ship {count - 1}" not in archive.text(url):
                    sys.exit(f"the last row of the {name} file is not in its text")
            print(f"{name:5}{count:,} rows of 8 cells: {seconds:.1f} s, {cpu:.1f} CPU s, {peak:.0f} MB")


if __name__ == "__main__":
    main()
