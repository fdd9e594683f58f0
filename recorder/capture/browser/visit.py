"""One visit to a page in the browser, from navigation to the recorded view."""

import asyncio
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from playwright.async_api import Error

from recorder.capture.browser.freeze import while_frozen
from recorder.capture.browser.interact import interact
from recorder.capture.browser.reach.explorer import WholePage, reach
from recorder.capture.browser.reach.limits import with_time_to_open
from recorder.capture.browser.reveal import reveal
from recorder.capture.browser.snapshot import LoadedView, View, print_pdf, take_view
from recorder.capture.browser.tab import Event, PageFailure, ScriptError, Tab
from recorder.capture.browser.tabs import Tabs
from recorder.capture.browser.traffic import Traffic, cause_of_load_error
from recorder.capture.browser.wait import Settler
from recorder.capture.browser.window import Window
from recorder.capture.http.exchange import Exchange
from recorder.capture.http.responses import is_page
from recorder.capture.job import Job, clock
from recorder.capture.log import Cause, Shortfall
from recorder.capture.pool.background import is_driver_death
from recorder.model.evidence import Browser, Timing
from recorder.model.urls import endpoint

MAX_DIALOGS = 30
# Waiting stops this far through the time left, to leave time for recording what is there.
_WAITING_SHARE = 0.75
_GRACE = 1.5
_ATTEMPTS_WHILE_NAVIGATING = 4


class RecordedView(NamedTuple):
    view: View
    browser: Browser


@dataclass
class Visit:
    exchanges: list[Exchange] = field(default_factory=list)
    documents: list[Exchange] = field(default_factory=list)
    final: RecordedView | None = None
    untouched: RecordedView | None = None
    whole: WholePage | None = None
    """What could be reached from the final view."""
    user_agent: str | None = None
    failure: Shortfall | None = None
    untrusted_certificate: bool = False
    is_file: bool = False
    cookies: list[Any] = field(default_factory=list)
    """As the visit left them, for fetching the page's documents."""


async def visit_page(
    tabs: Tabs,
    job: Job,
    *,
    bridged: bool,
    never_ends: bool,
    scripts: frozenset[str],
    window: Window | None = None,
) -> Visit:
    """Makes one attempt at the page.

    With `bridged`, the tunnel checks certificates in the browser's place. `never_ends` and `scripts` are what
    the raw fetch learnt: that the HTML is an endless stream, and which scripts it names. In a `window`,
    a person browses on from the page and says when to record.
    """
    result = Visit()
    try:
        async with (
            asyncio.timeout_at(job.deadline + _GRACE) as limit,
            tabs.lease(job, bridged, scripts) as tab,
        ):
            traffic = Traffic(tab, job, never_ends)
            work = asyncio.ensure_future(_Visitor(tab, traffic, job, result).run(window, limit))
            try:
                ends: list[asyncio.Future[Any]] = [work, tab.broken]
                await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
                if tab.broken.done():
                    raise tab.broken.result()
                work.result()
                result.cookies = await tab.context.cookies()
            finally:
                work.cancel()
                result.exchanges, result.documents = traffic.finish(), traffic.documents
                if window and window.url:
                    window.without_what_was_sent(result.exchanges)
                result.user_agent = tab.user_agent
                result.untrusted_certificate = traffic.untrusted_certificate
    except TimeoutError:
        reason = f"the page was frozen or too slow, and was not recorded within {job.time_limit}"
        result.failure = Shortfall(Cause.TIME_LIMIT, reason)
    except PageFailure as failure:
        result.failure = failure.shortfall
    except ScriptError as error:
        result.failure = Shortfall(Cause.PAGE_BEHAVIOUR, str(error))
    except Error as error:
        result.failure = Shortfall(
            Cause.BROWSER_FAULT, f"the browser failed: {error.message.splitlines()[0]}"
        )
    except Exception as error:
        if not is_driver_death(error):
            raise
        result.failure = Shortfall(Cause.BROWSER_FAULT, "the browser failed: its driver died")
    return result


class _Visitor:
    def __init__(self, tab: Tab, traffic: Traffic, job: Job, result: Visit) -> None:
        self._tab, self._traffic, self._job, self._result = tab, traffic, job, result
        self._started = clock()
        self._settler = Settler(tab, traffic, job, clock() + _WAITING_SHARE * (job.deadline - clock()))
        self._dialogs = self._navigations = 0
        self._loaded: LoadedView
        self._drops_rows = False
        self._unreachable: str | None = None
        tab.listeners |= {
            "Page.javascriptDialogOpening": self._dialog,
            "Page.frameNavigated": self._navigated,
        }

    def _dialog(self, event: Event) -> None:
        self._dialogs += 1
        if self._dialogs <= 5:
            self._job.log.did("dialog", f"dismissed a {event['type']} dialog: {event['message'][:300]!r}")
        elif self._dialogs > MAX_DIALOGS:
            self._tab.fail(Cause.PAGE_BEHAVIOUR, f"the page opened more than {MAX_DIALOGS} dialogs")

    def _navigated(self, event: Event) -> None:
        self._settler.navigated(event["frame"]["id"])
        if "parentId" not in event["frame"]:
            self._navigations += 1
            self._unreachable = event["frame"].get("unreachableUrl")

    async def run(self, window: Window | None, limit: asyncio.Timeout) -> None:
        tab, job, settler, result = self._tab, self._job, self._settler, self._result
        if window:
            await window.prepare(tab, self._traffic, job)
        error = (await tab.send("Page.navigate", url=job.url)).get("errorText")
        last = self._traffic.documents[-1] if self._traffic.documents else None
        if last and last.location is None and not is_page(last, last.body):
            result.is_file, tab.reusable = True, False
            return
        if error:
            raise self._load_failure(job.url, error)
        if window:
            job = await self._hand_over(window, limit)
        if job.profile.interacts:
            result.untouched = await self._record(await settler.settle())
            await tab.resume()
            await interact(tab, settler, job)
        result.final = await self._record(await settler.wait())
        if settler.finished_animations:
            job.log.did("animation", f"ran {settler.finished_animations} short animations to their end")
        if job.profile.print_pdf:
            await print_pdf(tab, job, result.final.view)
        if job.profile.open_sections and "rendered_dom" in job.modes:
            result.whole = await self._reach(limit)

    async def _hand_over(self, window: Window, limit: asyncio.Timeout) -> Job:
        """No time limit runs while the person browses."""
        limit.reschedule(None)
        await window.browse()
        self._job, self._started = window.resumed(self._job), clock()
        self._settler.deadline = clock() + _WAITING_SHARE * (self._job.deadline - clock())
        limit.reschedule(self._job.deadline + _GRACE)
        return self._job

    async def _reach(self, limit: asyncio.Timeout) -> WholePage | None:
        job = with_time_to_open(self._job)
        limit.reschedule(job.deadline + _GRACE)
        try:
            return await reach(self._tab, self._traffic, job, self._loaded, self._drops_rows)
        except Exception as error:  # whatever a page does to us here, the view as loaded is kept
            if is_driver_death(error):
                raise
            self._tab.reusable = False
            reason = f"only the view as loaded was read: the recorder failed on the rest ({error!a})"
            job.log.fell_short(Cause.PAGE_BEHAVIOUR, reason[:500])
            return None

    def _load_failure(self, url: str, browser_error: str) -> PageFailure:
        """Prefers the tunnel's or the guard's reason, since the browser sees only a closed connection."""
        route = self._job.route
        if failure := route.failures.get(endpoint(url)):
            cause, detail = failure.cause, failure.reason
        elif route.guard.refusals:
            cause, detail = Cause.HOST_UNREACHABLE, route.guard.refusals[-1]
        else:
            cause, detail = cause_of_load_error(browser_error), browser_error
        return PageFailure(cause, f"the browser could not load {url}: {detail}")

    async def _record(self, met: bool) -> RecordedView:
        for attempt in range(_ATTEMPTS_WHILE_NAVIGATING):
            navigations = self._navigations
            try:
                if self._unreachable:
                    raise self._load_failure(self._unreachable, "it did not answer")
                self._drops_rows = await reveal(self._tab, self._settler, self._job)
                await self._settler.check_finished()
                seconds = round(clock() - self._started, 3)
                self._loaded = await while_frozen(self._tab, self._traffic.is_busy, self._take_view)
                if navigations == self._navigations:
                    return RecordedView(self._loaded.view, self._describe(met, seconds))
            except Error:
                if attempt and navigations == self._navigations:
                    raise
            await self._tab.resume()
            met = await self._settler.wait()
        raise PageFailure(Cause.PAGE_BEHAVIOUR, "the page kept moving to other addresses")

    async def _take_view(self) -> LoadedView:
        self._traffic.learn_secrets()
        return await take_view(self._tab, self._job)

    def _describe(self, met: bool, seconds: float) -> Browser:
        profile, redactor, documents = self._job.profile, self._job.redactor, self._traffic.documents
        unanswered = dict.fromkeys(
            redactor.url(request.exchange.url) for request in self._settler.unanswered()
        )
        return Browser(
            build=self._tab.launched.build,
            sandbox=self._tab.launched.sandbox,
            viewport=profile.viewport,
            scale=profile.scale,
            mobile=profile.mobile,
            timezone=profile.timezone,
            javascript=profile.javascript,
            status=documents[-1].status if documents else None,
            redirects=tuple(document.hop(redactor) for document in documents[:-1]),
            timing=Timing(
                rule=profile.wait_until,
                selector=profile.wait_for_selector,
                text=profile.wait_for_text,
                met=met,
                seconds=seconds,
                unanswered=tuple(unanswered)[:20],
            ),
        )
