"""Decides when a page is ready, by watching the work it still has in hand."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from recorder.capture.browser.loading import loading_sign
from recorder.capture.browser.requests import DATA, Request
from recorder.capture.browser.states import (
    AWAITED,
    DOCUMENT_TRANSITIONS,
    WAIT_TRANSITIONS,
    DocumentEvent,
    DocumentState,
    PageActivity,
    WaitEvent,
    WaitState,
)
from recorder.capture.browser.tab import PATIENCE, Event, ScriptError, Tab
from recorder.capture.browser.traffic import Traffic
from recorder.capture.job import Job, clock
from recorder.capture.log import Cause
from recorder.model.errors import InputError

QUIET = 0.05
NETWORK_IDLE = 0.5
# Timers that keep setting new timers, and requests that keep leading to new ones, end a wait after this.
OVERDUE_AFTER = 10.0
# How long each kind of request is waited for. A slow reply and a long poll look alike until one ends.
_DATA_WAIT, _POLL_WAIT, _IMAGE_WAIT, _CODE_WAIT = 5.0, 1.5, 8.0, 15.0
_FONT_WAIT = 3.2  # by then the browser shows the text in another font
_DELIVERY_WAIT = 0.25
_LOADING_POLL = 0.2
_LAST_LOOKS = 2  # with the look that judges, enough to see an indicator change twice
_AFTER_LOADING = 0.6  # content that came over a socket may come in several messages
_SCRIPTS_AT_WORK = (PageActivity.TIMER_DUE, PageActivity.CHANGING)
_CODE = ("Document", "Script", "Stylesheet")
_WAIT_BY_KIND = {"Font": _FONT_WAIT, "Image": _IMAGE_WAIT, **dict.fromkeys(_CODE, _CODE_WAIT)}


class _ChangeCounts(NamedTuple):
    """Equal in two polls if nothing happened between them."""

    dom_changes: list[int | None]
    """One count for each frame."""
    network_events: int


class _Poll(NamedTuple):
    activity: PageActivity
    counts: _ChangeCounts | None
    """None while a timer is due, since the page is then about to change."""
    next_in: float
    """Seconds until the page is worth polling again."""


class Settler:
    """Waits for one page. Its states and their transitions are in `states.py`."""

    def __init__(self, tab: Tab, traffic: Traffic, job: Job, deadline: float) -> None:
        self._tab, self._traffic, self._job = tab, traffic, job
        self.deadline = deadline
        self._document = DocumentState.BLANK
        self._wait = WaitState.NORMAL
        self._refreshes: dict[str, float] = {}
        self._counts_when_idle: _ChangeCounts | None = None
        """If the page is still as it was when it last settled, one poll is enough."""
        self._last_looks_left = _LAST_LOOKS
        self.finished_animations = 0
        tab.listeners |= {
            "Page.domContentEventFired": lambda _: self._on_document(DocumentEvent.DOM_CONTENT_LOADED),
            "Page.loadEventFired": lambda _: self._on_document(DocumentEvent.LOAD),
            "Page.frameScheduledNavigation": self._refresh_scheduled,
            "Page.frameClearedScheduledNavigation": lambda event: self._refresh_cleared(event["frameId"]),
        }

    def _on_document(self, event: DocumentEvent) -> None:
        self._document = DOCUMENT_TRANSITIONS.get((self._document, event), self._document)
        if event is not DocumentEvent.LOAD:
            self._traffic.last_progress = clock()
        self._traffic.note_event()

    def _on_wait(self, event: WaitEvent) -> None:
        self._wait = WAIT_TRANSITIONS.get((self._wait, event), self._wait)

    def navigated(self, frame: str) -> None:
        self._refreshes.pop(frame, None)
        if frame == self._tab.main_frame:
            self._on_document(DocumentEvent.NAVIGATED)

    def _refresh_scheduled(self, event: Event) -> None:
        documents = self._traffic.documents
        reloads_itself = bool(documents) and event["url"] == documents[-1].url and event["delay"] > 0
        # A page that says it is about to move on is waited for a little longer than a timer is.
        if event["delay"] <= 2 * PATIENCE and not reloads_itself:
            self._refreshes[event["frameId"]] = clock() + event["delay"] + 1

    def _refresh_cleared(self, frame: str) -> None:
        if frame in self._refreshes:  # its request is about to start
            self._refreshes[frame] = clock() + _DELIVERY_WAIT
            self._traffic.note_event()

    async def _pause(self, seconds: float) -> None:
        """Sleeps that long at most. A network or lifecycle event ends the pause early."""
        self._traffic.had_event.clear()
        seconds = max(min(seconds, self.deadline - clock()), 0)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._traffic.had_event.wait(), seconds)

    def _ran_out_of_time(self, reason: str) -> None:
        self._job.log.fell_short(Cause.TIME_LIMIT, reason)

    async def wait(self) -> bool:
        """Waits as the profile says. Returns whether its rule was met in time."""
        profile = self._job.profile
        if profile.wait_until != "settled":
            return await self._wait_for_lifecycle() and await self._wait_for_condition()
        met = await self.settle()
        if profile.wait_for_selector or profile.wait_for_text:
            return await self._wait_for_condition() and await self.settle()
        return met

    async def _wait_for_lifecycle(self) -> bool:
        rule, quiet_since, events = self._job.profile.wait_until, clock(), -1
        while clock() < self.deadline:
            if events != self._traffic.events or self._traffic.is_busy:
                quiet_since, events = clock(), self._traffic.events
            is_loaded = self._document is DocumentState.LOADED
            reached = {
                "domcontentloaded": is_loaded or self._document is DocumentState.PARSED,
                "load": is_loaded,
                "networkidle": is_loaded and clock() - quiet_since >= NETWORK_IDLE,
            }
            if reached[rule]:
                return True
            await self._pause(0.1)
        self._ran_out_of_time(f"the page did not reach {rule} within {self._job.time_limit}")
        return False

    async def _wait_for_condition(self) -> bool:
        while missing := await self._missing_selector_or_text():
            if clock() >= self.deadline:
                self._ran_out_of_time(f"{missing!r} did not appear within {self._job.time_limit}")
                return False
            await self._pause(0.1)
        return True

    async def _missing_selector_or_text(self) -> str | None:
        selector, text = self._job.profile.wait_for_selector, self._job.profile.wait_for_text
        if not selector and not text:
            return None
        try:
            answers = await self._tab.ask_all("shows", selector, text)
        except ScriptError:
            raise InputError(f"{selector!r} is not a CSS selector.") from None
        for name, wanted in (("selector", selector), ("text", text)):
            if wanted and not any(answer and answer[name] for answer in answers.values()):
                return wanted
        return None

    async def settle(self) -> bool:
        """Waits until no request is awaited, no timer is due, and two polls in a row find no change.

        A page that shows that it is loading is waited for as long as anything could bring its content.
        Returns whether all that came about in time.
        """
        started, previous = clock(), self._counts_when_idle
        watched = started + _LOADING_POLL
        self._on_wait(WaitEvent.WAIT_BEGAN)
        while clock() < self.deadline:
            if clock() - started > OVERDUE_AFTER:
                self._on_wait(WaitEvent.BUSY_TOO_LONG)
            poll = self._poll_network(started)
            if poll is None or poll.activity not in AWAITED[self._wait]:
                poll = await self._poll_page(previous)
            if poll.activity in AWAITED[self._wait]:
                previous = poll.counts
                # Only several looks show that an indicator moves.
                if poll.activity in _SCRIPTS_AT_WORK and clock() - watched > _LOADING_POLL:
                    watched = clock()
                    await self._tab.ask_all("watchProgress")
                await self._pause(poll.next_in)
            elif await self._is_loading():
                self._on_wait(WaitEvent.PAGE_SAYS_LOADING)
                await self._wait_while_loading()
                started, previous = clock(), None
            elif await self._needs_another_look():
                await asyncio.sleep(_LOADING_POLL)
            else:
                self._counts_when_idle = poll.counts if poll.activity is PageActivity.IDLE else None
                return self._check_open_requests() and self._wait is not WaitState.OVERDUE
        self._check_open_requests()
        self._ran_out_of_time(f"the page was still loading at {self._job.time_limit}")
        return False

    def _poll_network(self, started: float) -> _Poll | None:
        """Returns None if no request or refresh is still waited for."""
        requests = self._traffic.in_flight()
        ends = [self._awaited_until(request, started) for request in requests]
        wait = max([*ends, *self._refreshes.values()], default=0) - clock()
        if wait <= 0:
            return None
        if any(request.kind in _CODE and request.started < started + OVERDUE_AFTER for request in requests):
            return _Poll(PageActivity.FETCHING_CODE, None, wait)
        return _Poll(PageActivity.FETCHING_OTHER, None, wait)

    def _awaited_until(self, request: Request, started: float) -> float:
        if request.is_stream:
            return self._traffic.last_progress + PATIENCE if request.kind in (*DATA, "EventSource") else 0
        if request.handed_over is not None:
            return request.handed_over + (PATIENCE if request.kind == "Document" else _DELIVERY_WAIT)
        if not request.is_first:  # a poll, or the next page of a list
            return min(request.started + _POLL_WAIT, max(self._traffic.last_progress, started) + _DATA_WAIT)
        return request.started + _WAIT_BY_KIND.get(request.kind, _DATA_WAIT)

    async def _poll_page(self, previous: _ChangeCounts | None) -> _Poll:
        events = self._traffic.events
        # Once the horizon has passed, a page that keeps changing is a clock or a ticker.
        horizon = self._traffic.last_progress + PATIENCE - clock()
        statuses = list((await self._tab.ask_all("status", horizon * 1000, PATIENCE * 1000)).values())
        timer_due_in = 0.0
        for status in filter(None, statuses):
            self.finished_animations += status["finished"]
            self._tab.reusable &= not status["persists"]
            timer_due_in = max(timer_due_in, status["pending"] / 1000)
        dom_changes = [status["changes"] if status else None for status in statuses] if horizon > 0 else []
        counts = _ChangeCounts(dom_changes, events)

        main = statuses[0]
        has_document = main is not None and self._document is not DocumentState.BLANK
        if not has_document or (main["ready"] == "loading" and not self._traffic.open):
            activity = PageActivity.PARSING
        elif timer_due_in:
            activity = PageActivity.TIMER_DUE
        elif counts == previous and events == self._traffic.events:
            activity = PageActivity.IDLE
        elif horizon < -PATIENCE:
            activity = PageActivity.TICKING
        else:
            activity = PageActivity.CHANGING
        if timer_due_in:
            return _Poll(activity, None, min(max(timer_due_in, 0.005), 0.12))
        # After an event during this poll, the quiet time can only begin with the next.
        return _Poll(activity, counts, QUIET if events == self._traffic.events else 0)

    async def _is_loading(self) -> bool:
        sign = await loading_sign(self._tab, self._traffic, self.deadline - clock())
        return sign is not None and sign.may_end

    async def _needs_another_look(self) -> bool:
        """On a busy machine, the wait may have passed with too few looks to see an indicator move."""
        has_time = self.deadline - clock() > PATIENCE
        if not (self._last_looks_left and has_time and self._traffic.expects_data):
            return False
        if not any((await self._tab.ask_all("watchProgress")).values()):
            return False
        self._last_looks_left -= 1
        return True

    async def _wait_while_loading(self) -> None:
        while clock() < self.deadline and await self._is_loading():
            await asyncio.sleep(min(_LOADING_POLL, self.deadline - clock()))
        self._traffic.last_progress = max(self._traffic.last_progress, clock() - PATIENCE + _AFTER_LOADING)

    async def check_finished(self) -> None:
        """Logs a shortfall if the page, as it is about to be recorded, shows that it is still loading."""
        if sign := await loading_sign(self._tab, self._traffic, 0, unseen_too=True):
            reason = f"the page was still waiting for its content: it showed {sign.description}"
            self._job.log.fell_short(Cause.PAGE_BEHAVIOUR, reason)

    def unanswered(self) -> list[Request]:
        requests = self._traffic.open.values()
        return [request for request in requests if request.handed_over is None and not request.is_stream]

    def _check_open_requests(self) -> bool:
        """Logs the code and images that did not arrive in time. Returns whether all did."""
        lacking = [
            request
            for request in self.unanswered()
            if request.kind in (*_CODE, "Image")
            and clock() >= min(self._awaited_until(request, 0), self.deadline)
        ]
        for request in lacking[:5]:
            self._ran_out_of_time(f"part of the page did not arrive in time: {request.exchange.url}")
        return not lacking
