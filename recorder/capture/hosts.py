"""Limits the load on each host."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic


class Host:
    def __init__(self) -> None:
        self._pages = 0
        self._changed = asyncio.Condition()
        self._closed_until = 0.0

    @asynccontextmanager
    async def turn(self, most: int) -> AsyncIterator[None]:
        async with self._changed:
            await self._changed.wait_for(lambda: self._pages < most)
            self._pages += 1
        try:
            yield
        finally:
            self._pages -= 1
            async with self._changed:
                self._changed.notify()

    def close_for(self, seconds: float) -> None:
        """A Retry-After holds for every page of the host."""
        self._closed_until = max(self._closed_until, monotonic() + seconds)

    def closed_for(self) -> float:
        return max(self._closed_until - monotonic(), 0)
