"""How many pages a machine has open at once: more while it idles, fewer while they hold each other up."""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from time import monotonic
from typing import TYPE_CHECKING

from recorder.capture.pool.hosts import ResizableSemaphore

if TYPE_CHECKING:
    from recorder.capture.pool.load import Load

READING_SECONDS = 0.25
IDLE_BELOW, SATURATED_FROM = 0.9, 0.97
SATURATED_READINGS = 8
"""In a row. Pages that began together also end together, and that burst says nothing about their number."""
# These are multiples of the usual number of pages.
FEWEST, FIRST_CEILING, MOST = 0.25, 3, 6
STEP_UP, STEP_DOWN = 0.75, 0.125
"""In one reading. The step up is that of a machine that is wholly idle."""
CEILING_STEP = 2
"""Pages by which the ceiling rises when one ends in good time, and falls when one ends late."""
LATE_AFTER = 0.4
"""The share of its time limit after which a page is late."""
MANY_LATE = 0.25


class Concurrency:
    """The policy alone: it is told what happens, and has no clock."""

    def __init__(self, usual: Callable[[], int], most: float = MOST) -> None:
        """`usual` suits pages that keep a processor busy. It grows as the machine adds processes."""
        self._usual, self._most = usual, most
        self.reset()

    def reset(self) -> None:
        self._extra = self._saturated_readings = 0
        # A full network link also leaves the processors idle. So only pages that end in good time raise this.
        self._ceiling = int(min(FIRST_CEILING, self._most) * self._usual())

    @property
    def fewest(self) -> int:
        return math.ceil(FEWEST * self._usual())

    @property
    def limit(self) -> int:
        return max(self._usual() + self._extra, self.fewest)

    def _set_limit(self, pages: int) -> None:
        self._extra = min(pages, max(self._ceiling, self._usual())) - self._usual()

    def page_ended(self, was_late: bool) -> None:
        usual = self._usual()
        ceiling = self._ceiling + (-CEILING_STEP if was_late else CEILING_STEP)
        self._ceiling = max(min(ceiling, int(self._most * usual)), usual)
        self._set_limit(self.limit + 1 if self.limit < usual and not was_late else self.limit)

    def adjust(self, load: Load, open_pages: int, late_pages: int) -> None:
        usual = self._usual()
        many_are_late = late_pages >= max(MANY_LATE * open_pages, 1)
        self._saturated_readings = self._saturated_readings + 1 if load.busy >= SATURATED_FROM else 0
        is_saturated = self._saturated_readings >= SATURATED_READINGS
        if load.is_short_of_memory or (is_saturated and many_are_late):
            self._step_down(open_pages, self.fewest)
        elif is_saturated or load.is_short_of_files or (many_are_late and self.limit >= usual):
            self._step_down(open_pages, usual)
        elif load.busy < IDLE_BELOW and open_pages >= self.limit:
            more = open_pages + math.ceil(STEP_UP * usual * (1 - load.busy))
            self._set_limit(min(more, usual) if many_are_late else more)

    def _step_down(self, open_pages: int, floor: int) -> None:
        if self.limit > floor:
            step = math.ceil(STEP_DOWN * self._usual())
            self._set_limit(max(min(self.limit, open_pages) - step, floor))


def _start_measuring() -> Callable[[], Load]:
    from recorder.capture.pool.load import LoadMeter

    return LoadMeter().read


class AdaptiveSlots:
    """Lets pages start as a `Concurrency` allows, and tells it how they and the machine fare."""

    def __init__(
        self, concurrency: Concurrency, start_measuring: Callable[[], Callable[[], Load]] = _start_measuring
    ) -> None:
        self._concurrency, self._start_measuring = concurrency, start_measuring
        self._slots = ResizableSemaphore()
        self._late_at: dict[object, float] = {}
        """For each open page, when it will be late."""
        self._following: asyncio.Task[None] | None = None
        self._wanted = 0
        """The pages that are open or waiting."""

    @asynccontextmanager
    async def slot(self, time_limit: float) -> AsyncIterator[None]:
        page, concurrency = object(), self._concurrency
        self._wanted += 1
        if self._following is None and self._wanted > concurrency.fewest:
            self._following = asyncio.create_task(self._follow_load())
        try:
            async with self._slots.acquired(lambda: concurrency.limit):
                self._late_at[page] = monotonic() + LATE_AFTER * time_limit
                try:
                    yield
                finally:
                    concurrency.page_ended(was_late=monotonic() > self._late_at.pop(page))
        finally:
            self._wanted -= 1
            if not self._wanted:
                self._rest()

    def _rest(self) -> None:
        """The next batch may be of quite other pages."""
        self._concurrency.reset()
        if self._following:
            self._following.cancel()
            self._following = None

    async def _follow_load(self) -> None:
        await asyncio.sleep(READING_SECONDS)  # a batch that is over by then is not worth measuring
        read = self._start_measuring()
        while True:
            await asyncio.sleep(READING_SECONDS)
            now = monotonic()
            late_pages = sum(now > late_at for late_at in self._late_at.values())
            self._concurrency.adjust(read(), len(self._late_at), late_pages)
            await self._slots.resized(self._concurrency.limit)
