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


class Size(NamedTuple):
    processes: int
    tabs: int
    """The number of tabs in each process."""


def size_for(cores: int, memory: float) -> Size:
    processes = int(max(min(cores // _CORES_PER_PROCESS, memory / _MEMORY_PER_PROCESS, MAX_PROCESSES), 1))
    if setting := os.environ.get("RECORDER_PROCESSES"):
        if not setting.isdecimal() or not 1 <= int(setting) <= MAX_PROCESSES:
            raise InputError(f"RECORDER_PROCESSES must be from 1 to {MAX_PROCESSES}, unlike {setting!r}.")
        processes = int(setting)
    tabs = min(_TABS_PER_CORE * cores // processes, memory / processes / _MEMORY_PER_TAB, _MOST_TABS)
    return Size(processes, max(int(tabs), 1))


def usable_cores(root: Path = Path("/")) -> int:
    cores = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for group in _control_groups(root, "cpu"):
        match _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                cores.append(math.ceil(quota / period))
    return min(cores)


def usable_memory(root: Path = Path("/")) -> float:
    limits = [math.inf]
    with suppress(AttributeError, ValueError, OSError):  # Windows does not tell
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for group in _control_groups(root, "memory"):
        limits += _numbers(group, "memory.max", "memory.high", "memory.limit_in_bytes")
    return min(limits)


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """This process's groups and those above them, in version 1 or 2. Each may set a limit."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                mount, group = root / "sys/fs/cgroup" / (controllers and controller), Path(name.lstrip("/"))
                yield from (mount / level for level in (group, *group.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    """The limits that these files set. A file that says `max` or -1 sets none."""
    words = []
    for name in files:
        with suppress(OSError):
            words += (group / name).read_text().split()
    return [int(word) for word in words if word.isdecimal() and int(word)]
