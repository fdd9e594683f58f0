"""Hands out tabs: a wiped one where that is safe, else a new one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from playwright.async_api import Error

from recorder.capture.browser.chromium import Chromium
from recorder.capture.browser.tab import Tab
from recorder.capture.job import Job
from recorder.model.urls import origin

_WIPE_SECONDS = 3


class Tabs:
    def __init__(self, chromium: Chromium, most_idle: int) -> None:
        self.chromium = chromium
        self._most_idle = most_idle
        self._idle: list[Tab] = []

    @asynccontextmanager
    async def lease(self, job: Job, bridged: bool, scripts: frozenset[str]) -> AsyncIterator[Tab]:
        """`scripts` are those that the page's served HTML names, which help to choose among idle tabs."""
        tab = None if bridged or job.credentials.logged_in else await self._wiped(job, scripts)
        finished = False
        try:
            if tab is None:
                tab = Tab(await self.chromium.running(), job, bridged)
                await tab.open(job)
            tab.tunnel.route, tab.scripts = job.route, scripts
            yield tab
            finished = True
        finally:
            if tab and finished and tab.reusable:
                tab.end_visit()
                self._idle.append(tab)
                if len(self._idle) > self._most_idle:
                    await self._idle.pop(0).close()
            elif tab:
                await tab.close()

    async def _wiped(self, job: Job, scripts: frozenset[str]) -> Tab | None:
        fitting = [tab for tab in self._idle if tab.origin == origin(job.url) and tab.profile == job.profile]
        # A renderer that has compiled the page's scripts before is much the faster.
        warm = [tab for tab in fitting if tab.scripts == scripts]
        if not warm and len(fitting) < self._most_idle // 2:
            return None
        tab = (warm or fitting)[0]
        self._idle.remove(tab)
        with suppress(Error, TimeoutError):
            if await asyncio.wait_for(tab.wipe(job), _WIPE_SECONDS):
                return tab
        await tab.close()
        return None

    async def close(self) -> None:
        """Closes the tunnels. The contexts end when the browser does."""
        await asyncio.gather(*(tab.tunnel.close() for tab in self._idle))
        self._idle.clear()
