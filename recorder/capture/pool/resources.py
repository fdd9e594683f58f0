"""How many pages a machine can capture at once, within its container's limits."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recorder.model.errors import InputError

# One Python process and its browser keep about this many cores busy.
_CORES_PER_PROCESS = 2
# Pages spend much of their time waiting, so there are more of them than cores.
_TABS_PER_CORE = 4
_MOST_TABS = 12
_MEMORY_PER_PROCESS = 1_500_000_000
_MEMORY_PER_TAB = 120_000_000
MAX_PROCESSES = 64
MAX_PAGES_AT_ONCE = 4096
FETCHES = 32
"""The usual number of pages at once that need no browser."""


class Size(NamedTuple):
    processes: int
    tabs: int
    """The usual number of tabs in each process."""


def size_for(cores: int, memory: float) -> Size:
    processes = int(max(min(cores // _CORES_PER_PROCESS, memory / _MEMORY_PER_PROCESS, MAX_PROCESSES), 1))
    processes = _setting("RECORDER_PROCESSES", MAX_PROCESSES) or processes
    tabs = min(_TABS_PER_CORE * cores // processes, memory / processes / _MEMORY_PER_TAB, _MOST_TABS)
    return Size(processes, max(int(tabs), 1))


def tabs_that_fit(memory: float) -> float:
    """In half the memory, since a page may take far more than its share."""
    return memory / 2 / _MEMORY_PER_TAB


def fixed_pages_at_once() -> int | None:
    return _setting("RECORDER_PAGES_AT_ONCE", MAX_PAGES_AT_ONCE)


def _setting(name: str, most: int) -> int | None:
    if not (setting := os.environ.get(name)):
        return None
    if not setting.isdecimal() or not 1 <= int(setting) <= most:
        raise InputError(f"{name} must be from 1 to {most}, unlike {setting!r}.")
    return int(setting)


def usable_cores(root: Path = Path("/")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = filter(None, map(cpu_quota, control_groups(root, "cpu")))
    return min([cores, *map(math.ceil, quotas)])


def cpu_quota(group: Path) -> float | None:
    """In cores."""
    match numbers_in(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
        case [quota, period]:
            return quota / period
    return None


def usable_memory(root: Path = Path("/")) -> float:
    limits = [math.inf]
    with suppress(AttributeError, ValueError, OSError):  # Windows does not tell
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    return min([*limits, *map(memory_limit, control_groups(root, "memory"))])


def memory_limit(group: Path) -> float:
    return min(numbers_in(group, "memory.max", "memory.high", "memory.limit_in_bytes"), default=math.inf)


def control_groups(root: Path, controller: str) -> Iterator[Path]:
    """This process's groups and those above them, in version 1 or 2. Each may set a limit."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                mount, group = root / "sys/fs/cgroup" / (controllers and controller), Path(name.lstrip("/"))
                yield from (mount / level for level in (group, *group.parents))


def numbers_in(group: Path, *files: str) -> list[int]:
    """The numbers in those of these files that exist. A limit of `max` or -1 is none."""
    words = []
    for name in files:
        with suppress(OSError):
            words += (group / name).read_text().split()
    return [int(word) for word in words if word.isdecimal() and int(word)]
