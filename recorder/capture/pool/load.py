"""Measures how much more work the machine could take, within its container's limits."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from time import monotonic, process_time
from typing import NamedTuple

import psutil

from recorder.capture.pool.resources import control_groups, cpu_quota, memory_limit, numbers_in

_SPARE_MEMORY = 0.15
# Pages that have just started have yet to open their connections.
_SPARE_FILES = 0.5


class Load(NamedTuple):
    busy: float
    """The share of processor time that was used since the last reading, by any program."""
    is_short_of_memory: bool
    is_short_of_files: bool


class LoadMeter:
    def __init__(self, root: Path = Path("/")) -> None:
        self._quotas = {
            group: quota for group in control_groups(root, "cpu") if (quota := cpu_quota(group)) is not None
        }
        self._memory_groups = [*control_groups(root, "memory")]
        self._root = root
        self._last = self._clocks()

    def read(self) -> Load:
        before, self._last = self._last, self._clocks()
        busy = max(
            (used - used_before) / max(elapsed - elapsed_before, 1e-3)
            for (used, elapsed), (used_before, elapsed_before) in zip(self._last, before, strict=True)
        )
        return Load(min(busy, 1), self._is_short_of_memory(), _is_short_of_files())

    def _clocks(self) -> list[tuple[float, float]]:
        """The processor seconds used and those on offer, for each thing that could run out of them."""
        cores = psutil.cpu_times(percpu=True)
        if hasattr(os, "sched_getaffinity"):
            allowed = os.sched_getaffinity(0)
            cores = [core for number, core in enumerate(cores) if number in allowed] or cores
        idle = sum(core.idle + getattr(core, "iowait", 0) for core in cores)
        total, now = sum(map(sum, cores)), monotonic()
        groups = [(self._seconds_used_by(group), now * quota) for group, quota in self._quotas.items()]
        # Python keeps one core busy at most, however many stand idle.
        return [(total - idle, total), (process_time(), now), *groups]

    def _seconds_used_by(self, group: Path) -> float:
        if microseconds := _statistic(group / "cpu.stat", "usage_usec"):
            return microseconds / 1e6
        # Version 1 counts under a controller of its own.
        mounts = self._root / "sys/fs/cgroup"
        counted = Path(mounts, "cpuacct", *group.relative_to(mounts).parts[1:])
        return sum(numbers_in(counted, "cpuacct.usage")) / 1e9

    def _is_short_of_memory(self) -> bool:
        memory = psutil.virtual_memory()
        free_shares = [memory.available / memory.total]
        for group in self._memory_groups:
            used = sum(numbers_in(group, "memory.current", "memory.usage_in_bytes"))
            # Files that were read or written count as used, though the system drops them when it must.
            cached = _statistic(group / "memory.stat", "total_inactive_file", "inactive_file")
            free_shares.append(1 - (used - cached) / memory_limit(group))
        return min(free_shares) < _SPARE_MEMORY


def _statistic(file: Path, *names: str) -> int:
    """The value of the first of these names that the file has, or 0."""
    with suppress(OSError):
        values = dict(line.split(maxsplit=1) for line in file.read_text().splitlines())
        return next((int(values[name]) for name in names if name in values), 0)
    return 0


def _is_short_of_files() -> bool:
    """Each connection of each page passes through this process."""
    if sys.platform == "win32":
        return False
    import resource

    most, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return most != resource.RLIM_INFINITY and 1 - psutil.Process().num_fds() / most < _SPARE_FILES
