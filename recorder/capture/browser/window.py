"""A window in which a person browses to the page that is to be recorded."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

from playwright.async_api import Dialog, Frame, Page

from recorder.capture.browser.tab import Event, Tab
from recorder.capture.browser.traffic import Traffic
from recorder.capture.http.exchange import Exchange
from recorder.capture.job import Job, clock
from recorder.capture.log import Cause
from recorder.model.base import now
from recorder.model.errors import BrowserError
from recorder.model.urls import without_userinfo

MOST_NAVIGATIONS = 200
_LOOK_EVERY = 0.1
_WORLD = "recorder-secrets"
_ROOM_FOR_TOOLBARS = (40, 160)
_TYPED_SECRETS = Path(__file__).with_name("typed_secrets.js").read_text(encoding="utf-8")


class Window:
    """Of the way to the page, only the addresses are kept."""

    def __init__(self, is_done: Callable[[], bool]) -> None:
        self._is_done = is_done
        self.is_handed_over = False
        self.url: str | None = None
        """Where the person was when they said to record."""
        self._recorded_at: datetime | None = None
        self._waited = 0.0
        self._typed: dict[str, str] = {}
        self._navigations: list[str] = []
        self._shown: Exchange | None = None

    async def prepare(self, tab: Tab, traffic: Traffic, job: Job) -> None:
        """Call it before the first navigation."""
        self._tab, self._traffic, self._job = tab, traffic, job
        self._navigations, self._listeners = [], dict(tab.listeners)
        tab.listeners["Page.frameNavigated"] = self._committed
        del tab.listeners["Page.javascriptDialogOpening"]
        tab.context.on("dialog", _leave_open)
        tab.context.on("page", self._follow)
        self._follow(tab.page)
        session = await tab.context.new_cdp_session(tab.page)
        session.on("Runtime.bindingCalled", self._was_typed)
        await session.send("Page.enable")
        await session.send("Runtime.enable")
        await session.send("Runtime.addBinding", {"name": "recorderTyped", "executionContextName": _WORLD})
        await session.send(
            "Page.addScriptToEvaluateOnNewDocument", {"source": _TYPED_SECRETS, "worldName": _WORLD}
        )
        # Each page must fetch all of its parts itself, since those of the pages before it are not kept.
        await tab.send("Network.setCacheDisabled", cacheDisabled=True)
        viewport, (wider, taller) = job.profile.viewport, _ROOM_FOR_TOOLBARS
        await tab.send(
            "Browser.setWindowBounds",
            windowId=(await tab.send("Browser.getWindowForTarget"))["windowId"],
            bounds={"width": viewport.width + wider, "height": viewport.height + taller},
        )

    def _follow(self, page: Page) -> None:
        def note(frame: Frame) -> None:
            if frame.parent_frame is None and frame.url.startswith("http"):
                # A query or a fragment may hold what was typed, or a login's code.
                address = urlsplit(without_userinfo(frame.url))._replace(query="", fragment="").geturl()
                where = "" if page is self._tab.page else " in another tab"
                self._navigations.append(f"{now():%Y-%m-%d %H:%M:%S} UTC: {address}{where}")

        page.on("framenavigated", note)
        note(page.main_frame)

    def _was_typed(self, event: Event) -> None:
        """Only finished values are learnt: a password's first letters may be an ordinary word of the page."""
        field, value, is_finished = json.loads(event["payload"])
        if is_finished:
            self._job.redactor.learn(value)
        if value:  # a page may empty the field once it has sent it
            self._typed[field] = value

    def _committed(self, event: Event) -> None:
        if "parentId" not in event["frame"] and self._traffic.documents and self.url is None:
            self._shown = self._traffic.documents[-1]
            self._traffic.forget_earlier_pages()
            if not self._shown.truncated:
                self._job.log.shortfalls.clear()
        self._listeners["Page.frameNavigated"](event)

    async def browse(self) -> None:
        """Returns when the person says to record."""
        tab, job, began = self._tab, self._job, clock()
        self.is_handed_over = True
        while not self._is_done():
            await asyncio.sleep(_LOOK_EVERY)
        if not tab.page.url.startswith("http"):
            refusal = "".join(f" Last refused: {reason}." for reason in job.route.guard.refusals[-1:])
            raise BrowserError(
                job.redactor.prose(f"The window showed no web page, so nothing was recorded.{refusal}")
            )
        self.url, self._recorded_at, self._waited = without_userinfo(tab.page.url), now(), clock() - began
        tab.context.remove_listener("dialog", _leave_open)
        tab.listeners |= self._listeners
        documents = self._traffic.documents
        while documents and documents[-1] is not self._shown:  # a download, which replaced nothing
            documents.pop()
        for secret in self._typed.values():
            job.redactor.learn(secret)
        for cookie in await tab.context.cookies():
            job.credentials.learn_token(cookie["value"])
        self._log()

    def _log(self) -> None:
        log = self._job.log
        log.did(
            "interactive",
            "a person used this window before it was recorded, and may have changed what it shows",
        )
        if (left_out := len(self._navigations) - MOST_NAVIGATIONS) > 0:
            log.did("navigate", f"{left_out:,} earlier navigations are left out")
        for navigation in self._navigations[-MOST_NAVIGATIONS:]:
            log.did("navigate", navigation)
        if len(self._tab.context.pages) > 1:
            log.fell_short(Cause.PAGE_BEHAVIOUR, "other tabs were open, and only the first was recorded")

    @property
    def has_seen_secret(self) -> bool:
        return bool(self._typed)

    def resumed(self, job: Job) -> Job:
        """The job as it goes on: for the page reached, and with the time that the person took given back."""
        if self.url is None or self._recorded_at is None:
            return job
        return replace(job.extended_by(self._waited), url=self.url, started_at=self._recorded_at)

    def without_what_was_sent(self, exchanges: list[Exchange]) -> None:
        """Anything may have been typed into a form, under any name, so no request keeps its body."""
        self._traffic.learn_secrets()
        if sent := [exchange for exchange in exchanges if exchange.request_body]:
            self._job.log.did("mask", f"left out the bodies of {len(sent)} requests")
        for exchange in sent:
            exchange.request_body = b""


def _leave_open(_: Dialog) -> None:
    """Without a listener, Playwright would dismiss it before the person could answer."""
