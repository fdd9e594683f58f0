"""A browser context with one page. It serves a second page only after it has been wiped clean."""

import asyncio
import json
import secrets
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from playwright.async_api import BrowserContext, CDPSession, Error, Page

from recorder.capture.browser.cache import Cache
from recorder.capture.browser.identity import user_agent_override
from recorder.capture.browser.launch import Launched
from recorder.capture.http.tunnel import Tunnel
from recorder.capture.job import Job
from recorder.capture.log import Cause, Shortfall
from recorder.model.errors import InputError
from recorder.model.urls import origin

PATIENCE = 2.6
"""How many seconds a timer may run, and a clock or a poll may go on, and still be waited for."""
MAX_VISITS = 50
_CORNER = 32
_HERE = Path(__file__).parent
_HOOK, _AGENT, _LOADING = (
    (_HERE / name).read_text(encoding="utf-8") for name in ("hook.js", "agent.js", "loading.js")
)
_EVENTS = (
    "Fetch.requestPaused",
    "Network.requestWillBeSent",
    "Network.requestServedFromCache",
    "Network.responseReceived",
    "Network.dataReceived",
    "Network.loadingFinished",
    "Network.loadingFailed",
    "Network.webSocketCreated",
    "Network.webSocketClosed",
    "Page.frameNavigated",
    "Page.frameAttached",
    "Page.frameDetached",
    "Page.domContentEventFired",
    "Page.loadEventFired",
    "Page.frameScheduledNavigation",
    "Page.frameClearedScheduledNavigation",
    "Page.javascriptDialogOpening",
    "Debugger.paused",
)
Event = dict[str, Any]
Send = Callable[..., Coroutine[Any, Any, dict[str, Any]]]
BOTH_STAGES = ({"requestStage": "Request"}, {"requestStage": "Response"})


class PageFailure(Exception):
    """The page cannot be recorded in the browser."""

    def __init__(self, cause: Cause, reason: str) -> None:
        super().__init__(reason)
        self.shortfall = Shortfall(cause, reason)


class ScriptError(Exception):
    """Our agent's script threw an exception in a frame."""


class Tab:
    context: BrowserContext
    page: Page
    main_frame: str
    _session: CDPSession

    def __init__(self, launched: Launched, job: Job, bridged: bool) -> None:
        self.launched = launched
        self.origin, self.profile = origin(job.url), job.profile
        self.reusable = not job.credentials.logged_in and not bridged
        self.frames: dict[str, int | None] = {}
        """Each frame, and our agent's context in it once there is one."""
        self.listeners: dict[str, Callable[[Event], None]] = {}
        self.broken: asyncio.Future[PageFailure] = asyncio.get_running_loop().create_future()
        self.cache = Cache(job)
        self.is_paused = False
        self.scripts: frozenset[str] = frozenset()
        """The scripts of the last page, which this tab's renderer has already compiled."""
        self._identity = user_agent_override(job.profile, launched.browser.version)
        self.user_agent: str = self._identity["userAgent"]
        self.context_id = ""
        self._bridged = bridged
        self._channel = secrets.token_hex(8)
        self._visits = 0
        self._tasks: set[asyncio.Task[None]] = set()
        self.tunnel = Tunnel(bridged)

    async def open(self, job: Job) -> Self:
        profile = job.profile
        state: Any = job.credentials.storage_state
        try:
            self.context = await self.launched.browser.new_context(
                no_viewport=True,
                locale=profile.locale,
                timezone_id=profile.timezone,
                java_script_enabled=profile.javascript,
                storage_state=state,
                accept_downloads=False,
                ignore_https_errors=self._bridged,
                proxy={"server": self.tunnel.address, "bypass": "<-loopback>"},
            )
            self.page = await self.context.new_page()
        except Error as error:
            if "timezone" in error.message.lower():
                raise InputError(
                    f"{profile.timezone!r} is not a time zone name like Europe/Berlin."
                ) from None
            if state and "closed" not in error.message:
                raise InputError(
                    f"The saved login cannot be loaded: {error.message.splitlines()[0]}"
                ) from None
            raise
        self.page.on("crash", lambda _: self.fail(Cause.PAGE_BEHAVIOUR, "the tab crashed"))
        self.page.on("close", lambda _: self.fail(Cause.BROWSER_FAULT, "the browser closed or died"))
        self._session = await self.context.new_cdp_session(self.page)
        for name in _EVENTS:
            self._session.on(name, self._dispatcher(name))
        hook = f"({_HOOK})({json.dumps(self._channel)}, {PATIENCE * 1000})"
        identifying = asyncio.gather(self.send("Page.getFrameTree"), self.send("Target.getTargetInfo"))
        await asyncio.gather(
            identifying,
            self.send("Emulation.setUserAgentOverride", **self._identity),
            self.send("Page.enable"),
            self._emulate_screen(),
            self.send("Emulation.setTouchEmulationEnabled", enabled=profile.mobile),
            self.send("Page.addScriptToEvaluateOnNewDocument", source=hook),
            self.send("Network.enable", maxTotalBufferSize=1, maxResourceBufferSize=1),
            self.send("Network.setBypassServiceWorker", bypass=True),
            self.send("Fetch.enable", patterns=BOTH_STAGES),
        )
        tree, target = identifying.result()
        self.main_frame = tree["frameTree"]["frame"]["id"]
        self.context_id = target["targetInfo"]["browserContextId"]
        self.launched.workers.overrides[self.context_id] = self._identity
        self.frames = {self.main_frame: None}
        return self

    async def _emulate_screen(self) -> None:
        """It is done in our own session, since a screenshot taken there would undo another's settings."""
        profile, method = self.profile, "Emulation.setDeviceMetricsOverride"
        width, height = profile.viewport.width, profile.viewport.height
        device = {"deviceScaleFactor": profile.scale, "mobile": profile.mobile}
        screen = {"width": width, "height": height, "screenWidth": width, "screenHeight": height, **device}
        if self.launched.has_windows or profile.interacts:  # a person or a mouse needs the real thing
            await self.send(method, **screen)
            return
        # The page is laid out for the whole screen, but only a corner is drawn until the screenshot.
        await asyncio.gather(
            self.send(method, width=_CORNER, height=_CORNER, **device),
            self.send(method, **screen, dontSetVisibleSize=True),
        )

    def _dispatcher(self, name: str) -> Callable[[Event], None]:
        def dispatch(event: Event) -> None:
            if name == "Page.frameAttached":
                self.frames[event["frameId"]] = None
            elif name == "Page.frameDetached":
                self.frames.pop(event["frameId"], None)
            elif name == "Page.frameNavigated":
                frame = event["frame"]
                if "parentId" not in frame:  # a new top document ends all the old frames
                    self.frames = {}
                self.frames[frame["id"]] = None
                # We wipe one origin's storage, so a tab that has seen another is not used again.
                self.reusable &= not frame["url"].startswith("http") or origin(frame["url"]) == self.origin
            if listener := self.listeners.get(name):
                listener(event)

        return dispatch

    def fail(self, cause: Cause, reason: str) -> None:
        self.reusable = False
        if not self.broken.done():
            self.broken.set_result(PageFailure(cause, reason))

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Starts a task that is cancelled when the current visit ends."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def send(self, method: str, **parameters: Any) -> dict[str, Any]:
        return await self._session.send(method, parameters)

    async def world(self, frame: str) -> tuple[int, str]:
        """Our agent's context in a frame, and the expression that gives the agent there."""
        if context := self.frames.get(frame):
            return context, "agent"
        created = await self.send("Page.createIsolatedWorld", frameId=frame, worldName="recorder")
        # `agent` could otherwise be the page's element of that name.
        exists = "Object.hasOwn(globalThis, 'agent')"
        agent = f"((base) => ({{...base, ...({_LOADING})(base)}}))(({_AGENT})('{self._channel}'))"
        expression = f"({exists} ? agent : globalThis.agent = {agent})"
        return created["executionContextId"], expression

    async def ask(self, frame: str, method: str, *arguments: object, element: int | None = None) -> Any:
        """Calls the agent in a frame. `element`, a backend node ID, is passed first."""
        context, agent = await self.world(frame)
        values: list[dict[str, object]] = [{"value": argument} for argument in arguments]
        try:
            if element is not None:
                node = await self.send("DOM.resolveNode", backendNodeId=element, executionContextId=context)
                values.insert(0, {"objectId": node["object"]["objectId"]})
            reply = await self.send(
                "Runtime.callFunctionOn",
                functionDeclaration=f"(...values) => {agent}.{method}(...values)",
                executionContextId=context,
                arguments=values,
                returnByValue=True,
                awaitPromise=method in ("status", "scroll", "toTop", "firstPaint"),
            )
        except Error:
            if frame in self.frames:
                self.frames[frame] = None
            raise
        if "exceptionDetails" in reply:
            raise ScriptError(reply["result"].get("description", "").partition("\n")[0])
        if frame in self.frames:
            self.frames[frame] = context
        return reply["result"].get("value")

    async def ask_all(self, method: str, *arguments: object) -> dict[str, Any]:
        """Calls the agent in every frame. A frame that navigated or went away meanwhile answers None."""

        async def answer(frame: str) -> Any:
            try:
                return await self.ask(frame, method, *arguments)
            except Error:
                return None
            except ScriptError:
                if frame == self.main_frame:
                    raise
                return None

        frames = list(self.frames)
        return dict(zip(frames, await asyncio.gather(*map(answer, frames)), strict=True))

    async def resume(self) -> None:
        if self.is_paused:
            self.is_paused = False
            await asyncio.gather(
                self.send("Debugger.disable"), self.send("Animation.setPlaybackRate", playbackRate=1)
            )

    def end_visit(self) -> None:
        self.listeners = {}
        self.tunnel.drop_connections()
        for task in self._tasks:
            task.cancel()

    async def wipe(self, next_job: Job) -> bool:
        """Leaves nothing of the page just recorded. Returns whether the tab may be used again."""
        self._visits += 1
        if not self.reusable or self._visits >= MAX_VISITS or len(self.context.pages) > 1:
            return False
        left = asyncio.Event()
        self.listeners = {"Page.loadEventFired": lambda _: left.set()}
        # With scripts off, no unload handler can write anything back.
        await self.send("Emulation.setScriptExecutionDisabled", value=True)
        context, _ = await self.world(self.main_frame)
        replies = await asyncio.gather(
            self.resume(),
            self.send("Runtime.evaluate", expression="sessionStorage.clear(); name = ''", contextId=context),
        )
        await self.send("Page.navigate", url="about:blank")
        await left.wait()
        await asyncio.gather(
            self.send("Storage.clearDataForOrigin", origin=self.origin, storageTypes="all"),
            self.send("Network.clearBrowserCookies"),
            self.send("Page.resetNavigationHistory"),
            self.send("Emulation.setScriptExecutionDisabled", value=not self.profile.javascript),
        )
        self.reusable &= len((await self.send("Page.getNavigationHistory"))["entries"]) == 1
        if not self.cache.may_serve(next_job):
            self.cache = Cache(next_job)
            await self.send("Network.clearBrowserCache")
            for is_disabled in (True, False):  # which empties the renderer's own cache
                await self.send("Network.setCacheDisabled", cacheDisabled=is_disabled)
        return self.reusable and "exceptionDetails" not in replies[1]

    async def close(self) -> None:
        self.end_visit()
        self.launched.workers.overrides.pop(self.context_id, None)
        await self.tunnel.close()
        with suppress(Error, AttributeError, TimeoutError):  # it may never have opened
            await asyncio.wait_for(self.context.close(), 10)
