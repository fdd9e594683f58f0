"""Keeps one browser running for all tabs, and starts it again if it dies."""

import asyncio
from contextlib import suppress
from pathlib import Path

from playwright.async_api import Error, Playwright, async_playwright

from recorder.capture.browser.launch import RESTARTS, Launched, launch
from recorder.model.errors import BrowserError

_ANSWER_SECONDS = 20


class Chromium:
    """The browser starts when it is first needed."""

    def __init__(self, headless: bool = True) -> None:
        self._headless = headless
        self._playwright: Playwright | None = None
        self._launching: asyncio.Task[Launched] | None = None
        self._has_run = False

    async def running(self) -> Launched:
        task = await self.start()
        try:
            return await asyncio.shield(task)
        except BrowserError:
            self._launching = None  # the user may install one and try again
            raise

    async def start(self) -> asyncio.Task[Launched]:
        """Begins to start the browser, unless it is running or starting."""
        if self._launching is None or self._has_disconnected():
            self._launching = asyncio.create_task(self._launch())
        return self._launching

    def _has_disconnected(self) -> bool:
        task = self._launching
        if task is None or not task.done() or task.exception():
            return False
        return not task.result().browser.is_connected()

    async def check(self) -> None:
        """Forgets the browser if it does not answer. One whose driver died still claims to be connected."""
        task = self._launching
        if task is None or not task.done() or task.exception():
            return
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                await (await task.result().browser.new_browser_cdp_session()).detach()
        except Exception:  # Playwright raises a bare Exception when its driver is gone
            if self._launching is task:
                self._launching = None

    async def _launch(self) -> Launched:
        # A browser that has run before is installed, so a failure to start it again may pass.
        for _ in range(RESTARTS if self._has_run else 0):
            with suppress(Exception):
                return await self._launch_once()
        launched = await self._launch_once()
        self._has_run = True
        return launched

    async def _launch_once(self) -> Launched:
        await self._stop_driver()  # it may be what died
        try:
            self._playwright = await async_playwright().start()
        except Error as error:
            raise BrowserError(f"Playwright did not start: {error.message.splitlines()[0]}") from None
        return await launch(self._playwright, self._headless)

    async def print_pdf(self, file: Path) -> bytes:
        browser = (await self.running()).browser
        try:
            async with await browser.new_page(java_script_enabled=False, offline=True) as page:
                await page.goto(file.as_uri(), timeout=0)
                return await page.pdf(
                    prefer_css_page_size=True, print_background=True, tagged=True, outline=True
                )
        except Error as error:
            raise BrowserError(f"The PDF could not be printed: {error.message.splitlines()[0]}") from None

    async def _stop_driver(self) -> None:
        """The driver closes its browser before it exits, and also when this process is killed."""
        playwright, self._playwright = self._playwright, None
        if playwright:
            with suppress(Exception):
                await asyncio.wait_for(playwright.stop(), 40)

    async def close(self) -> None:
        if self._launching:
            await asyncio.wait([self._launching], timeout=10)
            if not self._launching.done():
                self._launching.cancel()
            elif not self._launching.exception():
                # The driver would close it too, but without telling us, so its scratch folder would stay.
                with suppress(Exception):
                    await asyncio.wait_for(self._launching.result().browser.close(), 40)
        await self._stop_driver()
