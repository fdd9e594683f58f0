"""Finds, starts and restarts Chromium."""

import asyncio
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from playwright.async_api import Browser, Error, Playwright, async_playwright

from recorder.model.errors import BrowserError

_HEADLESS_NAMES = ("chromium-headless-shell", "chrome-headless-shell")
_FULL_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "msedge")
_DISABLED_FEATURES = (
    # One process for a page and its frames, as in the headless shell, gives one snapshot of all of them.
    "IsolateOrigins",
    "IsolateSandboxedIframes",
    "OriginKeyedProcessesByDefault",
    # Keeping the renderer's frame and compositor from page to page saves a tenth of the work.
    "RenderDocument",
    "ProactivelySwapBrowsingInstance",
    "BackForwardCache",
    "PaintHolding",
    # These contact other hosts, or change the URL that was asked for.
    "HttpsUpgrades",
    "MediaRouter",
    "OptimizationHints",
    "Translate",
    "AutofillServerCommunication",
)
_ARGUMENTS = (
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    "--disable-site-isolation-trials",
    # The whole document is painted, so a screenshot needs no `captureBeyondViewport`. That shrinks the window
    # to one pixel for a moment, and pages rearrange themselves. The rest are Playwright's settings: a mouse.
    "--blink-settings=mainFrameClipsContent=false,"
    "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    # UDP would get past the tunnel.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--block-new-web-contents",  # as a reader's pop-up blocker does
    # A GPU can drop parts of a tall picture. A page runs too briefly to repay optimising its code.
    "--disable-gpu",
    "--num-raster-threads=1",
    "--disable-partial-raster",  # so that an unchanged page gives the same pixels, which are stored once
    "--disable-lcd-text",  # coloured fringes suit one kind of screen, and swell the picture
    "--js-flags=--max-opt=1",
)
# Without a sandbox, keeping these services in processes of their own protects nothing and costs copies.
_UNSANDBOXED = ("--in-process-gpu", "--enable-features=NetworkServiceInProcess2,CDPScreenshotNewSurface")
_ROOMY_SHARED_MEMORY = 1 << 30
_ANSWER_SECONDS = 20
_RESTARTS = 2
_ADVICE = (
    "Install one: `python -m playwright install chromium`, or `apt-get install chromium-headless-shell` "
    "on Debian, or set RECORDER_BROWSER to a Chromium or Chrome program. `--mode http_fetch` needs none."
)


class Launched(NamedTuple):
    browser: Browser
    build: str
    sandbox: bool


async def launch(playwright: Playwright, headless: bool = True) -> Launched:
    """Tries RECORDER_BROWSER, else Playwright's own, else PATH, else fetches Playwright's."""
    if setting := os.environ.get("RECORDER_BROWSER"):
        if not (program := shutil.which(setting)):
            raise BrowserError(f"RECORDER_BROWSER names {setting}, which is not a program. {_ADVICE}")
        return await _start(playwright, program, headless)
    with suppress(FileNotFoundError):
        return await _start(playwright, None, headless)
    names = (*_HEADLESS_NAMES, *_FULL_NAMES) if headless else _FULL_NAMES
    if program := next(filter(None, map(shutil.which, names)), None):
        return await _start(playwright, program, headless)
    print("No browser found. Fetching Playwright's Chromium, once.", file=sys.stderr)
    install = [sys.executable, "-m", "playwright", "install", "chromium"]
    if headless:
        install.append("--only-shell")
    await asyncio.to_thread(subprocess.run, install, capture_output=True, check=False)
    try:
        return await _start(playwright, None, headless)
    except FileNotFoundError:
        raise BrowserError(
            f"No browser was found, and Playwright's could not be fetched. {_ADVICE}"
        ) from None


def _has_room_in_shared_memory() -> bool:
    """Playwright has Chromium share memory through the disk, in case /dev/shm is tiny."""
    return Path("/dev/shm").is_dir() and shutil.disk_usage("/dev/shm").free > _ROOMY_SHARED_MEMORY


async def _start(playwright: Playwright, program: str | None, headless: bool) -> Launched:
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium has no sandbox for root
    sandbox, crashes = not is_root, 0
    while True:
        try:
            browser = await playwright.chromium.launch(
                executable_path=program,
                headless=headless,
                args=[*_ARGUMENTS, *_UNSANDBOXED * (not sandbox)] if headless else [],
                ignore_default_args=[
                    "--disable-popup-blocking",
                    *["--disable-dev-shm-usage"] * _has_room_in_shared_memory(),
                ],
                chromium_sandbox=sandbox,
                handle_sigint=False,
            )
        except Error as error:
            if program is None and "Executable doesn't exist" in error.message:
                raise FileNotFoundError from None
            problem = error.message
            if sandbox and "sandbox" in problem.lower():
                sandbox = False
            elif "has been closed" in problem and crashes < _RESTARTS:  # it now and then crashes as it starts
                crashes += 1
            else:
                break
        else:
            name = Path(program).name if program else "playwright-chromium"
            return Launched(browser, f"{name} {browser.version}", sandbox)
    if "XServer" in problem or "X server" in problem:
        raise BrowserError("The browser needs a screen to open a window on, and there is none.")
    raise BrowserError(f"The browser did not start: {problem.splitlines()[0]}. {_ADVICE}")


class Chromium:
    """One browser for all tabs, started when first needed and again if it dies."""

    def __init__(self) -> None:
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
        task = self._launching
        if task is None or (
            task.done() and not task.exception() and not task.result().browser.is_connected()
        ):
            task = self._launching = asyncio.create_task(self._launch())
        return task

    async def check(self) -> None:
        """After a fault. A browser whose driver was killed still claims to be connected."""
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
        for _ in range(_RESTARTS * self._has_run):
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
        return await launch(self._playwright)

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
            if self._launching.done():
                self._launching.exception()  # no page may have needed the browser that failed to start
        await self._stop_driver()
