"""One visit to a page in the browser, from navigation to the recorded view."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import Error

from recorder.capture.browser.freeze import while_frozen
from recorder.capture.browser.interact import interact
from recorder.capture.browser.reveal import reveal
from recorder.capture.browser.snapshot import View, print_pdf, take_view
from recorder.capture.browser.tab import Event, PageFailure, ScriptError, Tab
from recorder.capture.browser.tabs import Tabs
from recorder.capture.browser.traffic import Traffic
from recorder.capture.browser.wait import Settler
from recorder.capture.http.exchange import Exchange
from recorder.capture.http.responses import is_page
from recorder.capture.job import Job, clock
from recorder.capture.pool.background import is_driver_death
from recorder.model.evidence import Browser, Timing
from recorder.model.urls import endpoint

MAX_DIALOGS = 30
# Waiting stops this far through the time left, to leave time for recording what is there.
_WAITING_SHARE = 0.75
_GRACE = 1.5
_ATTEMPTS_WHILE_NAVIGATING = 4


@dataclass
class Visit:
    exchanges: list[Exchange] = field(default_factory=list)
    documents: list[Exchange] = field(default_factory=list)
    view: tuple[View, Browser] | None = None
    untouched: tuple[View, Browser] | None = None
    user_agent: str | None = None
    error: str | None = None
    untrusted_certificate: bool = False
    is_file: bool = False


async def visit(tabs: Tabs, job: Job, bridged: bool, document_streams: bool) -> Visit:
    result = Visit()
    try:
        async with asyncio.timeout_at(job.deadline + _GRACE), tabs.lease(job, bridged) as tab:
            traffic = Traffic(tab, job, document_streams)
            work = asyncio.ensure_future(_Visitor(tab, traffic, job, result).run())
            try:
                ends: list[asyncio.Future[Any]] = [work, tab.broken]
                await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
                if tab.broken.done():
                    raise PageFailure(tab.broken.result())
                work.result()
            finally:
                work.cancel()
                result.exchanges, result.documents = traffic.finish(), traffic.documents
                result.user_agent, result.untrusted_certificate = (
                    tab.user_agent,
                    traffic.untrusted_certificate,
                )
    except TimeoutError:
        result.error = f"the page was frozen or too slow, and was not recorded within {job.time_limit}"
    except (PageFailure, ScriptError) as failure:
        result.error = str(failure)
    except Error as error:
        result.error = f"the browser failed: {error.message.splitlines()[0]}"
    except Exception as error:
        if not is_driver_death(error):
            raise
        result.error = "the browser failed: its driver died"
    return result


class _Visitor:
    def __init__(self, tab: Tab, traffic: Traffic, job: Job, result: Visit) -> None:
        self._tab, self._traffic, self._job, self._result = tab, traffic, job, result
        self._started = clock()
        self._settler = Settler(tab, traffic, job, clock() + _WAITING_SHARE * (job.deadline - clock()))
        self._dialogs = self._navigations = 0
        self._unreachable: str | None = None
        tab.listeners |= {
            "Page.javascriptDialogOpening": self._dialog,
            "Page.frameNavigated": self._navigated,
        }

    def _dialog(self, event: Event) -> None:
        self._dialogs += 1
        if self._dialogs <= 5:
            self._job.did("dialog", f"dismissed a {event['type']} dialog: {event['message'][:300]!r}")
        elif self._dialogs > MAX_DIALOGS:
            self._tab.fail(f"the page opened more than {MAX_DIALOGS} dialogs")

    def _navigated(self, event: Event) -> None:
        self._settler.navigated(event["frame"]["id"])
        if "parentId" not in event["frame"]:
            self._navigations += 1
            self._unreachable = event["frame"].get("unreachableUrl")

    async def run(self) -> None:
        tab, job, settler, result = self._tab, self._job, self._settler, self._result
        error = (await tab.send("Page.navigate", url=job.url)).get("errorText")
        last = self._traffic.documents[-1] if self._traffic.documents else None
        if last and last.location is None and not is_page(last, last.body):
            result.is_file, tab.reusable = True, False
            return
        if error:
            raise PageFailure(self._why_unreachable(job.url, error))
        if job.profile.interacts:
            result.untouched = await self._record(await settler.settle())
            await tab.resume()
            await interact(tab, settler, job)
        result.view = await self._record(await settler.wait())
        if settler.finished_animations:
            job.did("animation", f"ran {settler.finished_animations} short animations to their end")
        if job.profile.print_pdf:
            await print_pdf(tab, job, result.view[0])

    def _why_unreachable(self, url: str, error: str) -> str:
        route = self._job.route
        cause = route.failures.get(endpoint(url)) or next(reversed(route.guard.refusals), error)
        return f"the browser could not load {url}: {cause}"

    async def _record(self, met: bool) -> tuple[View, Browser]:
        for attempt in range(_ATTEMPTS_WHILE_NAVIGATING):
            navigations = self._navigations
            try:
                if self._unreachable:
                    raise PageFailure(self._why_unreachable(self._unreachable, "it did not answer"))
                await reveal(self._tab, self._settler, self._job)
                seconds = round(clock() - self._started, 3)
                is_busy = any(request.handed_over is None for request in self._traffic.open.values())
                view = await while_frozen(self._tab, is_busy, lambda: take_view(self._tab, self._job))
                if navigations == self._navigations:
                    return view, self._describe(met, seconds)
            except Error:
                if attempt and navigations == self._navigations:
                    raise
            await self._tab.resume()
            met = await self._settler.wait()
        raise PageFailure("the page kept moving to other addresses")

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
