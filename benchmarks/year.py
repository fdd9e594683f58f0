"""Measures what a year of daily looks at a watched, script-built page adds to an archive, index included.

With fewer than 365 looks, the rest of the year is projected from the last half of them. Their
patches count twice there, since a new base is stored whenever they add up to its size.
"""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path

from pages import Site
from timing import size_of

from recorder import Archive
from recorder.store.store import Store

DAYS = 365
PAGE = """<title>Notice</title><h1>Notice</h1><p id="time"></p><script>{clock}
fetch("/data/1").then((reply) => reply.json()).then((parts) => {{
  for (const text of parts) document.body.appendChild(document.createElement("p")).textContent = text;
}});</script>"""
CLOCK = "time.textContent = new Date().toLocaleTimeString();"


def sizes_after_each_look(url: str, looks: int) -> list[tuple[int, float]]:
    """The bytes of the whole archive, and of its patches."""
    sizes = []
    with tempfile.TemporaryDirectory() as folder:
        for look in range(looks):
            with Archive(folder) as archive:  # closing it folds the index's journal back in
                if look == 0:
                    archive.add_source("page", url, render=True)
                (report,) = archive.recrawl(force=True)
            if report.result == "could_not_check":
                raise SystemExit(f"{url} could not be checked: {report.reason}")
            with closing(Store(Path(folder))) as store:
                patches = store.index.value("SELECT total(size) FROM payloads WHERE base_commit")
            sizes.append((size_of(Path(folder)), patches))
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("urls", nargs="*", help="pages of your own, in place of the benchmark's two")
    parser.add_argument("--looks", type=int, default=20, choices=range(6, DAYS + 1), metavar="N")
    options, site = parser.parse_args(), Site()
    site.documents |= {"/still": PAGE.format(clock=""), "/clock": PAGE.format(clock=CLOCK)}
    for url in options.urls or [site.origin + path for path in site.documents]:
        sizes, patches = zip(*sizes_after_each_look(url, options.looks), strict=True)
        half = options.looks // 2
        per_look = (sizes[-1] - sizes[-1 - half] + patches[-1] - patches[-1 - half]) / half
        year = sizes[-1] - sizes[0] + per_look * (DAYS - options.looks)
        print(f"{url}: {per_look / 1e3:.0f} KB a look, {year / 1e6:.1f} MB a year", flush=True)


main()
