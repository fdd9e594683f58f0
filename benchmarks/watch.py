"""Times rechecking unchanged static sources, and a diff of two large pages: `watch.py [SOURCES]`."""

import sys
import tempfile
import time
from pathlib import Path

from pages import Site, paragraphs
from timing import BIN, measure, size_of

from recorder import Archive

site, sources = Site(), int(sys.argv[1]) if sys.argv[1:] else 1000
with tempfile.TemporaryDirectory() as name:
    folder = Path(name, "archive")
    rows = "".join(f"source {n},{site.origin}/static/{n},no\n" for n in range(sources))
    Path(name, "sources.csv").write_text(f"name,urls,render\n{rows}")
    measure(BIN / "recorder", "source", "import", Path(name, "sources.csv"), "--archive", folder)
    measure(BIN / "recorder", "recrawl", "--archive", folder)
    before = size_of(folder)
    seconds, _ = measure(BIN / "recorder", "recrawl", "--force", "--archive", folder)
    added = (size_of(folder) - before) / sources
    print(f"{sources:,} unchanged sources: {seconds:.1f} s, {added / 1e3:.1f} KB each")
    with Archive(folder) as archive:
        for count in (100, 1380):  # the small page warms the process
            texts, url = paragraphs(1, count), f"{site.origin}/large"
            edited = [text.replace(" ", " not ", 1) if n % 50 == 0 else text for n, text in enumerate(texts)]
            for version in (texts, edited):
                site.documents["/large"] = "".join(f"<p>{text}</p>" for text in version)
                archive.capture(url, ["http_fetch"])
            start, start_cpu = time.perf_counter(), time.process_time()
            changes = archive.diff(url).changes
        print(
            f"diff of {sum(map(len, texts)):,} characters, {len(changes)} changes: "
            f"{time.perf_counter() - start:.2f} s, {time.process_time() - start_cpu:.2f} s of CPU"
        )
