"""A command's whole family of processes."""

import time
from contextlib import suppress

import psutil


def descendants(pid: int) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).children(recursive=True)
    return []


def megabytes(process: psutil.Process) -> float:
    """Pages that the browser's processes share count once, where the system can tell."""
    with suppress(psutil.Error):
        memory = process.memory_full_info()
        return getattr(memory, "pss", memory.rss) / 1e6
    return 0


def is_running(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def left_after(seconds: float, family: set[psutil.Process]) -> list[psutil.Process]:
    deadline = time.monotonic() + seconds
    while (left := [*filter(is_running, family)]) and time.monotonic() < deadline:
        time.sleep(0.1)
    return left
