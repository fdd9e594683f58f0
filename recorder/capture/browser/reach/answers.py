"""Waits for the page's answer to a trial."""

import asyncio

from recorder.capture.browser.loading import loading_sign
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.limits import NotReached
from recorder.capture.browser.reach.script import TrialScript
from recorder.capture.browser.requests import Request
from recorder.capture.browser.tab import Tab
from recorder.capture.browser.traffic import Traffic
from recorder.capture.job import clock
from recorder.capture.log import Cause

_POLL, _LOADING_POLL = 0.03, 0.2
_REQUEST_WAIT, _PICTURE_WAIT, _FRAME_WAIT = 10.0, 3.0, 2.0
# A page that goes on changing for this long has a clock or a ticker, and is given less from then on.
_CHANGING_WAIT, _TICKING_WAIT = 1.5, 0.4
_DATA = ("XHR", "Fetch", "Document", "Script", "Stylesheet")


class AnswerWait:
    def __init__(self, tab: Tab, traffic: Traffic, script: TrialScript) -> None:
        self._tab, self._traffic, self._script = tab, traffic, script
        self._changing_wait = _CHANGING_WAIT
        self._is_scripted = True
        self._shows_loading = False
        self._answered = 0.0
        """When the page first answered after the latest act. Drawing its answer does not count as waiting."""
        self.holds = 0
        """While there are any, the page's slow timers are held, and so are not waited for."""

    async def begin(self) -> None:
        """Notes how the page was before the first trial."""
        self._is_scripted = (await self._tab.ask(self._tab.main_frame, "activity"))["scripted"]
        self._shows_loading = await loading_sign(self._tab, self._traffic, 0) is not None

    def _awaited(self, started: float) -> list[Request]:
        return [
            request
            for request in self._traffic.in_flight()
            if request.started >= started and request.handed_over is None and not request.is_stream
        ]

    async def settle(self, near: PageElement, started: float) -> NotReached | None:
        """Waits for the requests, timers and changes that began with the trial. Returns what never came."""
        previous, changing_since, self._answered = None, clock(), 0.0
        before_timers: tuple[int, int] | None = None
        while True:
            await asyncio.sleep(_POLL)
            status = await self._script.call(near, "status", self.holds > 0)
            if not self._answered:
                self._answered = changing_since = clock()
            waited, awaited = clock() - self._answered, self._awaited(started)
            data = [request for request in awaited if request.kind in _DATA]
            if waited > _REQUEST_WAIT:
                late = f"{data[0].exchange.url} did not answer in time" if data else None
                return NotReached(Cause.TIME_LIMIT, late) if late else None
            counts = status["changes"], self._traffic.events
            is_changing, previous = counts != previous, counts
            is_undrawn = self._is_scripted and status["frames"] < 2 and waited < _FRAME_WAIT
            if data or is_undrawn or (awaited and waited < _PICTURE_WAIT):
                previous, changing_since = None, clock()
                continue
            if is_changing and clock() - changing_since < self._changing_wait:
                continue
            if is_changing:
                self._changing_wait = _TICKING_WAIT
            if status["timerIn"] > -1000 * _POLL:
                before_timers = before_timers or await self._progress(near)
                previous, changing_since = None, clock()
                await asyncio.sleep(min(status["timerIn"] / 1000, 0.2))
                continue
            if before_timers and before_timers == await self._progress(near):
                await self._script.call(near, "ignoreTimers")
            return None

    async def wait_for_content(self, near: PageElement) -> NotReached | None:
        """Waits while the page shows that it is loading. Returns why, if a trial left it so for good."""
        has_waited, end = False, self._answered + _REQUEST_WAIT
        while sign := await loading_sign(self._tab, self._traffic, end - clock()):
            if self._shows_loading:
                return None
            if not sign.may_end or clock() > end:
                self._shows_loading = True
                why = f"it was still waiting for its content, and showed {sign.description}"
                return NotReached(Cause.PAGE_BEHAVIOUR, why)
            has_waited = True
            await asyncio.sleep(_LOADING_POLL)
        self._shows_loading = False
        if has_waited:
            await self.settle(near, clock())
        return None

    async def _progress(self, near: PageElement) -> tuple[int, int]:
        return await self._script.call(near, "digest"), self._traffic.events
