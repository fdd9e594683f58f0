"""Decides when a page is ready, by watching the work it still has in hand."""

import asyncio
from contextlib import suppress
from typing import Any

from recorder.capture.browser.tab import PATIENCE, Event, ScriptError, Tab
from recorder.capture.browser.traffic import Request, Traffic
from recorder.capture.job import Job, clock
from recorder.model.errors import InputError

QUIET = 0.05
NETWORK_IDLE = 0.5
# Timers that keep setting new timers, and requests that keep leading to new ones, end a wait after this.
RESTLESS = 10.0
# How long each kind of request is waited for. A slow reply and a long poll look alike until one ends.
_DATA_WAIT, _POLL_WAIT, _IMAGE_WAIT, _CODE_WAIT = 5.0, 1.5, 8.0, 15.0
_FONT_WAIT = 3.2  # by then the browser shows the text in another font
_DELIVERY_WAIT = 0.25
_CODE = ("Document", "Script", "Stylesheet")
_DATA = ("XHR", "Fetch")


class Settler:
    def __init__(self, tab: Tab, traffic: Traffic, job: Job, deadline: float) -> None:
        self._tab, self._traffic, self._job = tab, traffic, job
        self.deadline = deadline
        self._arrived = self._parsed = self._loaded = False
        self._refreshes: dict[str, float] = {}
        self._waits_for_data = False
        self._last_calm: object = None
        """If the page is still as it was when it last settled, one look is enough."""
        self.finished_animations = 0
        tab.listeners |= {
            "Page.domContentEventFired": lambda _: self._reached(parsed=True, loaded=False),
            "Page.loadEventFired": lambda _: self._reached(parsed=True, loaded=True),
            "Page.frameScheduledNavigation": self._refresh_scheduled,
            "Page.frameClearedScheduledNavigation": lambda event: self._refresh_cleared(event["frameId"]),
        }

    def _reached(self, parsed: bool, loaded: bool) -> None:
        self._parsed, self._loaded = parsed, loaded
        if not loaded:
            self._traffic.last_news = clock()
        self._traffic.stir()

    def navigated(self, frame: str) -> None:
        self._refreshes.pop(frame, None)
        if frame == self._tab.main_frame:
            self._arrived = True  # until now, the tab showed its blank page
            self._reached(parsed=False, loaded=False)

    def _refresh_scheduled(self, event: Event) -> None:
        documents = self._traffic.documents
        reloads_itself = bool(documents) and event["url"] == documents[-1].url and event["delay"] > 0
        # A page that says it is about to move on is waited for a little longer than a timer is.
        if event["delay"] <= 2 * PATIENCE and not reloads_itself:
            self._refreshes[event["frameId"]] = clock() + event["delay"] + 1

    def _refresh_cleared(self, frame: str) -> None:
        if frame in self._refreshes:  # its request is about to start
            self._refreshes[frame] = clock() + _DELIVERY_WAIT
            self._traffic.stir()

    async def _pause(self, seconds: float) -> None:
        """Until the network or the page's lifecycle moves, or that long."""
        self._traffic.moved.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._traffic.moved.wait(), max(min(seconds, self.deadline - clock()), 0))

    async def wait(self) -> bool:
        """Waits as the profile says. Returns whether its rule was met in time."""
        profile = self._job.profile
        if profile.wait_until != "settled":
            return await self._lifecycle() and await self._condition()
        met = await self.settle()
        if profile.wait_for_selector or profile.wait_for_text:
            return await self._condition() and await self.settle()
        return met

    async def _lifecycle(self) -> bool:
        rule, since, events = self._job.profile.wait_until, clock(), -1
        while clock() < self.deadline:
            is_open = any(request.handed_over is None for request in self._traffic.open.values())
            if events != self._traffic.events or is_open:
                since, events = clock(), self._traffic.events
            idle = self._loaded and clock() - since >= NETWORK_IDLE
            if {"domcontentloaded": self._parsed, "load": self._loaded, "networkidle": idle}[rule]:
                return True
            await self._pause(0.1)
        self._job.fell_short(f"the page did not reach {rule} within {self._job.time_limit}")
        return False

    async def _condition(self) -> bool:
        selector, text = self._job.profile.wait_for_selector, self._job.profile.wait_for_text
        while selector or text:
            try:
                answers = [
                    each for each in (await self._tab.ask_all("shows", selector, text)).values() if each
                ]
            except ScriptError:
                raise InputError(f"{selector!r} is not a CSS selector.") from None
            absent = [wanted for i, wanted in enumerate((selector, text)) if not any(a[i] for a in answers)]
            if not absent:
                break
            if clock() >= self.deadline:
                self._job.fell_short(f"{absent[0] or text!r} did not appear within {self._job.time_limit}")
                return False
            await self._pause(0.1)
        return True

    def _awaited_until(self, request: Request, started: float) -> float:
        if request.is_stream:
            return self._traffic.last_news + PATIENCE if request.kind in (*_DATA, "EventSource") else 0
        if request.handed_over is not None:
            return request.handed_over + (PATIENCE if request.kind == "Document" else _DELIVERY_WAIT)
        if request.kind in _DATA and self._waits_for_data:
            return self.deadline
        if not request.is_first:  # a poll, or the next page of a list
            return min(request.started + _POLL_WAIT, max(self._traffic.last_news, started) + _DATA_WAIT)
        waits = {"Font": _FONT_WAIT, "Image": _IMAGE_WAIT} | dict.fromkeys(_CODE, _CODE_WAIT)
        return request.started + waits.get(request.kind, _DATA_WAIT)

    def _network_wait(self, started: float) -> float:
        ends = [self._awaited_until(request, started) for request in self._traffic.open.values()]
        return max([*ends, *self._refreshes.values()], default=0) - clock()

    async def settle(self) -> bool:
        """Settled: no request awaited, no timer due, and two looks in a row that find no change."""
        started, previous = clock(), self._last_calm
        while clock() < self.deadline:
            is_restless = clock() - started > RESTLESS and not self._waits_for_data
            wait = self._network_wait(started)
            is_blocked = any(
                r.kind in _CODE and r.started < started + RESTLESS for r in self._traffic.open.values()
            )
            if wait > 0 and (is_blocked or not is_restless):
                previous = None
                await self._pause(wait)
                continue
            events, horizon = self._traffic.events, self._traffic.last_news + PATIENCE - clock()
            statuses = await self._statuses(horizon)
            pending = max((status["pending"] for status in statuses if status), default=0) / 1000
            is_parsing = not statuses[0] or (statuses[0]["ready"] == "loading" and not self._traffic.open)
            # Past the horizon, a page that keeps changing is a clock or a ticker.
            state = [status and status["changes"] for status in statuses] if horizon > 0 else [], events
            is_calm = not pending and state == previous and events == self._traffic.events
            if (
                self._arrived
                and not is_parsing
                and (is_calm or is_restless or (horizon < -PATIENCE and not pending))
            ):
                if not await self._should_wait_on():
                    self._last_calm = state if is_calm else None
                    return self._judge_open_requests() and not is_restless
                previous = None
                continue
            previous = None if pending else state
            await self._pause(min(max(pending, 0.005), 0.12) if pending else QUIET)
        self._judge_open_requests()
        self._job.fell_short(f"the page was still loading at {self._job.time_limit}")
        return False

    async def _statuses(self, horizon: float) -> list[Any]:
        statuses = list((await self._tab.ask_all("status", horizon * 1000, PATIENCE * 1000)).values())
        for status in filter(None, statuses):
            self.finished_animations += status["finished"]
            self._tab.reusable &= not status["persists"]
        return statuses

    async def _should_wait_on(self) -> bool:
        """An unanswered request on a page that says "Loading" is no long poll."""
        if self._waits_for_data or not any(request.kind in _DATA for request in self.unanswered()):
            return False
        self._waits_for_data = bool((await self._tab.ask_all("looksUnfinished")).get(self._tab.main_frame))
        return self._waits_for_data

    def unanswered(self) -> list[Request]:
        return [r for r in self._traffic.open.values() if r.handed_over is None and not r.is_stream]

    def _judge_open_requests(self) -> bool:
        lacking = [
            request
            for request in self.unanswered()
            if request.kind in (*_CODE, "Image")
            and clock() >= min(self._awaited_until(request, 0), self.deadline)
        ]
        for request in lacking[:5]:
            self._job.fell_short(f"part of the page did not arrive in time: {request.exchange.url}")
        return not lacking
