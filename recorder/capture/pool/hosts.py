"""Limits the load on each host."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from time import monotonic


class ResizableSemaphore:
    """A semaphore whose size may change while it is in use."""

    def __init__(self) -> None:
        self._taken = 0
        self._changed = asyncio.Condition()

    @asynccontextmanager
    async def acquired(self, most: Callable[[], int]) -> AsyncIterator[None]:
        async with self._changed:
            await self._changed.wait_for(lambda: self._taken < most())
            self._taken += 1
        try:
            yield
        finally:
            self._taken -= 1
            await self.resized(most())

    async def resized(self, most: int) -> None:
        """Wakes as many waiters as now have room."""
        async with self._changed:
            self._changed.notify(max(most - self._taken, 1))


class Host:
    def __init__(self, closed_for: float = 0, on_close: Callable[[float], None] | None = None) -> None:
        """A worker in another process gives `on_close`, to pass each Retry-After on to the engine."""
        self._slots = ResizableSemaphore()
        self._closed_until = monotonic() + closed_for
        self._last_left = -math.inf
        self._on_close = on_close

    @asynccontextmanager
    async def slot(self, most: int, pause: float) -> AsyncIterator[None]:
        """Waits until fewer than `most` pages are open. With a pause, they go singly and that far apart."""
        async with self._slots.acquired(lambda: 1 if pause else most):
            try:
                await asyncio.sleep(max(self._last_left + pause - monotonic(), 0))
                yield
            finally:
                self._last_left = monotonic()

    def close_for(self, seconds: float) -> None:
        """Holds back every page of this host for that long, as a Retry-After asks."""
        self._closed_until = max(self._closed_until, monotonic() + seconds)
        if self._on_close:
            self._on_close(seconds)

    def closed_for(self) -> float:
        return max(self._closed_until - monotonic(), 0)
