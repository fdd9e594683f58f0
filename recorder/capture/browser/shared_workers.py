"""A shared worker belongs to no page, so only the browser as a whole sees its requests."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import Error

from recorder.capture.browser.tab import BOTH_STAGES, Event, Send, Tab


async def watch_shared_workers(tab: Tab, handle: Callable[[Event, Send], Awaitable[None]]) -> None:
    """Until the visit ends, hands `handle` the requests of the shared workers in this tab's context."""
    session = await tab.launched.browser.new_browser_cdp_session()

    async def send(method: str, **parameters: Any) -> dict[str, Any]:
        return await session.send(method, parameters)

    async def sort(event: Event) -> None:
        target: Event = {}
        with suppress(Error):  # most frames are not targets
            target = (await send("Target.getTargetInfo", targetId=event["frameId"]))["targetInfo"]
        if target.get("type") == "shared_worker" and target["browserContextId"] == tab.context_id:
            await handle(event, send)
        else:
            with suppress(Error):
                await send("Fetch.continueRequest", requestId=event["requestId"])

    async def detach_at_the_end() -> None:
        try:
            await asyncio.Future[None]()
        finally:
            with suppress(Error):
                await session.detach()  # which also lets every paused request go on

    tab.spawn(detach_at_the_end())
    session.on("Fetch.requestPaused", lambda event: tab.spawn(sort(event)))
    await send("Fetch.enable", patterns=BOTH_STAGES)
