"""Rechecks sources on slow and restless sites: `restless.py [SOURCES] [--hosts N]`.

The first look records the baselines. The second should find every page complete and unchanged, and keep
the cores at least 80% busy. Only the recorder's own processes are counted, not the servers.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import accumulate, count
from pathlib import Path
from typing import NamedTuple

import psutil
from processes import descendants, megabytes
from restless_sites import KINDS, RestlessSites
from timing import BIN, measure

from recorder import Archive
from recorder.capture.pool.resources import usable_cores
from recorder.model.evidence import Capture

GOAL = 0.8
SAMPLE_SECONDS = 0.5
# Reading the memory of a browser's processes takes processor time of its own.
SAMPLES_A_MEMORY_READING = 8


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def cpu_seconds(process: psutil.Process) -> float:
    """With those of its children that have ended."""
    with suppress(psutil.Error):
        times = process.cpu_times()
        return times.user + times.system + times.children_user + times.children_system
    return 0


def usage_until_exit(process: subprocess.Popen) -> Usage:
    start, root, cpu, memory = time.monotonic(), psutil.Process(process.pid), 0.0, 0.0
    for sample in count(1):
        with suppress(subprocess.TimeoutExpired):
            process.wait(SAMPLE_SECONDS)
            break
        family = [root, *descendants(process.pid)]
        cpu = max(cpu, sum(map(cpu_seconds, family)))
        if sample % SAMPLES_A_MEMORY_READING == 0:
            memory = max(memory, sum(map(megabytes, family)))
    return Usage(time.monotonic() - start, cpu, memory)


def most_at_once(captures: list[Capture]) -> int:
    starts = [(capture.started_at, 1) for capture in captures]
    ends = [(capture.created_at, -1) for capture in captures]
    return max(accumulate(change for _, change in sorted(starts + ends)), default=0)


def print_waits(captures: list[Capture]) -> None:
    for position, kind in enumerate(KINDS):
        timings = [
            capture.evidence["rendered_dom"].browser.timing
            for capture in captures
            if int(capture.url.rpartition("/")[2]) % len(KINDS) == position
            and "rendered_dom" in capture.evidence
        ]
        if timings:
            wait = statistics.median(timing.seconds for timing in timings)
            settled = sum(timing.met for timing in timings)
            print(f"  {kind}: {settled} of {len(timings)} settled, after a median of {wait:.1f} s")


def look(name: str, folder: Path, sources: int, expected: str) -> tuple[bool, float]:
    """Returns whether every page came out right, and the share of the cores that was kept busy."""
    with tempfile.TemporaryFile() as output:
        command = [BIN / "recorder", "recrawl", "--force", "--json", "--archive", folder]
        usage = usage_until_exit(subprocess.Popen(command, stdout=output))
        output.seek(0)
        reports = [*map(json.loads, output)]
    with Archive(folder) as archive:
        captures = [archive.get(report["new_capture_id"]) for report in reports if report["new_capture_id"]]
    complete = sum(capture.outcome == "complete" for capture in captures)
    as_expected = sum(report["result"] == expected for report in reports)
    busy = usage.cpu_seconds / usage.seconds / usable_cores()
    print(
        f"{name}: {usage.seconds:.1f} s, {usable_cores()} cores {busy:.0%} busy, "
        f"peak {usage.peak_megabytes:,.0f} MB, at most {most_at_once(captures)} pages at once; "
        f"of {sources}, {complete} complete and {as_expected} {expected}"
    )
    print_waits(captures)
    for reason, pages in Counter(reason for capture in captures for reason in capture.reasons).most_common(5):
        print(f"  {pages} pages: {reason}")
    return complete == as_expected == sources, busy


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="?", type=int, default=200)
    parser.add_argument("--hosts", type=int, default=50)
    options = parser.parse_args()
    if min(options.sources, options.hosts) < 1:
        parser.error("it takes at least one source and one host")
    sites = RestlessSites(options.hosts)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["RECORDER_HOME"] = f"{scratch}/home"
        folder, registry = Path(scratch, "archive"), Path(scratch, "sources.csv")
        rows = (f"notice {number},{sites.url(number)}" for number in range(options.sources))
        registry.write_text("\n".join(["name,urls", *rows]))
        measure(BIN / "recorder", "source", "import", registry, "--archive", folder)
        look("First look", folder, options.sources, "first")
        sites.requests.clear()
        is_right, busy = look("Recrawl", folder, options.sources, "unchanged")
    print("Its requests:", ", ".join(f"{number} {name}" for name, number in sites.requests.most_common()))
    return 0 if is_right and busy >= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
