"""Limits the load on each host."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic


class Host:
    def __init__(self) -> None:
        self._pages = 0
        self._changed = asyncio.Condition()
        self._closed_until = 0.0
        self._last_left = -math.inf

    @asynccontextmanager
    async def turn(self, most: int, pause: float) -> AsyncIterator[None]:
        """With a pause, pages go one at a time and that far apart."""
        most = 1 if pause else most
        async with self._changed:
            await self._changed.wait_for(lambda: self._pages < most)
            self._pages += 1
        try:
            await asyncio.sleep(max(self._last_left + pause - monotonic(), 0))
            yield
        finally:
            self._last_left = monotonic()
            self._pages -= 1
            async with self._changed:
                self._changed.notify()

    def close_for(self, seconds: float) -> None:
        """A Retry-After holds for every page of the host."""
        self._closed_until = max(self._closed_until, monotonic() + seconds)

    def closed_for(self) -> float:
        return max(self._closed_until - monotonic(), 0)
