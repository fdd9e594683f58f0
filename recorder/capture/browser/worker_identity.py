"""Gives shared workers and service workers their tab's user agent, which they do not inherit."""

import asyncio
import json
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, Self

from playwright.async_api import Browser, CDPSession, Error

_WORKERS = ({"type": "shared_worker"}, {"type": "service_worker"})
# In these workers the override reaches the headers and the client hints, but not the rest of `navigator`.
_RESTATE = """(stated) => {
  for (const name in stated) Object.defineProperty(navigator, name, { get: () => stated[name] });
}"""


class WorkerIdentities:
    """One for each browser."""

    def __init__(self, session: CDPSession) -> None:
        self._session = session
        self.overrides: dict[str, dict[str, Any]] = {}
        """The user agent override of each open browser context."""
        self._tasks: set[asyncio.Task[None]] = set()

    @classmethod
    async def watch(cls, browser: Browser) -> Self:
        session = await browser.new_browser_cdp_session()
        self = cls(session)
        session.on("Target.targetCreated", lambda event: self._spawn(self._introduce(event["targetInfo"])))
        session.on("Fetch.requestPaused", lambda event: self._spawn(self._relabel(event)))
        await session.send("Target.setDiscoverTargets", {"discover": True, "filter": _WORKERS})
        await session.send("Fetch.enable", {"patterns": [{"resourceType": "Other"}]})
        return self

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _introduce(self, worker: dict[str, Any]) -> None:
        if (override := self.overrides.get(worker["browserContextId"])) is None:
            return
        with suppress(Error):  # it has ended
            attached = await self._session.send("Target.attachToTarget", {"targetId": worker["targetId"]})
            stated = {
                "userAgent": override["userAgent"],
                "appVersion": override["userAgent"].partition("/")[2],
                "platform": override["platform"],
            }
            if "userAgentMetadata" not in override:
                stated["userAgentData"] = None
            commands = {
                "Emulation.setUserAgentOverride": override,
                "Runtime.evaluate": {"expression": f"({_RESTATE})({json.dumps(stated)})"},
            }
            messages = (
                json.dumps({"id": number, "method": method, "params": parameters})
                for number, (method, parameters) in enumerate(commands.items())
            )
            await asyncio.gather(
                *(
                    self._session.send("Target.sendMessageToTarget", {**attached, "message": message})
                    for message in messages
                )
            )

    async def _relabel(self, event: dict[str, Any]) -> None:
        """A service worker's script is asked for by the browser itself, under its own user agent."""
        parameters = {"requestId": event["requestId"]}
        with suppress(Error):  # most frames are not targets
            reply = await self._session.send("Target.getTargetInfo", {"targetId": event["frameId"]})
            target = reply["targetInfo"]
            override = self.overrides.get(target["browserContextId"])
            if override and target["type"] == "service_worker":
                headers = event["request"]["headers"] | {"User-Agent": override["userAgent"]}
                parameters["headers"] = [{"name": name, "value": value} for name, value in headers.items()]
        with suppress(Error):
            await self._session.send("Fetch.continueRequest", parameters)
