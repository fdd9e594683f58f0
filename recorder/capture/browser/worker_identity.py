"""Gives shared workers and service workers their tab's user agent, which they do not inherit."""

import asyncio
import json
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, NamedTuple, Self

from playwright.async_api import Browser, CDPSession, Error

_WORKERS = ({"type": "shared_worker"}, {"type": "service_worker"})
_SCRIPTS = [{"resourceType": "Other"}]
_SCRIPTS_AND_DATA = [{"resourceType": kind} for kind in ("Other", "XHR", "Fetch", "EventSource")]
# In these workers the override reaches the headers and the client hints, but not the rest of `navigator`.
_RESTATE = """(stated) => {
  for (const name in stated) Object.defineProperty(navigator, name, { get: () => stated[name] });
}"""


class _Worker(NamedTuple):
    user_agent: str
    introduction: asyncio.Task[None]


class WorkerIdentities:
    """One for each browser."""

    def __init__(self, session: CDPSession) -> None:
        self._session = session
        self.overrides: dict[str, dict[str, Any]] = {}
        """The user agent override of each open browser context."""
        self._workers: dict[str, _Worker] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @classmethod
    async def watch(cls, browser: Browser) -> Self:
        session = await browser.new_browser_cdp_session()
        self = cls(session)
        session.on("Target.targetCreated", lambda event: self._created(event["targetInfo"]))
        session.on("Target.targetDestroyed", lambda event: self._destroyed(event["targetId"]))
        session.on("Fetch.requestPaused", lambda event: self._spawn(self._relabel(event)))
        await asyncio.gather(
            session.send("Target.setDiscoverTargets", {"discover": True, "filter": _WORKERS}),
            session.send("Fetch.enable", {"patterns": _SCRIPTS}),
        )
        return self

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _created(self, worker: dict[str, Any]) -> None:
        if override := self.overrides.get(worker["browserContextId"]):
            introduction = self._spawn(self._introduce(worker["targetId"], override))
            self._workers[worker["targetId"]] = _Worker(override["userAgent"], introduction)

    def _destroyed(self, target: str) -> None:
        if self._workers.pop(target, None):
            self._spawn(self._choose_requests())

    async def _choose_requests(self) -> None:
        """Pausing the data requests of every page takes time, so it is done only while there is a worker."""
        with suppress(Error):
            patterns = _SCRIPTS_AND_DATA if self._workers else _SCRIPTS
            await self._session.send("Fetch.enable", {"patterns": patterns})

    async def _introduce(self, target: str, override: dict[str, Any]) -> None:
        await self._choose_requests()
        with suppress(Error):  # it has ended
            attached = await self._session.send("Target.attachToTarget", {"targetId": target})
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
        """The override comes too late for a worker's script, and may for the requests of its first lines."""
        parameters = {"requestId": event["requestId"]}
        if self._workers:  # which also holds back a new worker's script
            await asyncio.wait([worker.introduction for worker in self._workers.values()])
        if worker := self._workers.get(event["frameId"]):
            headers = event["request"]["headers"] | {"User-Agent": worker.user_agent}
            parameters["headers"] = [{"name": name, "value": value} for name, value in headers.items()]
        with suppress(Error):
            await self._session.send("Fetch.continueRequest", parameters)
