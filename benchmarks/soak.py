"""Many pages in one run, watching memory, speed and processes: `soak.py [PAGES] [--urls FILE]`.

Exits 0 if every page is complete, memory and speed hold, no process is left and the archive verifies.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
from pages import Site
from processes import descendants, left_after, megabytes
from timing import BIN

SAMPLE_SECONDS = 2
# Runs differ from each other by about a tenth.
TOLERANCE = 1.25


class Watch(threading.Thread):
    def __init__(self, pid: int, finished: list[float]) -> None:
        super().__init__(daemon=True)
        self.root, self.finished, self.stopping = psutil.Process(pid), finished, threading.Event()
        self.family: set[psutil.Process] = set()
        self.samples: list[tuple[int, float, float]] = []
        """Pages done, and megabytes in all processes and in the recorder's own."""

    def run(self) -> None:
        while not self.stopping.wait(SAMPLE_SECONDS):
            processes = [self.root, *descendants(self.root.pid)]
            self.family.update(processes)
            sizes = [*map(megabytes, processes)]
            self.samples.append((len(self.finished), sum(sizes), sizes[0]))

    def memory(self, start: float, end: float) -> tuple[float, float] | None:
        chosen = [sizes for done, *sizes in self.samples if start <= done < end]
        whole, own = zip(*chosen, strict=True) if chosen else ((), ())
        return (statistics.median(whole), statistics.median(own)) if chosen else None


def soak(urls: list[str], folder: Path) -> bool:
    (listing := folder / "urls.txt").write_text("\n".join(["url", *urls]))
    command = [BIN / "recorder", "capture", "--from", listing, "--json", "--archive", folder / "archive"]
    finished: list[float] = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        (watch := Watch(process.pid, finished)).start()
        for capture in map(json.loads, process.stdout):
            finished.append(time.monotonic())
            if capture["outcome"] != "complete":
                print(capture["outcome"], capture["url"], *capture["reasons"])
        watch.stopping.set()
    if (count := len(finished)) < len(urls):
        print(f"only {count} of {len(urls)} pages were reported")
        return False
    for tenth in range(10):
        if sizes := watch.memory(tenth * count / 10, (tenth + 1) * count / 10):
            print(
                f"from page {tenth * count // 10:>6}: {sizes[0]:5.0f} MB in all, {sizes[1]:4.0f} MB in Python"
            )
    stretch = min(100, count // 2 - 1)
    first, last = (
        stretch / (finished[stretch] - finished[0]),
        stretch / (finished[-1] - finished[-1 - stretch]),
    )
    print(f"first {stretch}: {first:.2f} pages a second; last {stretch}: {last:.2f}")
    early, late = watch.memory(count / 4, count / 2), watch.memory(3 * count / 4, count)
    left = left_after(10, watch.family)
    checks = {
        "every page is complete": process.returncode == 0,
        "memory levels off": bool(early and late and late[0] <= TOLERANCE * early[0]),
        "speed holds": first <= TOLERANCE * last,
        f"no process is left ({len(watch.family)} seen, {len(left)} left)": not left,
        "the archive verifies": not subprocess.run(
            [BIN / "recorder", "verify", folder / "archive"]
        ).returncode,
    }
    for name, holds in checks.items():
        print(f"{'yes' if holds else 'NO '} {name}")
    return all(checks.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="?", type=int, default=2000)
    parser.add_argument("--urls", type=Path, help="distinct URLs, one to a line, in place of pages.py")
    arguments = parser.parse_args()
    if arguments.urls:
        pages = arguments.urls.read_text().split()[: arguments.pages]
    else:
        site = Site()
        pages = [f"{site.origin}/page/{number}" for number in range(arguments.pages)]
    if len(pages) < 20:
        parser.error("a soak takes at least 20 pages")
    with tempfile.TemporaryDirectory() as name:
        sys.exit(0 if soak(pages, Path(name)) else 1)
