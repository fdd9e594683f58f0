"""Times capturing beside a plain Playwright script, and the small commands: `capture.py [URLFILE]`."""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from pages import Site
from timing import BIN, measure, median_seconds, size_of

RECORDER = BIN / "recorder"
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("urls", nargs="?", type=Path, help="a file of URLs, in place of pages.py")
parser.add_argument("--pages", type=int, default=40, help="and 25 times as many without a browser")
parser.add_argument("--rounds", type=int, default=3)
options = parser.parse_args()


def race(urls: list[str], folder: Path) -> Path:
    (listing := folder / "urls.txt").write_text("\n".join(urls))
    plain, ours = [], []
    for turn in range(options.rounds):
        archive = folder / f"archive-{len(urls)}-{turn}"
        plain.append(measure(sys.executable, Path(__file__).with_name("plain_playwright.py"), listing)[0])
        ours.append(measure(RECORDER, "capture", "--from", listing, "--archive", archive)[0])
    ratio = statistics.median(theirs / mine for theirs, mine in zip(plain, ours, strict=True))
    print(
        f"{len(urls)} pages: recorder {statistics.median(ours):.2f} s, plain Playwright "
        f"{statistics.median(plain):.2f} s, {ratio:.2f} times its speed, "
        f"{size_of(archive) / len(urls) / 1e3:.0f} KB a page"
    )
    return archive


with tempfile.TemporaryDirectory() as name:
    folder, site = Path(name), Site()
    urls = (
        options.urls.read_text().split()
        if options.urls
        else [f"{site.origin}/page/{n}" for n in range(options.pages)]
    )
    race(urls[:1], folder)
    archive = race(urls, folder)
    before = size_of(archive)
    measure(RECORDER, "capture", "--from", folder / "urls.txt", "--archive", archive)
    print(f"capturing them again adds {(size_of(archive) - before) / len(urls) / 1e3:.0f} KB a page")
    fetches, rounds = 25 * options.pages, 2 * options.rounds + 1
    (folder / "static.txt").write_text("\n".join(f"{site.origin}/static/{n}" for n in range(fetches)))
    seconds, _ = measure(
        RECORDER, "capture", "--from", folder / "static.txt", "--mode", "http_fetch", "--archive", archive
    )
    print(f"--mode http_fetch: {fetches / seconds:.0f} small pages a second")
    print(f"--help: {median_seconds(RECORDER, '--help', rounds=rounds):.2f} s")
    for command in (
        ["show", urls[0]],
        ["text", urls[0]],
        ["search", "permit"],
        ["cite", f"{site.origin}/static/1", "--selector", "p", "--occurrence", "1"],
    ):
        print(
            f"{command[0]}: {median_seconds(RECORDER, *command, '--archive', archive, rounds=rounds):.2f} s"
        )
