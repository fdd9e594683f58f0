"""Limits the load on each host."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from time import monotonic


class Places:
    """A semaphore whose size may change while it is in use."""

    def __init__(self) -> None:
        self._taken = 0
        self._changed = asyncio.Condition()

    @asynccontextmanager
    async def one_of(self, most: Callable[[], int]) -> AsyncIterator[None]:
        async with self._changed:
            await self._changed.wait_for(lambda: self._taken < most())
            self._taken += 1
        try:
            yield
        finally:
            self._taken -= 1
            async with self._changed:
                self._changed.notify(max(most() - self._taken, 1))


class Host:
    def __init__(self, closed_for: float = 0, tell: Callable[[float], None] | None = None) -> None:
        """In another process than the engine's, `tell` passes a Retry-After on to it."""
        self._places = Places()
        self._closed_until = monotonic() + closed_for
        self._last_left = -math.inf
        self._tell = tell

    @asynccontextmanager
    async def turn(self, most: int, pause: float) -> AsyncIterator[None]:
        """With a pause, pages go one at a time and that far apart."""
        async with self._places.one_of(lambda: 1 if pause else most):
            try:
                await asyncio.sleep(max(self._last_left + pause - monotonic(), 0))
                yield
            finally:
                self._last_left = monotonic()

    def close_for(self, seconds: float) -> None:
        """A Retry-After holds for every page of the host."""
        self._closed_until = max(self._closed_until, monotonic() + seconds)
        if self._tell:
            self._tell(seconds)

    def closed_for(self) -> float:
        return max(self._closed_until - monotonic(), 0)
