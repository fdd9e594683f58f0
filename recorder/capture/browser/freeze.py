"""Makes sure that a page does not change while it is being recorded."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from playwright.async_api import Error

from recorder.capture.browser.tab import Tab

Result = TypeVar("Result")


async def while_frozen(tab: Tab, is_busy: bool, record: Callable[[], Awaitable[Result]]) -> Result:
    """Calls `record` while the page does not change.

    Pausing costs the browser its compiled code. So a page with no work due is recorded unpaused, and is
    paused and recorded again only if it changed meanwhile.
    """
    before = await tab.ask_all("activity")
    if not is_busy and all(frame and not frame["hasWorkDue"] for frame in before.values()):
        result = await record()
        if await tab.ask_all("activity") == before:
            return result
    await _pause(tab, is_scripted=any(frame and frame["scripted"] for frame in before.values()))
    return await record()


async def _pause(tab: Tab, is_scripted: bool) -> None:
    """Pauses the page in the debugger. Turning scripts off would restyle pages that ask about scripting."""
    if is_scripted:  # paused before its first paint, a page never draws, and the screenshot never comes
        await tab.ask(tab.main_frame, "firstPaint")
    tab.is_paused = True
    await tab.send("Animation.setPlaybackRate", playbackRate=0)
    if not is_scripted:
        return
    paused = asyncio.Event()
    tab.listeners["Debugger.paused"] = lambda _: paused.set()
    context, _ = await tab.world(tab.main_frame)

    async def stop() -> None:
        with suppress(Error):
            await tab.send("Runtime.evaluate", expression="debugger", contextId=context)
        paused.set()

    await tab.send("Debugger.enable", maxScriptsCacheSize=0)
    if not paused.is_set():
        tab.spawn(stop())
    await paused.wait()
