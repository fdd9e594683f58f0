"""Whole-process timings."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

BIN = Path(sys.executable).parent


def measure(*command: object, statuses: tuple[int, ...] = (0,), **options: Any) -> tuple[float, float]:
    """Seconds, and the peak memory of its largest process in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        sys.exit(f"{command[:3]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def median_seconds(*command: object, rounds: int = 7) -> float:
    return statistics.median(measure(*command)[0] for _ in range(rounds))


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def peak_memory(*command: object) -> float:
    """In MB. A small process starts the command, since a child's peak begins at its parent's."""
    return float(subprocess.check_output([sys.executable, __file__, *map(str, command)]))


if __name__ == "__main__":
    print(measure(*sys.argv[1:], statuses=(0, 1), stderr=subprocess.DEVNULL)[1])
