"""One trial: do something to the page, wait for its answer, and record what that revealed."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from playwright.async_api import Error

from recorder.capture.browser.freeze import while_frozen
from recorder.capture.browser.reach.answers import AnswerWait
from recorder.capture.browser.reach.branches import Branches
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.guard import RequestGuard
from recorder.capture.browser.reach.limits import Allowance, NotReached
from recorder.capture.browser.reach.moments import MomentReading, Moments, Pick
from recorder.capture.browser.reach.script import TrialScript
from recorder.capture.browser.reach.setbacks import Setbacks
from recorder.capture.browser.tab import PageFailure, ScriptError, Tab
from recorder.capture.browser.traffic import Traffic
from recorder.capture.job import Job, clock
from recorder.capture.log import Cause
from recorder.model.errors import LimitError


class Position(NamedTuple):
    """Of a scrolling element."""

    top: float
    left: float
    height: float
    width: float
    full_height: float
    full_width: float


class Trials:
    def __init__(self, tab: Tab, traffic: Traffic, job: Job, loaded: MomentReading) -> None:
        self.tab, self._traffic, self._job = tab, traffic, job
        self._script = TrialScript(tab)
        self._guard = RequestGuard(tab, traffic)
        self._setbacks = Setbacks(self._guard, self._script, job.log)
        self.is_logged_in = bool(job.credentials.logged_in)
        self._has_begun = False
        self._allowance = Allowance(job)
        self._wait = AnswerWait(tab, traffic, self._script)
        self.branches = Branches(self._script, self._wait, self._setbacks, job.log)
        self.moments = Moments(tab, traffic, job, self._allowance)
        self.current = loaded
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
        self, controls: Sequence[PageElement], what: str, pick: Pick, guess: bool = False, deep: bool = False
    ) -> MomentReading:
        """The controls are all in one frame.

        `guess` says that they do not declare what they are for. `deep` also opens the branches that appear.
        """
        async with self._step():
            # With the user's login, even a GET could act. So a guess may only ask for more of the same.
            self._guard.only_known = guess and self.is_logged_in
            before, started = self.current, clock()
            self.log("press", what)
            passed_over = await self._script.call(
                controls[0], "pressBeforeBranches" if deep else "press", *controls
            )
            self.passed_over = {controls[number].id for number in passed_over}
            late = await self._wait.settle(controls[0], started)
            stuck = await self._wait.wait_for_content(controls[0])
            if deep and not (late or stuck) and (lack := await self.branches.open_all(controls[0])):
                self.miss(f"some sections within {what}", lack)
            await self.tab.ask(self.tab.main_frame, "scrollTo", 0)
            reading = await self._record(what, pick)
            reading.setback = await self._setbacks.of_trial(controls[0], before, reading) or late
            if stuck and not reading.setback:
                self.miss(f"all of {what}", stuck)
            return reading

    async def measure(self, scroller: PageElement) -> Position:
        async with self._step():
            return Position(*await self._script.call(scroller, "measure", scroller))

    async def scroll(self, scroller: PageElement, across: PageElement, top: float, left: float) -> None:
        """`across` is the element that scrolls sideways, which may be another."""
        async with self._step():
            self._guard.only_known, started = False, clock()
            await self._script.call(scroller, "scroll", scroller, across, top, left)
            if late := await self._wait.settle(scroller, started):
                raise late

    async def wheel(self, window: PageElement, distance: float) -> None:
        async with self._step():
            self._guard.only_known, started = False, clock()
            await self._script.call(window, "wheel", window, distance)
            if late := await self._wait.settle(window, started):
                raise late

    @asynccontextmanager
    async def holding_timers(self) -> AsyncIterator[None]:
        """Keeps carousels from playing on, which would make a press skip a slide."""
        self._wait.holds += 1
        with suppress(NotReached):  # the next step meets the same limit, and names what it kept back
            async with self._step():
                await self.tab.ask_all("holdTimers", True)
        try:
            yield
        finally:
            self._wait.holds -= 1
            if not self._wait.holds and not self._allowance.ended:
                await self.tab.ask_all("holdTimers", False)

    async def dropped_slides(self, near: PageElement) -> list[str]:
        """The texts that the frame's carousels took away as they played, the earliest first."""
        answers = await self.tab.ask_all("droppedSlides")
        return answers.get(near.document.frame_id) or []

    async def record(self, near: PageElement, what: str, pick: Pick) -> MomentReading:
        async with self._step():
            before = self.current
            reading = await self._record(what, pick)
            reading.setback = await self._setbacks.of_trial(near, before, reading)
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
            reading = await self.moments.read(what, pick)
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

    async def finish(self) -> None:
        """The tab may serve another page if it still answers, and no press started a worker that lives on."""
        if not self._has_begun:
            return
        is_clean = False
        with suppress(NotReached):
            async with self._step():
                statuses = await self.tab.ask_all("status", 0, 0)
                is_clean = all(status and not status["persists"] for status in statuses.values())
        self.tab.reusable &= is_clean

    @asynccontextmanager
    async def _step(self) -> AsyncIterator[None]:
        """Raises NotReached at a limit, and if the browser fails."""
        documents = self.current.tree.snapshot.documents
        self._guard.loaded_frames = {page.frame_id for page in documents if page.url.startswith("http")}
        try:
            async with self._allowance.step():
                await self._prepare()
                yield
        except (Error, ScriptError, PageFailure, LimitError) as error:
            why = f"the trial failed ({str(error).splitlines()[0]})"
            raise NotReached(Cause.PAGE_BEHAVIOUR, why) from None

    async def _prepare(self) -> None:
        await self.tab.resume()
        if not self._has_begun:
            self._has_begun = True
            await self._wait.begin()

    async def _record(self, what: str, pick: Pick) -> MomentReading:
        self.current = await while_frozen(
            self.tab, self._traffic.is_busy, lambda: self.moments.read(what, pick)
        )
        await self.tab.resume()
        return self.current
