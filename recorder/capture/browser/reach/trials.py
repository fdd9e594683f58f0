"""One trial: do something to the page, wait for its answer, and record what that revealed."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from playwright.async_api import Error

from recorder.capture.browser.freeze import while_frozen
from recorder.capture.browser.loading import LoadingSign, loading_sign
from recorder.capture.browser.reach.elements import PageElement, Tree
from recorder.capture.browser.reach.guard import RequestGuard, Setback, is_same_site
from recorder.capture.browser.reach.limits import Allowance, NotReached
from recorder.capture.browser.reach.pieces import PlacedBlock, cut
from recorder.capture.browser.reach.script import TrialScript
from recorder.capture.browser.snapshot import Snapshot, View, extract, finish_view, take_picture
from recorder.capture.browser.tab import PageFailure, ScriptError, Tab
from recorder.capture.browser.traffic import Request, Traffic
from recorder.capture.job import Job, clock
from recorder.capture.log import Cause
from recorder.model.errors import LimitError
from recorder.model.text import Extracted
from recorder.text.geometry import Area
from recorder.text.html.documents import may_embed
from recorder.text.html.figures import figures
from recorder.text.html.rendered import RenderedText

_POLL, _LOADING_POLL = 0.03, 0.2
_REQUEST_WAIT, _PICTURE_WAIT, _FRAME_WAIT = 10.0, 3.0, 2.0
# A page that goes on changing for this long has a clock or a ticker, and is given less from then on.
_CHANGING_WAIT, _TICKING_WAIT = 1.5, 0.4
_MARGIN_ABOVE, _MARGIN_BELOW = 140, 70
# Fewer characters than this may be no more than a page's "Loading" or "Error".
_NOTICE_LENGTH = 40
_DATA = ("XHR", "Fetch", "Document", "Script", "Stylesheet")
_STOPPED = {
    "form": "a form from being sent",
    "navigation": "the page from being left",
    "window": "a window from opening",
    "socket": "a WebSocket message",
}


class Position(NamedTuple):
    """Of a scrolling element."""

    top: float
    left: float
    height: float
    width: float
    full_height: float
    full_width: float


@dataclass
class MomentReading:
    """The page's elements and text at one moment."""

    tree: Tree
    text: RenderedText
    extracted: Extracted
    state: int | None
    picked: list[PlacedBlock] = field(default_factory=list)
    """What the trial was after. Only these are on the state's picture."""
    setback: NotReached | None = None
    """Why the page may not have shown all that was asked of it."""

    @cached_property
    def pieces(self) -> list[PlacedBlock]:
        return cut(self.extracted, self.text.visited, self.tree, self.state)


class ReachedState(NamedTuple):
    label: str
    view: View
    top: float


Pick = Callable[[MomentReading], list[PlacedBlock]]


class Trials:
    def __init__(self, tab: Tab, traffic: Traffic, job: Job, loaded: MomentReading) -> None:
        self.tab, self._traffic, self._job = tab, traffic, job
        self._script = TrialScript(tab)
        self._guard: RequestGuard | None = None
        self._changing_wait = _CHANGING_WAIT
        self._is_scripted = True
        self._shows_loading = False
        self._holds = 0
        self._count = self._events_learnt = 0
        self._allowance = Allowance(job)
        self.current = loaded
        self.states: dict[int, ReachedState] = {}
        self.frames: dict[tuple[str, str], None] = {}
        """The HTML and URL of each frame seen that may lead to a document, also in states with no words."""
        self.carousels: list[PageElement] = []
        """What changes in these is their own doing, and no trial's."""
        self.passed_over: set[int] = set()
        """The controls that the latest press left out, since another of its controls had opened them."""
        self.missed: dict[tuple[Cause, str], list[str]] = {}

    def miss(self, what: str, error: NotReached) -> None:
        self.missed.setdefault((error.cause, error.why), []).append(what)

    def quoted(self, label: str) -> str:
        return f'"{self.masked(label)[:80]}"'

    def masked(self, label: str) -> str:
        return self._job.redactor.in_place(label)

    def log(self, action: str, detail: str) -> None:
        self._job.log.did(action, detail)

    async def press(
        self, controls: Sequence[PageElement], what: str, pick: Pick, guess: bool = False
    ) -> MomentReading:
        """The controls are all in one frame. `guess` says that they do not declare what they are for."""
        async with self._step() as guard:
            # With the user's login, even a GET could act. So a guess may only ask for more of the same.
            guard.only_known = guess and bool(self._job.credentials.logged_in)
            before, started = self.current, clock()
            self.log("press", what)
            passed_over = await self._script.call(controls[0], "press", *controls)
            self.passed_over = {controls[number].id for number in passed_over}
            late = await self._settle(controls[0], started)
            stuck = await self._wait_for_content(controls[0], started)
            await self.tab.ask(self.tab.main_frame, "scrollTo", 0)
            reading = await self._record(what, pick)
            reading.setback = await self._setback(guard, controls[0], before, reading) or late
            if stuck and not reading.setback:
                why = f"it was still waiting for its content, and showed {stuck.description}"
                self.miss(f"all of {what}", NotReached(Cause.PAGE_BEHAVIOUR, why))
            return reading

    async def measure(self, scroller: PageElement) -> Position:
        async with self._step():
            return Position(*await self._script.call(scroller, "measure", scroller))

    async def scroll(self, scroller: PageElement, across: PageElement, top: float, left: float) -> None:
        """`across` is the element that scrolls sideways, which may be another."""
        async with self._step() as guard:
            guard.only_known, started = False, clock()
            await self._script.call(scroller, "scroll", scroller, across, top, left)
            if late := await self._settle(scroller, started):
                raise late

    async def wheel(self, window: PageElement, distance: float) -> None:
        async with self._step() as guard:
            guard.only_known, started = False, clock()
            await self._script.call(window, "wheel", window, distance)
            if late := await self._settle(window, started):
                raise late

    @asynccontextmanager
    async def holding_timers(self) -> AsyncIterator[None]:
        """Keeps carousels from playing on, which would make a press skip a slide."""
        self._holds += 1
        with suppress(NotReached):  # the next step meets the same limit, and names what it kept back
            async with self._step():
                await self.tab.ask_all("holdTimers", True)
        try:
            yield
        finally:
            self._holds -= 1
            if not self._holds and not self._allowance.ended:
                await self.tab.ask_all("holdTimers", False)

    async def dropped_slides(self, near: PageElement) -> list[str]:
        """The texts that the frame's carousels took away as they played, the earliest first."""
        answers = await self.tab.ask_all("droppedSlides")
        return answers.get(near.document.frame_id) or []

    async def record(self, near: PageElement, what: str, pick: Pick) -> MomentReading:
        async with self._step() as guard:
            before = self.current
            reading = await self._record(what, pick)
            reading.setback = await self._setback(guard, near, before, reading)
            return reading

    async def enlarge(self, scroller: PageElement, height: int) -> bool:
        """Returns False, with nothing changed, if it would have come to lie over something else."""
        async with self._step():
            return bool(
                await self.tab.ask(scroller.document.frame_id, "enlarge", height, element=scroller.id)
            )

    async def shrink(self, scroller: PageElement) -> None:
        async with self._step():
            await self.tab.ask(scroller.document.frame_id, "shrink")

    async def show_slide(
        self, slide: PageElement, window: PageElement, others: Sequence[PageElement], what: str, pick: Pick
    ) -> MomentReading:
        """Shows it by styles while the page stands still, so that a playing carousel cannot move on."""

        async def record() -> MomentReading:
            await self._script.call(slide, "showSlide", slide, window, *others)
            reading = await self._read(what, pick)
            await self._script.call(slide, "restore")
            return reading

        async with self._step():
            self.log("style", f"showed {what}")
            self.current = await while_frozen(self.tab, True, record)
            await self.tab.resume()
            return self.current

    @asynccontextmanager
    async def showing_slide(
        self, slide: PageElement, window: PageElement, others: Sequence[PageElement], what: str, pick: Pick
    ) -> AsyncIterator[MomentReading]:
        """Keeps it shown by styles, so that the controls in it can be pressed."""
        async with self._step():
            self.log("style", f"showed {what}")
            await self._script.call(slide, "showSlide", slide, window, *others)
        try:
            yield await self.record(slide, what, pick)
        finally:
            with suppress(NotReached):
                async with self._step():
                    await self._script.call(slide, "restore")
                    await self._record(what, lambda _: [])

    @asynccontextmanager
    async def _step(self) -> AsyncIterator[RequestGuard]:
        """Raises NotReached at a limit, and if the browser fails."""
        try:
            async with self._allowance.step():
                yield await self._guarded()
        except (Error, ScriptError, PageFailure, LimitError) as error:
            why = f"the trial failed ({str(error).splitlines()[0]})"
            raise NotReached(Cause.PAGE_BEHAVIOUR, why) from None

    async def _guarded(self) -> RequestGuard:
        await self.tab.resume()
        if self._guard is None:
            self.tab.reusable = False
            self._guard = RequestGuard(self.tab, self._traffic)
            self._is_scripted = (await self.tab.ask(self.tab.main_frame, "activity"))["scripted"]
            self._shows_loading = await loading_sign(self.tab, self._traffic, 0) is not None
        documents = self.current.tree.snapshot.documents
        self._guard.loaded_frames = {page.frame_id for page in documents if page.url.startswith("http")}
        return self._guard

    def _awaited(self, started: float) -> list[Request]:
        return [
            request
            for request in self._traffic.open.values()
            if request.started >= started and request.handed_over is None and not request.is_stream
        ]

    async def _settle(self, near: PageElement, started: float) -> NotReached | None:
        """Waits for the requests, timers and changes that began with the trial. Returns what never came."""
        previous, changing_since = None, clock()
        before_timers: tuple[int, int] | None = None
        while True:
            await asyncio.sleep(_POLL)
            status = await self._script.call(near, "status", self._holds > 0)
            waited, awaited = clock() - started, self._awaited(started)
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
            if before_timers == await self._progress(near):
                await self._script.call(near, "ignoreTimers")
            return None

    async def _wait_for_content(self, near: PageElement, started: float) -> LoadingSign | None:
        """Waits while the page shows that it is loading. Returns the sign if a trial raised it for good."""
        has_waited = False
        while sign := await loading_sign(self.tab, self._traffic, started + _REQUEST_WAIT - clock()):
            if self._shows_loading:
                return None
            if not sign.may_end or clock() - started > _REQUEST_WAIT:
                self._shows_loading = True
                return sign
            has_waited = True
            await asyncio.sleep(_LOADING_POLL)
        self._shows_loading = False
        if has_waited:
            await self._settle(near, clock())
        return None

    async def _progress(self, near: PageElement) -> tuple[int, int]:
        return await self._script.call(near, "digest"), self._traffic.events

    async def _record(self, what: str, pick: Pick) -> MomentReading:
        self.current = await while_frozen(self.tab, self._traffic.is_busy, lambda: self._read(what, pick))
        await self.tab.resume()
        return self.current

    async def _read(self, what: str, pick: Pick) -> MomentReading:
        tab, job = self.tab, self._job
        self._count += 1
        if self._events_learnt != self._traffic.events:
            self._events_learnt = self._traffic.events
            self._traffic.learn_secrets()
        snapshot = await Snapshot.take(tab, job)
        await snapshot.read_markup(tab, job)
        for html, document in zip(snapshot.markup, snapshot.documents, strict=True):
            if job.linked_documents or may_embed(html):
                self.frames[html, document.url] = None
        page = snapshot.pictured(job, math.inf)
        text = snapshot.read(job, page)
        reading = MomentReading(Tree(snapshot, text), text, await extract(tab, text, 1), self._count)
        reading.picked = pick(reading)
        if not reading.picked:
            return reading
        band = _band(reading.picked, page)
        tiles = await take_picture(tab, job, band)
        view, seen = await finish_view(tab, job, snapshot, text, page, tiles, reading.extracted)
        if seen is not text:  # the picture showed some words to be invisible
            reading = MomentReading(reading.tree, seen, view.extracted, self._count)
            reading.picked = pick(reading)
        if tiles:
            view.figures = figures(snapshot.documents, snapshot.frame_areas, band, tiles[0].scale)
        self.states[self._count] = ReachedState(what, view, band.top)
        self._allowance.count_state(rows=len({piece.row or id(piece) for piece in reading.picked}))
        return reading

    async def _setback(
        self, guard: RequestGuard, near: PageElement, before: MomentReading, after: MomentReading
    ) -> NotReached | None:
        """Logs what was stopped. Returns it if the page may have needed it to show its content."""
        setbacks, guard.setbacks = guard.setbacks, []
        stopped = dict.fromkeys(await self._script.call(near, "takeStopped"))
        for setback in setbacks[:5]:
            if setback.failure is None:
                self.log("guard", f"stopped {setback.method} {setback.url[:300]}")
        for kind in stopped:
            self.log("guard", f"stopped {_STOPPED.get(kind, 'an act of the page')}")
        if not setbacks and not stopped:
            return None
        if after.picked and all(_was_there(piece, before.tree, after.tree) for piece in after.picked):
            return None
        is_little = sum(len(piece.text) for piece in after.picked) < _NOTICE_LENGTH
        page = before.tree.snapshot.documents[0].url
        for setback in setbacks:
            if setback.is_data and (is_little or is_same_site(setback.url, page)):
                return _explain(setback)
        if is_little and "socket" in stopped:
            why = "it needs a WebSocket message, which could change something and was not sent"
            return NotReached(Cause.PAGE_BEHAVIOUR, why)
        return None


def _was_there(piece: PlacedBlock, before: Tree, after: Tree) -> bool:
    """Whether the words were in the DOM already, and so came with no request."""
    old, new = (tree.by_id.get(piece.lineage[-1]) for tree in (before, after))
    return old is not None and new is not None and old.words == new.words


def _explain(setback: Setback) -> NotReached:
    if setback.failure:
        return NotReached(Cause.LOAD_FAILED, f"{setback.url[:300]} did not load ({setback.failure})")
    why = f"it needs {setback.method} {setback.url[:300]}, which could change something and was not sent"
    return NotReached(Cause.PAGE_BEHAVIOUR, why)


def _band(pieces: Sequence[PlacedBlock], page: Area) -> Area:
    """The stretch of the page that shows the pieces, with what stands just above and below them."""
    runs = [run for piece in pieces for run in piece.runs if run.width]
    top = min((run.y for run in runs), default=0) - _MARGIN_ABOVE
    bottom = max((run.y + run.height for run in runs), default=0) + _MARGIN_BELOW
    return Area(page.left, math.floor(top), page.right, math.ceil(bottom)).within(page)
