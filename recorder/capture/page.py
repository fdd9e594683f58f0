"""Runs the raw fetch and the browser's visit for one page, and retries each when its fault may pass."""

import asyncio
import re
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from recorder.capture.documents.collecting import collect_documents
from recorder.capture.evidence.assembly import assemble, without_evidence
from recorder.capture.evidence.served import Served, check_digests, served_evidence
from recorder.capture.http.exchange import Exchange
from recorder.capture.http.fetch import Fetched, Referrer, fetch
from recorder.capture.http.responses import (
    TRANSIENT_STATUSES,
    is_page,
    may_hide_a_cut,
    retry_after,
    status_fault,
)
from recorder.capture.job import Job, clock
from recorder.capture.log import Cause, Shortfall
from recorder.capture.obstacles import declares_challenge
from recorder.capture.pool.hosts import Host
from recorder.capture.pool.workers import Captured
from recorder.capture.request import CaptureRequest
from recorder.model.errors import RecorderError
from recorder.model.url_secrets import is_masked
from recorder.model.urls import endpoint
from recorder.text.served import format_of

if TYPE_CHECKING:
    from recorder.capture.browser.tabs import Tabs
    from recorder.capture.browser.visit import Visit
    from recorder.capture.browser.window import Window

FIRST_BACK_OFF = 0.25
_HEAD_START = 3
_RETRIED_IN_FETCH = (Cause.CONNECTION_LOST, Cause.HOST_UNAVAILABLE)
_RETRIED_IN_BROWSER = (Cause.CONNECTION_LOST, Cause.BROWSER_FAULT)
# When the raw fetch fails in one of these ways, the browser would fail too.
_FATAL_TO_EVERY_MODE = (Cause.HOST_UNAVAILABLE, Cause.HOST_UNREACHABLE, Cause.REDIRECT_LOOP)
# Any other error status may be meant only for clients that are not browsers.
_SAME_FOR_BROWSERS = (401, 404, 410, *TRANSIENT_STATUSES)
# A body this large is worked on in a thread, so that other pages go on meanwhile.
_LARGE_BODY = 50_000
_SCRIPT = re.compile(r"""<script\b[^<>]{0,500}?\bsrc=["']?([^"'\s<>]+)""", re.I)


class PageCapture:
    def __init__(
        self,
        request: CaptureRequest,
        job: Job,
        host: Host,
        tabs: "Tabs | None",
        window: "Window | None" = None,
    ) -> None:
        self._window = window
        self._request, self._job, self._host, self._tabs = request, job, host, tabs
        self._fetched: Fetched | None = None
        self._served: Served | None = None
        self._answered = asyncio.Event()

    async def run(self) -> Captured:
        try:
            return await self._run()
        except RecorderError:
            raise
        except Exception as error:  # whatever a page does to us, it costs that page only
            return self.failed(f"the recorder itself failed on this page: {error!a}"[:500])

    def failed(self, reason: str) -> Captured:
        return without_evidence(self._request, self._job, "failed", reason)

    async def _run(self) -> Captured:
        if is_masked(self._job.url):  # the server's answer to a mask must not pass for the page
            return self.failed("the URL holds a mask in place of its secret; give it as it was first typed")
        wait = self._host.closed_for()
        if wait > self._job.profile.limits.seconds:
            reason = f"a rate limit: the site asked for no requests for {wait:.0f} s"
            return without_evidence(self._request, self._job, "blocked", reason)
        await asyncio.sleep(wait)
        self._job = self._job.extended_by(wait)
        fetching = asyncio.create_task(self._fetch()) if "http_fetch" in self._job.modes else None
        visit = None
        try:
            if fetching and self._tabs:
                await self._let_fetch_go_first(fetching)
            if self._tabs and self._browser_applies():
                visit = await self._browse(self._tabs)
            if fetching:
                await fetching
            elif visit and visit.is_file:
                await self._fetch()
            if visit and visit.documents:
                await self._use_browsers_response(visit)
        finally:
            if fetching:
                fetching.cancel()
        documents = await collect_documents(
            self._request, self._job, self._fetched, visit, self._fetch_patiently
        )
        bad_certificates = tuple(self._job.route.bad_certificates.values())
        for bad in bad_certificates:
            reason = f"the certificate of {bad.server} is not trusted ({bad.fault}); anyone may have answered"
            self._job.log.fell_short(Cause.UNTRUSTED_CERTIFICATE, reason)
        captured = assemble(self._request, self._job, self._fetched, self._served, visit)
        capture = captured.entry.model_copy(
            update={
                "bad_certificates": bad_certificates,
                "documents": tuple(documents.found),
                "document_search": documents.search,
            }
        )
        return replace(captured, entry=capture, records=(*captured.records, *documents.records))

    async def _use_browsers_response(self, visit: "Visit") -> None:
        """Where the raw fetch did not get the page or file, the browser's response is all there is."""
        response, log = visit.documents[-1], self._job.log
        refusal = self._why_fetch_got_nothing()
        is_file = response.location is None and not is_page(response, response.body)
        if refusal and is_file and 200 <= response.status < 300 and response.body:
            visit.is_file = response.from_browser = True
            log.did(
                "browser_copy", f"kept the browser's copy of the file, as the raw fetch failed: {refusal}"
            )
            await self._keep(Fetched(visit.documents))
        elif visit.is_file:
            return
        elif (fault := status_fault(response)) and not (self._served and fault in self._served.shortfalls):
            log.fell_short(Cause.LOAD_FAILED, f"browser: {fault}")
        if (refusal or not self._served) and may_hide_a_cut(response):
            reason = (
                "browser: the compressed body had no stated length, and only a raw fetch can tell it whole"
            )
            log.fell_short(Cause.LOAD_FAILED, reason)

    def _why_fetch_got_nothing(self) -> str | None:
        if self._served is None:
            return self._fetched.failure.reason if self._fetched and self._fetched.failure else None
        status = self._served.evidence.status or 0
        return self._served.evidence.blocked or (f"HTTP {status}" if status >= 400 else None)

    async def _let_fetch_go_first(self, fetching: asyncio.Task[None]) -> None:
        """Waits to learn whether the URL is a page, but briefly: some servers answer only browsers."""
        await asyncio.wait([fetching], timeout=min(_HEAD_START, self._job.profile.limits.seconds / 4))
        if self._answered.is_set() or fetching.done():
            await fetching
        self._answered.set()

    def _browser_applies(self) -> bool:
        if self._served and self._served.evidence.http:
            status = self._served.evidence.http.status
            is_refusal = status >= 400 and status not in _SAME_FOR_BROWSERS
            return is_refusal or (self._served.is_page and status != 429)
        return not self._fetch_failed_with(*_FATAL_TO_EVERY_MODE)

    def _fetch_failed_with(self, *causes: Cause) -> bool:
        failure = self._fetched.failure if self._fetched else None
        return failure is not None and failure.cause in causes

    async def _wait_to_retry(
        self, job: Job, attempt: int, response: Exchange | None, fault: Shortfall | None
    ) -> bool:
        """Backs off and returns True if the response or the fault is transient, and there is time."""
        wait = FIRST_BACK_OFF * 2**attempt
        reason = fault.reason if fault else None
        if response and response.status in TRANSIENT_STATUSES and not declares_challenge(response):
            reason = f"HTTP {response.status}"
            if (asked := retry_after(response)) is not None:
                wait = asked
                if endpoint(job.url) == endpoint(self._job.url):  # a document may be another host's
                    self._host.close_for(asked)
        if not reason or attempt >= job.profile.limits.retries or wait > (job.deadline - clock()) / 2:
            return False
        job.log.did("retry", f"tried again {wait:.3g} s after: {reason}")
        await asyncio.sleep(wait)
        return True

    async def _fetch(self) -> None:
        await self._keep(await self._fetch_patiently(self._job))

    async def _fetch_patiently(self, job: Job, referrer: Referrer | None = None) -> Fetched:
        attempt = 0
        while True:
            fetched = await fetch(job, self._answered, referrer)
            if not await self._wait_to_retry(job, attempt, fetched.final, _transient_fault_of_fetch(fetched)):
                return fetched
            attempt += 1

    async def _keep(self, fetched: Fetched) -> None:
        self._fetched = fetched
        if fetched.final is None:
            return
        job, digests = self._job, check_digests(fetched.final)
        describe = partial(
            served_evidence, fetched.exchanges, job.capture_id, job.redactor, job.profile.limits, digests
        )
        # Even a small PDF or picture can take seconds to read, and other captures must not wait for that.
        body = fetched.final.body
        form = format_of(body, fetched.final.header("content-type"))
        is_slow = len(body) > _LARGE_BODY or form in ("pdf", "picture")
        self._served = await asyncio.to_thread(describe) if is_slow else describe()

    async def _browse(self, tabs: "Tabs") -> "Visit":
        from recorder.capture.browser.visit import visit_page

        attempt, bridged = 0, self._job.route.accepts_bad_certificates
        served = self._fetched.final if self._fetched else None
        never_ends = served is not None and served.truncated == "time"
        scripts = _scripts_named_in(served) if served else frozenset()
        while True:
            launching = clock()
            await tabs.chromium.running()
            self._job = self._job.extended_by(clock() - launching)
            job = self._job.with_new_log()
            visit = await visit_page(
                tabs, job, bridged=bridged, never_ends=never_ends, scripts=scripts, window=self._window
            )
            if self._window and self._window.is_handed_over:  # what the person did cannot be done again
                self._job = self._window.resumed(self._job)
                break
            if visit.failure:
                await tabs.chromium.check()
            response = visit.documents[-1] if visit.documents else None
            if response and served and response.status == served.status:
                response = None  # the raw fetch has already used up the retries on this status
            if visit.untrusted_certificate and not bridged and self._may_trust_certificate():
                bridged = True
                detail = "the recorder checked certificates for the browser, which does not know their CA"
                self._job.log.did("tls", detail)
            elif not self._window and await self._wait_to_retry(
                self._job, attempt, response, _transient_fault_of_visit(visit, job)
            ):
                attempt += 1
            else:
                break
        self._job.log.merge(job.log)
        if visit.failure:
            self._job.log.fell_short(visit.failure.cause, f"browser: {visit.failure.reason}")
        return visit

    def _may_trust_certificate(self) -> bool:
        return not self._fetch_failed_with(Cause.UNTRUSTED_CERTIFICATE)


def _transient_fault_of_fetch(fetched: Fetched) -> Shortfall | None:
    if fetched.final and fetched.final.truncated == "disconnect":
        return Shortfall(Cause.CONNECTION_LOST, "a broken connection")
    if fetched.failure and fetched.failure.cause in _RETRIED_IN_FETCH:
        return fetched.failure
    return None


def _transient_fault_of_visit(visit: "Visit", job: Job) -> Shortfall | None:
    for fault in (visit.failure, *job.log.shortfalls):
        if fault and fault.cause in _RETRIED_IN_BROWSER:
            return fault
    return None


def _scripts_named_in(response: Exchange) -> frozenset[str]:
    markup, _ = response.decoded(_LARGE_BODY)
    return frozenset(_SCRIPT.findall(markup.decode("latin-1")))
