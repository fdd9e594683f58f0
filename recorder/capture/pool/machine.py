"""The workers of one machine: this process, and more of them for a long batch where there are cores."""

from __future__ import annotations

import asyncio
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING

from recorder.capture.pool.concurrency import MOST, AdaptiveSlots, Concurrency
from recorder.capture.pool.hosts import ResizableSemaphore
from recorder.capture.pool.local import LocalWorker
from recorder.capture.pool.resources import FETCHES, fixed_pages_at_once, size_for, tabs_that_fit

if TYPE_CHECKING:
    from recorder.capture.http.guard import Network
    from recorder.capture.pool.child import ChildWorker
    from recorder.capture.pool.hosts import Host
    from recorder.capture.pool.workers import Assignment, Captured, Worker
    from recorder.capture.request import CaptureRequest

# With fewer pages than these for each process, the work is done before another one is ready.
_PAGES_WORTH_A_PROCESS = {True: 8, False: 200}
_PAGES_AT_ONCE_WORTH_A_PROCESS = 3


class Machine:
    def __init__(self, cores: int, memory: float, network: Network | None = None) -> None:
        size = size_for(cores, memory)
        self.own = LocalWorker(size.tabs, network)
        # A network of the caller's making cannot be handed to another process.
        self._processes = 1 if network else size.processes
        self._children: list[ChildWorker] = []
        self._fixed, self._fixed_slots = fixed_pages_at_once(), ResizableSemaphore()
        most = max(min(MOST, tabs_that_fit(memory) / (self._processes * size.tabs)), 1)
        self._browsing = Concurrency(self._usual_tabs, most)
        fetching = Concurrency(lambda: max(FETCHES, self._usual_tabs()))
        self._slots = {True: AdaptiveSlots(self._browsing), False: AdaptiveSlots(fetching)}

    @property
    def tabs(self) -> int:
        return self._fixed or self._browsing.limit

    @property
    def tabs_of_all_processes(self) -> int:
        """With those processes that have yet to start."""
        return self._fixed or self._processes * self.own.tabs

    def _usual_tabs(self) -> int:
        return sum(worker.tabs for worker in self._workers())

    def slot(self, request: CaptureRequest) -> AbstractAsyncContextManager[None]:
        if self._fixed:
            return self._fixed_slots.acquired(lambda: self.tabs)
        return self._slots[request.wants_browser].slot(request.profile.limits.seconds)

    def _workers(self) -> list[Worker]:
        # This process comes last, since it also commits.
        return [*(child for child in self._children if child.is_ready), self.own]

    def grow(self, wants_browser: bool) -> None:
        """Adds a process once all are in use. A Dask worker calls this, as it is not told what will come."""
        load = self.own.load + sum(child.load for child in self._children)
        self._ensure_processes(1 + load // _PAGES_AT_ONCE_WORTH_A_PROCESS, wants_browser)

    def expect(self, pages: int, wants_browser: bool) -> None:
        self._ensure_processes(pages // _PAGES_WORTH_A_PROCESS[wants_browser], wants_browser)

    def _ensure_processes(self, processes: int, wants_browser: bool) -> None:
        self._children = [child for child in self._children if not child.has_died]
        for _ in range(min(processes, self._processes) - 1 - len(self._children)):
            from recorder.capture.pool.child import ChildWorker

            self._children.append(ChildWorker(self.own.tabs, wants_browser))

    def admit(self, assignment: Assignment) -> None:
        """Admits every page, since no secret leaves the machine."""

    async def capture(self, assignment: Assignment, host: Host) -> Captured:
        from recorder.capture.pool.workers import on_least_loaded

        if any(child.has_died for child in self._children):
            self._ensure_processes(1 + len(self._children), assignment.request.wants_browser)
        return await on_least_loaded(self._workers(), assignment, host)

    async def close(self) -> None:
        await asyncio.gather(self.own.close(), *(child.close() for child in self._children))
