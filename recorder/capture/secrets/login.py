"""Opens a window for the user to log in, and saves the browser's state where only they can read it."""

import asyncio
import json
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from playwright.async_api import Browser, Error, async_playwright

from recorder.capture.browser.identity import user_agent_override
from recorder.capture.browser.launch import launch
from recorder.capture.secrets.credentials import saved_login
from recorder.model.errors import BrowserError, StorageError
from recorder.model.profile import Profile

_LOOK_EVERY = 0.1


async def log_in(profile: Profile, url: str, is_done: Callable[[], bool]) -> Path:
    """Saves the login once `is_done` returns true or the window is closed, and returns the file."""
    async with async_playwright() as playwright:
        browser = (await launch(playwright, headless=False)).browser
        try:
            state = await _state_after_login(browser, profile, url, is_done)
        finally:
            # The driver would close it too, but without telling us, so its scratch folder would stay.
            with suppress(Error):
                await browser.close()
    return _save(saved_login(profile.name), state)


async def _state_after_login(
    browser: Browser, profile: Profile, url: str, is_done: Callable[[], bool]
) -> str:
    # A site may tie a login to the user agent that made it.
    user_agent = user_agent_override(profile, browser.version)["userAgent"]
    context = await browser.new_context(
        no_viewport=True,
        locale=profile.locale,
        timezone_id=profile.timezone,
        user_agent=user_agent,
    )
    page = await context.new_page()
    try:
        await page.goto(url, wait_until="commit")
    except Error as error:
        raise BrowserError(f"The login page could not be opened: {error.message.splitlines()[0]}") from None
    while not page.is_closed() and not is_done():
        await asyncio.sleep(_LOOK_EVERY)
    try:
        return json.dumps(await context.storage_state(indexed_db=True))
    except Error:
        raise BrowserError("The browser quit before the login could be saved. Press Enter instead.") from None


def _save(file: Path, state: str) -> Path:
    try:
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.NamedTemporaryFile(
            "w", dir=file.parent, delete=False
        ) as draft:  # readable by the user alone
            draft.write(state)
        Path(draft.name).replace(file)
    except OSError as error:
        raise StorageError(f"Cannot save the login to {file}: {error.strerror}.") from None
    return file
